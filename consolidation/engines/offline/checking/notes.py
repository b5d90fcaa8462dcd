"""Find what the notes show by themselves: a date has passed or drifted, or two notes disagree."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from consolidation.changes.model import Verdict
from consolidation.engines.offline.checking.sessions import LONGEST_CLAIM
from consolidation.engines.protocol import NoteToCheck
from consolidation.memory import Memory
from consolidation.memory.notes import Claim, Note
from consolidation.text import cues
from consolidation.text.dates import dates_in
from consolidation.text.tokens import words
from consolidation.text.value_spans import ValueSpan, topic, values_in
from consolidation.verify.findings import ClaimDate, Finding, Ground

WEEKS_OLD = timedelta(days=14)
"""The age at which "tomorrow" in a note is surely past."""
END_DATE_REACH = 30
"""The characters after "until" in which its date must stand."""
SUBJECT_WORDS = 3
"""The words that must stand before a value, to name what it is the value of."""


def outlived(due: Sequence[NoteToCheck], clock: datetime) -> Iterator[Finding]:
    """Yield the claims that time has overtaken, by the clock of the newest session."""
    for item in due:
        for claim in item.claims:
            dated = item.dates[claim.key]
            yield from _expired(claim, dated, clock)
            yield from _relative_date(item.note, claim, dated, clock)


def _expired(claim: Claim, dated: ClaimDate, clock: datetime) -> Iterator[Finding]:
    """Find that it holds "until" a day that has passed. "It ends on that day" stays true."""
    text, until = claim.text, cues.UNTIL.search(claim.text, 0, LONGEST_CLAIM)
    if not until or cues.PAST.search(text) or dates_in(text[: until.start()]):
        return
    ends = dates_in(text[until.end() :][:END_DATE_REACH])
    if not ends or max(dates_in(text)).date() >= clock.date():
        return
    if dated.firm and dated.time.date() > ends[0].date():
        return  # It was history when it was written.
    reason = f"It held until {ends[0]:%Y-%m-%d}, and the newest session is later."
    new = None if cues.SECOND_CLAUSE.search(text) else ""
    yield Finding(claim, Verdict.OUTDATED, reason, (), new, Ground.EXPIRED)


def _relative_date(
    note: Note, claim: Claim, dated: ClaimDate, clock: datetime
) -> Iterator[Finding]:
    """Find a word such as "tomorrow", weeks later, in a note that gives no date to count from."""
    word = cues.RELATIVE_DAY.search(claim.text, 0, LONGEST_CLAIM)
    if not word or clock - dated.time <= WEEKS_OLD or cues.HABIT.search(claim.text):
        return
    if _is_undated_prose(note) and not note.instruction and not dates_in(note.text):
        reason = f"It says “{word[0]}”, but was written by {dated.time:%Y-%m-%d}, weeks ago."
        yield Finding(claim, Verdict.DISPUTED, reason, ground=Ground.RELATIVE_DATE)


def clashes(memory: Memory, due: Sequence[NoteToCheck]) -> Iterator[Finding]:
    """Yield each new claim that is the same as one other note's, but for one value."""
    new = {key for item in due for key in item.new}
    alike: dict[tuple[object, ...], list[tuple[Note, Claim, ValueSpan]]] = defaultdict(list)
    for note in filter(_is_undated_prose, memory.notes if new else ()):
        for claim in note.body_claims:
            for value in _measures(claim.text):
                frame = words(claim.text[: value.start]), words(claim.text[value.end :])
                alike[value.kind, *map(tuple, frame)].append((note, claim, value))
    for pair in (group for group in alike.values() if len(group) == 2):
        pair.sort(key=lambda entry: entry[1].key not in new)
        (note, claim, value), (other, _, theirs) = pair
        if claim.key in new and not value.equals(theirs) and _share_a_subject(note, other, claim):
            reason = (
                f"It gives {value.text}, where {other.path} gives {theirs.text} for the same thing."
            )
            yield Finding(claim, Verdict.DISPUTED, reason, ground=Ground.CLASH, related=(other,))


def _is_undated_prose(note: Note) -> bool:
    return not note.dated and "```" not in note.text


def _measures(claim: str) -> Iterator[ValueSpan]:
    """Yield the numbers, times, dates and versions that a claim gives to a named subject."""
    if len(claim) > LONGEST_CLAIM or cues.PAST.search(claim) or cues.PRONOUN.match(claim):
        return
    for value in values_in(claim):
        subject = claim[: value.start]
        is_measure = value.kind in ("number", "time", "date", "version")
        if is_measure and topic(subject) and len(words(subject)) >= SUBJECT_WORDS:
            yield value


def _share_a_subject(note: Note, other: Note, claim: Claim) -> bool:
    """Whether two notes are about one thing. Under "Staging" and "Production", they are not."""
    if note.path == other.path:
        return note.id != other.id and note.headings == other.headings
    if not (note.is_file and other.is_file):
        return note.headings[-1:] == other.headings[-1:] and bool(note.headings)
    ours, theirs = ({value.key for value in values_in(each.title)} for each in (note, other))
    is_named = topic(claim.text) & topic(f"{note.title} {other.title} {note.description}")
    return claim in note.body_claims[:1] and ours == theirs and bool(is_named)
