"""Answer what sessions keep rediscovering, from those sessions and rounds of look-ups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from consolidation.changes import log
from consolidation.changes.model import Status
from consolidation.checkout.lookups import Lookup, Tool
from consolidation.checkout.roles import Role, role
from consolidation.engines.instructions import nearby_instructions
from consolidation.engines.model.evidence import HEADING, EvidenceContext
from consolidation.engines.model.project import OUTLINE, Project, ProjectEvidence
from consolidation.engines.model.requests import (
    PreparedRequest,
    RequestRunner,
    RequestSpec,
    packed,
    size,
)
from consolidation.engines.model.shrinking import (
    Line,
    fitted,
    is_file_work,
    is_shown,
    masked,
    note_body,
    note_title,
)
from consolidation.engines.protocol import Answered, NewNote, Recurrence
from consolidation.engines.recurrences import MOST_ANSWERS
from consolidation.engines.subjects import Kind
from consolidation.llm.request import Reason
from consolidation.prompts.ahead import Ahead, AheadAnswer
from consolidation.search.notes import NoteSearch
from consolidation.store import events
from consolidation.store.database import open_store
from consolidation.text.words import terms
from consolidation.transcripts.events import Event, EventKind, Source

FORM = RequestSpec(Ahead, AheadAnswer, "judge", 6000)
ROUNDS, MOST_LOOKUPS = 2, 6
"""Rounds of look-ups, and look-ups in each. One more request takes the note."""
SESSIONS, BEFORE, AFTER = 5, 3, 30
"""How many sessions are shown, and how many events on each side of the occurrence."""
EVENT, MINOR, KNOWN = 500, 300, 500
"""The most bytes of an event, of the agent's talk or file work, and of a note."""


@dataclass(eq=False)
class Case:
    """One recurrence on its way through the rounds."""

    recurrence: Recurrence
    lines: list[Line]
    known: list[str]
    lookups: list[Lookup] = field(default_factory=list)
    answered: Answered | None = None


def answer(runner: RequestRunner, recurrences: Sequence[Recurrence]) -> list[Answered] | None:
    """None if a limit, a batch or an outage has left work. What was paid for is kept meanwhile."""
    if not runner.is_roomy(FORM):
        return []
    if any(not reason.splittable for reason in runner.reasons - {Reason.DRY_RUN}):
        return None
    worker = _Worker(runner)
    cases = list(map(worker.case, islice(filter(worker.is_open, recurrences), MOST_ANSWERS)))
    before, going = set(runner.reasons), cases
    for rounds in range(ROUNDS if worker.project.checkout else 0, -1, -1):
        going = worker.ask(going, rounds)
    left = {reason for reason in runner.reasons - before if not reason.splittable}
    runner.reasons.discard(Reason.WAITING)  # Check needs none of these answers.
    return None if left else [case.answered for case in cases if case.answered]


