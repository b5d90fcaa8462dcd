"""Put every passage of a session before the signals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from consolidation.changes.model import Verdict
from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.beliefs import Belief, Topics
from consolidation.engines.offline.checking.links import Link, Linker
from consolidation.engines.offline.checking.passages import CONTEXT, Passage, Statement, passages
from consolidation.engines.offline.checking.scoring import Trail
from consolidation.engines.offline.checking.signals import (
    edits,
    failures,
    likelihood,
    moves,
    returns,
    rivals,
    swaps,
    tasks,
    tastes,
    withdrawals,
)
from consolidation.engines.offline.checking.signs import Says, Sign
from consolidation.engines.offline.checking.stems import topical
from consolidation.engines.protocol import Finding
from consolidation.scope import Scope
from consolidation.transcripts.events import Event, Source


@dataclass
class Reader:
    scope: Scope
    topics: Topics
    trails: dict[Belief, Trail] = field(default_factory=dict)

    @cached_property
    def _linker(self) -> Linker:
        return Linker(self.topics)

    def trail(self, belief: Belief) -> Trail:
        return self.trails.setdefault(belief, Trail(belief))

    def read(self, session: Sequence[Event], after: int) -> None:
        """Events up to the id `after` are only context."""
        doubted: dict[Belief, int] = {}
        for passage in passages(session):
            if passage.event.id <= after:
                continue
            for sign in (*self._signs(passage), *_unspecified_undoing(passage, doubted)):
                if not self._may_speak(sign, passage):
                    continue
                self.trail(sign.belief).add(sign)
                if sign.says >= Says.HINTS:
                    if not passage.event.error:  # A failure is no change that could be undone.
                        doubted[sign.belief] = passage.index
                    if sign.old and sign.old in self.trail(sign.belief).doubts:
                        self.topics.follow(sign.belief, sign.old, sign.new)

    def findings(self) -> Iterator[Finding]:
        """Words that spell out one correction to a note raise no vaguer doubt about the rest."""
        spent = {
            (belief.topic, quote.event)
            for belief, trail in self.trails.items()
            for doubt in trail.doubts.values()
            if doubt.says is Says.SPELLS_OUT
            for quote in doubt.quotes
        }
        for belief, trail in self.trails.items():
            sure = any(doubt.says is Says.SPELLS_OUT for doubt in trail.doubts.values())
            if sure or not any((belief.topic, d.event.id) in spent for d in trail.doubts.values()):
                yield from trail.findings()
        doubted = {b.topic for b, trail in self.trails.items() if trail.doubts or trail.pending}
        for belief, trail in self.trails.items():
            if trail.hint and belief.topic not in doubted:
                doubted.add(belief.topic)
                yield Finding(belief.claim, Verdict.DISPUTED, trail.hint.reason, trail.hint.quotes)

    def _signs(self, passage: Passage) -> Iterator[Sign]:
        structural = [
            *moves.read(passage, self.topics, self.scope.projects),
            *failures.read(passage, self.topics, self.scope.projects),
            *edits.read(passage, self.topics),
        ]
        yield from map(_tempered, structural) if passage.by_user else structural
        explained = {sign.belief.topic for sign in structural if sign.says >= Says.SUGGESTS}
        worded = [
            sign
            for link in self._linker.links(passage)
            if link.belief.topic not in explained and link.statement.asserts
            for sign in (*returns.read_use(link), *_worded(link))
            if not link.is_about_another()
        ]
        # Words that plainly tell of one change hint at no other.
        plain = [sign for sign in (*structural, *worded) if sign.says >= Says.SUGGESTS]
        topics = {sign.belief.topic for sign in plain}
        quotes = {quote for sign in plain if sign.says is Says.SPELLS_OUT for quote in sign.quotes}
        for sign in worded:
            is_spent = sign.belief.topic in topics or not quotes.isdisjoint(sign.quotes)
            if not (sign.says is Says.HINTS and is_spent):
                yield _tempered(sign)

    def _may_speak(self, sign: Sign, passage: Passage) -> bool:
        """A customer establishes their own details and preferences, but never policy."""
        if self.scope.options.user == "owner" or not passage.by_user:
            return True
        belief = sign.belief
        personal = belief.topic.note.type == "user" or cues.PERSONAL.search(belief.text)
        return bool(personal) and not cues.POLICY.search(belief.text)


def _worded(link: Link) -> list[Sign]:
    """The signals that read sentences. The first one with something to say has the word."""
    belief = link.belief
    if belief.is_task and (signs := list(tasks.read(link))):
        return signs
    swapped = list(swaps.read(link))
    if belief.taste and (signs := swapped or list(tastes.read(link))):
        return signs
    if belief.is_personal or belief.topic.note.text.startswith("```"):
        return []
    signs = swapped or list(rivals.read(link))
    if any(sign.says >= Says.SUGGESTS for sign in signs):
        return signs
    return signs + (
        [*returns.read_undoing(link)]
        or [*returns.read_support(link)]
        or [*withdrawals.read(link)]
        or [*likelihood.read(link)]
    )


def _tempered(sign: Sign) -> Sign:
    """Whichever signal read them, words that settle nothing allow no edit."""
    if sign.says is not Says.SPELLS_OUT or sign.belief.is_personal or sign.belief.is_task:
        return sign
    said = Statement(sign.event, sign.quotes[-1].text)
    return sign if said.settles(sign.new) else replace(sign, says=Says.SUGGESTS)


def _unspecified_undoing(passage: Passage, doubted: dict[Belief, int]) -> Iterator[Sign]:
    """ "Undo that" names no subject, and may mean any change since the talk last moved on."""
    for belief, index in doubted.items():
        if index < passage.index and (quotes := passage.undoing):
            between = passage.session[index + 1 : passage.index]
            turns = [event for event in between if event.source is Source.USER]
            if passage.by_user and any(_opens_another_subject(turn, belief) for turn in turns):
                continue
            # A command that reverts, with no other request in between, reverts this very change.
            is_done = not passage.by_user and len(turns) <= 1
            yield Sign(belief, Says.HOLDS if is_done else Says.WAVERS, passage.event, quotes)


def _opens_another_subject(event: Event, belief: Belief) -> bool:
    """Whether the user asks for something that has nothing to do with the note."""
    if cues.QUESTION.search(event.text[:CONTEXT]):
        return False
    words = topical(event.text[:CONTEXT])
    return len(words) > 2 and words.isdisjoint(belief.topic.stems)
