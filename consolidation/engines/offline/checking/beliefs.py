"""Claims as the signals see them, and the index that finds the notes that a passage is about."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.passages import clause_at
from consolidation.engines.offline.checking.stems import LIGHT, stems, topical
from consolidation.engines.offline.checking.values import Kind, Value, values
from consolidation.engines.protocol import Dated, Due
from consolidation.memory.notes import Claim, Note
from consolidation.transcripts.events import Event

COMMON, COMMON_IN_OUTPUT = 40, 10
"""A word that more notes hold leads to none of them. Tools say far more, and get less leeway."""
LIGHT_WEIGHT = 0.25
_BOX = re.compile(r"(?:[-*+] )?\[ \]")
SAME_SITTING = timedelta(hours=2)


@dataclass(eq=False)
class Belief:
    """One claim of a note."""

    claim: Claim
    topic: "Topic" = field(repr=False)
    dated: Dated | None
    """None if the claim is not due. It still competes with the others for evidence."""
    latest: dict[Value, str] = field(default_factory=dict)
    """What each value was last changed to, so that a second change is recognised too."""

    @cached_property
    def text(self) -> str:
        """As long as the claim, so that spans carry over. A line break inside a path stays."""
        return re.sub(r"(?<!/)\n", " ", self.claim.text.replace("’", "'"))

    @cached_property
    def stems(self) -> frozenset[str]:
        return stems(self.text)

    @cached_property
    def values(self) -> list[Value]:
        return values(self.text)

    @cached_property
    def current(self) -> list[Value]:
        """The values that it asserts: not those that it rules out, or tells of as former ones."""
        return [value for value in self.values if not self.disowns(value)]

    @cached_property
    def is_negative(self) -> bool:
        return bool(cues.NEGATION.search(self.text[: clause_at(self.text, 0)[1]]))

    @cached_property
    def is_history(self) -> bool:
        """A dated statement, which stays true whatever happens later."""
        dates = [value for value in self.values if value.kind is Kind.DATE and value.key[0] != "/"]
        stamped = any(not re.search(r"\w", self.text[: date.start]) for date in dates)
        told = re.search(r"\b(?:was|were|had)\b", self.text) or _is_reported(self.text)
        counted = any(value.kind is Kind.NUMBER for value in self.values)
        taken = counted and any(self.text[: d.start].endswith((" on ", "(")) for d in dates)
        when = (
            dates or self.topic.note.dated or re.search(r"\b(?:in|of) (?:\w+ )?20\d\d", self.text)
        )
        verbless = not re.search(r"\b(?:is|are|will|due|[a-z]+s (?:on|at))\b", self.text)
        return bool(
            (when and told) or stamped or (taken and verbless) or cues.AS_OF.search(self.text)
        ) and (bool(when) or "as of" in self.text.lower())

    @cached_property
    def is_simple(self) -> bool:
        """Whether it says one thing, so that withdrawing it loses nothing else."""
        return not cues.CLAUSE_BREAK.search(self.text.partition(": ")[2] or self.text)

    @cached_property
    def is_personal(self) -> bool:
        """A taste or a chore of the user's own. Its words are too ordinary for looser signals."""
        found = self.taste
        listed = cues.OPEN_TASK.search(self.text.rpartition(": ")[0])
        return bool(
            listed
            or (found and "prefer" not in found[0] and not topical(self.text[: found.start()]))
        )

    @cached_property
    def is_task(self) -> bool:
        note = self.topic.note
        if _BOX.match(note.text) or _BOX.match(self.text):
            return True
        listed = not note.is_file and cues.OPEN_TASK.fullmatch(note.title.removesuffix("s"))
        return bool(listed or cues.OPEN_TASK.search(self.text)) and not cues.STANDING.search(
            self.text
        )

    @cached_property
    def taste(self) -> re.Match[str] | None:
        """The words that say that someone likes or dislikes what follows."""
        return cues.TASTE.search(self.text)

    @cached_property
    def commands(self) -> list[Value]:
        """Each span of code that has several words."""
        spans = re.finditer(r"`([^`]+)`", self.text)
        found = [Value(Kind.CODE, s[1], *s.span(1), s[1].casefold()) for s in spans if " " in s[1]]
        return [value for value in found if not self.disowns(value)]

    def around(self, value: Value) -> tuple[str, str]:
        return self.claim.text[: value.start], self.claim.text[value.end :]

    def disowns(self, value: Value) -> bool:
        start, _ = clause_at(self.text, value.start)
        before = self.text[start : value.start]
        if cues.HISTORY.search(before):
            return True
        if re.search(r"\b(?:(?:moved|renamed|changed|up|down) from|instead of|old)\W*$", before):
            return True
        return value.kind is not Kind.NUMBER and bool(cues.NEGATION.search(before[-30:]))


