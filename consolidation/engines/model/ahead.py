"""Have the model answer what sessions keep rediscovering, from those sessions and look-ups."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

from consolidation.changes import log
from consolidation.checkout.lookups import Lookup, Tool
from consolidation.checkout.roles import Role, role
from consolidation.engines.masked_texts import nearby_instructions
from consolidation.engines.model.checkout import OUTLINE, CheckoutContext, CheckoutView, to_lookup
from consolidation.engines.model.events import (
    HEADING,
    EventLine,
    EvidenceContext,
    is_file_work,
    is_shown,
)
from consolidation.engines.model.notes import note_line, note_search, proposed_texts
from consolidation.engines.model.packing import first_pack, fit, size
from consolidation.engines.model.runner import Prepared, RequestRunner, RequestSpec
from consolidation.engines.protocol import Recurrence, RecurrenceAnswer, SubjectKind
from consolidation.engines.recurrences import MOST_ANSWERS, SETTLED
from consolidation.llm.faults import Reason
from consolidation.prompts.ahead import Ahead, AheadAnswer
from consolidation.store import events
from consolidation.store.database import open_store
from consolidation.text.tokens import terms
from consolidation.transcripts.events import Event, EventKind, Source
from consolidation.verify.findings import NewNote

SPEC = RequestSpec("Working out answers", Ahead, AheadAnswer, "judge", 6000)
ROUNDS, MOST_LOOKUPS = 2, 6
"""Rounds of look-ups, and look-ups in each. One more request takes the note."""
SESSIONS, BEFORE, AFTER = 5, 3, 30
"""How many sessions are shown, and how many events on each side of the occurrence."""
EVENT, MINOR_EVENT, KNOWN = 500, 300, 500
"""The most bytes of an event, of the agent's talk or file work, and of a note."""


@dataclass
class _Attempt:
    """The work on one recurrence, which grows by a round of look-ups until it has an answer."""

    recurrence: Recurrence
    lines: list[EventLine]
    known: list[str]
    lookups: list[Lookup]
    answered: RecurrenceAnswer | None = None


def answer(
    runner: RequestRunner, recurrences: Sequence[Recurrence]
) -> list[RecurrenceAnswer] | None:
    """Answer the first few recurrences. Return None if the limit, a batch or an outage left work.

    What was paid for meanwhile stays in the cache, for the next night.
    """
    if not runner.has_large_context(SPEC):
        return []
    if any(not reason.splittable for reason in runner.reasons - {Reason.DRY_RUN}):
        return None
    answerer = _Answerer(runner)
    chosen = islice(filter(answerer.is_worth_asking, recurrences), MOST_ANSWERS)
    attempts = [answerer.begin(recurrence) for recurrence in chosen]
    before, unanswered = set(runner.reasons), attempts
    for rounds in range(ROUNDS if answerer.view.checkout else 0, -1, -1):
        packs = [[attempt] for attempt in unanswered]
        answered = runner.ask(SPEC, packs, partial(answerer.prepare, rounds))
        unanswered = [attempt for read, given in answered for attempt in read(given)]
    is_cut_short = any(not reason.splittable for reason in runner.reasons - before)
    runner.reasons.discard(Reason.WAITING)  # Check needs none of these answers.
    return None if is_cut_short else [one.answered for one in attempts if one.answered]


