"""Pins, which stay with a note when it is corrected, merged or moved."""

from collections.abc import Sequence

from consolidation.changes import log
from consolidation.changes.model import Kind, Status
from consolidation.memory import Memory
from consolidation.memory.notes import Note
from consolidation.store import listing
from consolidation.store.database import Database, transaction
from consolidation.store.listing import Pin
from consolidation.text.words import digest, normal


def pinned(db: Database, memory: Memory) -> set[str]:
    """The ids of the notes that a person or their front matter pins."""
    found = {note.id for note in memory.notes if note.pinned}
    for pin in sorted(listing.pins(db), key=lambda pin: pin.pinned):
        held = _holders(db, memory, pin)
        found = found | held if pin.pinned else found - held
    return found


def set_pinned(db: Database, memory: Memory, notes: Sequence[Note], wanted: bool) -> None:
    ids = {note.id for note in notes}
    old = [pin.note for pin in listing.pins(db) if _holders(db, memory, pin) & ids]
    new = [Pin(note.id, _wordings(note), wanted) for note in notes if wanted or note.pinned]
    with transaction(db):
        listing.replace_pins(db, old, new)


def _wordings(note: Note) -> frozenset[str]:
    return frozenset(digest(normal(claim.text)) for claim in note.body_claims)


def _holders(db: Database, memory: Memory, pin: Pin) -> set[str]:
    """The note itself, or else the one that most of its words went to."""
    if pin.note in memory.by_id:
        return {pin.note}
    files, wordings = {pin.note}, set(pin.wordings)
    for change in log.listed(db, [Status.APPLIED], [Kind.REWRITE, Kind.MERGE]):
        if change.kind is Kind.MERGE and files.intersection(change.notes):
            files.update(change.notes)
        wordings |= {
            digest(normal(revision.new))
            for revision in change.revisions
            if revision.new and digest(normal(revision.old)) in wordings
        }
    return (files & memory.by_id.keys()) or {
        note.id for note in memory.notes if 2 * len(_wordings(note) & wordings) > len(pin.wordings)
    }
