"""Put pairs of notes to the engine, verify its wording, and grow the joined pairs into groups."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

from consolidation.engines.protocol import Engine, MergeDecision, NotePair
from consolidation.memory.notes import Note
from consolidation.memory.statements import analyse
from consolidation.search.notes import own_words
from consolidation.text.hashing import digest
from consolidation.text.markdown import links, loses_a_step
from consolidation.text.sentences import Clause
from consolidation.text.tokens import senses, words
from consolidation.text.values import keeps_code
from consolidation.text.wordlists import CONDITIONS, EXCEPTIONS
from consolidation.verify.refusals import Refused
from consolidation.verify.values import invented
from consolidation.verify.vetoes import difference, may_deny

HasObstacle = Callable[[Sequence[Note], Sequence[Note]], bool]
"""Says whether two groups of notes must stay apart, whatever their texts are."""


def content_key(note: Note) -> str:
    """Return a hash that changes when the note is edited."""
    return digest(note.id, note.title, note.description, note.text)


def _pair_key(pair: NotePair) -> str:
    return digest(*sorted(map(content_key, (pair.first, pair.second))))


@dataclass(frozen=True)
class MergeGroup:
    """Notes that say the same thing."""

    members: tuple[Note, ...]
    merged: Note
    """The member that the engine would keep, with the text that stands for all."""
    reason: str = ""


class MergeGrouper:
    """Grows groups over several rounds, since an engine merges two texts at a time.

    `apart` holds the keys of the pairs that earlier nights decided to keep apart.
    """

    def __init__(self, engine: Engine, apart: set[str], has_obstacle: HasObstacle) -> None:
        self._engine, self._has_obstacle = engine, has_obstacle
        self.apart = set(apart)
        """Those keys, and the keys of the pairs that are kept apart now."""
        self.unanswered: set[str] = set()
        """The ids of the notes about which the engine gave no answer."""
        self.refusals: list[tuple[MergeDecision, Refused]] = []
        self._group_of: dict[str, MergeGroup] = {}

    def group(self, nominated: Sequence[tuple[Note, Note]]) -> list[MergeGroup]:
        self._group_of = {note.id: MergeGroup((note,), note) for pair in nominated for note in pair}
        ties = [(first.id, second.id) for first, second in nominated]
        while pairs := self._open_pairs(ties):
            agreed, joined = [], set[str]()
            for answer in self._ask(pairs):
                agreed.append(ids := (answer.pair.first.id, answer.pair.second.id))
                if joined.isdisjoint(ids):  # Otherwise its text is for a group that has grown.
                    self._join(answer)
                    joined.update(ids)
            grown = [t for t in ties if any(self._group_of[end].merged.id in joined for end in t)]
            ties = agreed + grown
        groups = {group.merged.id: group for group in self._group_of.values()}
        return [group for group in groups.values() if len(group.members) > 1]

    def _open_pairs(self, ties: Sequence[tuple[str, str]]) -> list[NotePair]:
        """Return a pair for each two groups that a tie connects and that nothing keeps apart."""
        pairs = []
        sides = (tuple(self._group_of[end].merged.id for end in tie) for tie in ties)
        for ids in {frozenset(ids): ids for ids in sides if ids[0] != ids[1]}.values():
            one, other = (self._group_of[end] for end in ids)
            pair = NotePair(one.merged, other.merged)
            if _pair_key(pair) not in self.apart and not self._is_vetoed(one, other):
                pairs.append(pair)
        return pairs

    def _is_vetoed(self, one: MergeGroup, other: MergeGroup) -> bool:
        """Whether any two members differ in a subject, value or negation, or may not merge."""
        texts = (set(map(own_words, group.members)) for group in (one, other))
        differ = any(difference(ours, theirs) for ours, theirs in product(*texts))
        return differ or self._has_obstacle(one.members, other.members)

    def _ask(self, pairs: Sequence[NotePair]) -> list[MergeDecision]:
        """Return the verified decisions to merge, and record the outcome of every other pair."""
        answers, asked = {}, []
        for pair in pairs:
            first, second = pair.first, pair.second
            if (first.path, first.text) == (second.path, second.text):  # No need to ask.
                reason = "The notes have the same words."
                answers[_pair_key(pair)] = MergeDecision(pair, first, first.text, reason)
            else:
                asked.append(pair)
        if asked:
            answers |= {_pair_key(answer.pair): answer for answer in self._engine.merge(asked)}
        agreed = []
        for pair in pairs:
            answer = answers.get(_pair_key(pair))
            if answer is None:
                for note in (pair.first, pair.second):
                    self.unanswered |= {member.id for member in self._group_of[note.id].members}
            elif answer.survivor and self._verify(answer := replace(answer, pair=pair)):
                agreed.append(answer)
            else:
                self.apart.add(_pair_key(pair))
        return agreed

    def _verify(self, answer: MergeDecision) -> bool:
        try:
            check_details(answer.pair, answer.text)
        except Refused as refusal:
            self.refusals.append((answer, refusal))
            return False
        return True

    def _join(self, answer: MergeDecision) -> None:
        first, second = answer.pair.first, answer.pair.second
        members = self._group_of[first.id].members + self._group_of[second.id].members
        chosen = second if answer.survivor and answer.survivor.id == second.id else first
        group = MergeGroup(members, replace(chosen, text=answer.text.strip("\n")), answer.reason)
        self._group_of |= {member.id: group for member in members}


# A merged text must keep every detail of both notes, and add none (rules 1 and 5).

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_HEADING = re.compile(r"^#+ +(.+)", re.MULTILINE)


def check_details(pair: NotePair, text: str) -> None:
    """Raise `Refused` unless `text` can stand for both notes."""
    notes = (pair.first, pair.second)
    merged = analyse(text)
    if not merged.statements:
        raise Refused("the merged note is empty")
    for note, other in (notes, notes[::-1]):
        if merged.lacks(analyse(note.text).values) or _marks(note.text, note) - _marks(text, note):
            raise Refused("the merged note loses a name, value or link")
        if not keeps_code(note.text, text):
            raise Refused("the merged note loses or changes a command")
        if _loses_words(note, other, text):
            raise Refused("the merged note leaves out something that a note says")
        if loses_a_step(note.text, text):
            raise Refused("the merged note drops or reorders a step")
    if _reverses(pair, text):
        raise Refused("the merged note turns a statement round")
    sources = [note.searchable for note in notes]
    new = merged.terms - senses("\n".join(sources))
    if (
        invented(_without_openers(text), sources)
        or len(new) > 1 + len(merged.terms) // 8
        or any(len(clause.terms & new) > len(clause.terms) / 2 for clause in merged.clauses)
    ):
        raise Refused("the merged note has something that neither note says")


def _marks(text: str, note: Note) -> set[str]:
    """Return the text's links and comments, which must be kept although they state nothing."""
    return {link.target for link in links(text, note.path)} | set(_COMMENT.findall(text))