class _Answerer:
    def __init__(self, runner: RequestRunner) -> None:
        self.context = runner.context
        self.view = CheckoutView(self.context.inspector)
        self.room = runner.room(SPEC) - OUTLINE

    def is_worth_asking(self, recurrence: Recurrence) -> bool:
        """Whether to ask. A name that sessions search for must be in code files and in no note."""
        if recurrence.kind is not SubjectKind.SEARCH:
            return True
        texts = (*(note.text for note in self.context.memory.notes), *self._settled)
        if not self.view.checkout or any(recurrence.text in text for text in texts):
            return False
        found = self.context.inspector.run(_grep(recurrence.text)).excerpts
        return len({line.file for line in found if role(line.file) is Role.CODE}) > 1

    def begin(self, recurrence: Recurrence) -> _Attempt:
        shown = recurrence.events[:SESSIONS][::-1]
        room = self.room * 2 // 5 // len(shown) - 2 * HEADING
        lines = [line for event in shown for line in self._around(event, recurrence.text, room)]
        lookups = [_grep(recurrence.text)] if recurrence.kind is SubjectKind.SEARCH else []
        return _Attempt(recurrence, lines, self._known(recurrence), lookups)

    def prepare(
        self, rounds: int, alone: Sequence[_Attempt]
    ) -> Prepared[Callable[[AheadAnswer], Iterator[_Attempt]]]:
        """Prepare an attempt's next request. Its answer gives it back if it asks for look-ups."""
        (attempt,) = alone
        recurrence = attempt.recurrence
        evidence, found = EvidenceContext(attempt.lines), self._looked_up(attempt)
        question = Ahead(
            kind=recurrence.kind.value,
            subject=recurrence.text,
            sessions=len(recurrence.events),
            known=attempt.known,
            passages=evidence.passages,
            outline=self.view.outline if rounds else "",
            lookups=found.lookups,
            rounds=rounds,
            most_lookups=MOST_LOOKUPS if rounds else 0,
        )

        def read(answer: AheadAnswer) -> Iterator[_Attempt]:
            wanted = dict.fromkeys(map(to_lookup, answer.lookups[: question.most_lookups]))
            if new := [lookup for lookup in wanted if lookup not in attempt.lookups]:
                attempt.lookups += new
                yield attempt
            elif not answer.notes:
                attempt.answered = RecurrenceAnswer(recurrence, None)
            else:
                given = answer.notes[0]
                quotes = evidence.quotes(c for c in given.quotes if not found.is_cited(c))
                reason = f"This came up in {len(recurrence.events)} sessions. {given.reason}"
                lines = found.quotes(given.quotes)
                note = NewNote(given.title, given.text.strip(), "project", reason, quotes, lines)
                attempt.answered = RecurrenceAnswer(recurrence, note)

        return f"answer a recurring {recurrence.kind.value}", question, read

    def _looked_up(self, attempt: _Attempt) -> CheckoutContext:
        """Run the attempt's look-ups, which share the room that its other texts leave."""
        left = self.room - sum(line.size for line in attempt.lines) - sum(map(size, attempt.known))
        left -= 2 * HEADING * SESSIONS + size(attempt.recurrence.text)
        rows = []
        for done, lookup in enumerate(attempt.lookups):
            share = left // (len(attempt.lookups) - done) - size(str(lookup)) - HEADING
            rows.append(self.view.look_up(lookup, share))
            left -= rows[-1].size
        return CheckoutContext(rows)

    def _around(self, event: Event, subject: str, room: int) -> list[EventLine]:
        """Return an occurrence with what led to it and what followed, as far as there is room."""
        with open_store(self.context.scope) as db:
            near = events.neighbours(db, event, AFTER)
        place, wanted = event.position, terms(subject)
        trusted = {e.tool for e in near if e.source is Source.TOOL}
        near = [e for e in near if e.position >= place - BEFORE and _is_useful(e, trusted)]
        near.sort(key=lambda e: max(e.position - place, 3 * (place - e.position) - 2))
        lines = [EventLine(e, fit(e.text, min(_allowance(e), room), wanted)) for e in near]
        kept = first_pack(lines, lambda line: line.size, room)
        return sorted(kept, key=lambda line: line.event.position)

    def _known(self, recurrence: Recurrence) -> list[str]:
        """Return the notes, instructions and earlier proposals that are most like the subject."""
        calls = (event.call[:200] for event in recurrence.events[:SESSIONS] if event.call)
        queries = [recurrence.text, *calls]
        wanted = terms(" ".join(queries))
        found = note_search(self.context).find_many(queries, 8)
        ranked = sorted((entry for row in found for entry in enumerate(row)), key=lambda e: e[0])
        room = self.room // 8
        notes = dict.fromkeys(match.note for _, match in ranked)
        texts = (note_line(self.context, note, min(KNOWN, room), wanted) for note in notes)
        known = first_pack(texts, size, room)
        room = self.room // 20
        shared = {text: len(terms(text) & wanted) for text in self._settled}
        settled = sorted(filter(shared.get, shared), key=lambda text: -shared[text])
        known += first_pack((fit(text, min(KNOWN, room), wanted) for text in settled), size, room)
        return list(dict.fromkeys(known))

    @cached_property
    def _settled(self) -> list[str]:
        """The new notes that wait or were declined, and the instructions beside the memory."""
        with open_store(self.context.scope) as db:
            changes = log.in_slots(db, SETTLED, [], "add:")
        return [*proposed_texts(self.context, changes), *nearby_instructions(self.context.scope)]


def _grep(name: str) -> Lookup:
    return Lookup(Tool.GREP, pattern=rf"(?-i)\b{name}\b")


def _is_useful(event: Event, trusted: set[str]) -> bool:
    """Whether it is talk, a call of a `trusted` tool, or a command's output."""
    if event.kind is EventKind.RESULT:  # A file's content is better had from a look-up.
        return is_shown(event) and event.is_evidence and not is_file_work(event)
    return is_shown(event) and (event.kind is EventKind.MESSAGE or event.tool in trusted)


def _allowance(event: Event) -> int:
    is_minor = is_file_work(event) or (event.kind is EventKind.MESSAGE and not event.is_evidence)
    return MINOR_EVENT if is_minor else EVENT
