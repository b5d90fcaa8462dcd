"""Find the events by which a section should be judged.

They are its leads, which are the events that learn tied to its notes, and the matches of searches
for its claims. Each of these anchors brings its neighbours, as far as there is room.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from math import ceil

from consolidation.engines.model.events import (
    HEADING,
    EventLine,
    allowance,
    is_file_work,
    is_shown,
    total_size,
)
from consolidation.engines.model.packing import fit
from consolidation.engines.model.sections import CheckSection
from consolidation.night_context import NightContext
from consolidation.search.events import Match
from consolidation.store import events, learning
from consolidation.store.database import open_store
from consolidation.store.events import events_by_id
from consolidation.text.shortening import abridge
from consolidation.text.tokens import literals, terms
from consolidation.transcripts.events import WITNESSES, Event, Source

STRONG, WEAK = 0.45, 0.2
"""The score at which a match has a note judged again, and at which it is worth showing."""
CLOSE = 0.7
"""The score that a match needs for either if there is a checkout, as most notes are about code."""
HITS = 6
"""Matches that are taken for each claim from each search."""
REACHES = (1, 3, 8)
"""Anchors are widened by these many events on each side, in turn, for as long as they fit."""
BASE, EACH_CLAIM, EACH_LEAD = 1800, 900, 600
"""Bytes of events for a section, and more for each of its claims and leads."""
BESIDE_CHECKOUT = 12
"""Matches get this many times less room if the project itself can be read."""
LEAD_IN, SHORT_REPLY = 250, 80
"""Bytes of the call or question before an event, and of a reply that means little without it."""
SEARCH, SEARCH_HITS = 2400, 5
"""Bytes and matches that a model's own search of the sessions gives."""
FEW_EVENTS, SMALL_HISTORY = 2000, 20_000
"""The most events and bytes of a history that is shown whole."""
PERIODS = 6
"""Sections are searched for in this many groups by age, since a search has one starting time."""


