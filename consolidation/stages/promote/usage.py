"""Which notes people have pinned, and which sessions have read them."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from consolidation import atomic
from consolidation.changes import log
from consolidation.changes.model import Kind, Status
from consolidation.memory import Memory
from consolidation.memory.notes import Note
from consolidation.scope import Scope
from consolidation.store import listing
from consolidation.store.database import Database, transaction
from consolidation.store.listing import Pin, Use
from consolidation.text.hashing import digest, normal

_SPOOL = "uses"
"""The folder, in the scope's state, where reads wait to be stored."""


def pinned(db: Database, memory: Memory) -> set[str]:
    """Return the ids of the notes that a person, or their front matter, pins."""
    found = {note.id for note in memory.notes if note.pinned}
    for pin in sorted(listing.pins(db), key=lambda pin: pin.pinned):
        notes = _notes_of(db, memory, pin)
        found = found | notes if pin.pinned else found - notes
    return found


def set_pinned(db: Database, memory: Memory, notes: Sequence[Note], wanted: bool) -> None:
    """Pin or unpin the notes. An unpinning is stored only where it overrides front matter."""
    ids = {note.id for note in notes}
    old = [pin.note for pin in listing.pins(db) if _notes_of(db, memory, pin) & ids]
    new = [Pin(note.id, _claim_hashes(note), wanted) for note in notes if wanted or note.pinned]
    with transaction(db):
        listing.replace_pins(db, old, new)


def _notes_of(db: Database, memory: Memory, pin: Pin) -> set[str]:
    """Return the pinned note's id, following it through corrections, merges and moves."""
    if pin.note in memory.by_id:
        return {pin.note}
    files, hashes = {pin.note}, set(pin.wordings)
    for change in log.listed(db, [Status.APPLIED], [Kind.REWRITE, Kind.MERGE]):
        if change.kind is Kind.MERGE and files.intersection(change.notes):
            files.update(change.notes)
        revised = [r.new for r in change.revisions if r.new and digest(normal(r.old)) in hashes]
        hashes.update(digest(normal(new)) for new in revised)
    return (files & memory.by_id.keys()) or {
        note.id
        for note in memory.notes
        if len(_claim_hashes(note) & hashes) > len(pin.wordings) / 2
    }


def _claim_hashes(note: Note) -> frozenset[str]:
    return frozenset(digest(normal(claim.text)) for claim in note.body_claims)


def record(scope: Scope, notes: Iterable[str], session: str) -> None:
    """Record a live session's read in a file of its own, so that it waits for no lock."""
    if notes := sorted(set(notes)):
        (spool := scope.make_state() / _SPOOL).mkdir(mode=0o700, exist_ok=True)
        read = json.dumps([notes, session, datetime.now(UTC).isoformat()])
        atomic.write_bytes(spool / f"{secrets.token_hex(8)}.json", read.encode())


def collect(scope: Scope, db: Database) -> None:
    """Move the recorded reads into the store. One that is stored twice still counts once."""
    files, uses = list((scope.state / _SPOOL).glob("*.json")), []
    for file in files:
        with suppress(ValueError, TypeError):  # A power cut can leave the file empty.
            notes, session, time = json.loads(file.read_bytes())
            uses += [Use(note, session, datetime.fromisoformat(time)) for note in notes]
    listing.add_uses(db, uses)
    for file in files:
        file.unlink()


def reads(scope: Scope, db: Database, memory: Memory) -> dict[str, dict[str, datetime]]:
    """Return when each session last read each note or file, by the note's id or file's path."""
    collect(scope, db)
    seen = [use._replace(note=_file(memory, use.note)) for use in listing.transcript_reads(db)]
    found: dict[str, dict[str, datetime]] = defaultdict(dict)
    for use in sorted([*seen, *listing.live_uses(db)], key=lambda use: use.time):
        found[use.note][use.session] = use.time
    return dict(found)


def _file(memory: Memory, path: str) -> str:
    """Return the note file that a path ends in. The agent may have run on another machine."""
    parts = path.replace("\\", "/").split("/")
    endings = ("/".join(parts[start:]) for start in range(len(parts)))
    return next((ending for ending in endings if ending in memory.documents), "")
