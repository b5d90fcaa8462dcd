"""Read sessions: small ones packed together, long ones in parts with a running summary."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from consolidation.changes import log
from consolidation.changes.model import Kind
from consolidation.engines.instructions import nearby_instructions
from consolidation.engines.model.evidence import HEADING, EvidenceContext, tidy_id, weight
from consolidation.engines.model.requests import (
    PreparedRequest,
    RequestRunner,
    RequestSpec,
    packed,
    size,
)
from consolidation.engines.model.selection import worth_reading
from consolidation.engines.model.shrinking import (
    Line,
    fitted,
    is_shown,
    masked,
    note_line,
)
from consolidation.engines.protocol import LearnResult, NewNote, Unread
from consolidation.llm.prices import is_batched
from consolidation.llm.request import Reason
from consolidation.memory.notes import Note
from consolidation.prompts.learn import Learn, LearnAnswer
from consolidation.search.notes import NoteSearch
from consolidation.store import events, lessons
from consolidation.store.database import open_store
from consolidation.text.words import terms
from consolidation.transcripts.events import Event

FORM = RequestSpec(Learn, LearnAnswer, "learn", 6000)
WAVE = 20_000
"""Events that are held in memory at once."""
SESSION_SHARE = 1000
"""A request holds a session for each so many bytes of room, so that its answer fits too."""
NOTE, SUMMARY = 500, 600
"""The most bytes of each."""
FEW_NOTES = 200


@dataclass(frozen=True)
class Part:
    """As much of a session as fits in one request."""

    session: str
    lines: Sequence[Line]
    seen: int
    """The session is read up to this event id once this part is."""


def learn(runner: RequestRunner, sessions: Sequence[Unread]) -> Iterator[LearnResult]:
    reader = _Reader(runner, {unread.session.id: unread.summary for unread in sessions})
    for wave in packed(sessions, lambda unread: unread.session.events, WAVE, WAVE):
        yield from reader.read(wave)
        if runner.reasons & {Reason.LIMIT, Reason.FATAL}:
            return


class _Reader:
    def __init__(self, runner: RequestRunner, summaries: dict[str, str]) -> None:
        self.runner, self.context, self.summaries = runner, runner.context, summaries
        room = runner.room(FORM)
        self.most = max(room // SESSION_SHARE, 1)
        self.notes_room, self.settled_room = room // 4, room // 10
        self._longest_settled = min(NOTE, self.settled_room)
        self._proposed: list[str] = []
        """The new notes of tonight's earlier answers."""
        self.summary_room = min(SUMMARY, room // 8)
        notes = (
            self.notes_room if self._all_notes is None else sum(map(size, self._all_notes.values()))
        )
        self.room = room - notes - self.settled_room

    def read(self, sessions: Sequence[Unread]) -> Iterator[LearnResult]:
        """Each round reads the next part of every session whose last part was answered."""
        waiting = {}
        for unread in sessions:
            name = unread.session.id
            if parts := self._parts(unread):
                waiting[name] = parts
            else:
                yield LearnResult(name, unread.session.last_event, unread.summary)
        while waiting:
            # Packing from the oldest keeps most requests the same when a session is added, so
            # that answers which are kept, or on their way in a batch, still fit.
            heads = [parts.pop(0) for parts in reversed(waiting.values())]
            packs = packed(heads, self._weigh, self.room, self.most)[::-1]
            learned = list(self._ask(packs))
            yield from learned
            going = (
                waiting if self.context.focus.dry_run else {lesson.session for lesson in learned}
            )
            waiting = {name: parts for name, parts in waiting.items() if parts and name in going}

    def _ask(self, packs: list[list[Part]]) -> Iterator[LearnResult]:
        """Ask as many as are sent together, so that later ones see the notes proposed so far."""
        options = self.context.scope.options
        step = len(packs) if is_batched(options) else options.concurrency
        for start in range(0, len(packs), step):
            if not self.runner.reasons & {Reason.LIMIT, Reason.FATAL}:
                together = packs[start : start + step]
                yield from self.runner.ask(FORM, together, self._pose, "Reading sessions")

    def _parts(self, unread: Unread) -> list[Part]:
        session = unread.session
        with open_store(self.context.scope) as db:
            new = events.session_events(db, session.id, unread.seen)
        shown = sorted(filter(is_shown, new), key=lambda event: event.id)
        room = self.room - self.summary_room - 4 * HEADING
        lines = [
            Line(line.event, piece)
            for line in worth_reading(shown)
            for piece in _pieces(line.text, room)
        ]
        if not any(line.event.is_evidence for line in lines):
            return []
        runs = packed(lines, lambda line: line.size, room, len(lines))
        marks = [*(run[0].event.id - 1 for run in runs[1:]), session.last_event]
        return [Part(session.id, run, mark) for run, mark in zip(runs, marks, strict=True)]

    def _weigh(self, part: Part) -> int:
        return weight(part.lines) + (self.summary_room if self.summaries[part.session] else 0)

    def _pose(self, parts: Sequence[Part]) -> PreparedRequest[LearnAnswer, LearnResult]:
        lines = [line for part in parts for line in part.lines]
        exhibit, notes = EvidenceContext(lines), self._notes_for(lines)
        by_id = {f"n{number}": note for number, note in enumerate(notes, 1)}
        question = Learn(
            notes={name: notes[note] for name, note in by_id.items()},
            settled=self._settled_for(lines),
            earlier={
                name: fitted(self.summaries[session], self.summary_room)
                for session, name in exhibit.sessions.items()
                if self.summaries[session]
            },
            passages=exhibit.passages,
        )
        label = f"learn from session {parts[-1].session}"
        if len(parts) > 1:
            label = f"learn from {len(parts)} sessions"
        return PreparedRequest(
            label, question, lambda answer: self._lessons(answer, parts, exhibit, by_id)
        )

    def _lessons(
        self,
        answer: LearnAnswer,
        parts: Sequence[Part],
        exhibit: EvidenceContext,
        notes: dict[str, Note],
    ) -> Iterator[LearnResult]:
        leads: list[tuple[str, Event]] = [
            (note.id, event)
            for tie in answer.ties
            if (note := notes.get(tidy_id(tie.note, "n")))
            for event in map(exhibit.event, tie.events)
            if event
        ]
        with open_store(self.context.scope) as db:
            lessons.add_leads(db, {(note, event.id) for note, event in leads})
        tied = defaultdict(set)
        for note_id, event in leads:
            tied[event.session].add(note_id)
        said = {tidy_id(summary.session, "s"): summary.text for summary in answer.summaries}
        new = tuple(
            NewNote(n.title, n.text.strip(), n.type, n.reason, exhibit.quotes(n.quotes))
            for n in answer.new_notes
        )
        self._proposed += (fitted(masked(self.context, n.text), self._longest_settled) for n in new)
        for part in parts:
            name = part.session
            if summary := said.get(exhibit.sessions[name], "").strip():
                self.summaries[name] = fitted(masked(self.context, summary), SUMMARY)
            added = new if part is parts[-1] else ()
            yield LearnResult(
                name, part.seen, self.summaries[name], tuple(sorted(tied[name])), added
            )

    def _notes_for(self, lines: Sequence[Line]) -> dict[Note, str]:
        """Every note if they all fit, and otherwise those that the events are most like."""
        if self._all_notes is not None:
            return self._all_notes
        queries = [line.text[:600] for line in lines if line.event.is_evidence]
        found = self._search.find_many(queries, 5)
        ranked = sorted(
            ((rank, -match.score, match.note) for row in found for rank, match in enumerate(row)),
            key=lambda entry: entry[:2],
        )
        chosen, left = {}, self.notes_room
        needs_proof = self.context.memory.layout.needs_proof
        for note in dict.fromkeys(note for _, _, note in ranked if not needs_proof(note.path)):
            text = note_line(self.context, note, min(NOTE, self.notes_room // 3))
            if (left := left - size(text)) < 0:
                break
            chosen[note] = text
        return chosen

    @cached_property
    def _all_notes(self) -> dict[Note, str] | None:
        memory = self.context.memory
        notes = [note for note in memory.notes if not memory.layout.needs_proof(note.path)]
        if len(notes) > FEW_NOTES:
            return None
        share = max(NOTE, self.notes_room // max(len(notes), 1))
        texts = {note: note_line(self.context, note, share) for note in notes}
        return texts if sum(map(size, texts.values())) <= self.notes_room else None

    @cached_property
    def _search(self) -> NoteSearch:
        return NoteSearch(self.context.memory, self.context.tally, scope=self.context.scope)

    def _settled_for(self, lines: Sequence[Line]) -> list[str]:
        """In their own order, those that fit and share the most words with the events."""
        if not (settled := self._settled | {text: terms(text) for text in self._proposed}):
            return []
        said = terms(" ".join(line.text for line in lines if line.event.is_evidence))
        ranked = sorted(settled, key=lambda text: -len(settled[text] & said))
        chosen = set(packed(ranked, size, self.settled_room, len(ranked))[0])
        return [text for text in settled if text in chosen]

    @cached_property
    def _settled(self) -> dict[str, set[str]]:
        """The instructions beside the memory, and the notes that wait for review, with terms."""
        with open_store(self.context.scope) as db:
            waiting = log.pending(db, [Kind.ADD])
        files = (edit.new or "" for change in waiting for edit in change.edits)
        proposed = [masked(self.context, text.rpartition("---\n")[2].strip()) for text in files]
        texts = [*nearby_instructions(self.context.scope), *proposed]
        return {fitted(text, self._longest_settled): terms(text) for text in texts}


def _pieces(text: str, room: int) -> Iterator[str]:
    """The whole text, cut at spaces into pieces that each fit in a request."""
    while text:
        end = min(len(text), room)
        while (taken := size(text[:end]) + 40) > room and end > 1:
            end = max(end * room // taken - 1, 1)
        if end < len(text):
            end = text.rfind(" ", end // 2, end) + 1 or end
        yield text[:end]
        text = text[end:]
