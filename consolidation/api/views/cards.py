"""Read the change log a page at a time, with each quote in the conversation that it is from."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Generic, TypeVar

from consolidation.api.display import masked
from consolidation.api.editing.editable import EditableText, editable_texts
from consolidation.changes import log
from consolidation.changes.model import Change, Evidence, Kind, Status
from consolidation.scope import Scope
from consolidation.store import changes as table
from consolidation.store import runs
from consolidation.store.claims import Support
from consolidation.store.database import open_store
from consolidation.store.events import around, events_by_id, last_position
from consolidation.transcripts.events import Event, EventKind, Source

Item = TypeVar("Item")
_PAGE_REACH, _NEIGHBOUR_REACH = 20, 3
"""The events on each side that a session's page shows, and that are searched for a neighbour."""
_MARGIN, _LONGEST_EVENT = 160, 20_000
"""The characters that are shown on each side of a quote, and of an event on a session's page."""

Quote = Evidence | Support
PAGE_SIZE = 20
_DECIDED = (Status.APPLIED, Status.REJECTED, Status.UNDONE, Status.CONFLICT)


@dataclass(frozen=True)
class Paged(Generic[Item]):
    """One page of a list with `total` items. Pages are numbered from 1 to `last`."""

    items: Sequence[Item]
    total: int
    number: int
    last: int


