"""Have the model judge claims, and ask again after each round of look-ups.

`sections.py` groups the claims and tracks them, and `retrieval.py` finds their events.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from consolidation.changes.model import Verdict
from consolidation.engines.model.checkout import OUTLINE, CheckoutContext, CheckoutView, to_lookup
from consolidation.engines.model.events import EventLine, EvidenceContext, total_size
from consolidation.engines.model.notes import claim_text, note_line, note_search, note_title
from consolidation.engines.model.packing import pack, read_id
from consolidation.engines.model.retrieval import EventRetriever
from consolidation.engines.model.runner import Prepared, RequestRunner, RequestSpec
from consolidation.engines.model.sections import (
    CheckSection,
    SectionState,
    by_heading,
    by_note,
    choose_shown,
    heading_of,
    section_texts,
)
from consolidation.engines.protocol import JudgedClaims, NoteToCheck
from consolidation.llm.faults import Reason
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
from consolidation.search.notes import NoteSearch
from consolidation.store import runs
from consolidation.store.database import open_store
from consolidation.tally import counted
from consolidation.text.shortening import CUT
from consolidation.verify.findings import ClaimDate, Finding, Ground

SPEC = RequestSpec("Checking notes", Check, CheckAnswer, "judge", 8000)
ROUNDS = 3
"""Rounds of look-ups. One more request takes the findings."""
MOST_SECTIONS = 400
"""Sections whose evidence is held in memory at once."""
CLAIM_SHARE = 600
"""A request holds a claim for each so many bytes of room, so that its answer fits too."""
OTHER_NOTE, SIMILAR = 300, 0.5
"""The bytes of another note that a section may contradict, and the score at which it is shown."""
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
            for state in states:
                choose_shown(state, self.view, free)
            packs = self._pack(states, background)
            whole = partial(self._prepare, rounds, background)
            # Halves go without the background, so that one refused event cannot block every note.
            half = partial(self._prepare, rounds, [])
            replies = self.runner.ask(SPEC, packs, whole, half)
            answered = [state for request, answer in replies for state in request.read(answer)]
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
        self, rounds: int, background: list[EventLine], states: Sequence[SectionState]
    ) -> Prepared["_CheckRequest"]:
        is_new = any(one.section.is_new for one in states)
        outline = self.view.outline if self.has_outline and is_new and rounds else ""
        request = _CheckRequest(self.retriever, states, background, outline, rounds)
        return request.label, request.question, request

    def _pack(
        self, states: Sequence[SectionState], background: list[EventLine]
    ) -> list[list[SectionState]]:
        """Group the sections into requests, counting once what several of them show."""

        def fits(together: list[SectionState]) -> bool:
            lines = {*background, *(line for one in together for line in one.lines)}
            rows = {row for one in together for row in one.rows}
            taken = total_size(lines) + sum(one.size for one in together)
            claims = sum(len(one.open) for one in together)
            is_crowded = claims > self.room // CLAIM_SHARE
            return not is_crowded and taken + sum(row.size for row in rows) <= self.room

        packs: list[list[SectionState]] = []
        for one in states:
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
                if match.score >= SIMILAR and heading_of(match.note) != heading_of(section.note)
            }
            for section, matches in zip(new, found, strict=True)
        }

    def _rival_notes(self, section: CheckSection) -> dict[Note, str]:
        """Return the notes that give another value for the section's subjects, in those claims."""
        lines: dict[Note, str] = {}
        for claim in dict.fromkeys(claim for due in section.notes for claim in due.conflicting):
            note = self.context.memory.by_id[claim.note]
            opening = lines.get(note, f"{note_title(self.context, note)}:")
            lines[note] = f"{opening} {claim_text(self.context, claim)}"
        return lines

    @cached_property
    def _search(self) -> NoteSearch:
        return note_search(self.context)


class _CheckRequest:
    """A `question` about some sections, with what each of its short ids stands for."""

    def __init__(
        self,
        retriever: EventRetriever,
        states: Sequence[SectionState],
        background: list[EventLine],
        outline: str,
        rounds: int,
    ) -> None:
        self._retriever, self._context = retriever, retriever.context
        self._states = states
        lines = [*background, *(line for one in states for line in one.lines)]
        self._evidence = EvidenceContext(_in_time_order(lines))
        self._checkout = CheckoutContext(row for one in states for row in one.rows)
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
