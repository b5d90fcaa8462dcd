"""Judge claims: notes are packed with their evidence, which they share and read in time order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from consolidation.changes.model import Verdict
from consolidation.engines.model.cases import Case, cases_of
from consolidation.engines.model.exhibit import Exhibit, tidy_id, weight
from consolidation.engines.model.inquiry import Form, Inquiry, Posed, size
from consolidation.engines.model.retrieval import Retrieval
from consolidation.engines.model.shrinking import (
    Line,
    claim_text,
    fitted,
    masked_span,
    note_line,
    note_title,
)
from consolidation.engines.protocol import Checked, Dated, Due, Finding, Ground
from consolidation.engines.transports.request import Reason
from consolidation.memory.notes import Claim, Note, Part
from consolidation.prompts.check import Check, CheckAnswer, Judgement, ShownClaim, ShownNote
from consolidation.prompts.questions import CUT
from consolidation.search.notes import NoteSearch

FORM = Form(Check, CheckAnswer, "judge", 8000)
WAVE = 400
"""Cases whose evidence is held in memory at once."""
CLAIM_SHARE = 600
"""A request holds a claim for each so many bytes of room, so that its answer fits too."""
NOTE_HEADING, OTHER_NOTE = 200, 300
ALIKE = 0.5
"""The score at which another note is shown, in case the two contradict each other."""
_GROUNDS = {
    "expired": (Verdict.OUTDATED, Ground.EXPIRED),
    "passing": (Verdict.DISPUTED, Ground.PASSING),
    "unattested": (Verdict.DISPUTED, Ground.UNATTESTED),
    "clash": (Verdict.DISPUTED, Ground.CLASH),
}


@dataclass(frozen=True)
class Brief:
    """A case with all that is shown for it."""

    case: Case
    texts: list[tuple[Claim | None, str]]
    """Its claims, and the words between them, such as headings."""
    evidence: list[Line]
    others: dict[Note, str]

    @cached_property
    def size(self) -> int:
        """Without the evidence, which cases share."""
        texts = (*(text for _, text in self.texts), *self.others.values())
        return NOTE_HEADING + sum(map(size, texts))


def check(inquiry: Inquiry, notes: Sequence[Due]) -> Iterator[Checked]:
    if inquiry.reasons & {Reason.WAITING, Reason.FATAL}:  # Learn's ties are still to come.
        return
    judge = _Judge(inquiry)
    cases = list(cases_of(notes, judge.room // 5))
    touched = judge.retrieval.touched(cases)
    asked = set(touched)
    yield Checked(tuple(claim for case in cases if case not in asked for claim in case.claims))
    touched.sort(key=judge.urgency)
    for start in range(0, len(touched), WAVE):
        yield from judge.judge(touched[start : start + WAVE])
        if inquiry.reasons & {Reason.LIMIT, Reason.FATAL}:
            return


class _Judge:
    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry, self.desk = inquiry, inquiry.desk
        self.room = inquiry.room(FORM)
        self.retrieval = Retrieval(self.desk)

    def urgency(self, case: Case) -> float:
        """Notes that the newest sessions bear on go first, in case the money runs out."""
        tied = filter(None, map(self.retrieval.sessions.get, case.due.ties))
        return -max((session.ended.timestamp() for session in tied), default=0)

    def judge(self, cases: Sequence[Case]) -> Iterator[Checked]:
        background = self.retrieval.background(cases, self.room // 2)
        free = self.room - weight(background)
        evidence, others = self.retrieval.evidence(cases, free // 2), self._others(cases)
        briefs = [
            Brief(case, list(self._texts(case)), evidence[case], others.get(case, {}))
            for case in cases
        ]
        yield from self.inquiry.ask(
            FORM,
            self._packs(briefs, background),
            lambda pack: self._pose(pack, background),
            "Checking notes",
            # One event that the model will not take must not keep every note from being judged.
            pose_half=lambda pack: self._pose(pack, []),
        )

    def _packs(self, briefs: Sequence[Brief], background: list[Line]) -> list[list[Brief]]:
        packs: list[list[Brief]] = []
        lines: set[Line] = set()
        for brief in briefs:
            pack = [*packs[-1], brief] if packs else []
            lines.update(brief.evidence)
            crowded = sum(len(b.case.claims) for b in pack) > self.room // CLAIM_SHARE
            if pack and not crowded and weight(lines) + sum(b.size for b in pack) <= self.room:
                packs[-1] = pack
            else:
                packs.append([brief])
                lines = {*background, *brief.evidence}
        return packs

    def _texts(self, case: Case) -> Iterator[tuple[Claim | None, str]]:
        note = case.due.note
        position = note.start if case.shown[0] == note.claims[0] else case.shown[0].start
        for claim in case.shown:
            if claim.part is Part.BODY:
                if any(
                    map(str.isalpha, note.text[position - note.start : claim.start - note.start])
                ):
                    between = masked_span(self.desk, note.path, position, claim.start)
                    yield None, fitted(between.strip(), 120)
                position = claim.end
            yield claim, fitted(claim_text(self.desk, claim), self.room // 5)

    def _others(self, cases: Sequence[Case]) -> dict[Case, dict[Note, str]]:
        """For each new note, the notes most like it."""
        new = [case for case in cases if case.is_new]
        if not new or self.room < 20 * OTHER_NOTE:
            return {}
        found = self._notes.find_many([" ".join(case.queries)[:1000] for case in new], 3)
        return {
            case: {
                match.note: note_line(self.desk, match.note, OTHER_NOTE)
                for match in matches
                if match.score >= ALIKE and match.note.id != case.due.note.id
            }
            for case, matches in zip(new, found, strict=True)
        }

    @cached_property
    def _notes(self) -> NoteSearch:
        return NoteSearch(self.desk.memory, self.desk.tally, scope=self.desk.scope)

    def _pose(self, briefs: Sequence[Brief], background: list[Line]) -> Posed[CheckAnswer, Checked]:
        exhibit = Exhibit(_in_order([*background, *(x for b in briefs for x in b.evidence)]))
        judged = {brief.case.due.note.id: brief.case.due.note for brief in briefs}
        others = {n: text for b in briefs for n, text in b.others.items() if n.id not in judged}
        notes = {f"n{i}": note for i, note in enumerate((*judged.values(), *others), 1)}
        names = {note.id: name for name, note in notes.items()}
        claims: dict[str, tuple[Claim, str]] = {}
        shown = [self._shown(brief, names[brief.case.due.note.id], claims) for brief in briefs]
        clock = self.retrieval.clock
        question = Check(
            today=f"{clock:%A %Y-%m-%d}" if clock else "unknown",
            notes=shown,
            others={names[note.id]: text for note, text in others.items()},
            passages=exhibit.passages,
        )
        label = f"check {len(briefs)} notes" if briefs[1:] else briefs[0].case.due.note.path

        def read(answer: CheckAnswer) -> Iterator[Checked]:
            findings = []
            for judgement in answer.findings:
                if named := claims.get(tidy_id(judgement.claim, "c")):
                    findings.append(_finding(judgement, *named, exhibit, notes))
                else:
                    self.inquiry.refuse(label, "it names a claim that was not asked about")
            yield Checked(tuple(claim for claim, _ in claims.values()), tuple(findings))

        return Posed(label, question, read)

    def _shown(self, brief: Brief, name: str, claims: dict[str, tuple[Claim, str]]) -> ShownNote:
        """Adds each claim that is to be judged to `claims`, under its small id."""
        case, shown = brief.case, []
        written = _written(case.dated)
        for claim, text in brief.texts:
            if claim is None or claim not in case.claims:
                shown.append(ShownClaim("", text))
                continue
            claims[number := f"c{len(claims) + 1}"] = claim, text
            own = _written(case.due.dates[claim.key])
            remarks = ["its summary"] * (claim.part is not Part.BODY) + [own] * (own != written)
            shown.append(ShownClaim(number, text, ", ".join(remarks)))
        note = case.due.note
        return ShownNote(name, note_title(self.desk, note), note.type[:20], written, shown)


def _in_order(lines: Sequence[Line]) -> list[Line]:
    """By time, without a cut of an event that another cut of it holds."""
    kept: dict[int, list[Line]] = {}
    for line in sorted(dict.fromkeys(lines), key=lambda line: -len(line.text)):
        cuts = kept.setdefault(line.event.id, [])
        pieces = [piece.strip() for piece in line.text.split(CUT)]
        if not all(any(piece in cut.text for cut in cuts) for piece in pieces):
            cuts.append(line)
    every = (line for cuts in kept.values() for line in cuts)
    return sorted(every, key=lambda x: (x.event.time, x.event.session, x.event.position))


def _written(dated: Dated) -> str:
    if not dated.firm:
        return "date unknown, so the latest evidence decides"
    origin = f" in the session of {dated.since:%Y-%m-%d %H:%M}" if dated.since < dated.time else ""
    return f"written {dated.time:%Y-%m-%d %H:%M}{origin}"


def _finding(
    judgement: Judgement, claim: Claim, shown: str, exhibit: Exhibit, notes: dict[str, Note]
) -> Finding:
    verdict, ground = _GROUNDS.get(judgement.verdict) or (
        Verdict(judgement.verdict),
        Ground.EVIDENCE,
    )
    edits = {"none": None, "remove": "", "rewrite": judgement.rewritten.strip() or None}
    read_whole = shown.count(CUT) <= claim.text.count(CUT)
    other = notes.get(tidy_id(judgement.other_note, "n")) if ground is Ground.CLASH else None
    return Finding(
        claim,
        verdict,
        reason=judgement.reason,
        quotes=exhibit.quotes(judgement.quotes),
        replacement=edits[judgement.action] if read_whole else None,
        ground=ground,
        related=(other,) if other else (),
    )