def page_of(items: Sequence[Item], number: int, size: int) -> Paged[Item]:
    """Return one page. Past the end comes the last page, since decisions shorten lists."""
    last = max(-(-len(items) // size), 1)
    number = min(max(number, 1), last)
    return Paged(items[(number - 1) * size : number * size], len(items), number, last)


@dataclass(frozen=True)
class MarkedEvent:
    event: Event
    parts: list[tuple[str, bool]]
    """Its shortened text in pieces, each with whether it is quoted."""

    @property
    def quoted(self) -> bool:
        return any(quoted for _, quoted in self.parts)


@dataclass(frozen=True)
class QuotedExchange:
    """Quotes that lie close together in one session, or that come from one file."""

    quotes: list[Quote]
    turns: list[MarkedEvent]
    """The quoted events between their neighbours. Empty if they are not stored."""


@dataclass(frozen=True)
class SessionPage:
    turns: list[MarkedEvent]
    earlier: int | None
    later: int | None
    """The positions at which to open the pages before and after, if there are any."""


def in_context(scope: Scope, evidence: Sequence[Sequence[Quote]]) -> list[list[QuotedExchange]]:
    """Return the exchanges around the quotes of each of several changes or notes."""
    steps = range(-_NEIGHBOUR_REACH, _NEIGHBOUR_REACH + 1)
    wanted = {item.event + step for quotes in evidence for item in quotes for step in steps}
    with open_store(scope) as db:
        events = events_by_id(db, wanted)
    return [_exchanges(quotes, events) for quotes in evidence]


def session_around(scope: Scope, session: str, at: int, change: str | None = None) -> SessionPage:
    """Return the events around a position in a session, with the quotes of a change marked."""
    with open_store(scope) as db:
        events, last = around(db, session, at, _PAGE_REACH), last_position(db, session)
        quotes = _by_event(log.get(db, change).evidence if change else ())
    return SessionPage(
        [_show(event, quotes.get(event.id, ()), _LONGEST_EVENT) for event in events],
        earlier=max(at - 2 * _PAGE_REACH, 0) if at > _PAGE_REACH else None,
        later=at + 2 * _PAGE_REACH if at + _PAGE_REACH < last else None,
    )


def _by_event(quotes: Iterable[Quote]) -> dict[int, list[Quote]]:
    grouped = defaultdict(list)
    for item in quotes:
        grouped[item.event].append(item)
    return grouped


def _exchanges(quotes: Sequence[Quote], events: Mapping[int, Event]) -> list[QuotedExchange]:
    found: list[QuotedExchange] = []
    for number, own in _by_event(item for item in quotes if not item.commit).items():
        event = events.get(number)
        if event is None or not all(item.quote in event.text for item in own):
            found.append(QuotedExchange(own, []))
            continue
        last = found[-1].turns[-1].event if found and found[-1].turns else None
        is_near = last and last.session == event.session
        if not (last and is_near and 0 < event.id - last.id <= 2 * _NEIGHBOUR_REACH):
            found.append(QuotedExchange([], []))
        margin = _MARGIN if event.kind is EventKind.MESSAGE else _MARGIN // 4
        found[-1].quotes.extend(own)
        found[-1].turns.append(_show(event, own, margin))
    for turns in (exchange.turns for exchange in found if exchange.turns):
        turns[:0] = _neighbour(turns[0].event, -1, events)
        turns += _neighbour(turns[-1].event, 1, events)
    files: dict[tuple[str, str], list[Quote]] = defaultdict(list)
    for item in (item for item in quotes if item.commit):
        files[item.file, item.commit].append(item)
    return [*found, *(QuotedExchange(own, []) for own in files.values())]


def _neighbour(event: Event, direction: int, events: Mapping[int, Event]) -> list[MarkedEvent]:
    """Return the nearest message that somebody wrote before or after the event, if there is one."""
    for step in range(1, _NEIGHBOUR_REACH + 1):
        other = events.get(event.id + direction * step)
        if not other or other.session != event.session or other.rewound:
            continue
        if other.kind is EventKind.MESSAGE and other.source is not Source.INJECTED:
            return [_show(other, (), _MARGIN)]
    return []


def _show(event: Event, quotes: Iterable[Quote], margin: int) -> MarkedEvent:
    """Keep `margin` characters around each quote, or at the start of an event that has none."""
    text = event.text.strip()
    quoted: set[int] = set()
    for item in quotes:
        if (start := text.find(item.quote)) >= 0:
            quoted.update(range(start, start + len(item.quote)))
    parts, done = [], 0
    for _, run in groupby(enumerate(sorted(quoted)), lambda pair: pair[1] - pair[0]):
        start, *rest = (index for _, index in run)
        gap = text[done:start]
        if not done:
            gap = _tail(gap, margin)
        elif len(gap) > 2 * margin:
            gap = f"{_head(gap, margin)} {_tail(gap, margin)}"
        done = start + len(rest) + 1
        parts += [(gap, False), (text[start:done], True)]
    return MarkedEvent(event, [*parts, (_head(text[done:], margin), False)])


def _head(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rsplit(' ', 1)[0]} …"


def _tail(text: str, length: int) -> str:
    return text if len(text) <= length else "… " + re.sub(r"\A\S*\s+", "", text[-length:])


@dataclass(frozen=True)
class ChangeCard:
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
    with open_store(scope) as db:
        counts = table.counts(db, Status.PROPOSED)
        total = sum(counts.get(one, 0) for one in kinds)
        cards = _page_of_cards(scope, total, page, partial(table.pending, db, kinds))
        return InboxPage(cards, table.last_number(db), next(iter(runs.latest(db, 1)), None))


def history_cards(
    scope: Scope, status: Status | None = None, run: str | None = None, page: int = 1
) -> HistoryPage:
    """Return a page of the decided changes, latest first. For a run, pending ones are included."""
    usual = (*_DECIDED, Status.PROPOSED) if run else _DECIDED
    wanted = [status] if status else usual
    with open_store(scope) as db:
        counts = table.status_counts(db, run)
        total = sum(counts.get(one, 0) for one in wanted)
        cards = _page_of_cards(scope, total, page, partial(table.decided, db, wanted, run))
    offered = (*usual, Status.SUPERSEDED)
    return HistoryPage(cards, {one: counts[one] for one in offered if one in counts})


def _page_of_cards(
    scope: Scope, total: int, number: int, rows: Callable[[int, int], Iterable[object]]
) -> Paged[ChangeCard]:
    page = page_of(range(total), number, PAGE_SIZE)
    changes = map(Change.model_validate, rows((page.number - 1) * PAGE_SIZE, PAGE_SIZE))
    return Paged(cards_of(scope, list(changes)), total, page.number, page.last)


def cards_of(scope: Scope, changes: Sequence[Change]) -> list[ChangeCard]:
    def kept(change: Change) -> list[EditableText]:
        edits = change.edits if change.kind is Kind.MERGE else ()
        same = ((edit.path, edit.old) for edit in edits if edit.old and edit.old == edit.new)
        return [EditableText(path, masked(scope, text.strip())) for path, text in same]

    exchanges = in_context(scope, [change.evidence for change in changes])
    return [
        ChangeCard(change, editable_texts(scope, change), kept(change), own)
        for change, own in zip(changes, exchanges, strict=True)
    ]
