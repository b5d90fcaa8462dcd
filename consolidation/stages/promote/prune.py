"""Retire notes that nothing has used for long. Only `dream prune` asks for this (rule 4)."""

from collections.abc import Iterator
from datetime import timedelta

from consolidation.changes import edits
from consolidation.changes.model import Draft, Edit, Kind
from consolidation.language import digest
from consolidation.memory import Memory
from consolidation.memory.notes import Note
from consolidation.stages.corrections import cuts
from consolidation.stages.promote.ranking import Ranking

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
                edits=tuple(_removal(memory, note)),
            )


def _removal(memory: Memory, note: Note) -> Iterator[Edit]:
    document = memory.documents[note.path]
    if note.is_file:
        yield edits.delete(document)
        for entry in memory.entries_to.get(note.path, ()):
            yield edits.replace_span(memory.documents[entry.path], entry.start, entry.end, "")
    else:
        for span in cuts(document.text, [(note.start, note.end)]):
            yield edits.replace_span(document, *span, "")