def is_source(dated: Dated, event: Event) -> bool:
    """Whether a claim may have been written from the event."""
    return dated.firm and event.time <= dated.time + SAME_SITTING


def _is_reported(text: str) -> bool:
    """Whether its verb is in the past tense, as in "Reached 40 users"."""
    present = re.search(r"\b(?:is|are|be|has|have|gets?)\b", text)
    return bool(cues.PAST.search(text)) and not present


@dataclass(eq=False)
class Topic:
    """One note."""

    note: Note
    due: Due | None
    stems: frozenset[str]

    @cached_property
    def beliefs(self) -> list[Belief]:
        due = {claim.key for claim in self.due.claims} if self.due else ()
        dates = self.due.dates if self.due else {}
        claims = {claim.key: claim for claim in self.note.claims}
        return [Belief(c, self, dates[key] if key in due else None) for key, c in claims.items()]

    @cached_property
    def title(self) -> frozenset[str]:
        return topical(self.note.title)

    @cached_property
    def values(self) -> list[Value]:
        return [value for belief in self.beliefs for value in belief.values]


class Topics:
    """Every note of the scope, by the words that it holds."""

    def __init__(self, notes: Sequence[Note], due: Sequence[Due]) -> None:
        asked = {item.note.id: item for item in due}
        self.by_id = {n.id: Topic(n, asked.get(n.id), stems(n.searchable)) for n in notes}
        self._holders: dict[str, list[Topic]] = defaultdict(list)
        self._by_path: dict[str, list[Topic]] = defaultdict(list)
        for topic in self.by_id.values():
            self._by_path[topic.note.path].append(topic)
            for stem in topic.stems:
                self._holders[stem].append(topic)
        self._scale = math.log(max(len(notes), 12) + 1)
        self._weights: dict[str, float] = {}

    def weight(self, stem: str) -> float:
        """1 for a word that only one note holds, and less the more notes share it."""
        if stem not in self._weights:
            rarity = 1 - math.log(len(self._holders.get(stem, ())) or 1) / self._scale
            light = stem in LIGHT or (len(stem) < 3 and (stem.isdigit() or len(stem) < 2))
            self._weights[stem] = rarity * (LIGHT_WEIGHT if light else 1)
        return self._weights[stem]

    def total(self, some: Iterable[str]) -> float:
        return math.fsum(map(self.weight, some))

    def among(self, some: Set[str]) -> list[str]:
        """Those of the words that any note holds."""
        return [stem for stem in some if stem in self._holders]

    def near(
        self, said: Set[str], around: Set[str], limit: int, common: int = COMMON
    ) -> list[Topic]:
        """The notes that share most with a passage, and with what surrounds it."""
        scores: Counter[str] = Counter()
        for stem in sorted(self.among(said | around)):
            if len(holders := self._holders[stem]) <= common:
                points = round(100 * self.weight(stem)) // (1 if stem in said else 2)
                for topic in holders:
                    scores[topic.note.id] += points
        return [self.by_id[note] for note, points in scores.most_common(limit) if points >= 50]

    def due_in(self, path: str) -> list[Belief]:
        topics = self._by_path.get(path, ())
        return [belief for topic in topics for belief in topic.beliefs if belief.dated]

    def holding(self, text: str) -> list[Topic]:
        """The notes that hold every word of a path or command."""
        wanted = stems(text)
        fewest = min((self._holders.get(stem, []) for stem in sorted(wanted)), key=len, default=[])
        return [topic for topic in fewest if wanted <= topic.stems]

    def follow(self, belief: Belief, value: Value, new: str) -> None:
        """Let a changed value lead to its note, as the old one does."""
        belief.latest[value] = new
        for stem in stems(new) - belief.topic.stems:
            self._holders[stem].append(belief.topic)
        belief.topic.stems |= stems(new)
