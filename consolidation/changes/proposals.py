"""Put drafts into the log: once each, in place of older ones, and never against a rejection."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import filterfalse

from consolidation.changes import log
from consolidation.changes.diff import shown_diff
from consolidation.changes.edits import paths_of
from consolidation.changes.model import Change, Draft, Edit, Hold, Kind, Status
from consolidation.changes.plan import plan, rehomed
from consolidation.errors import ConflictError
from consolidation.memory.encoding import readable
from consolidation.memory.layout import Layout, layout_of
from consolidation.scope import Scope
from consolidation.store import changes as table
from consolidation.store import claims
from consolidation.store.database import Database, open_store, transaction
from consolidation.text.words import digest, literals, terms
from consolidation.transcripts.erasure import FORGOTTEN
from consolidation.transcripts.redaction import redact

_DECLINED = (Status.REJECTED, Status.UNDONE)


def propose(
    scope: Scope, run: str, engine: str, drafts: Iterable[Draft], *, replacing: str | None = None
) -> list[Change]:
    """Log the drafts that are news, and return the pending change for each one that has one.

    A stage that drafts everything afresh gives the prefix of its slots as `replacing`: pending
    changes there that it no longer wants are superseded.
    """
    layout = layout_of(scope)
    with open_store(scope) as db, transaction(db):
        news = list(filterfalse(_writes_forgotten, drafts))
        earlier = _concerned(db, news, replacing)
        about = defaultdict(list)
        for change in earlier:
            for subject in _subjects(change):
                about[subject].append(change)
        number = table.last_number(db) + 1
        new: list[Change] = []
        standing: dict[str, Change] = {}
        displaced: dict[str, str] = {}
        for draft in news:
            rivals = {c.id: c for subject in _subjects(draft) for c in about[subject]}.values()
            waiting = [rival for rival in rivals if rival.status is Status.PROPOSED]
            if same := next((rival for rival in waiting if _covers(rival, draft)), None):
                standing[same.id] = same
            elif not any(r.status in _DECLINED and _repeats(draft, r) for r in rivals):
                try:
                    new.append(_logged(scope, layout, draft, run, engine, number + len(new)))
                except ConflictError:  # The agent has edited the text since the stage read it.
                    claims.reopen(db, draft.claims)
                else:
                    displaced |= {rival.id: f"Replaced by {new[-1].id}." for rival in waiting}
        table.insert(db, [change.model_dump(mode="json") for change in new])
        result = [*standing.values(), *new]
        covered = {key for change in result for key in change.claims}
        for change in earlier:
            unwanted = replacing is not None and change.slot.startswith(replacing)
            if change.status is Status.PROPOSED and change.id not in standing:  # noqa: SIM102
                if unwanted or change.id in displaced:
                    remark = displaced.get(change.id, "No longer needed.")
                    claims.reopen(db, change.claims - covered)
                    log.update(db, change, status=Status.SUPERSEDED, remark=remark)
        return result


def record(scope: Scope, run: str, author: str, draft: Draft) -> Change:
    """Log what a person or a live agent asks for, whatever was proposed or declined before."""
    with open_store(scope) as db:
        change = _logged(scope, layout_of(scope), draft, run, author, table.last_number(db) + 1)
        table.insert(db, [change.model_dump(mode="json")])
        return change


def amend(scope: Scope, change: Change, edits: Sequence[Edit]) -> None:
    """Give a pending change other edits, under the same id. With none left, it is superseded."""
    with open_store(scope) as db:
        if not edits:
            log.update(db, change, status=Status.SUPERSEDED, remark="No longer needed.")
        elif tuple(edits) != change.edits:
            diff = shown_diff(plan(layout_of(scope), edits), scope.options.redact)
            log.update(db, change, edits=tuple(edits), diff=diff)


def drop_stale(scope: Scope, present: Iterable[str]) -> None:
    """Supersede the pending note changes whose text, or whose claims, someone has changed."""
    layout, keys = layout_of(scope), set(present)
    with open_store(scope) as db, transaction(db):
        for change in log.pending(db):
            if change.derived:
                continue
            try:
                plan(layout, rehomed(layout, change.edits))
                if not change.claims <= keys:
                    raise ConflictError("The note has changed since.")
            except ConflictError as conflict:
                log.withdraw(db, change, Status.SUPERSEDED, str(conflict))


def _concerned(db: Database, drafts: list[Draft], replacing: str | None) -> list[Change]:
    """At least the pending and declined changes that the drafts could repeat or replace."""
    statuses = (Status.PROPOSED, *_DECLINED)
    if any(draft.claims for draft in drafts):
        return log.listed(db, statuses)
    return log.in_slots(db, statuses, [draft.slot for draft in drafts], replacing)


def _writes_forgotten(draft: Draft) -> bool:
    """What is left of an erased statement must not become a note."""
    marked = (FORGOTTEN in (e.new or "") and FORGOTTEN not in (e.old or "") for e in draft.edits)
    return bool(draft.evidence) and any(marked)


def _subjects(draft: Draft) -> Iterator[str]:
    yield draft.slot
    yield from draft.claims


def _effect(draft: Draft) -> set[tuple[object, ...]]:
    return {
        (edit.path, edit.old, edit.new, edit.before, edit.after, edit.place) for edit in draft.edits
    }


def _covers(waiting: Change, draft: Draft) -> bool:
    """Whether a pending change already says what the draft does."""
    if draft.kind is Kind.FLAG and waiting.kind is not Kind.FLAG:
        newest = max((evidence.time for evidence in waiting.evidence), default=None)
        return not newest or all(evidence.time <= newest for evidence in draft.evidence)
    if draft.revisions:
        return waiting.kind is draft.kind and _effect(draft) <= _effect(waiting)
    return _effect(draft) == _effect(waiting) and draft.hold is waiting.hold


def _repeats(draft: Draft, declined: Change) -> bool:
    """Rule 9. Evidence is of a new kind if it has a new source, or gives another value."""
    if not draft.sources <= declined.sources:
        return False
    if draft.kind in (Kind.PAGE, Kind.INJECT, Kind.REPAIR):
        return {effect[:3] for effect in _effect(draft)} == {e[:3] for e in _effect(declined)}
    if {e.origin for e in draft.evidence} <= {e.origin for e in declined.evidence}:
        return True
    if declined.kind is Kind.FLAG:
        return draft.kind is Kind.FLAG
    added = _added_terms(draft)
    return not added or bool(added & _added_terms(declined))


def _added_terms(draft: Draft) -> set[str]:
    """Each value counts whole, so that 11:15 is not 10:15 over again."""

    def parts(text: str) -> set[str]:
        values = literals(text)
        return values | terms(text) - terms(" ".join(values))

    return {part for r in draft.revisions for part in parts(r.new or "") - parts(r.old)}


def _logged(
    scope: Scope, layout: Layout, draft: Draft, run: str, engine: str, number: int
) -> Change:
    writes = plan(layout, draft.edits)

    def masked(text: str) -> str:
        return redact(readable(text), scope.options.redact)

    guarded = any(map(layout.is_instructions, paths_of(draft.edits))) and not draft.derived
    revisions = [
        r.model_copy(update={"old": masked(r.old), "new": r.new and masked(r.new)})
        for r in draft.revisions
    ]
    return Change(
        **dict(draft)
        | {
            "reason": masked(draft.reason),
            "revisions": revisions,
            "hold": Hold.ALWAYS if guarded else draft.hold,
        },
        id=digest(scope.key, number)[:8],
        number=number,
        run=run,
        engine=engine,
        status=Status.PROPOSED,
        diff=shown_diff(writes, scope.options.redact),
        proposed_at=datetime.now(UTC),
    )
