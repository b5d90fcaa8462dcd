"""Make a note of a command that failed, and was replaced in the same way in several sessions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from consolidation.engines.masked_texts import nearby_instructions
from consolidation.engines.offline.checking.commands import LONGEST_OUTPUT, REACH
from consolidation.engines.protocol import Recurrence, RecurrenceAnswer, SubjectKind
from consolidation.engines.recurrences import MOST_ANSWERS, subjects_of
from consolidation.night_context import NightContext
from consolidation.store import events
from consolidation.store.database import Database, open_store
from consolidation.text.phrases import phrase_pattern
from consolidation.transcripts.events import Event, EventKind
from consolidation.verify.findings import NewNote, Quote

_SIMPLE = re.compile(r"[\w./:=@ -]{3,100}")
"""A single command. In a list or a pipe, it is not clear which part failed or worked."""
_ONLY_ASKS = re.compile(r"(?:^| )(?:-*help|-h|-*version|-*list|which|type|man|echo|ls|cat)(?: |$)")
"""A command that only shows something, and so does no job in place of another."""


@dataclass(frozen=True)
class _Replacement:
    """A failed command, and the one that a session ran in its place."""

    old: str
    new: str
    cause: str
    failure: Event
    call: Event


def answer(context: NightContext, recurrences: Sequence[Recurrence]) -> list[RecurrenceAnswer]:
    """Answer the first few recurring errors that have such a replacement."""
    errors = [one for one in recurrences if one.kind is SubjectKind.ERROR]
    if not errors:
        return []
    known = [*(note.text for note in context.memory.notes), *nearby_instructions(context.scope)]
    with open_store(context.scope) as db:
        found = (RecurrenceAnswer(one, note) for one in errors for note in _notes(db, one, known))
        return list(islice(found, MOST_ANSWERS))


def _notes(db: Database, error: Recurrence, known: Sequence[str]) -> Iterator[NewNote]:
    """Yield a note if enough sessions agree with the newest, and the old command still fails."""
    ways = defaultdict(list)
    for found in filter(None, (_replacement(db, failure) for failure in error.events)):
        ways[re.sub(r"\b\d+\b", "0", f"{found.old}\n{found.new}")].append(found)
    same = next(iter(ways.values()), [])[: error.kind.needed]
    if len(same) < error.kind.needed:
        return
    last = same[0]
    # A note that has the old command is for check to correct.
    is_known = any(phrase_pattern(c).search(text) for c in (last.old, last.new) for text in known)
    if is_known or events.worked_after(db, last.old, same[-1].failure):
        return
    quotes = ((Quote(r.failure.id, r.cause), Quote(r.call.id, r.call.text)) for r in same)
    yield NewNote(
        f"{last.old} fails",
        f'`{last.old}` fails with "{last.cause}", and `{last.new}` works instead.',
        "project",
        f"{len(same)} sessions met this error, and each replaced the command in this way.",
        tuple(chain.from_iterable(quotes)),
    )


def _replacement(db: Database, failure: Event) -> _Replacement | None:
    """Return the first command soon after the failure that worked, and did the same job."""
    old, (subject,) = _command(failure.call), subjects_of(failure)
    later = [e for e in events.neighbours(db, failure, REACH) if e.position > failure.position]
    calls = {event.text: event for event in later if event.kind is EventKind.CALL}
    for result in later if _SIMPLE.fullmatch(old) else ():
        worked = result.is_evidence and not result.error and result.cwd == failure.cwd
        new = _command(result.call)
        if worked and result.call in calls and _does_the_job(old, new, subject.text, failure.text):
            return _Replacement(old, new, subject.text, failure, calls[result.call])
    return None


def _does_the_job(old: str, new: str, cause: str, output: str) -> bool:
    """Whether only words that the error blames were changed, and for something that fits.

    That is another program with the same arguments, or a longer or suggested spelling of a word.
    """
    ours, theirs = old.split(), new.split()
    gone, come = [w for w in ours if w not in theirs], [w for w in theirs if w not in ours]
    if not _SIMPLE.fullmatch(new) or _ONLY_ASKS.search(new) or not come:
        return False
    if not all(phrase_pattern(word).search(cause) for word in gone or ours[:1]):
        return False
    if ours[0] != theirs[0]:
        arguments = ours[1:] or ours
        return theirs[-len(arguments) :] == arguments
    if not len(gone) == len(come) == 1:
        return False
    return gone[0] in come[0] or bool(phrase_pattern(come[0]).search(output[:LONGEST_OUTPUT]))


def _command(call: str) -> str:
    return call.replace("2>&1", "").strip()
