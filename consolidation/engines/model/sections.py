"""Cut the notes that are due into sections, each small enough to judge beside its evidence."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import groupby

from consolidation.engines.model.packing import pack, size
from consolidation.engines.protocol import NoteToCheck
from consolidation.memory import Memory
from consolidation.memory.notes import Claim, Note
from consolidation.text.tokens import terms
from consolidation.verify.findings import ClaimDate

MOST_CLAIMS = 36


@dataclass(frozen=True, eq=False)
class CheckSection:
    """Claims that are judged together: a note, the notes under one heading, or a part of those."""

    notes: Sequence[NoteToCheck]
    shown: Sequence[Claim]
    claims: Sequence[Claim]
    """Those of `shown` that are to be judged. The rest is context."""

    @property
    def note(self) -> Note:
        """The first note, which gives the section its title."""
        return self.notes[0].note

    @property
    def seen(self) -> int:
        """The id of the last event that all its claims were judged against."""
        return min(due.seen for due in self.notes)

    @property
    def ties(self) -> list[str]:
        """The sessions that learn found to bear on it."""
        return [session for due in self.notes for session in due.ties]

    @property
    def is_new(self) -> bool:
        """Whether it has a claim that this model has never judged."""
        return any(claim.key in due.new for due in self.notes for claim in self.claims)

    @property
    def is_ours(self) -> bool:
        """Whether our own change wrote it, from evidence that has been weighed already."""
        return all(self.dates[claim.key].is_reviewed for claim in self.claims)

    @cached_property
    def dates(self) -> dict[str, ClaimDate]:
        return {key: date for due in self.notes for key, date in due.dates.items()}

    @cached_property
    def date(self) -> ClaimDate:
        """The date of its claim that the most evidence could overturn."""
        own = (self.dates[claim.key] for claim in self.claims)
        return min(own, key=lambda date: (date.firm, date.since))

    @property
    def since(self) -> datetime | None:
        """The time from which evidence can overturn it. None if evidence of any age can."""
        return self.date.since if self.date.firm else None

    @cached_property
    def terms(self) -> set[str]:
        return terms(" ".join([self.note.title, *(claim.text for claim in self.claims)]))

    @property
    def queries(self) -> list[str]:
        """What to search for: each claim, and the title, which a sentence may take for granted."""
        return [*(claim.text[:500] for claim in self.claims), self.note.title]


def by_note(notes: Sequence[NoteToCheck], room: int) -> Iterator[CheckSection]:
    """Yield each note by itself, which is the unit for deciding what needs judging."""
    for due in notes:
        yield from _cut([due], due.note.claims, {claim.key for claim in due.claims}, room)


def by_heading(
    memory: Memory, notes: Sequence[NoteToCheck], keys: Collection[str], room: int
) -> Iterator[CheckSection]:
    """Yield the claims with these keys, each among all the notes under its heading."""
    by_id = {due.note.id: due for due in notes}
    for _, group in groupby(memory.notes, lambda note: (note.path, note.headings)):
        members = list(group)
        if due := [by_id[note.id] for note in members if note.id in by_id]:
            yield from _cut(due, [claim for note in members for claim in note.claims], keys, room)


def _cut(
    notes: Sequence[NoteToCheck], claims: Sequence[Claim], keys: Collection[str], room: int
) -> Iterator[CheckSection]:
    """Yield sections of at most `room` bytes, leaving out those with no claim to judge."""
    by_id = {due.note.id: due for due in notes}
    for shown in pack(claims, lambda claim: size(claim.text), room, MOST_CLAIMS):
        if judged := [claim for claim in shown if claim.key in keys and claim.note in by_id]:
            owners = dict.fromkeys(claim.note for claim in judged)
            yield CheckSection([by_id[note] for note in owners], shown, judged)