class EventRetriever:
    """Searches the sessions that the option `since` allows, on behalf of one check."""

    def __init__(self, context: NightContext) -> None:
        self.context, since = context, context.scope.options.since
        with open_store(context.scope) as db:
            self._newest, clock = events.newest_event_id(db), events.clock(db)
            self._leads_by_note = learning.leads(db)
            everything = events.sessions(db)
        self.sessions = {s.id: s for s in everything if not since or s.ended.date() >= since}
        self._by_start = {session.started: name for name, session in self.sessions.items()}
        self._checkout = checkout = context.inspector.checkout
        # A tool's output is mostly an older view of the checkout. Learn ties what is not.
        self._sources = (Source.USER,) if checkout else WITNESSES
        latest = max(filter(None, [clock, checkout.head.time if checkout else None]), default=None)
        self.clock = latest and min(latest, datetime.now(UTC))
        """The time that counts as today (rule 3)."""
        self._events_after = cache(self._read_events_after)

    def touched(self, sections: Sequence[CheckSection]) -> list[CheckSection]:
        """Return the sections that are new, or that learn or search ties to new evidence."""
        chosen = {one for one in sections if one.ties or (one.is_new and not one.is_ours)}
        by_mark = defaultdict(list)
        for section in sections:
            if section not in chosen:
                by_mark[section.seen].append(section)
        for seen, group in by_mark.items():
            found = self._matches(self._sharing_words(group, seen), self._sources, after=seen)
            for section, matches in found.items():
                if any(m.score >= STRONG and self._is_news(section, m.event) for m in matches):
                    chosen.add(section)
        return [section for section in sections if section in chosen]

    def background(self, sections: Sequence[CheckSection], room: int) -> list[EventLine]:
        """Return the whole history if it is small, or else all that is new to them if that is."""
        for after in dict.fromkeys((0, min(section.seen for section in sections))):
            shown = self._events_after(after) or []
            pairs = zip([None, *shown], shown, strict=False)
            lines = [_line(event, previous, set(), room) for previous, event in pairs]
            if lines and total_size(lines) <= min(room, SMALL_HISTORY):
                return lines
        return []

    def evidence(
        self, sections: Sequence[CheckSection], room: int
    ) -> dict[CheckSection, list[EventLine]]:
        """Return at most `room` bytes of events for each section, the most important first."""
        anchors = self._anchors(sections)
        offsets = range(-max(REACHES), max(REACHES) + 1)
        ids = (anchor + step for own in anchors.values() for anchor in own for step in offsets)
        near = {number: e for number, e in self._fetch(ids).items() if self._may_show(e)}
        return {one: self._with_neighbours(one, anchors[one], near, room) for one in sections}

    def search(self, words: str) -> list[EventLine]:
        """Run a model's own search. Each match comes with the call or question before it."""
        found = self.context.events.find(words, limit=4 * SEARCH_HITS, sources=WITNESSES)
        shown = (match.event for match in found if self._may_show(match.event))
        hits = sorted(shown, key=is_file_work)[:SEARCH_HITS]
        before = self._fetch(event.id - 1 for event in hits)
        lines = []
        for event in hits:
            lines.append(_line(event, None, terms(words), SEARCH // SEARCH_HITS))
            if (earlier := before.get(event.id - 1)) and _leads_up_to(earlier, event):
                lines.append(EventLine(earlier, fit(earlier.text, LEAD_IN)))
        return lines

    def _with_neighbours(
        self, section: CheckSection, ids: list[int], near: dict[int, Event], room: int
    ) -> list[EventLine]:
        """Fill the section's room from its anchors. Leads go first, so no match crowds them out."""
        anchors, lead_ids = list(filter(None, map(near.get, ids))), self._lead_ids(section)
        leads = [event for event in anchors if event.id in lead_ids]
        base = 0 if section.is_ours else BASE  # Only what followed our own note is news.
        match_room = base + EACH_CLAIM * len(section.claims)
        match_room //= BESIDE_CHECKOUT if self._checkout else 1
        room = min(room, match_room + EACH_LEAD * len(lead_ids))
        chosen = _ChosenEvents(near, section.terms, room)
        for lead in leads:
            chosen.add(lead, max(room // len(lead_ids) - 100, 200))
        if self._checkout:
            for lead in leads:
                if (before := near.get(lead.id - 1)) and _leads_up_to(before, lead):
                    chosen.add(before, LEAD_IN)
            chosen.left = min(chosen.left, match_room)
        for reach in (0,) if self._checkout else REACHES:
            for anchor in anchors:
                chosen.add_around(anchor, reach, room // 3)
        return list(chosen.lines.values())

    def _anchors(self, sections: Sequence[CheckSection]) -> dict[CheckSection, list[int]]:
        """Rank event ids for each section, with the latest leads and good matches first."""
        found: dict[CheckSection, list[Match]] = defaultdict(list)
        for group, since, after in self._windows(sections):
            for section, matches in self._matches(group, self._sources, since, after).items():
                found[section] += matches
        # What the agent did or said is no evidence, but leads to some, or shows a rule's origin.
        hints = self._matches(
            () if self._checkout else sections, (Source.ASSISTANT, Source.EXTERNAL)
        )
        tied = self._fetch(number for section in sections for number in self._lead_ids(section))
        anchors = {}
        for section in sections:
            leads = _newest_first(filter(None, map(tied.get, self._lead_ids(section))))
            ranked = sorted(
                found[section], key=lambda m: (not section.date.yields_to(m.event), -m.score)
            )
            bar = min(ranked[0].score, 1) * 0.6 if ranked else 0
            good = [match.event for match in ranked if match.score >= bar]
            first = [event.id for event in (*leads, *good[:1], *_newest_first(good)[:2])]
            rest = [m.event.id for m in (*ranked[:3], *hints.get(section, [])[:2], *ranked[3:])]
            anchors[section] = list(dict.fromkeys([*first, *self._origin(section), *rest]))
        return anchors

    def _windows(
        self, sections: Sequence[CheckSection]
    ) -> Iterator[tuple[Sequence[CheckSection], datetime | None, int]]:
        """Yield groups of sections, each with the time and the event id from which to search.

        They cover all history, the latest sessions, what followed each note, and what is new to it.
        In a single search, many old mentions would crowd out the one that changed things.
        """
        yield sections, None, 0
        starts = sorted(session.started for session in self.sessions.values())
        if len(starts) <= HITS:
            return
        yield sections, starts[-len(starts) // 5], 0
        dated = sorted((one for one in sections if one.since), key=lambda one: one.date.since)
        step = ceil(len(dated) / PERIODS) or 1
        for start in range(0, len(dated), step):
            yield dated[start : start + step], dated[start].since, 0
        if judged := [section for section in sections if section.seen]:
            yield judged, None, min(section.seen for section in judged)

    def _matches(
        self,
        sections: Sequence[CheckSection],
        sources: Collection[Source],
        since: datetime | None = None,
        after: int = 0,
    ) -> dict[CheckSection, list[Match]]:
        """Search for each section's queries, and return the matches worth showing, best first."""
        if not (asked := [(section, query) for section in sections for query in section.queries]):
            return {}
        answers = self.context.events.find_many(
            [query for _, query in asked], limit=HITS, sources=sources, since=since, after=after
        )
        least = CLOSE if self._checkout else WEAK
        found: dict[CheckSection, list[Match]] = defaultdict(list)
        for (section, _), matches in zip(asked, answers, strict=True):
            found[section] += (m for m in matches if m.score >= least and self._may_show(m.event))
        return {one: sorted(matches, key=lambda m: -m.score) for one, matches in found.items()}

    def _lead_ids(self, section: CheckSection) -> set[int]:
        return {lead for due in section.notes for lead in self._leads_by_note.get(due.note.id, ())}

    def _origin(self, section: CheckSection) -> list[int]:
        """Return the ids of the turns just before a new note was written, which it may misstate."""
        session = self._by_start.get(section.since) if section.is_new and section.since else None
        if not session or (self._checkout and section.note.instruction):
            return []
        with open_store(self.context.scope) as db:
            return events.turns_before(db, session, section.date.time, 2)

    def _is_news(self, section: CheckSection, event: Event) -> bool:
        """Whether the event could overturn the section.

        If we just wrote the note, learn has already weighed the session that it came from.
        """
        was_weighed = self.sessions[event.session].started <= section.date.time
        is_own = section.is_ours and section.is_new
        return section.date.yields_to(event) and not (is_own and was_weighed)

    def _sharing_words(self, sections: list[CheckSection], seen: int) -> list[CheckSection]:
        """Drop the sections that share too little with the new events to be worth a search."""
        if (recent := self._events_after(seen)) is None:
            return sections
        said = " ".join(f"{event.call} {event.text}" for event in recent if event.is_evidence)
        stems, values = terms(said), literals(said)

        def is_mentioned(text: str) -> bool:
            return 3 * len(terms(text) & stems) >= len(terms(text)) or bool(literals(text) & values)

        return [one for one in sections if any(is_mentioned(claim.text) for claim in one.claims)]

    def _read_events_after(self, after: int) -> list[Event] | None:
        """Return the events after this id, or None if there are many."""
        if self._newest - after > FEW_EVENTS:
            return None
        with open_store(self.context.scope) as db:
            return list(filter(self._may_show, events.events_after(db, after, FEW_EVENTS)))

    def _fetch(self, ids: Iterable[int]) -> dict[int, Event]:
        with open_store(self.context.scope) as db:
            return events_by_id(db, set(ids))

    def _may_show(self, event: Event) -> bool:
        return is_shown(event) and event.session in self.sessions


@dataclass
class _ChosenEvents:
    """The lines of one section, which are added one by one while they fit in `left` bytes."""

    near: dict[int, Event]
    wanted: set[str]
    left: int
    lines: dict[int, EventLine] = field(default_factory=dict)

    def add(self, event: Event, room: int) -> bool:
        """Add an event in at most `room` bytes, and return whether it is now among the lines."""
        if event.id not in self.lines:
            line = _line(event, self.near.get(event.id - 1), self.wanted, room)
            is_first = all(other.event.session != event.session for other in self.lines.values())
            if (cost := line.size + HEADING * is_first) <= self.left:
                self.lines[event.id], self.left = line, self.left - cost
        return event.id in self.lines

    def add_around(self, anchor: Event, reach: int, room: int) -> None:
        """Add an anchor and its neighbours, nearest first, until one does not fit."""
        for step in sorted(range(-reach, reach + 1), key=abs):
            event = self.near.get(anchor.id + step)
            if event and event.session == anchor.session and not self.add(event, room):
                return


def _leads_up_to(before: Event, event: Event) -> bool:
    """Whether `before` is the call that gave a result, or the question that a reply answers."""
    if event.call:
        return before.text.startswith(event.call) and is_shown(before)
    is_reply = event.source is Source.USER and len(event.text) < SHORT_REPLY
    return is_reply and before.session == event.session and before.source is Source.ASSISTANT


def _newest_first(found: Iterable[Event]) -> list[Event]:
    return sorted(found, key=lambda event: (event.time, event.id), reverse=True)


def _line(event: Event, previous: Event | None, wanted: set[str], room: int) -> EventLine:
    """Abridge an event for check, which reads twice as much of it as learn does."""
    text = abridge(event.text, 2 * allowance(event, previous), wanted)
    return EventLine(event, fit(text, room, wanted))
