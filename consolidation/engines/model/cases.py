"""Cut the notes that are due into cases, each small enough to judge beside its evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from consolidation.engines.model.inquiry import packed, size
from consolidation.engines.protocol import Dated, Due
from consolidation.language import terms
from consolidation.memory.notes import Claim
from consolidation.transcripts.events import Event

MOST_CLAIMS = 12


@dataclass(frozen=True, eq=False)
class Case:
    """A note, or a run of the claims of a long one."""

    due: Due
    shown: Sequence[Claim]
    claims: Sequence[Claim]
    """Those of `shown` that are to be judged."""

    @property
    def is_new(self) -> bool:
        return not self.due.seen

    @property
    def is_ours(self) -> bool:
        """Whether our own change wrote it, from evidence that has been weighed already."""
        return all(dated.since > dated.time for dated in self._dates)

    @cached_property
    def dated(self) -> Dated:
        """Of the claim that yields to the most evidence."""
        return min(self._dates, key=lambda dated: (dated.firm, dated.since))

    @property
    def since(self) -> datetime | None:
        return self.dated.since if self.dated.firm else None

    def yields_to(self, event: Event) -> bool:
        return self.dated.yields_to(event)

    @cached_property
    def terms(self) -> set[str]:
        return terms(" ".join([self.due.note.title, *(claim.text for claim in self.claims)]))

    @property
    def queries(self) -> list[str]:
        """Each claim, and the title, which names the subject that a sentence may leave out."""
        return [*(claim.text[:500] for claim in self.claims), self.due.note.title]

    @property
    def _dates(self) -> list[Dated]:
        return [self.due.dates[claim.key] for claim in self.claims]


def cases_of(notes: Sequence[Due], room: int) -> Iterator[Case]:
    """The claims of each take at most `room` bytes, unless one alone is longer."""
    for due in notes:
        keys = {claim.key for claim in due.claims}
        for run in packed(due.note.claims, lambda claim: size(claim.text), room, MOST_CLAIMS):
            if claims := [claim for claim in run if claim.key in keys]:
                yield Case(due, run, claims)
