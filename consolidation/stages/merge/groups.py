"""Put pairs to the engine, and grow the pairs that it joins into groups."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from consolidation.engines.protocol import Engine, MergeDecision, Pair
from consolidation.memory.notes import Note
from consolidation.search.texts import own_words
from consolidation.stages.merge.details import check_details
from consolidation.text.words import digest
from consolidation.verify.quotes import Refused
from consolidation.verify.vetoes import difference


def content_key(note: Note) -> str:
    return digest(note.id, note.title, note.description, note.text)


def pair_key(pair: Pair) -> str:
    return digest(*sorted(map(content_key, (pair.first, pair.second))))


@dataclass(frozen=True)
class Group:
    """Notes that say the same thing."""

    members: tuple[Note, ...]
    merged: Note
    """The member that the engine would keep, with the text that stands for all."""
    reason: str = ""


@dataclass
class Grouping:
    """An engine words two notes at a time, so a group grows over rounds and is checked in each."""

    engine: Engine
    apart: set[str]
    """The keys of pairs that were decided before."""
    barred: Callable[[Sequence[Note], Sequence[Note]], bool]
    parted: set[str] = field(default_factory=set)
    """The keys of pairs that were decided tonight."""
    unanswered: set[str] = field(default_factory=set)
    """Ids of notes."""
    refusals: list[tuple[MergeDecision, Refused]] = field(default_factory=list)
    _groups: dict[str, Group] = field(default_factory=dict)

    def group(self, nominated: Sequence[tuple[Note, Note]]) -> list[Group]:
        self._groups = {note.id: Group((note,), note) for pair in nominated for note in pair}
        ties = [(first.id, second.id) for first, second in nominated]
        while pairs := self._pairs(ties):
            agreed = self._ask(pairs)
            joined: set[str] = set()
            for answer in agreed:
                ids = {answer.pair.first.id, answer.pair.second.id}
                if not ids & joined:
                    self._join(answer)
                    joined |= ids
            ties = [(answer.pair.first.id, answer.pair.second.id) for answer in agreed] + [
                tie for tie in ties if any(self._groups[end].merged.id in joined for end in tie)
            ]
        groups = {group.merged.id: group for group in self._groups.values()}
        return [group for group in groups.values() if len(group.members) > 1]

    def _pairs(self, ties: Sequence[tuple[str, str]]) -> list[Pair]:
        """The open questions. A veto between any two members keeps their groups apart."""
        pairs = []
        sides = (tuple(self._groups[end].merged.id for end in tie) for tie in ties)
        for ids in {frozenset(ids): ids for ids in sides if ids[0] != ids[1]}.values():
            one, other = (self._groups[end] for end in ids)
            key = pair_key(pair := Pair(one.merged, other.merged))
            if key not in self.apart and key not in self.parted and not self._vetoed(one, other):
                pairs.append(pair)
        return pairs

    def _vetoed(self, one: Group, other: Group) -> bool:
        texts = (set(map(own_words, group.members)) for group in (one, other))
        differ = any(difference(ours, theirs) for ours, theirs in product(*texts))
        return differ or self.barred(one.members, other.members)

    def _answers(self, pairs: Sequence[Pair]) -> Iterator[MergeDecision]:
        """Items of one list that are the same to the letter need no engine."""
        asked = []
        for pair in pairs:
            if (pair.first.path, pair.first.text) == (pair.second.path, pair.second.text):
                yield MergeDecision(
                    pair, pair.first, pair.first.text, "The notes have the same words."
                )
            else:
                asked.append(pair)
        yield from self.engine.merge(asked) if asked else ()

    def _ask(self, pairs: Sequence[Pair]) -> list[MergeDecision]:
        answers = {pair_key(answer.pair): answer for answer in self._answers(pairs)}
        agreed = []
        for pair in pairs:
            answer = answers.get(pair_key(pair))
            if answer is None:
                for note in (pair.first, pair.second):
                    self.unanswered |= {member.id for member in self._groups[note.id].members}
            elif answer.survivor and self._holds(answer := replace(answer, pair=pair)):
                agreed.append(answer)
            else:
                self.parted.add(pair_key(pair))
        return agreed

    def _holds(self, answer: MergeDecision) -> bool:
        try:
            check_details(answer.pair, answer.text)
        except Refused as refusal:
            self.refusals.append((answer, refusal))
            return False
        return True

    def _join(self, answer: MergeDecision) -> None:
        first, second = answer.pair.first, answer.pair.second
        members = self._groups[first.id].members + self._groups[second.id].members
        chosen = second if answer.survivor and answer.survivor.id == second.id else first
        group = Group(members, replace(chosen, text=answer.text.strip("\n")), answer.reason)
        self._groups |= {member.id: group for member in members}
