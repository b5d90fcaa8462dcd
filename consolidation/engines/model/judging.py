"""One request to judge some sections, and what its answer does to them."""

from collections.abc import Iterator, Sequence

from consolidation.changes.model import Verdict
from consolidation.checkout.lookups import Lookup, Tool
from consolidation.engines.model.evidence import EvidenceContext, tidy_id
from consolidation.engines.model.project import ProjectEvidence
from consolidation.engines.model.requests import PreparedRequest, RequestRunner
from consolidation.engines.model.retrieval import Retrieval
from consolidation.engines.model.sections import CheckInput, Section
from consolidation.engines.model.shrinking import Line, note_title
from consolidation.memory.notes import Claim, Note, Part
from consolidation.prompts.check import (
    Check,
    CheckAnswer,
    Judgement,
    Need,
    ShownClaim,
    ShownNote,
    ShownResult,
)
from consolidation.prompts.questions import CUT
from consolidation.tally import counted
from consolidation.verify.findings import ClaimDate, Finding, Ground

FEWEST_LOOKUPS, MOST_LOOKUPS = 4, 24
"""That one answer may ask for. Between the two, it is one for each claim."""
_GROUNDS = {
    "expired": (Verdict.OUTDATED, Ground.EXPIRED),
    "passing": (Verdict.DISPUTED, Ground.PASSING),
    "unattested": (Verdict.DISPUTED, Ground.UNATTESTED),
    "clash": (Verdict.DISPUTED, Ground.CLASH),
}


class CheckRequest:
    def __init__(
        self,
        runner: RequestRunner,
        retrieval: Retrieval,
        briefs: Sequence[CheckInput],
        background: list[Line],
        outline: str,
        rounds: int,
    ) -> None:
        self.runner, self.retrieval, self.context = runner, retrieval, runner.context
        self.sections = [brief.section for brief in briefs]
        self.exhibit = EvidenceContext(
            _in_order([*background, *(x for b in briefs for x in b.lines)])
        )
        self.project = ProjectEvidence(row for brief in briefs for row in brief.rows)
        self.claims: dict[str, tuple[Section, Claim, str]] = {}
        self.notes: dict[str, tuple[Note, ...]] = {}
        self._new: set[tuple[Section, str]] = set()
        shown = list(map(self._shown, self.sections))
        here = {claim.note for section in self.sections for claim in section.case.shown}
        others = {n: t for s in self.sections for n, t in s.others.items() if n.id not in here}
        self.most = min(max(len(self.claims), FEWEST_LOOKUPS), MOST_LOOKUPS) if rounds else 0
        today = retrieval.clock
        question = Check(
            today=f"{today:%A %Y-%m-%d}" if today else "unknown",
            notes=shown,
            others={self._name((note,)): text for note, text in others.items()},
            passages=self.exhibit.passages,
            outline=outline,
            commits=self.project.commits,
            references=self.project.shown("r"),
            lookups=[*self.project.shown("l"), *self._searches()],
            rounds=rounds,
            most_lookups=self.most,
        )
        path = self.sections[0].case.note.path
        self.label = f"check {len(briefs)} notes" if briefs[1:] else path
        self.posed = PreparedRequest(self.label, question, self._read)

    def _name(self, notes: tuple[Note, ...]) -> str:
        self.notes[name := f"n{len(self.notes) + 1}"] = notes
        return name

    def _shown(self, section: Section) -> ShownNote:
        """Gives each open claim its small id."""
        case, shown = section.case, []
        written = _written(case.dated)
        for claim, text in section.texts:
            if claim is None or claim not in section.open:
                shown.append(ShownClaim("", text))
                continue
            self.claims[number := f"c{len(self.claims) + 1}"] = section, claim, text
            is_timed = section.evidence or not self.context.inspector.checkout
            own = _written(case.dates[claim.key]) if is_timed else written
            remarks = ["its summary"] * (claim.part is not Part.BODY) + [own] * (own != written)
            shown.append(ShownClaim(number, text, ", ".join(remarks)))
        name = self._name(tuple(due.note for due in case.dues))
        return ShownNote(
            name, note_title(self.context, case.note), case.note.type[:20], written, shown
        )

    def _searches(self) -> Iterator[ShownResult]:
        found = {words: lines for s in self.sections for words, lines in s.searches.items()}
        for words, lines in found.items():
            summary = (
                f"{counted(len(lines), 'event')}, under Evidence" if lines else "nothing found"
            )
            yield ShownResult("-", f"search {words}", summary, [], 0)

    def _read(self, answer: CheckAnswer) -> Iterator[Section]:
        """A section that asks for nothing new is closed, with the findings that it has."""
        waiting = {claim for need in answer.lookups[: self.most] for claim in self._ask(need)}
        findings = []
        for judgement in answer.findings:
            if named := self.claims.get(tidy_id(judgement.claim, "c")):
                findings.append(self._finding(judgement, *named[1:]))
            else:
                self.runner.refuse(self.label, "it names a claim that was not asked about")
        for section in self.sections:
            final = [f for f in findings if f.claim in section.open and f.claim not in waiting]
            section.findings += final
            settled = {finding.claim for finding in final}
            goes_on = not waiting.isdisjoint(section.open)
            section.others = {}
            section.open = [claim for claim in section.open if goes_on and claim not in settled]
            yield section

    def _ask(self, need: Need) -> Iterator[Claim]:
        """Add the look-up to its sections, and yield the claims for which it is new."""
        named = list(filter(None, (self.claims.get(tidy_id(name, "c")) for name in need.claims)))
        for section, claim, _ in named or self.claims.values():
            if need.tool == "search":
                words = need.pattern.strip()[:200]
                if words not in section.searches:
                    section.searches[words] = self.retrieval.look_up(words)
                    self._new.add((section, words))
                is_new = (section, words) in self._new
            else:
                lookup = Lookup(
                    Tool(need.tool), need.path[:300], need.pattern, need.start, need.end
                )
                keys = section.lookups.setdefault(lookup, set())
                is_new = claim.key not in keys and bool(self.context.inspector.checkout)
                keys.add(claim.key)
            if is_new:
                yield claim

    def _finding(self, judgement: Judgement, claim: Claim, shown: str) -> Finding:
        verdict, ground = _GROUNDS.get(judgement.verdict) or (
            Verdict(judgement.verdict),
            Ground.EVIDENCE,
        )
        edits = {"none": None, "remove": "", "rewrite": judgement.rewritten.strip() or None}
        read_whole = shown.count(CUT) <= claim.text.count(CUT)
        others = self.notes.get(tidy_id(judgement.other_note, "n"), ())
        of_project = list(filter(self.project.is_cited, judgement.quotes))
        return Finding(
            claim,
            verdict,
            reason=judgement.reason,
            quotes=self.exhibit.quotes(q for q in judgement.quotes if q not in of_project),
            replacement=edits[judgement.action] if read_whole else None,
            ground=ground,
            related=others if ground is Ground.CLASH else (),
            lines=tuple(quote for cited in of_project for quote in self.project.quotes(cited)),
        )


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


def _written(dated: ClaimDate) -> str:
    if not dated.firm:
        return f"written by {dated.time:%Y-%m-%d} at the latest, so the latest evidence decides"
    origin = f" in the session of {dated.since:%Y-%m-%d %H:%M}" if dated.since < dated.time else ""
    return f"written {dated.time:%Y-%m-%d %H:%M}{origin}"
