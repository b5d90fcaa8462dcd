"""Have the model judge claims, and ask again after each round of look-ups.

`sections.py` groups the claims, and `retrieval.py` finds their events. `check_state.py` tracks each
section through the rounds, and `check_request.py` builds a request and reads its answer.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from consolidation.engines.model.check_request import CheckRequest
from consolidation.engines.model.check_state import (
    CheckInput,
    SectionState,
    next_input,
    section_texts,
)
from consolidation.engines.model.checkout import OUTLINE, CheckoutView
from consolidation.engines.model.events import EventLine, total_size
from consolidation.engines.model.notes import claim_text, note_line, note_search, note_title
from consolidation.engines.model.packing import pack
from consolidation.engines.model.retrieval import EventRetriever
from consolidation.engines.model.runner import PreparedRequest, RequestRunner, RequestSpec
from consolidation.engines.model.sections import CheckSection, by_heading, by_note
from consolidation.engines.protocol import JudgedClaims, NoteToCheck
from consolidation.llm.faults import Reason
from consolidation.memory.notes import Note
from consolidation.prompts.check import Check, CheckAnswer
from consolidation.search.notes import NoteSearch

SPEC = RequestSpec("Checking notes", Check, CheckAnswer, "judge", 8000)
ROUNDS = 3
"""Rounds of look-ups. One more request takes the findings."""
MOST_SECTIONS = 400
"""Sections whose evidence is held in memory at once."""
CLAIM_SHARE = 600
"""A request holds a claim for each so many bytes of room, so that its answer fits too."""
OTHER_NOTE, SIMILAR = 300, 0.5
"""The bytes of another note that a section may contradict, and the score at which it is shown."""


def check(
    runner: RequestRunner, notes: Sequence[NoteToCheck], affordable: int
) -> Iterator[JudgedClaims]:
    """Judge the claims that are new, or that new evidence touches. Other verdicts stand.

    Claims go through all their rounds in groups of `affordable`, so that some are finished
    before the money runs out.
    """
    if runner.reasons & {Reason.WAITING, Reason.FATAL}:  # Learn's ties are still to come.
        return
    runner.reasons.discard(Reason.LIMIT)  # Learn has only met the end of its own share.
    checker = _Checker(runner)
    touched = checker.retriever.touched(list(by_note(notes, checker.section_room)))
    keys = {claim.key for section in touched for claim in section.claims}
    keys.update(key for due in notes for key in due.changed)
    yield JudgedClaims(
        tuple(claim for due in notes for claim in due.claims if claim.key not in keys)
    )
    sections = by_heading(runner.context.memory, notes, keys, checker.section_room)
    newest_first = sorted(sections, key=checker.last_tied, reverse=True)
    for group in pack(newest_first, lambda one: len(one.claims), affordable, MOST_SECTIONS):
        yield from checker.judge(group)
        if runner.is_stopped:
            return


class _Checker:
    """Takes sections through their rounds."""

    def __init__(self, runner: RequestRunner) -> None:
        self.runner, self.context = runner, runner.context
        self.view = CheckoutView(self.context.inspector)
        self.has_outline = bool(self.view.checkout) and runner.has_large_context(SPEC)
        self.room = runner.room(SPEC) - OUTLINE * self.has_outline
        self.section_room = self.room // 5
        self.retriever = EventRetriever(self.context)

    def last_tied(self, section: CheckSection) -> float:
        """Return when the newest session that bears on the section ended, or 0."""
        tied = filter(None, map(self.retriever.sessions.get, section.ties))
        return max((session.ended.timestamp() for session in tied), default=0)

    def judge(self, sections: Sequence[CheckSection]) -> Iterator[JudgedClaims]:
        """Ask about the sections until none wants another look-up, and yield their results."""
        background = self.retriever.background(sections, self.room // 2)
        free = self.room - total_size(background)
        states = self._begin(sections, free // 2)
        has_more = bool(self.view.checkout or (self.retriever.sessions and not background))
        rounds = ROUNDS if has_more and self.runner.has_large_context(SPEC) else 0
        done: list[SectionState] = []
        while states:
            packs = self._pack([next_input(state, self.view, free) for state in states], background)
            whole = partial(self._prepare, rounds, background)
            # Halves go without the background, so that one refused event cannot block every note.
            half = partial(self._prepare, rounds, [])
            answered = list(self.runner.ask(SPEC, packs, whole, half))
            # A batch is collected by asking the same again, so nothing may be recorded before.
            if Reason.WAITING in self.runner.reasons and len(answered) < len(states):
                return
            done += (state for state in answered if not state.open)
            states = [state for state in answered if state.open]
            rounds -= 1
        yield from (state.result for state in done)

    def _begin(self, sections: Sequence[CheckSection], room: int) -> list[SectionState]:
        """Gather for each section at most `room` bytes of events, and notes it may contradict."""
        evidence, similar = self.retriever.evidence(sections, room), self._similar_notes(sections)
        # Resolving all references in one pass is faster, and the resolver keeps the results.
        self.view.references((claim for one in sections for claim in one.claims), None)
        return [
            SectionState(
                section,
                list(section_texts(self.context, section, self.section_room)),
                evidence[section],
                similar.get(section, {}) | self._rival_notes(section),
            )
            for section in sections
        ]

    def _prepare(
        self, rounds: int, background: list[EventLine], inputs: Sequence[CheckInput]
    ) -> PreparedRequest[CheckAnswer, SectionState]:
        is_new = any(one.state.section.is_new for one in inputs)
        outline = self.view.outline if self.has_outline and is_new and rounds else ""
        request = CheckRequest(self.retriever, inputs, background, outline, rounds)
        return PreparedRequest(request.label, request.question, request.read)

    def _pack(
        self, inputs: Sequence[CheckInput], background: list[EventLine]
    ) -> list[list[CheckInput]]:
        """Group the inputs into requests, counting once what several of them show."""

        def fits(together: list[CheckInput]) -> bool:
            lines = {*background, *(line for one in together for line in one.lines)}
            rows = {row for one in together for row in one.rows}
            taken = total_size(lines) + sum(one.size for one in together)
            claims = sum(len(one.state.open) for one in together)
            is_crowded = claims > self.room // CLAIM_SHARE
            return not is_crowded and taken + sum(row.size for row in rows) <= self.room

        packs: list[list[CheckInput]] = []
        for one in inputs:
            if packs and fits([*packs[-1], one]):
                packs[-1].append(one)
            else:
                packs.append([one])
        return packs

    def _similar_notes(
        self, sections: Sequence[CheckSection]
    ) -> dict[CheckSection, dict[Note, str]]:
        """Find, for each new section, the notes under other headings that are most like it."""
        new = [section for section in sections if section.is_new]
        if not new or self.room < 20 * OTHER_NOTE:
            return {}
        found = self._search.find_many([" ".join(section.queries)[:1000] for section in new], 3)
        return {
            section: {
                match.note: note_line(self.context, match.note, OTHER_NOTE)
                for match in matches
                if match.score >= SIMILAR and not _share_heading(match.note, section.note)
            }
            for section, matches in zip(new, found, strict=True)
        }

    def _rival_notes(self, section: CheckSection) -> dict[Note, str]:
        """Return the notes that give another value for the section's subjects, in those claims."""
        lines: dict[Note, str] = {}
        for claim in dict.fromkeys(claim for due in section.notes for claim in due.rivals):
            note = self.context.memory.by_id[claim.note]
            opening = lines.get(note, f"{note_title(self.context, note)}:")
            lines[note] = f"{opening} {claim_text(self.context, claim)}"
        return lines

    @cached_property
    def _search(self) -> NoteSearch:
        return note_search(self.context)


def _share_heading(note: Note, other: Note) -> bool:
    return (note.path, note.headings) == (other.path, other.headings)
