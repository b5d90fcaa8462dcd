"""Show the injected list, pin notes in it, and retire notes that are not used."""

from dataclasses import dataclass
from datetime import timedelta

from consolidation.api.display import masked
from consolidation.changes.model import PERSON, Change, Draft, Kind
from consolidation.engines.offline.engine import OfflineEngine
from consolidation.errors import UsageError
from consolidation.focus import new_run_id
from consolidation.memory import load_memory
from consolidation.night_context import NightContext
from consolidation.scope import Scope
from consolidation.stages.check.removals import remove_note
from consolidation.stages.decisions import with_kept_budget
from consolidation.stages.promote import usage
from consolidation.stages.promote.injected_list import InjectedList
from consolidation.stages.promote.ranking import Ranking
from consolidation.stages.promote.selection import ListCandidate, ListSelection
from consolidation.stages.promote.stage import promote
from consolidation.stages.proposing import propose
from consolidation.store import events
from consolidation.store.database import open_store
from consolidation.text.hashing import digest
from consolidation.text.shortening import estimate_tokens

PRUNE_SLOT = "prune:"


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
    """The result of pinning or unpinning."""

    notes: tuple[str, ...]
    """The ids of the notes that were meant."""
    changes: tuple[Change, ...]
    """The change to the list that now waits for review, if one is needed."""


def pin(scope: Scope, note: str) -> Pinning:
    """Rank the note with this id, path or name above all others."""
    return _set_pinned(scope, note, True)


def unpin(scope: Scope, note: str) -> Pinning:
    """Rank the note like any other, even if its front matter says `pinned`."""
    return _set_pinned(scope, note, False)


def _set_pinned(scope: Scope, name: str, wanted: bool) -> Pinning:
    context = NightContext(with_kept_budget(scope), new_run_id(), author=PERSON)
    notes = context.memory.named(name)
    with open_store(scope) as db:
        usage.set_pinned(db, context.memory, notes, wanted)
    changes = promote(context, OfflineEngine(context))
    return Pinning(tuple(note.id for note in notes), tuple(changes))


def pinned(scope: Scope) -> set[str]:
    memory = load_memory(scope)
    with open_store(scope) as db:
        return usage.pinned(db, memory)


def injected(scope: Scope, *, ranked: bool = True) -> Injected:
    """Return the list that every session loads, with its size and its budget.

    Without `ranked` there are no entries, and the store is not opened.
    """
    scope = with_kept_budget(scope) if ranked else scope
    memory = load_memory(scope)
    current = InjectedList(scope, memory)

    def listed(item: ListCandidate, reason: str) -> Listed:
        title, hook, rank = masked(scope, item.title), masked(scope, item.hook), item.rank
        return Listed(item.note, item.path, title, hook, rank.score, reason, rank.pinned)

    entries, waiting = [], []
    if ranked and current.is_editable:
        with open_store(scope) as db:
            selection = ListSelection(db, current)
        items = sorted(selection.candidates, key=lambda item: (-item.rank.score, item.order))
        entries = [listed(item, item.rank.reason) for item in items if item.is_listed]
        waiting = [listed(i, f"due to be promoted; {i.rank.reason}") for i in selection.promoted]
        waiting += [listed(item, why) for item, why in selection.kept_out(with_overflow=True)]
    loaded, overflow = current.split_at_host_limit()
    return Injected(
        path=memory.layout.index,
        text=masked(scope, loaded),
        tokens=estimate_tokens(current.text),
        budget=scope.options.budget,
        overflow=masked(scope, overflow),
        entries=tuple(entries),
        kept_out=tuple(waiting),
    )


def prune(scope: Scope, unused_days: int) -> list[Change]:
    """Propose to retire each note unused for so many days before the newest session (rule 4).

    Pinned notes stay, and so do rules, since a rule that is obeyed leaves no trace in a transcript.
    """
    if unused_days < 1:
        raise UsageError("--unused-days must be at least 1.")
    context = NightContext(scope, new_run_id(), author=PERSON)
    if not context.memory.layout.writable:
        raise UsageError(f"{scope.memory} is Codex's generated store, which is never edited.")
    with open_store(scope) as db:
        ranking, clock = Ranking(scope, db, context.memory), events.clock(db)
    drafts = []
    for note in context.memory.notes:
        rank = ranking.with_file_reads(note)
        idle = (clock - rank.active) // timedelta(days=1) if clock else 0
        if idle >= unused_days and not (rank.pinned or rank.rule or note.instruction):
            draft = Draft(
                kind=Kind.RETIRE,
                slot=PRUNE_SLOT + digest(note.id),
                reason=f"No session has read or confirmed it since {rank.active:%Y-%m-%d}, "
                f"{idle} days before the newest one. It may still be true.",
                notes=(note.path,),
                edits=tuple(remove_note(context.memory, note)),
            )
            drafts.append(draft)
    return propose(context, drafts, replacing=PRUNE_SLOT)
