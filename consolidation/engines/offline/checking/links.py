"""How closely a statement bears on a claim, and whether it is about something else after all."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.beliefs import (
    COMMON,
    COMMON_IN_OUTPUT,
    Belief,
    Topic,
    Topics,
    is_source,
)
from consolidation.engines.offline.checking.passages import Passage, Statement
from consolidation.engines.offline.checking.stems import (
    LIGHT,
    STOP,
    absent,
    all_stems,
    stems,
    topical,
)
from consolidation.engines.offline.checking.values import Kind

NOTES_PER_PASSAGE, NOTES_PER_STATEMENT, CLAIMS_PER_NOTE = 6, 3, 6
"""Only the closest are looked at, so the work does not grow with the number of notes."""
FEW_LINES, FULL_SENTENCE = 6, 6
ROUTINE = 15
"""A word is routine once this many tool outputs have had it, and this many in a thousand."""
SAME_TURN, DIALOGUE, CONTEXT = 0.7, 0.5, 0.3
"""What a shared word counts for, if it is not in the statement itself."""
REST_OF_NOTE = 0.6
"""And if it is not in the claim itself."""

USUAL_NOTE, USUAL_SURROUNDINGS = 30, 60
"""In longer texts than these, in words, each counts for less: some are shared by chance."""

_ALTERNATIVES = [[stems(same) for same in group.split("|")] for group in cues.ALTERNATIVES]


@dataclass(frozen=True)
class Link:
    belief: Belief
    statement: Statement
    passage: Passage
    topics: Topics
    shared: dict[str, float]
    """What each word that the passage shares with the note counts for."""
    field: dict[Topic, float]
    """How well the statement fits each note that it is near."""
    is_closest: bool = True
    """No other claim of the note fits better."""

    @cached_property
    def strength(self) -> float:
        """About the number of telling words that the two share."""
        return self.strength_without(frozenset())

    @cached_property
    def lead(self) -> float:
        """Its note's fit over that of the closest other. Below 1, that one fits better."""
        return self.lead_over(lambda _: True)

    def lead_over(self, competes: Callable[[Topic], bool]) -> float:
        ours = self.belief.topic
        rivals = (fit for topic, fit in self.field.items() if topic is not ours and competes(topic))
        return self.field[ours] / max(max(rivals, default=0), 0.1)

    def strength_without(self, some: frozenset[str]) -> float:
        topic = self.belief.topic
        own = self.belief.stems | topic.title
        rest = REST_OF_NOTE * min(1, USUAL_NOTE / max(len(topic.stems), 1))
        return math.fsum(
            worth * (1 if stem in own else rest)
            for stem, worth in self.shared.items()
            if stem not in some
        )

    @property
    def is_source(self) -> bool:
        """Whether the claim may have been written from this very passage."""
        return bool(self.belief.dated and is_source(self.belief.dated, self.passage.event))

    @property
    def is_direct(self) -> bool:
        """Whether the statement needs no context to be about the claim, or both are short."""
        said, own = self.statement.stems, self.belief.stems | self.belief.topic.title
        if self.passage.is_reply and len(self.belief.topic.stems) <= 1.5 * USUAL_NOTE:
            return True
        return self.topics.total(said & own) >= max(1.5, 0.3 * self.topics.total(self.belief.stems))

    @property
    def is_named(self) -> bool:
        """Whether the speaker's own words, and not just their context, touch on the note."""
        return bool(self.shared.keys() & self.passage.stems - LIGHT)

    @property
    def is_identified(self) -> bool:
        """Whether the statement itself has the note's reference number."""
        codes = (v for v in self.belief.topic.values if v.kind is Kind.CODE and "-9" in v.unit)
        return any(code.key in self.statement.text.casefold() for code in codes)

    @property
    def is_looked_up(self) -> bool:
        """Whether a tool was asked about this note's subject, by its name or its code."""
        topic, asked = self.belief.topic, stems(self.passage.event.call)
        names = (stems(v.text) for v in topic.values if v.kind in (Kind.NAME, Kind.CODE, Kind.PATH))
        return self.lead > 1 and any(name and name <= asked for name in names)

    @property
    def follows_failure(self) -> bool:
        passage = self.passage
        return any(
            event.error for event in passage.session[max(passage.index - 2, 0) : passage.index]
        )

    @property
    def heard(self) -> frozenset[str]:
        return self.passage.stems | self.passage.context

    def is_about_another(self) -> bool:
        """Whether the statement names a sibling of the claim's subject, and not that subject."""
        return self._other_alternative() or self._other_code() or self._other_modifier()

    def _other_alternative(self) -> bool:
        ours = self.belief.stems | self.belief.topic.title
        said = self.statement.stems
        for group in _ALTERNATIVES:
            theirs = [same for same in group if same & said]
            theirs = theirs or [same for same in group if same & self.passage.stems]
            named = any(same & ours for same in group) or group is _ALTERNATIVES[-1]
            if named and theirs and not any(same & self.belief.topic.stems for same in theirs):
                return True
        return False

    def _other_code(self) -> bool:
        """Another ticket, order or account than the note's own."""
        ours = [
            v for v in self.belief.topic.values if v.kind is Kind.CODE and v.unit.endswith("-9")
        ]
        said = f"{self.passage.event.call}\n{self.passage.text}".casefold()
        return not any(value.key in said for value in ours) and any(
            value.key.partition("-")[0] + "-" in said for value in ours if value not in self._own
        )

    @property
    def _own(self) -> list[object]:
        """The code that is the claim's only value is what it says, not what it is about."""
        return [*self.belief.values] if len(self.belief.values) == 1 else []

    def _other_modifier(self) -> bool:
        """ "Staff tokens" are not "patient tokens"."""
        topic = self.belief.topic
        valued = {s for v in (*self.belief.values, *self.statement.values) for s in stems(v.text)}
        named = {s for v in self.belief.values if v.kind is Kind.NAME for s in stems(v.text)}
        ours = {head: word for word, head in _pairs(self.belief.text) if word not in valued - named}
        return any(
            head in ours and absent({word}, topic.stems) and absent({ours[head]}, self.heard)
            for word, head in _pairs(self.statement.text)
            if ours.get(head) in topic.title
        )


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    for word, head in pairwise(stem for stem in all_stems(text) if stem != "s"):
        if not any(stem in STOP or stem in LIGHT or stem[0].isdigit() for stem in (word, head)):
            yield word, head


