"""Cut the notes that are due into cases, each small enough to judge beside its evidence."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import groupby

from consolidation.engines.model.requests import packed, size
from consolidation.engines.protocol import NoteToCheck
from consolidation.memory import Memory
from consolidation.memory.notes import Claim, Note
from consolidation.text.words import terms
from consolidation.verify.findings import ClaimDate

MOST_CLAIMS = 36


@dataclass(frozen=True, eq=False)
class Case:
    """A note, the notes under one heading, or a run of the claims of a long one of those."""

    dues: Sequence[NoteToCheck]
    shown: Sequence[Claim]
    claims: Sequence[Claim]
    """Those of `shown` that are to be judged."""

    @property
    def note(self) -> Note:
        return self.dues[0].note

    @property
    def seen(self) -> int:
        return min(due.seen for due in self.dues)

    @property
    def ties(self) -> list[str]:
        return [session for due in self.dues for session in due.ties]

    @property
    def is_new(self) -> bool:
        return any(claim.key in due.new for due in self.dues for claim in self.claims)

    @property
    def is_ours(self) -> bool:
        """Whether our own change wrote it, from evidence that has been weighed already."""
        return all(self.dates[claim.key].is_reviewed for claim in self.claims)

    @cached_property
    def dates(self) -> dict[str, ClaimDate]:
        return {key: dated for due in self.dues for key, dated in due.dates.items()}

    @cached_property
    def dated(self) -> ClaimDate:
        """Of the claim that yields to the most evidence."""
        own = (self.dates[claim.key] for claim in self.claims)
        return min(own, key=lambda dated: (dated.firm, dated.since))

    @property
    def since(self) -> datetime | None:
        return self.dated.since if self.dated.firm else None

    @cached_property
    def terms(self) -> set[str]:
        return terms(" ".join([self.note.title, *(claim.text for claim in self.claims)]))

    @property
    def queries(self) -> list[str]:
        """Each claim, and the title, which names the subject that a sentence may leave out."""
        return [*(claim.text[:500] for claim in self.claims), self.note.title]


def note_cases(notes: Sequence[NoteToCheck], room: int) -> Iterator[Case]:
    """A case for each note, by which to tell whether it needs judging."""
    for due in notes:
        yield from _cases([due], due.note.claims, {claim.key for claim in due.claims}, room)


def section_cases(
    memory: Memory, notes: Sequence[NoteToCheck], keys: Collection[str], room: int
) -> Iterator[Case]:
    """A case for each section that holds a claim with one of these keys, to be read whole."""
    by_id = {due.note.id: due for due in notes}
    for _, section in groupby(memory.notes, lambda note: (note.path, note.headings)):
        members = list(section)
        if dues := [by_id[note.id] for note in members if note.id in by_id]:
            yield from _cases(dues, [c for note in members for c in note.claims], keys, room)


def _cases(
    dues: Sequence[NoteToCheck], claims: Sequence[Claim], keys: Collection[str], room: int
) -> Iterator[Case]:
    """The claims of each take at most `room` bytes, unless one alone is longer."""
    by_id = {due.note.id: due for due in dues}
    for run in packed(claims, lambda claim: size(claim.text), room, MOST_CLAIMS):
        if judged := [claim for claim in run if claim.key in keys and claim.note in by_id]:
            yield Case([by_id[note] for note in dict.fromkeys(c.note for c in judged)], run, judged)
