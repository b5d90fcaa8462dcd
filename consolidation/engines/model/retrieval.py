"""Find the events that a claim should be judged by: learn's leads and search, with neighbours."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property

from consolidation.engines.model.cases import Case
from consolidation.engines.model.evidence import HEADING, weight
from consolidation.engines.model.shrinking import (
    Line,
    allowance,
    fitted,
    is_file_work,
    is_shown,
    shrunk,
)
from consolidation.night_context import NightContext
from consolidation.search.events import Match
from consolidation.store import events, lessons
from consolidation.store.database import open_store
from consolidation.store.search import scattered_events
from consolidation.text.words import literals, terms
from consolidation.transcripts.events import WITNESSES, Event, Source

CLOSE = 0.7
"""The score at which a match does either beside a checkout, where most notes are about code."""
STRONG, WEAK = 0.45, 0.2
"""The score at which a match reopens a note, and at which it is worth showing."""
HITS = 6
"""Matches that are taken for each claim from each search."""
REACHES = (1, 3, 8)
"""Evidence is widened by these many events on each side, in turn, for as long as it fits."""
BASE, EACH_CLAIM, EACH_LEAD = 1800, 900, 600
"""Bytes of evidence for a note."""
BESIDE_CHECKOUT = 12
"""Search's matches get this many times less where the project itself can be read."""
LEAD_IN, SHORT_REPLY = 250, 80
"""Bytes of the call or question before an event, and of a reply that means little without it."""
SEARCH, SEARCH_HITS = 2400, 5
"""Bytes and matches that a model's own search of the sessions gives."""
FEW_EVENTS, SMALL_HISTORY = 2000, 20_000
PERIODS = 6
"""Notes are searched for in this many groups by age, since a search has one starting time."""


