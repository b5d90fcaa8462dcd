"""Judge claims: pack sections with their evidence, and ask again after each round of look-ups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from consolidation.checkout.lookups import Lookup, Tool
from consolidation.engines.model.cases import Case, note_cases, section_cases
from consolidation.engines.model.evidence import weight
from consolidation.engines.model.judging import CheckRequest
from consolidation.engines.model.project import OUTLINE, Project, Row
from consolidation.engines.model.requests import RequestRunner, RequestSpec, packed
from consolidation.engines.model.retrieval import Retrieval
from consolidation.engines.model.sections import CheckInput, Section, brief_of, texts_of
from consolidation.engines.model.shrinking import Line, claim_text, note_line, note_title
from consolidation.engines.protocol import Checked, NoteToCheck
from consolidation.llm.request import Reason
from consolidation.memory.notes import Note
from consolidation.prompts.check import Check, CheckAnswer
from consolidation.search.notes import NoteSearch

FORM = RequestSpec(Check, CheckAnswer, "judge", 8000)
ROUNDS = 3
"""Of look-ups. One more request takes the findings."""
WAVE = 400
"""Sections whose evidence is held in memory at once."""
CLAIM_SHARE = 600
"""A request holds a claim for each so many bytes of room, so that its answer fits too."""
OTHER_NOTE = 300
ALIKE = 0.5
"""The score at which another note is shown, in case the two contradict each other."""
MARGIN = 12
"""Lines that are read on each side of those that a verdict rested on, which may have moved."""


def check(
    runner: RequestRunner, notes: Sequence[NoteToCheck], affordable: int
) -> Iterator[Checked]:
    """`affordable` claims are taken through all their rounds before any further one is begun."""
    if runner.reasons & {Reason.WAITING, Reason.FATAL}:  # Learn's ties are still to come.
        return
    runner.reasons.discard(Reason.LIMIT)  # Learn has only met the end of its own share.
    judge = _Judge(runner)
    touched = judge.retrieval.touched(list(note_cases(notes, judge.room // 5)))
    keys = {claim.key for case in touched for claim in case.claims}
    keys.update(key for due in notes for key in due.changed)
    yield Checked(tuple(claim for due in notes for claim in due.claims if claim.key not in keys))
    cases = sorted(
        section_cases(judge.context.memory, notes, keys, judge.room // 5), key=judge.urgency
    )
    for wave in packed(cases, lambda case: len(case.claims), affordable, WAVE):
        yield from judge.judge(wave)
        if runner.reasons & {Reason.LIMIT, Reason.FATAL}:
            return


class _Judge:
    def __init__(self, runner: RequestRunner) -> None:
        self.runner, self.context = runner, runner.context
        self.project = Project(self.context.inspector)
        self.has_outline = bool(self.project.checkout) and runner.is_roomy(FORM)
        self.room = runner.room(FORM) - OUTLINE * self.has_outline
        self.retrieval = Retrieval(self.context)

    def urgency(self, case: Case) -> float:
        """Notes that the newest sessions bear on go first, in case the money runs out."""
        tied = filter(None, map(self.retrieval.sessions.get, case.ties))
        return -max((session.ended.timestamp() for session in tied), default=0)

    def judge(self, cases: Sequence[Case]) -> Iterator[Checked]:
        background = self.retrieval.background(cases, self.room // 2)
        free = self.room - weight(background)
        evidence, others = self.retrieval.evidence(cases, free // 2), self._others(cases)
        sections = [self._section(case, evidence[case], others.get(case, {})) for case in cases]
        self.project.references((claim for case in cases for claim in case.claims), None)
        has_more = bool(self.project.checkout or (self.retrieval.sessions and not background))
        rounds = ROUNDS if has_more and self.runner.is_roomy(FORM) else 0
        done: list[Section] = []
        while sections:
            answered = self._round(sections, background, free, rounds)
            # A batch is collected by asking the same again, so nothing may be recorded before.
            if Reason.WAITING in self.runner.reasons and len(answered) < len(sections):
                return
            done += (section for section in answered if not section.open)
            sections = [section for section in answered if section.open]
            rounds -= 1
        yield from (section.checked for section in done)

    def _round(
        self, sections: Sequence[Section], background: list[Line], room: int, rounds: int
    ) -> list[Section]:
        """Ask once about each section, and return those that were answered."""
        briefs = [brief_of(section, self.project, room) for section in sections]

        def request(pack: Sequence[CheckInput], shared: list[Line]) -> CheckRequest:
            is_new = self.has_outline and any(brief.section.case.is_new for brief in pack)
            outline = self.project.outline if is_new and rounds else ""
            return CheckRequest(self.runner, self.retrieval, pack, shared, outline, rounds)

        answered = self.runner.ask(
            FORM,
            self._packs(briefs, background),
            lambda pack: request(pack, background).posed,
            "Checking notes",
            # One event that the model will not take must not keep every note from being judged.
            pose_half=lambda pack: request(pack, []).posed,
        )
        return list(answered)

    def _section(self, case: Case, evidence: list[Line], others: dict[Note, str]) -> Section:
        texts = list(texts_of(self.context, case, self.room // 5))
        section = Section(case, texts, evidence, others | self._rivals(case), list(case.claims))
        earlier = {key: lookups for due in case.dues for key, lookups in due.lookups.items()}
        for claim in case.claims:
            for lookup in earlier.get(claim.key, ()):
                section.lookups.setdefault(_widened(lookup), set()).add(claim.key)
        return section

    def _packs(
        self, briefs: Sequence[CheckInput], background: list[Line]
    ) -> list[list[CheckInput]]:
        packs: list[list[CheckInput]] = []
        lines: set[Line] = set()
        rows: set[Row] = set()
        for brief in briefs:
            pack = [*packs[-1], brief] if packs else []
            lines.update(brief.lines)
            rows.update(brief.rows)
            crowded = sum(len(b.section.open) for b in pack) > self.room // CLAIM_SHARE
            taken = weight(lines) + sum(b.size for b in pack) + sum(row.size for row in rows)
            if pack and not crowded and taken <= self.room:
                packs[-1] = pack
            else:
                packs.append([brief])
                lines, rows = {*background, *brief.lines}, {*brief.rows}
        return packs

    def _others(self, cases: Sequence[Case]) -> dict[Case, dict[Note, str]]:
        """For each new section, the notes elsewhere that are most like it."""
        new = [case for case in cases if case.is_new]
        if not new or self.room < 20 * OTHER_NOTE:
            return {}
        found = self._notes.find_many([" ".join(case.queries)[:1000] for case in new], 3)
        return {
            case: {
                match.note: note_line(self.context, match.note, OTHER_NOTE)
                for match in matches
                if match.score >= ALIKE and not _is_beside(match.note, case.note)
            }
            for case, matches in zip(new, found, strict=True)
        }

    def _rivals(self, case: Case) -> dict[Note, str]:
        """The notes that facts nominated, each with the claims for which it was."""
        lines: dict[Note, str] = {}
        for claim in dict.fromkeys(claim for due in case.dues for claim in due.rivals):
            note = self.context.memory.by_id[claim.note]
            opening = lines.get(note, f"{note_title(self.context, note)}:")
            lines[note] = f"{opening} {claim_text(self.context, claim)}"
        return lines

    @cached_property
    def _notes(self) -> NoteSearch:
        return NoteSearch(self.context.memory, self.context.tally, scope=self.context.scope)


def _is_beside(note: Note, other: Note) -> bool:
    return (note.path, note.headings) == (other.path, other.headings)


def _widened(lookup: Lookup) -> Lookup:
    if lookup.tool is not Tool.READ:
        return lookup
    return replace(lookup, start=max(lookup.start - MARGIN, 1), end=lookup.end + MARGIN)
