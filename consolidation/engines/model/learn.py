"""Have the model read sessions: short ones together, long ones in parts with a running summary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from consolidation.changes import log
from consolidation.changes.model import Kind
from consolidation.engines.masked_texts import nearby_instructions
from consolidation.engines.model.events import (
    HEADING,
    EventLine,
    EvidenceContext,
    is_shown,
    total_size,
    worth_reading,
)
from consolidation.engines.model.notes import masked, note_line, note_search, proposed_texts
from consolidation.engines.model.packing import first_pack, fit, pack, read_id, size, with_ids
from consolidation.engines.model.runner import Prepared, RequestRunner, RequestSpec
from consolidation.engines.protocol import LearnResult, UnreadSession
from consolidation.memory.notes import Note
from consolidation.prompts.learn import Learn, LearnAnswer
from consolidation.search.notes import NoteSearch
from consolidation.store import events, learning
from consolidation.store.database import open_store
from consolidation.text.tokens import terms
from consolidation.verify.findings import NewNote

SPEC = RequestSpec("Reading sessions", Learn, LearnAnswer, "learn", 6000)
MOST_EVENTS = 20_000
"""Events that are held in memory at once."""
SESSION_SHARE = 1000
"""A request holds a session for each so many bytes of room, so that its answer fits too."""
NOTE, SUMMARY = 500, 600
"""The most bytes of a note, and of a session's summary."""
FEW_NOTES = 200
"""More notes than this are never all shown."""


@dataclass(frozen=True)
class _SessionPart:
    """As much of a session as fits in one request."""

    session: str
    lines: Sequence[EventLine]
    seen: int
    """The session is read up to this event id once this part is."""


def learn(runner: RequestRunner, sessions: Sequence[UnreadSession]) -> Iterator[LearnResult]:
    reader = _SessionReader(runner, {unread.session.id: unread.summary for unread in sessions})
    for group in pack(sessions, lambda unread: unread.session.events, MOST_EVENTS, MOST_EVENTS):
        yield from reader.read(group)
        if runner.is_stopped:
            return


