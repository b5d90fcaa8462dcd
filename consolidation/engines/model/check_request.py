"""Build one request to judge some sections, and apply its answer to them."""

from collections.abc import Iterator, Sequence

from consolidation.changes.model import Verdict
from consolidation.engines.model.check_state import CheckInput, SectionState
from consolidation.engines.model.checkout import CheckoutContext, to_lookup
from consolidation.engines.model.events import EventLine, EvidenceContext
from consolidation.engines.model.notes import note_title
from consolidation.engines.model.packing import read_id
from consolidation.engines.model.retrieval import EventRetriever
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
from consolidation.store import runs
from consolidation.store.database import open_store
from consolidation.tally import counted
from consolidation.text.abridging import CUT
from consolidation.verify.findings import ClaimDate, Finding, Ground

FEWEST_LOOKUPS, MOST_LOOKUPS = 4, 24
"""An answer may ask for one look-up for each claim, within these bounds."""
_VERDICTS = {
    "supported": (Verdict.SUPPORTED, Ground.EVIDENCE),
    "outdated": (Verdict.OUTDATED, Ground.EVIDENCE),
    "wrong": (Verdict.WRONG, Ground.EVIDENCE),
    "disputed": (Verdict.DISPUTED, Ground.EVIDENCE),
    "expired": (Verdict.OUTDATED, Ground.EXPIRED),
    "passing": (Verdict.DISPUTED, Ground.PASSING),
    "unattested": (Verdict.DISPUTED, Ground.UNATTESTED),
    "clash": (Verdict.DISPUTED, Ground.CLASH),
}