class Linker:
    """Finds the claims that each statement may bear on."""

    def __init__(self, topics: Topics) -> None:
        self._topics = topics
        self._outputs = 0
        self._printed: Counter[str] = Counter()

    def links(self, passage: Passage) -> Iterator[Link]:
        if not passage.text:
            return
        said = passage.stems if passage.by_user else self._unusual(passage.stems)
        around = passage.context if passage.by_user else frozenset()
        common = COMMON if passage.by_user else COMMON_IN_OUTPUT
        near = self._topics.near(said, around, NOTES_PER_PASSAGE, common)
        if not passage.by_user and not any(self._topics.total(said & t.stems) > 1 for t in near):
            return
        if not any(topic.due for topic in near):
            return
        shared = {topic: topic.stems & (passage.stems | passage.context) for topic in near}
        statements = passage.statements
        if passage.by_user and not passage.is_reply:
            total = self._topics.total
            statements = [
                s
                for s in statements
                if s.may_change or any(total(s.stems & t.stems) > 1 for t in near)
            ]
        elif not passage.by_user:
            statements = self._lines_worth_reading(passage, [said & topic.stems for topic in near])
        for statement in statements:
            points = {
                topic: {s: self._topics.weight(s) * _nearness(s, statement, passage) for s in some}
                for topic, some in shared.items()
            }
            totals = {topic: _fit(each, statement) for topic, each in points.items()}
            for topic in sorted(near, key=lambda topic: -totals[topic])[:NOTES_PER_STATEMENT]:
                if topic.due and (passage.by_user or totals[topic] >= 0.7 * max(totals.values())):
                    found = [
                        Link(belief, statement, passage, self._topics, points[topic], totals)
                        for belief in topic.beliefs
                    ]
                    yield from _likeliest(found)

    def _unusual(self, stems: frozenset[str]) -> frozenset[str]:
        """Without the words that tools print all the time, which lead to no note in particular."""
        self._outputs += 1
        self._printed.update(noted := self._topics.among(stems))
        often = max(ROUTINE, ROUTINE * self._outputs / 1000)
        return frozenset(stem for stem in noted if self._printed[stem] <= often)

    def _lines_worth_reading(
        self, passage: Passage, anchors: list[frozenset[str]]
    ) -> list[Statement]:
        """Unless the call asks about a note, a line must share two telling words with one."""
        total, lines = self._topics.total, passage.statements
        if len(lines) <= FEW_LINES and any(total(some & passage.frame) > 1 for some in anchors):
            return lines
        worth = (line for line in lines if any(total(line.stems & some) > 1 for some in anchors))
        return list(islice(worth, FEW_LINES))


def _fit(points: dict[str, float], statement: Statement) -> float:
    """A turn may have several subjects, so a full sentence is placed mainly by its own words."""
    rest = 0.5 if len(topical(statement.text)) >= FULL_SENTENCE else 1
    return math.fsum(p * (1 if stem in statement.stems else rest) for stem, p in points.items())


def _likeliest(found: list[Link]) -> Iterator[Link]:
    """Of a note's claims, those that the statement fits best, or whose values it may touch."""
    ranked = sorted(found, key=lambda link: -link.strength)[:CLAIMS_PER_NOTE]
    for link in ranked:
        belief, said = link.belief, link.statement
        if not belief.dated:
            continue
        if link.strength == ranked[0].strength:
            yield link
        elif belief.stems & said.stems or (belief.current and said.values) or link.passage.undoing:
            yield replace(link, is_closest=False)


def _nearness(stem: str, statement: Statement, passage: Passage) -> float:
    if stem in statement.stems:
        return 1
    worth = (
        SAME_TURN if stem in passage.frame else DIALOGUE if stem in passage.dialogue else CONTEXT
    )
    return worth * min(1, USUAL_SURROUNDINGS / (len(passage.stems) + len(passage.context)))