class _SessionReader:
    """Shows the model sessions beside the notes, and beside texts that no new note may repeat."""

    def __init__(self, runner: RequestRunner, summaries: dict[str, str]) -> None:
        self.runner, self.context, self.summaries = runner, runner.context, summaries
        room = runner.room(SPEC)
        self.most_sessions = max(room // SESSION_SHARE, 1)
        self.notes_room, self.settled_room = room // 4, room // 10
        self.summary_room = min(SUMMARY, room // 8)
        self.all_notes = shown = self._all_notes()
        taken = self.notes_room if shown is None else sum(map(size, shown.values()))
        self.events_room = room - taken - self.settled_room

    def read(self, sessions: Sequence[UnreadSession]) -> Iterator[LearnResult]:
        """Read in rounds. Each takes the next part of each session whose last part was answered."""
        waiting = {}
        for unread in sessions:
            if parts := self._parts(unread):
                waiting[unread.session.id] = parts
            else:
                yield LearnResult(unread.session.id, unread.session.last_event, unread.summary)
        while waiting:
            # Packing from the oldest keeps most requests the same when a session is added, so
            # that answers which are cached, or on their way in a batch, still fit.
            heads = [parts.pop(0) for parts in reversed(waiting.values())]
            packs = pack(heads, self._part_size, self.events_room, self.most_sessions)[::-1]
            results = list(self._ask(packs))
            yield from results
            answered = waiting if self.context.focus.dry_run else {r.session for r in results}
            waiting = {name: parts for name, parts in waiting.items() if parts and name in answered}

    def _ask(self, packs: list[list[_SessionPart]]) -> Iterator[LearnResult]:
        """Ask only as many as are sent at once, so that later ones see the new notes so far."""
        is_batched = self.runner.client.provider.is_batched
        step = len(packs) if is_batched else self.context.scope.options.concurrency
        for start in range(0, len(packs), step):
            if not self.runner.is_stopped:
                some = packs[start : start + step]
                for read, answer in self.runner.ask(SPEC, some, self._prepare):
                    yield from read(answer)

    def _parts(self, unread: UnreadSession) -> list[_SessionPart]:
        """Cut a session's new events into parts. There are none if no event is evidence."""
        session = unread.session
        with open_store(self.context.scope) as db:
            new = events.session_events(db, session.id, unread.seen)
        room = self.events_room - self.summary_room - 4 * HEADING
        lines = [
            EventLine(line.event, piece)
            for line in worth_reading(sorted(filter(is_shown, new), key=lambda event: event.id))
            for piece in _pieces(line.text, room)
        ]
        if not any(line.event.is_evidence for line in lines):
            return []
        runs = pack(lines, lambda line: line.size, room)
        marks = [*(run[0].event.id - 1 for run in runs[1:]), session.last_event]
        return [_SessionPart(session.id, run, mark) for run, mark in zip(runs, marks, strict=True)]

    def _part_size(self, part: _SessionPart) -> int:
        return total_size(part.lines) + (self.summary_room if self.summaries[part.session] else 0)

    def _prepare(self, parts: Sequence[_SessionPart]) -> Prepared[partial[Iterator[LearnResult]]]:
        lines = [line for part in parts for line in part.lines]
        said = [line.text for line in lines if line.event.is_evidence]
        evidence = EvidenceContext(lines)
        notes = self._similar_notes(said) if self.all_notes is None else self.all_notes
        question = Learn(
            notes=with_ids("n", notes.values()),
            settled=self._similar_settled(said),
            earlier={
                name: fit(self.summaries[session], self.summary_room)
                for session, name in evidence.sessions.items()
                if self.summaries[session]
            },
            passages=evidence.passages,
        )
        subject = f"{len(parts)} sessions" if len(parts) > 1 else f"session {parts[0].session}"
        read = partial(self._results, parts, evidence, with_ids("n", notes))
        return f"learn from {subject}", question, read

    def _results(
        self,
        parts: Sequence[_SessionPart],
        evidence: EvidenceContext,
        notes: dict[str, Note],
        answer: LearnAnswer,
    ) -> Iterator[LearnResult]:
        """Read an answer, and store which events it ties to which notes, for check to show."""
        ties = [
            (note.id, event)
            for tie in answer.ties
            if (note := notes.get(read_id(tie.note, "n")))
            for event in filter(None, map(evidence.event, tie.events))
        ]
        with open_store(self.context.scope) as db:
            learning.add_leads(db, {(note, event.id) for note, event in ties})
        summaries = {read_id(summary.session, "s"): summary.text for summary in answer.summaries}
        new = tuple(
            NewNote(
                note.title, note.text.strip(), note.type, note.reason, evidence.quotes(note.quotes)
            )
            for note in answer.new_notes
        )
        for text in (self._fit_settled(masked(self.context, note.text)) for note in new):
            self._settled[text] = terms(text)
        for part in parts:
            name = part.session
            if summary := summaries.get(evidence.sessions[name], "").strip():
                self.summaries[name] = fit(masked(self.context, summary), SUMMARY)
            tied = tuple(sorted({note for note, event in ties if event.session == name}))
            added = new if part is parts[-1] else ()
            yield LearnResult(name, part.seen, self.summaries[name], tied, added)

    def _all_notes(self) -> dict[Note, str] | None:
        """Return every note with its text, or None if they do not all fit."""
        memory = self.context.memory
        notes = [note for note in memory.notes if not memory.layout.needs_proof(note.path)]
        if len(notes) > FEW_NOTES:
            return None
        share = max(NOTE, self.notes_room // max(len(notes), 1))
        texts = {note: note_line(self.context, note, share) for note in notes}
        return texts if sum(map(size, texts.values())) <= self.notes_room else None

    def _similar_notes(self, said: Sequence[str]) -> dict[Note, str]:
        """Return the notes that are most like what was said, as many as fit."""
        found = self._search.find_many([text[:600] for text in said], 5)
        matches = (entry for row in found for entry in enumerate(row))
        ranked = sorted(matches, key=lambda entry: (entry[0], -entry[1].score))
        chosen, left = {}, self.notes_room
        for note in dict.fromkeys(match.note for _, match in ranked):
            if not self.context.memory.layout.needs_proof(note.path):
                text = note_line(self.context, note, min(NOTE, self.notes_room // 3))
                if (left := left - size(text)) < 0:
                    break
                chosen[note] = text
        return chosen

    @cached_property
    def _search(self) -> NoteSearch:
        return note_search(self.context)

    def _similar_settled(self, said: Sequence[str]) -> list[str]:
        """Return the settled texts that share the most terms with what was said, as many as fit."""
        wanted = terms(" ".join(said)) if self._settled else set()
        ranked = sorted(self._settled, key=lambda text: -len(self._settled[text] & wanted))
        chosen = set(first_pack(ranked, size, self.settled_room))
        return [text for text in self._settled if text in chosen]

    @cached_property
    def _settled(self) -> dict[str, set[str]]:
        """The instructions beside the memory and the notes proposed so far, with their terms."""
        with open_store(self.context.scope) as db:
            waiting = log.pending(db, [Kind.ADD])
        texts = [*nearby_instructions(self.context.scope), *proposed_texts(self.context, waiting)]
        return {self._fit_settled(text): terms(text) for text in texts}

    def _fit_settled(self, text: str) -> str:
        return fit(text, min(NOTE, self.settled_room))


def _pieces(text: str, room: int) -> Iterator[str]:
    """Cut a text at spaces into pieces that each fit in `room`, and leave nothing out."""
    while text:
        end = min(len(text), room)
        while (taken := size(text[:end]) + 40) > room and end > 1:
            end = max(end * room // taken - 1, 1)
        if end < len(text):
            end = text.rfind(" ", end // 2, end) + 1 or end
        yield text[:end]
        text = text[end:]