class Retrieval:
    def __init__(self, context: NightContext) -> None:
        self.context, since = context, context.scope.options.since
        with open_store(context.scope) as db:
            self.newest, clock = events.newest_event_id(db), events.clock(db)
            self.leads = lessons.leads(db)
            everything = events.sessions(db)
        self.checkout = context.inspector.checkout
        # A tool's output is mostly an older view of the checkout. Learn ties what is not.
        self.sources = (Source.USER,) if self.checkout else WITNESSES
        times = filter(None, [clock, self.checkout.head.time if self.checkout else None])
        self.clock = (
            min(latest, datetime.now(UTC)) if (latest := max(times, default=None)) else None
        )
        self.sessions = {s.id: s for s in everything if not since or s.ended.date() >= since}
        self._recent: dict[int, list[Event] | None] = {}

    def touched(self, cases: Sequence[Case]) -> list[Case]:
        """Those that are new, or that learn or search ties to evidence which they have not met."""
        sure = {case for case in cases if case.ties or (case.is_new and not case.is_ours)}
        by_mark = defaultdict(list)
        for case in cases:
            if case not in sure and self._shares_words(case):
                by_mark[case.seen].append(case)
        for seen, group in by_mark.items():
            for case, matches in self._search(group, self.sources, after=seen).items():
                if any(m.score >= STRONG and self._is_news(case, m.event) for m in matches):
                    sure.add(case)
        return [case for case in cases if case in sure]

    def background(self, cases: Sequence[Case], room: int) -> list[Line]:
        """The whole history if it is small, or else all that is new to these cases if that is."""
        for after in dict.fromkeys((0, min(case.seen for case in cases))):
            shown = self._events_after(after) or []
            lines = [_line(e, before, set(), room) for before, e in _with_previous(shown)]
            if lines and weight(lines) <= min(room, SMALL_HISTORY):
                return lines
        return []

    def evidence(self, cases: Sequence[Case], room: int) -> dict[Case, list[Line]]:
        """For each case, at most `room` bytes, the most telling first."""
        anchors = self._anchors(cases)
        widest = max(REACHES)
        ids = {
            number
            for found in anchors.values()
            for anchor in found
            for number in range(anchor - widest, anchor + widest + 1)
        }
        with open_store(self.context.scope) as db:
            near = {n: e for n, e in scattered_events(db, ids).items() if self._may_show(e)}
        return {case: self._widened(case, anchors[case], near, room) for case in cases}

    def look_up(self, words: str) -> list[Line]:
        """The best matches for a model's own search, each result after its call."""
        found = self.context.events.find(words, limit=4 * SEARCH_HITS, sources=WITNESSES)
        shown = (match.event for match in found if self._may_show(match.event))
        hits = sorted(shown, key=is_file_work)[:SEARCH_HITS]
        with open_store(self.context.scope) as db:
            before = scattered_events(db, {event.id - 1 for event in hits})
        lines = []
        for event in hits:
            lines.append(_line(event, None, terms(words), SEARCH // SEARCH_HITS))
            if (earlier := before.get(event.id - 1)) and _leads_up_to(earlier, event):
                lines.append(Line(earlier, fitted(earlier.text, LEAD_IN)))
        return lines

    def _widened(
        self, case: Case, anchors: list[int], near: dict[int, Event], room: int
    ) -> list[Line]:
        """What learn tied to the case comes first, so that no match of a search crowds it out."""
        found, leads = list(filter(None, map(near.get, anchors))), self._leads(case)
        base = 0 if case.is_ours else BASE  # Only what followed our own note is news.
        matches = (base + EACH_CLAIM * len(case.claims)) // (
            BESIDE_CHECKOUT if self.checkout else 1
        )
        room = min(room, matches + EACH_LEAD * len(leads))
        chosen = _Choice(near, case.terms, room)
        for lead in (event for event in found if event.id in leads):
            chosen.add(lead, max(room // len(leads) - 100, 200))
        if self.checkout:
            for lead in (event for event in found if event.id in leads):
                if (before := near.get(lead.id - 1)) and _leads_up_to(before, lead):
                    chosen.add(before, LEAD_IN)
            chosen.left = min(chosen.left, matches)
        for reach in (0,) if self.checkout else REACHES:
            for anchor in found:
                for number in sorted(range(-reach, reach + 1), key=abs):
                    event = near.get(anchor.id + number)
                    if (
                        event
                        and event.session == anchor.session
                        and not chosen.add(event, room // 3)
                    ):
                        break
        return list(chosen.lines.values())

    def _anchors(self, cases: Sequence[Case]) -> dict[Case, list[int]]:
        """Event ids. The latest lead and the latest good match come first, as they decide."""
        found: dict[Case, list[Match]] = defaultdict(list)
        for group, since, after in self._windows(cases):
            for case, matches in self._search(group, self.sources, since, after).items():
                found[case] += matches
        # What the agent did or said is no evidence, but leads to some, or shows a rule's origin.
        hearsay = self._search(() if self.checkout else cases, (Source.ASSISTANT, Source.EXTERNAL))
        led = {case: self._leads(case) for case in cases}
        with open_store(self.context.scope) as db:
            known = scattered_events(db, {number for ids in led.values() for number in ids})
        anchors = {}
        for case in cases:
            leads = sorted(filter(None, map(known.get, led[case])), key=_order, reverse=True)
            ranked = sorted(
                found[case], key=lambda m: (not case.dated.yields_to(m.event), -m.score)
            )
            bar = min(ranked[0].score, 1) * 0.6 if ranked else 0
            good = [match.event for match in ranked if match.score >= bar]
            first = [*leads, *good[:1], *sorted(good, key=_order, reverse=True)[:2]]
            rest = [m.event for m in (*ranked[:3], *hearsay.get(case, [])[:2], *ranked[3:])]
            ids = [*(e.id for e in first), *self._origin(case), *(e.id for e in rest)]
            anchors[case] = list(dict.fromkeys(ids))
        return anchors

    def _windows(self, cases: Sequence[Case]) -> Iterator[tuple[list[Case], datetime | None, int]]:
        """Searches of all history, of what followed a note, of the latest sessions and of what is
        new. Many old mentions would otherwise crowd out the one that changed things."""
        yield list(cases), None, 0
        starts = sorted(session.started for session in self.sessions.values())
        if len(starts) <= HITS:
            return
        yield list(cases), starts[-len(starts) // 5], 0
        dated = sorted((case for case in cases if case.since), key=lambda c: c.since or starts[0])
        step = -(-len(dated) // PERIODS) or 1
        for start in range(0, len(dated), step):
            yield dated[start : start + step], dated[start].since, 0
        if met := [case for case in cases if case.seen]:
            yield met, None, min(case.seen for case in met)

    def _search(
        self,
        cases: Sequence[Case],
        sources: Collection[Source],
        since: datetime | None = None,
        after: int = 0,
    ) -> dict[Case, list[Match]]:
        """The best matches first."""
        asked = [(case, query) for case in cases for query in case.queries]
        answers = self.context.events.find_many(
            [query for _, query in asked], limit=HITS, sources=sources, since=since, after=after
        )
        found: dict[Case, list[Match]] = {case: [] for case in cases}
        for (case, _), matches in zip(asked, answers, strict=True):
            found[case] += filter(self._is_telling, matches)
        return {case: sorted(matches, key=lambda m: -m.score) for case, matches in found.items()}

    def _is_telling(self, match: Match) -> bool:
        return self._may_show(match.event) and match.score >= (CLOSE if self.checkout else WEAK)

    def _leads(self, case: Case) -> set[int]:
        return {event for due in case.dues for event in self.leads.get(due.note.id, ())}

    def _origin(self, case: Case) -> list[int]:
        """Where a new note was written, which it may have got wrong."""
        session = self._by_start.get(case.since) if case.is_new else None
        if not session or (self.checkout and case.note.instruction):
            return []
        with open_store(self.context.scope) as db:
            return lessons.turns_before(db, session, case.dated.time, 2)

    @cached_property
    def _by_start(self) -> dict[datetime | None, str]:
        return {session.started: name for name, session in self.sessions.items()}

    def _may_show(self, event: Event) -> bool:
        return is_shown(event) and event.session in self.sessions

    def _is_news(self, case: Case, event: Event) -> bool:
        """Learn has read the rest of the session that it took one of our notes from."""
        own = case.is_ours and case.is_new
        started = self.sessions[event.session].started
        return case.dated.yields_to(event) and not (own and started <= case.dated.time)

    def _events_after(self, after: int) -> list[Event] | None:
        """None if there are many."""
        if after not in self._recent:
            self._recent[after] = None
            if self.newest - after <= FEW_EVENTS:
                with open_store(self.context.scope) as db:
                    found = events.events_after(db, after, FEW_EVENTS)
                self._recent[after] = list(filter(self._may_show, found))
        return self._recent[after]

    def _shares_words(self, case: Case) -> bool:
        """A quick test that spares most notes a search on a night with little news."""
        seen = case.seen
        if (recent := self._events_after(seen)) is None:
            return True
        if seen not in self._vocabulary:
            said = " ".join(f"{e.call} {e.text}" for e in recent if e.is_evidence)
            self._vocabulary[seen] = terms(said), literals(said)
        stems, values = self._vocabulary[seen]
        return any(
            3 * len((own := terms(claim.text)) & stems) >= len(own) or literals(claim.text) & values
            for claim in case.claims
        )

    @cached_property
    def _vocabulary(self) -> dict[int, tuple[set[str], set[str]]]:
        return {}


@dataclass
class _Choice:
    """Events that are chosen one by one, for as long as they fit."""

    near: dict[int, Event]
    wanted: set[str]
    left: int
    lines: dict[int, Line] = field(default_factory=dict)

    def add(self, event: Event, room: int) -> bool:
        """Whether the event is now among them, in at most `room` bytes."""
        if event.id not in self.lines:
            line = _line(event, self.near.get(event.id - 1), self.wanted, room)
            is_first = all(other.event.session != event.session for other in self.lines.values())
            if (cost := line.size + HEADING * is_first) <= self.left:
                self.lines[event.id], self.left = line, self.left - cost
        return event.id in self.lines


def _leads_up_to(before: Event, event: Event) -> bool:
    """Whether it is the call that gave this result, or the question that this reply answers."""
    if event.call:
        return before.text.startswith(event.call) and is_shown(before)
    is_reply = event.source is Source.USER and len(event.text) < SHORT_REPLY
    return is_reply and before.session == event.session and before.source is Source.ASSISTANT


def _order(event: Event) -> tuple[datetime, int]:
    return event.time, event.id


def _with_previous(shown: Sequence[Event]) -> Iterator[tuple[Event | None, Event]]:
    return zip([None, *shown], shown, strict=False)


def _line(event: Event, previous: Event | None, wanted: set[str], room: int) -> Line:
    """A judge reads twice as much of an event as learn does."""
    text = shrunk(event.text, 2 * allowance(event, previous), wanted)
    return Line(event, fitted(text, room, wanted))
