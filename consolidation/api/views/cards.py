"""Read the change log a page at a time, with all that a reviewer needs to decide on each change."""

from collections.abc import Sequence
from dataclasses import dataclass

from consolidation.api import review
from consolidation.api.display import masked
from consolidation.api.editing.editable import EditableText, editable_texts
from consolidation.api.views.conversation import QuotedExchange, in_context
from consolidation.api.views.paging import Paged, fetch_page
from consolidation.changes.model import Change, Kind, Status
from consolidation.scope import Scope
from consolidation.store import changes as table
from consolidation.store import runs
from consolidation.store.changes import decided, pending, status_counts
from consolidation.store.database import open_store

PAGE_SIZE = 20
_DECIDED = (Status.APPLIED, Status.REJECTED, Status.UNDONE, Status.CONFLICT)


@dataclass(frozen=True)
class ChangeCard:
    """A change as the review page shows it."""

    change: Change
    passages: list[EditableText]
    """The texts that the reviewer may reword."""
    kept: list[EditableText]
    """The texts that a merge relies on and leaves alone, which its diff cannot show."""
    scenes: list[QuotedExchange]
    """Its quotes, each in its conversation."""


@dataclass(frozen=True)
class InboxPage:
    cards: Paged[ChangeCard]
    through: int
    """The number of the newest change, for `review.apply_through`."""
    last_run: runs.Run | None


@dataclass(frozen=True)
class HistoryPage:
    cards: Paged[ChangeCard]
    statuses: dict[Status, int]
    """The statuses to filter by, each with its number of changes."""


def inbox_cards(scope: Scope, kind: Kind | None = None, page: int = 1) -> InboxPage:
    """Return a page of the pending changes, riskiest first."""
    kinds = [kind] if kind else list(Kind)

    def fetch(offset: int) -> list[ChangeCard]:
        rows = pending(db, kinds, offset, PAGE_SIZE)
        return cards_of(scope, [Change.model_validate(row) for row in rows])

    with open_store(scope) as db:
        counts = table.counts(db, Status.PROPOSED)
        cards = fetch_page(sum(counts.get(one, 0) for one in kinds), page, PAGE_SIZE, fetch)
        return InboxPage(cards, table.last_number(db), next(iter(runs.latest(db, 1)), None))


def history_cards(
    scope: Scope, status: Status | None = None, run: str | None = None, page: int = 1
) -> HistoryPage:
    """Return a page of the decided changes, latest first. For a run, pending ones are included."""
    usual = (*_DECIDED, Status.PROPOSED) if run else _DECIDED
    wanted = [status] if status else usual

    def fetch(offset: int) -> list[ChangeCard]:
        rows = decided(db, wanted, run, offset, PAGE_SIZE)
        return cards_of(scope, [Change.model_validate(row) for row in rows])

    with open_store(scope) as db:
        counts = status_counts(db, run)
        cards = fetch_page(sum(counts.get(one, 0) for one in wanted), page, PAGE_SIZE, fetch)
    offered = (*usual, Status.SUPERSEDED)
    return HistoryPage(cards, {one: counts[one] for one in offered if one in counts})


def card_of(scope: Scope, change_id: str) -> ChangeCard:
    return cards_of(scope, review.find(scope, [change_id]))[0]


def cards_of(scope: Scope, changes: Sequence[Change]) -> list[ChangeCard]:
    exchanges = in_context(scope, [change.evidence for change in changes])
    return [
        ChangeCard(change, editable_texts(scope, change), _kept_texts(scope, change), own)
        for change, own in zip(changes, exchanges, strict=True)
    ]


def _kept_texts(scope: Scope, change: Change) -> list[EditableText]:
    return [
        EditableText(edit.path, masked(scope, edit.old.strip()))
        for edit in change.edits
        if change.kind is Kind.MERGE and edit.old and edit.old == edit.new
    ]