def _loses_words(note: Note, other: Note, text: str) -> bool:
    """Whether the merged text leaves out a shared term, a heading, an exception or a clause.

    A clause may go only if the other note words it differently, and that wording stays.
    """
    ours, theirs, kept = analyse(note.text), analyse(other.text), senses(text)
    if (ours.terms & theirs.terms) - kept or senses(" ".join(_HEADING.findall(note.text))) - kept:
        return True
    if EXCEPTIONS.intersection(words(note.text)) and CONDITIONS.isdisjoint(words(text)):
        return True
    rewordings = [c for c in theirs.clauses if c.terms - ours.terms and _is_kept(c, kept)]
    return any(
        not _is_kept(clause, kept) and not any(clause.terms & c.terms for c in rewordings)
        for clause in ours.clauses
    )


def _is_kept(clause: Clause, kept: frozenset[str]) -> bool:
    return len(clause.terms - kept) <= len(clause.terms) // 3


def _reverses(pair: NotePair, text: str) -> bool:
    """Whether the text drops or adds a negation. It may take either note's way of forbidding."""
    notes = (pair.first.text, pair.second.text)
    both = "\n\n".join(notes)
    denied = all(may_deny(analyse(text), analyse(source)) for source in (both, *notes))
    return denied or difference(text, both) is not None


def _without_openers(text: str) -> str:
    """Lower-case the first word of each sentence, so that a new one is not taken for a name."""
    said = (statement.text for statement in analyse(text).statements)
    return "\n".join(re.sub(r"^[A-Z][a-z]+\b", lambda word: word[0].lower(), s) for s in said)