class _Worker:
    def __init__(self, runner: RequestRunner) -> None:
        self.runner, self.context = runner, runner.context
        self.project = Project(self.context.inspector)
        self.room = runner.room(FORM) - OUTLINE

    def is_open(self, recurrence: Recurrence) -> bool:
        """A name is worth asking about if several files of code have it, and no note does."""
        if recurrence.kind is not Kind.SEARCH:
            return True
        name = recurrence.text
        texts = (*(note.text for note in self.context.memory.notes), *self._settled)
        if not self.project.checkout or any(name in text for text in texts):
            return False
        found = self.context.inspector.run(_grep(name)).excerpts
        return len({line.file for line in found if role(line.file) is Role.CODE}) > 1

    def case(self, recurrence: Recurrence) -> Case:
        shown = recurrence.events[:SESSIONS][::-1]
        room = self.room * 2 // 5 // len(shown) - 2 * HEADING
        lines = [line for event in shown for line in self._around(event, recurrence.text, room)]
        lookups = [_grep(recurrence.text)] if recurrence.kind is Kind.SEARCH else []
        return Case(recurrence, lines, self._known(recurrence), lookups)

    def ask(self, cases: Sequence[Case], rounds: int) -> list[Case]:
        """Ask once about each case, and return those that want more look-ups."""
        packs = [[case] for case in cases]
        activity = "Working out answers"
        return list(self.runner.ask(FORM, packs, lambda p: self._pose(p[0], rounds), activity))

    def _pose(self, case: Case, rounds: int) -> PreparedRequest[AheadAnswer, Case]:
        exhibit, recurrence = EvidenceContext(case.lines), case.recurrence
        left = self.room - sum(line.size for line in case.lines) - sum(map(size, case.known))
        left -= 2 * HEADING * SESSIONS + size(recurrence.text)
        rows = []
        for done, lookup in enumerate(case.lookups):
            share = left // (len(case.lookups) - done) - size(str(lookup)) - HEADING
            rows.append(self.project.result(lookup, share))
            left -= rows[-1].size
        found = ProjectEvidence(rows)
        question = Ahead(
            kind=recurrence.kind.value,
            subject=recurrence.text,
            sessions=len(recurrence.events),
            known=case.known,
            passages=exhibit.passages,
            outline=self.project.outline if rounds else "",
            lookups=found.shown("l"),
            rounds=rounds,
            most_lookups=MOST_LOOKUPS if rounds else 0,
        )

        def read(answer: AheadAnswer) -> Iterator[Case]:
            wanted = dict.fromkeys(
                Lookup(Tool(need.tool), need.path[:300], need.pattern, need.start, need.end)
                for need in answer.lookups[: question.most_lookups]
            )
            if new := [lookup for lookup in wanted if lookup not in case.lookups]:
                case.lookups += new
                yield case
            elif not answer.notes:
                case.answered = Answered(recurrence, None)
            else:
                note = answer.notes[0]
                quotes = exhibit.quotes(c for c in note.quotes if not found.is_cited(c))
                lines = tuple(q for c in note.quotes if found.is_cited(c) for q in found.quotes(c))
                reason = f"This came up in {len(recurrence.events)} sessions. {note.reason}"
                worked_out = NewNote(
                    note.title, note.text.strip(), "project", reason, quotes, lines
                )
                case.answered = Answered(recurrence, worked_out)

        return PreparedRequest(f"answer a recurring {recurrence.kind.value}", question, read)

    def _around(self, event: Event, subject: str, room: int) -> list[Line]:
        """The occurrence, what led to it and what followed, as far as there is room."""
        with open_store(self.context.scope) as db:
            near = events.neighbours(db, event, AFTER)
        place, wanted = event.position, terms(subject)
        trusted = {e.tool for e in near if e.source is Source.TOOL}
        near = [e for e in near if e.position >= place - BEFORE and _is_telling(e, trusted)]
        near.sort(key=lambda e: max(e.position - place, 3 * (place - e.position) - 2))
        lines = [Line(e, fitted(e.text, min(_allowance(e), room), wanted)) for e in near]
        kept = packed(lines, lambda line: line.size, room, len(lines))[0]
        return sorted(kept, key=lambda line: line.event.position)

    def _known(self, recurrence: Recurrence) -> list[str]:
        """The notes, instructions and earlier proposals that are most like the subject."""
        calls = (event.call[:200] for event in recurrence.events[:SESSIONS] if event.call)
        queries = [recurrence.text, *calls]
        wanted = terms(" ".join(queries))
        shared = {text: len(terms(text) & wanted) for text in self._settled}
        settled = sorted(filter(shared.get, shared), key=lambda text: -shared[text])
        search = NoteSearch(self.context.memory, self.context.tally, scope=self.context.scope)
        ranked = (pair for row in search.find_many(queries, 8) for pair in enumerate(row))
        notes = dict.fromkeys(match.note for _, match in sorted(ranked, key=lambda pair: pair[0]))
        noted = [f"{note_title(self.context, n)}: {note_body(self.context, n)}" for n in notes]
        known: list[str] = []
        for texts, room in ((noted, self.room // 8), (settled, self.room // 20)):
            short = [fitted(text, min(KNOWN, room), wanted) for text in texts]
            known += next(iter(packed(short, size, room, len(short))), [])
        return list(dict.fromkeys(known))

    @cached_property
    def _settled(self) -> list[str]:
        """The instructions beside the memory, and new notes that wait or were declined."""
        with open_store(self.context.scope) as db:
            changes = log.in_slots(
                db, (Status.PROPOSED, Status.REJECTED, Status.UNDONE), [], "add:"
            )
        files = (edit.new or "" for change in changes for edit in change.edits)
        proposed = [masked(self.context, text.rpartition("---\n")[2].strip()) for text in files]
        return [*proposed, *nearby_instructions(self.context.scope)]


def _grep(name: str) -> Lookup:
    return Lookup(Tool.GREP, pattern=rf"(?-i)\b{name}\b")


def _is_telling(event: Event, trusted: set[str]) -> bool:
    """Talk, calls of the `trusted` tools, and commands' output. Files are read by look-ups."""
    if event.kind is EventKind.RESULT:
        return is_shown(event) and event.is_evidence and not is_file_work(event)
    return is_shown(event) and (event.kind is EventKind.MESSAGE or event.tool in trusted)


def _allowance(event: Event) -> int:
    is_minor = is_file_work(event) or (event.kind is EventKind.MESSAGE and not event.is_evidence)
    return MINOR if is_minor else EVENT
