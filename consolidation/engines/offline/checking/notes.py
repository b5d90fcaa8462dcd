"""What the notes show by themselves: a date has passed or has drifted, or two of them disagree."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from consolidation.changes.model import Verdict
from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.history import LONGEST_CLAIM
from consolidation.engines.offline.checking.values import MEASURES, Value, topic, values_in
from consolidation.engines.protocol import NoteToCheck
from consolidation.memory import Memory
from consolidation.memory.dates import dates_in
from consolidation.memory.notes import Claim, Note
from consolidation.text.words import words
from consolidation.verify.findings import Finding, Ground

WEEKS_OLD = timedelta(days=14)


def expired(due: Sequence[NoteToCheck], clock: datetime) -> Iterator[Finding]:
    """Claims that hold "until" a day that has passed. "It ends on that day" stays true."""
    for item in due:
        for claim in item.claims:
            until = cues.UNTIL.search(claim.text, 0, LONGEST_CLAIM)
            if not until or cues.PAST.search(claim.text) or dates_in(claim.text[: until.start()]):
                continue
            ends, dated = (
                dates_in(claim.text[until.end() : until.end() + 30]),
                item.dates[claim.key],
            )
            if not ends or max(dates_in(claim.text)).date() >= clock.date():
                continue
            if dated.firm and dated.time.date() > ends[0].date():
                continue  # It was history when it was written.
            reason = f"It held until {ends[0]:%Y-%m-%d}, and the newest session is later."
            says_more = re.search(r"[,;:(](?! 20\d\d)| (?:and|but|then|so) ", claim.text)
            new = None if says_more else ""
            yield Finding(claim, Verdict.OUTDATED, reason, (), new, Ground.EXPIRED)


def relative_dates(due: Sequence[NoteToCheck], clock: datetime) -> Iterator[Finding]:
    """Words such as "tomorrow", weeks later, in a note that does not say from when they count."""
    for item in due:
        note = item.note
        for claim in () if note.dated or note.instruction or "```" in note.text else item.claims:
            word, time = (
                cues.RELATIVE_DAY.search(claim.text, 0, LONGEST_CLAIM),
                item.dates[claim.key].time,
            )
            if (
                word
                and clock - time > WEEKS_OLD
                and not cues.HABIT.search(claim.text)
                and not dates_in(note.text)
            ):
                reason = f"It says “{word[0]}”, but was written by {time:%Y-%m-%d}, weeks ago."
                yield Finding(claim, Verdict.DISPUTED, reason, ground=Ground.RELATIVE_DATE)


def clashes(memory: Memory, due: Sequence[NoteToCheck]) -> Iterator[Finding]:
    """Sentences of two notes that are the same but for one value."""
    keys = {key for item in due for key in item.new}
    alike: dict[tuple[object, ...], list[tuple[Note, Claim, Value]]] = defaultdict(list)
    for note in (
        note for note in memory.notes if keys and not note.dated and "```" not in note.text
    ):
        for claim in (c for c in note.body_claims if len(c.text) <= LONGEST_CLAIM):
            for value in _attributes(claim.text):
                frame = words(claim.text[: value.start]), words(claim.text[value.end :])
                alike[value.kind, *map(tuple, frame)].append((note, claim, value))
    for group in (group for group in alike.values() if len(group) == 2):
        group.sort(key=lambda entry: entry[1].key not in keys)
        (note, claim, value), (other, _, theirs) = group
        if claim.key in keys and not value.equals(theirs) and _share_a_subject(note, other, claim):
            reason = (
                f"It gives {value.text}, where {other.path} gives {theirs.text} for the same thing."
            )
            yield Finding(claim, Verdict.DISPUTED, reason, ground=Ground.CLASH, related=(other,))


def _attributes(text: str) -> Iterator[Value]:
    """The values that a claim gives to a subject which it has named before them."""
    if not cues.PAST.search(text) and not re.match(
        r"(?i)(?:it|its|they|their|he|she|this)\b", text
    ):
        for value in values_in(text):
            is_measure = value.kind in MEASURES and value.kind != "day"
            if is_measure and topic(text[: value.start]) and len(words(text[: value.start])) > 2:
                yield value


def _share_a_subject(note: Note, other: Note, claim: Claim) -> bool:
    """Under "Staging" and "Production", the same words are about two things."""
    if note.path == other.path:
        return note.id != other.id and note.headings == other.headings
    if not (note.is_file and other.is_file):
        return note.headings[-1:] == other.headings[-1:] and bool(note.headings)
    opens = claim in note.body_claims[:1]
    ours, theirs = ({v.key for v in values_in(n.title)} for n in (note, other))
    return (
        opens
        and ours == theirs
        and bool(topic(claim.text) & topic(f"{note.title} {other.title} {note.description}"))
    )