class CheckRequest:
    """A `question` about some sections, with what each of its short ids stands for."""

    def __init__(
        self,
        retriever: EventRetriever,
        inputs: Sequence[CheckInput],
        background: list[EventLine],
        outline: str,
        rounds: int,
    ) -> None:
        self._retriever, self._context = retriever, retriever.context
        self._states = states = [one.state for one in inputs]
        lines = [*background, *(line for one in inputs for line in one.lines)]
        self._evidence = EvidenceContext(_in_time_order(lines))
        self._checkout = CheckoutContext(row for one in inputs for row in one.rows)
        self._claims: dict[str, tuple[SectionState, Claim, str]] = {}
        self._notes: dict[str, tuple[Note, ...]] = {}
        self._new_searches: set[tuple[SectionState, str]] = set()
        shown = [self._show(state) for state in states]
        here = {claim.note for state in states for claim in state.section.shown}
        others = {
            n: text for state in states for n, text in state.others.items() if n.id not in here
        }
        self.label = f"check {len(states)} notes" if states[1:] else states[0].section.note.path
        self.question = Check(
            today=f"{retriever.clock:%A %Y-%m-%d}" if retriever.clock else "unknown",
            notes=shown,
            others={self._note_id(note): text for note, text in others.items()},
            passages=self._evidence.passages,
            outline=outline,
            commits=self._checkout.commits,
            references=self._checkout.references,
            lookups=[*self._checkout.lookups, *self._searches()],
            rounds=rounds,
            most_lookups=min(max(len(self._claims), FEWEST_LOOKUPS), MOST_LOOKUPS) if rounds else 0,
        )

    def read(self, answer: CheckAnswer) -> Iterator[SectionState]:
        """Update each section with the answer, and yield it.

        A claim that waits for a new look-up gets no finding yet. A section without such a claim
        is closed.
        """
        needs = answer.lookups[: self.question.most_lookups]
        waiting = {claim for need in needs for claim in self._add_lookup(need)}
        findings = list(filter(None, map(self._finding, answer.findings)))
        for state in self._states:
            final = [f for f in findings if f.claim in state.open and f.claim not in waiting]
            state.findings += final
            settled = {finding.claim for finding in final}
            goes_on = not waiting.isdisjoint(state.open)
            state.others = {}
            state.open = [claim for claim in state.open if goes_on and claim not in settled]
            yield state

    def _note_id(self, *notes: Note) -> str:
        """Give the notes the next short id."""
        self._notes[name := f"n{len(self._notes) + 1}"] = notes
        return name

    def _show(self, state: SectionState) -> ShownNote:
        """Lay a section out for the prompt, giving each open claim the next short id."""
        section, shown = state.section, []
        written = _when_written(section.date)
        dates_matter = state.evidence or not self._context.inspector.checkout
        for claim, text in state.texts:
            if claim is None or claim not in state.open:
                shown.append(ShownClaim("", text))
                continue
            self._claims[name := f"c{len(self._claims) + 1}"] = state, claim, text
            remarks = [] if claim.part is Part.BODY else ["its summary"]
            if dates_matter and (own := _when_written(section.dates[claim.key])) != written:
                remarks.append(own)
            shown.append(ShownClaim(name, text, ", ".join(remarks)))
        name = self._note_id(*(due.note for due in section.notes))
        title = note_title(self._context, section.note)
        return ShownNote(name, title, section.note.type[:20], written, shown)

    def _searches(self) -> Iterator[ShownResult]:
        found = {words: lines for state in self._states for words, lines in state.searches.items()}
        for words, lines in found.items():
            summary = f"{counted(len(lines), 'event')}, under Evidence"
            yield ShownResult("-", f"search {words}", summary if lines else "nothing found", [], 0)

    def _add_lookup(self, need: Need) -> Iterator[Claim]:
        """Add a look-up or a search to its sections, and yield the claims for which it is new."""
        named = list(filter(None, (self._claims.get(read_id(name, "c")) for name in need.claims)))
        for state, claim, _ in named or self._claims.values():
            if need.tool == "search":
                words = need.pattern.strip()[:200]
                if words not in state.searches:
                    state.searches[words] = self._retriever.search(words)
                    self._new_searches.add((state, words))
                is_new = (state, words) in self._new_searches
            else:
                keys = state.lookups.setdefault(to_lookup(need), set())
                is_new = claim.key not in keys and bool(self._context.inspector.checkout)
                keys.add(claim.key)
            if is_new:
                yield claim

    def _finding(self, given: Judgement) -> Finding | None:
        """Turn a judgement into a finding, or record a refusal if it names no claim."""
        if not (named := self._claims.get(read_id(given.claim, "c"))):
            with open_store(self._context.scope) as db:
                cause = "it names a claim that was not asked about"
                runs.add_refusal(db, self._context.run, self.label, cause, "")
            return None
        _, claim, shown = named
        verdict, ground = _VERDICTS[given.verdict]
        replacements = {"none": None, "remove": "", "rewrite": given.rewritten.strip() or None}
        was_read_whole = shown.count(CUT) <= claim.text.count(CUT)
        others = self._notes.get(read_id(given.other_note, "n"), ())
        return Finding(
            claim,
            verdict,
            reason=given.reason,
            quotes=self._evidence.quotes(q for q in given.quotes if not self._checkout.is_cited(q)),
            replacement=replacements[given.action] if was_read_whole else None,
            ground=ground,
            related=others if ground is Ground.CLASH else (),
            lines=self._checkout.quotes(given.quotes),
        )


def _in_time_order(lines: Sequence[EventLine]) -> list[EventLine]:
    """Sort lines by time, and drop any that a longer line of the same event already covers."""
    kept: dict[int, list[EventLine]] = {}
    for line in sorted(dict.fromkeys(lines), key=lambda line: -len(line.text)):
        longer = kept.setdefault(line.event.id, [])
        pieces = [piece.strip() for piece in line.text.split(CUT)]
        if not all(any(piece in other.text for other in longer) for piece in pieces):
            longer.append(line)
    every = (line for same_event in kept.values() for line in same_event)
    return sorted(every, key=lambda x: (x.event.time, x.event.session, x.event.position))


def _when_written(date: ClaimDate) -> str:
    if not date.firm:
        return f"written by {date.time:%Y-%m-%d} at the latest, so the latest evidence decides"
    origin = f" in the session of {date.since:%Y-%m-%d %H:%M}" if date.since < date.time else ""
    return f"written {date.time:%Y-%m-%d %H:%M}{origin}"
