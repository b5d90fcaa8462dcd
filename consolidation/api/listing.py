"""The injected list: what a session loads, why, and a person's say in it."""

from collections.abc import Iterable
from dataclasses import dataclass

from consolidation.changes.model import PERSON, Change
from consolidation.engines.offline.engine import OfflineEngine
from consolidation.errors import UsageError
from consolidation.focus import new_run_id
from consolidation.memory import load_memory
from consolidation.memory.encoding import readable
from consolidation.night_context import NightContext
from consolidation.scope import Scope
from consolidation.stages.decisions import with_kept_budget
from consolidation.stages.promote import pins, usage
from consolidation.stages.promote.budget import Budget
from consolidation.stages.promote.explanation import refused
from consolidation.stages.promote.index_file import has_list
from consolidation.stages.promote.inputs import PromoteInputs
from consolidation.stages.promote.plan import Item, Plan
from consolidation.stages.promote.prune import PRUNE_SLOT, retirements
from consolidation.stages.promote.ranking import Ranking
from consolidation.stages.promote.stage import promote
from consolidation.stages.proposing import propose
from consolidation.store.database import open_store
from consolidation.text.words import estimate_tokens
from consolidation.transcripts.redaction import redact


@dataclass(frozen=True)
class Listed:
    """A line or a passage of the list, with its secrets masked."""

    note: str
    """The id of the note that it stands for."""
    path: str
    title: str
    text: str
    score: float
    reason: str
    pinned: bool


@dataclass(frozen=True)
class Injected:
    """The list as it is on disk."""

    path: str | None
    """None if the host has no list. The file may not exist yet."""
    text: str
    """What a session loads, with its secrets masked."""
    tokens: int
    """Of the whole list, loaded or not."""
    budget: int
    overflow: str
    """The end of the list that lies past the host's limit, which no session sees."""
    entries: tuple[Listed, ...] = ()
    """Highest rank first."""
    kept_out: tuple[Listed, ...] = ()
    """The notes that could have a line and have none. Each one's `reason` says why."""


@dataclass(frozen=True)
class Pinning:
    notes: tuple[str, ...]
    """The ids of the notes that were meant."""
    changes: tuple[Change, ...]
    """The change to the list that now waits for review, if one is needed."""


def pin(scope: Scope, note: str) -> Pinning:
    """Rank the note with this id, path or name above all others."""
    return _set_pinned(scope, note, True)


def unpin(scope: Scope, note: str) -> Pinning:
    """Rank it like any other, even if its front matter says `pinned`."""
    return _set_pinned(scope, note, False)


def _set_pinned(scope: Scope, name: str, wanted: bool) -> Pinning:
    context = NightContext(with_kept_budget(scope), new_run_id(), author=PERSON)
    notes = context.memory.named(name)
    with open_store(scope) as db:
        pins.set_pinned(db, context.memory, notes, wanted)
    return Pinning(
        tuple(note.id for note in notes), tuple(promote(context, OfflineEngine(context)))
    )


def pinned(scope: Scope) -> set[str]:
    """The ids of the pinned notes."""
    memory = load_memory(scope)
    with open_store(scope) as db:
        return pins.pinned(db, memory)


def record_use(scope: Scope, note_ids: Iterable[str], session: str) -> None:
    """Count a live session's read of notes, given by id or by file. It takes no lock."""
    usage.record(scope, note_ids, session)


def injected(scope: Scope, *, ranked: bool = True) -> Injected:
    """The list that every session loads, against its budget.

    Without `ranked` there are no entries, and the store is not opened.
    """
    scope = with_kept_budget(scope) if ranked else scope
    memory = load_memory(scope)
    budget = Budget(memory, scope.options)

    def shown(text: str) -> str:
        return redact(readable(text), scope.options.redact)

    def listed(item: Item, reason: str) -> Listed:
        title, hook, rank = shown(item.title), shown(item.hook), item.rank
        return Listed(item.note, item.path, title, hook, rank.score, reason, rank.pinned)

    entries, waiting = [], []
    if ranked and has_list(memory):
        plan = Plan(PromoteInputs(scope, memory))
        items = sorted([*plan.items, *(item for item, _ in plan.barred)], key=lambda i: i.order)
        entries = [listed(item, item.rank.reason) for item in items if item.is_listed]
        waiting = [listed(i, f"due to be promoted; {i.rank.reason}") for i in plan.promoted]
        waiting += [listed(item, why) for item, why in refused(plan)]
    loaded, overflow = budget.cut_by_host()
    return Injected(
        path=memory.layout.index,
        text=shown(loaded),
        tokens=estimate_tokens(readable(budget.text)),
        budget=scope.options.budget,
        overflow=shown(overflow),
        entries=tuple(sorted(entries, key=lambda entry: -entry.score)),
        kept_out=tuple(waiting),
    )


def prune(scope: Scope, unused_days: int) -> list[Change]:
    """Propose to retire each note unused for so many days before the newest session."""
    if unused_days < 1:
        raise UsageError("--unused-days must be at least 1.")
    context = NightContext(scope, new_run_id(), author=PERSON)
    if not context.memory.layout.writable:
        raise UsageError(f"{scope.memory} is Codex's generated store, which is never edited.")
    with open_store(scope) as db:
        ranking = Ranking(scope, db, context.memory)
    return propose(context, retirements(ranking, unused_days), replacing=PRUNE_SLOT)
