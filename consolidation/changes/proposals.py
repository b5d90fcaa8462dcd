"""Put drafts into the log: once each, in place of older ones, and never against a rejection."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import filterfalse

from consolidation.changes import log
from consolidation.changes.diff import shown_diff
from consolidation.changes.edits import paths_of
from consolidation.changes.model import Change, Draft, Edit, Hold, Kind, Status
from consolidation.changes.plan import follow_moved_lines, plan
from consolidation.errors import ConflictError
from consolidation.memory.hosts.layout import Layout, layout_of
from consolidation.scope import Scope
from consolidation.store import changes as table
from consolidation.store import claims
from consolidation.store.database import Database, open_store, transaction
from consolidation.text.hashing import digest
from consolidation.text.tokens import literals, terms
from consolidation.transcripts.erasure import FORGOTTEN
from consolidation.transcripts.redaction import redact

_DECLINED = (Status.REJECTED, Status.UNDONE)
_UNNEEDED = "No longer needed."


def propose(
    scope: Scope, run: str, engine: str, drafts: Iterable[Draft], *, replacing: str | None = None
) -> list[Change]:
    """Log the drafts that say something new, and return the pending changes for all drafts.

    A stage that drafts everything afresh gives the prefix of its slots as `replacing`. Pending
    changes in those slots that it no longer wants are superseded.
    """
    layout = layout_of(scope)
    with open_store(scope) as db, transaction(db):
        wanted = list(filterfalse(_writes_forgotten, drafts))
        earlier = _related(db, wanted, replacing)
        by_subject = defaultdict(list)
        for change in earlier:
            for subject in (change.slot, *change.claims):
                by_subject[subject].append(change)
        number = table.last_number(db) + 1
        new: list[Change] = []
        kept: dict[str, Change] = {}
        superseded = {
            change.id: _UNNEEDED
            for change in earlier
            if replacing is not None and change.slot.startswith(replacing)
        }
        for draft in wanted:
            related = {c.id: c for key in (draft.slot, *draft.claims) for c in by_subject[key]}
            pending = [c for c in related.values() if c.status is Status.PROPOSED]
            if same := next((change for change in pending if _covers(change, draft)), None):
                kept[same.id] = same
            elif not any(c.status in _DECLINED and _repeats(draft, c) for c in related.values()):
                try:
                    new.append(_as_change(scope, layout, draft, run, engine, number + len(new)))
                except ConflictError:  # The agent has edited the text since the stage read it.
                    claims.reopen(db, draft.claims)
                else:
                    superseded |= {change.id: f"Replaced by {new[-1].id}." for change in pending}
        table.insert(db, [change.model_dump(mode="json") for change in new])
        result = [*kept.values(), *new]
        covered = {key for change in result for key in change.claims}
        for old in earlier:
            if old.status is Status.PROPOSED and old.id in superseded and old.id not in kept:
                claims.reopen(db, old.claims - covered)
                log.update(db, old, status=Status.SUPERSEDED, remark=superseded[old.id])
        return result


def record(scope: Scope, run: str, author: str, draft: Draft) -> Change:
    """Log what a person or a live agent asks for, whatever was proposed or declined before."""
    with open_store(scope) as db:
        change = _as_change(scope, layout_of(scope), draft, run, author, table.last_number(db) + 1)
        table.insert(db, [change.model_dump(mode="json")])
        return change


def amend(scope: Scope, change: Change, edits: Sequence[Edit]) -> None:
    """Give a pending change other edits, under the same id. With none left, it is superseded."""
    with open_store(scope) as db:
        if not edits:
            log.update(db, change, status=Status.SUPERSEDED, remark=_UNNEEDED)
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
                plan(layout, follow_moved_lines(layout, change.edits))
                if not change.claims <= keys:
                    raise ConflictError("The note has changed since.")
            except ConflictError as conflict:
                log.withdraw(db, change, Status.SUPERSEDED, str(conflict))


def _related(db: Database, drafts: list[Draft], replacing: str | None) -> list[Change]:
    """Return at least the pending and declined changes that the drafts repeat or replace."""
    statuses = (Status.PROPOSED, *_DECLINED)
    if any(draft.claims for draft in drafts):
        return log.listed(db, statuses)
    return log.in_slots(db, statuses, [draft.slot for draft in drafts], replacing)


def _writes_forgotten(draft: Draft) -> bool:
    """Whether the draft would turn the remains of an erased statement into a note."""
    marked = (FORGOTTEN in (e.new or "") and FORGOTTEN not in (e.old or "") for e in draft.edits)
    return bool(draft.evidence) and any(marked)


def _effect(draft: Draft) -> set[tuple[object, ...]]:
    return {
        (edit.path, edit.old, edit.new, edit.before, edit.after, edit.place) for edit in draft.edits
    }


def _covers(pending: Change, draft: Draft) -> bool:
    """Whether a pending change already says what the draft does."""
    if draft.kind is Kind.FLAG and pending.kind is not Kind.FLAG:
        newest = max((evidence.time for evidence in pending.evidence), default=None)
        return not newest or all(evidence.time <= newest for evidence in draft.evidence)
    if draft.revisions:
        return pending.kind is draft.kind and _effect(draft) <= _effect(pending)
    return _effect(draft) == _effect(pending) and draft.hold is pending.hold


def _repeats(draft: Draft, declined: Change) -> bool:
    """Whether the draft repeats a declined change, with no new source or value (rule 9)."""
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
    """Return the words and values that the draft adds to its claims.

    Each value counts whole, so that 11:15 is no repeat of 10:15.
    """

    def parts(text: str) -> set[str]:
        values = literals(text)
        return values | terms(text) - terms(" ".join(values))

    return {part for r in draft.revisions for part in parts(r.new or "") - parts(r.old)}


def _as_change(
    scope: Scope, layout: Layout, draft: Draft, run: str, engine: str, number: int
) -> Change:
    """Turn a draft into a pending change, with its diff and with secrets masked."""
    writes, masked = plan(layout, draft.edits), partial(redact, patterns=scope.options.redact)
    needs_review = any(map(layout.is_instructions, paths_of(draft.edits))) and not draft.derived
    revisions = [
        r.model_copy(update={"old": masked(r.old), "new": r.new and masked(r.new)})
        for r in draft.revisions
    ]
    hold = Hold.ALWAYS if needs_review else draft.hold
    return Change(
        **dict(draft, reason=masked(draft.reason), revisions=revisions, hold=hold),
        id=digest(scope.key, number)[:8],
        number=number,
        run=run,
        engine=engine,
        status=Status.PROPOSED,
        diff=shown_diff(writes, scope.options.redact),
        proposed_at=datetime.now(UTC),
    )
