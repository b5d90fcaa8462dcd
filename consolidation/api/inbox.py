"""The change log a page at a time, with what a person needs in order to decide."""

from collections.abc import Sequence
from dataclasses import dataclass

from consolidation.api import review
from consolidation.api.conversation import Scene, scenes
from consolidation.api.paging import Paged, paged
from consolidation.api.passages import Passage, masked, passages
from consolidation.changes import log
from consolidation.changes.model import Change, Kind, Status
from consolidation.scope import Scope
from consolidation.store import changes as table
from consolidation.store import inbox as stored
from consolidation.store import runs
from consolidation.store.database import Database, open_store

PAGE_SIZE = 20
_DECIDED = (Status.APPLIED, Status.REJECTED, Status.UNDONE, Status.CONFLICT)


@dataclass(frozen=True)
class Card:
    change: Change
    passages: list[Passage]
    """What a person may reword."""
    kept: list[Passage]
    """What a merge relies on and leaves alone, which its diff cannot show."""
    scenes: list[Scene]
    """Its quotes, each in its conversation."""


@dataclass(frozen=True)
class Inbox:
    cards: Paged[Card]
    through: int
    """The number of the newest change. Give it to `accept`."""
    last_run: runs.Run | None


@dataclass(frozen=True)
class History:
    cards: Paged[Card]
    statuses: dict[Status, int]


def pending(scope: Scope, kind: Kind | None = None, page: int = 1) -> Inbox:
    """What waits for review, riskiest first."""
    kinds = [kind] if kind else list(Kind)
    with open_store(scope) as db:
        counts = table.counts(db, Status.PROPOSED)
        cards = paged(
            sum(counts.get(one, 0) for one in kinds),
            page,
            PAGE_SIZE,
            lambda offset: _cards(
                scope, db, _changes(stored.pending(db, kinds, offset, PAGE_SIZE))
            ),
        )
        return Inbox(cards, table.last_number(db), next(iter(runs.latest(db, 1)), None))


def accept(scope: Scope, kind: Kind | None, through: int) -> review.Outcome:
    """Apply a whole inbox, but nothing that was proposed after the person looked at it."""
    with open_store(scope) as db:
        waiting = log.pending(db, [kind] if kind else [])
    return review.apply(scope, [change.id for change in waiting if change.number <= through])


def reopen(scope: Scope, ids: Sequence[str]) -> review.Outcome:
    """Put rejected or undone changes back into the inbox, unless a newer one has their place."""
    outcome = review.Outcome()
    with open_store(scope) as db:
        waiting = log.pending(db)
        for change in review.find(scope, ids):
            rivals = [c for c in waiting if c.slot == change.slot or c.claims & change.claims]
            if change.status in (Status.REJECTED, Status.UNDONE) and not change.forgotten:
                if rivals:
                    change = change.model_copy(update={"remark": f"Replaced by {rivals[0].id}."})
                else:
                    change = log.update(db, change, status=Status.PROPOSED, decided_at=None)
                    waiting.append(change)
            outcome.add(change, Status.PROPOSED)
    return outcome


def history(
    scope: Scope, status: Status | None = None, run: str | None = None, page: int = 1
) -> History:
    """What was decided, the latest decision first. A run's history has its pending changes too."""
    usual = (*_DECIDED, Status.PROPOSED) if run else _DECIDED
    wanted = [status] if status else usual
    with open_store(scope) as db:
        counts = stored.status_counts(db, run)
        cards = paged(
            sum(counts.get(one, 0) for one in wanted),
            page,
            PAGE_SIZE,
            lambda offset: _cards(
                scope, db, _changes(stored.decided(db, wanted, run, offset, PAGE_SIZE))
            ),
        )
    offered = (*usual, Status.SUPERSEDED)
    return History(cards, {one: counts[one] for one in offered if one in counts})


def card(scope: Scope, change_id: str) -> Card:
    with open_store(scope) as db:
        return _cards(scope, db, [log.get(db, change_id)])[0]


def cards(scope: Scope, changes: Sequence[Change]) -> list[Card]:
    with open_store(scope) as db:
        return _cards(scope, db, changes)


def _changes(rows: Sequence[table.Row]) -> list[Change]:
    return [Change.model_validate(row) for row in rows]


def _cards(scope: Scope, db: Database, changes: Sequence[Change]) -> list[Card]:
    staged = scenes(db, [change.evidence for change in changes])
    return [
        Card(change, passages(scope, change), _kept(scope, change), own)
        for change, own in zip(changes, staged, strict=True)
    ]


def _kept(scope: Scope, change: Change) -> list[Passage]:
    return [
        Passage(edit.path, masked(scope, edit.old.strip()))
        for edit in change.edits
        if change.kind is Kind.MERGE and edit.old and edit.old == edit.new
    ]
