"""Retire notes that nothing has used for long. Only `dream prune` asks for this (rule 4)."""

from collections.abc import Iterator
from datetime import timedelta

from consolidation.changes.model import Draft, Kind
from consolidation.stages.check.corrections import removal
from consolidation.stages.promote.ranking import Ranking
from consolidation.text.words import digest

PRUNE_SLOT = "prune:"


def retirements(ranking: Ranking, days: int) -> Iterator[Draft]:
    """Pinned notes stay, and so do rules: one that is obeyed leaves no trace in a transcript."""
    memory, clock = ranking.memory, ranking.clock
    if not clock:
        return
    for note in memory.notes:
        rank = ranking.as_read(note)
        idle = (clock - rank.active) // timedelta(days=1)
        if idle >= days and not (rank.pinned or rank.rule or note.instruction):
            yield Draft(
                kind=Kind.RETIRE,
                slot=PRUNE_SLOT + digest(note.id),
                reason=f"No session has read or confirmed it since {rank.active:%Y-%m-%d}, "
                f"{idle} days before the newest one. It may still be true.",
                notes=(note.path,),
                edits=tuple(removal(memory, note)),
            )
