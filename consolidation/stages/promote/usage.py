"""Which sessions read which notes."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from consolidation.memory import Memory
from consolidation.scope import Scope
from consolidation.store import listing
from consolidation.store.database import Database
from consolidation.store.listing import Use


def record(scope: Scope, notes: Iterable[str], session: str) -> None:
    """Leave word of a live read in a file of its own, so that no lock is needed."""
    if notes := sorted(set(notes)):
        scope.make_state()
        _spool(scope).mkdir(mode=0o700, exist_ok=True)
        draft = _spool(scope) / secrets.token_hex(8)
        draft.touch(mode=0o600)
        draft.write_text(json.dumps([notes, session, datetime.now(UTC).isoformat()]), "ascii")
        draft.replace(draft.with_suffix(".json"))


def collect(scope: Scope, db: Database) -> None:
    """Move recorded reads into the store. One that is stored twice still counts once."""
    files, uses = list(_spool(scope).glob("*.json")), []
    for file in files:
        try:
            notes, session, time = json.loads(file.read_bytes())
            uses += [Use(note, session, datetime.fromisoformat(time)) for note in notes]
        except (ValueError, TypeError):  # A power cut can leave the file empty.
            continue
    listing.add_uses(db, uses)
    for file in files:
        file.unlink()


def reads(scope: Scope, db: Database, memory: Memory) -> dict[str, dict[str, datetime]]:
    """For each note's id or file's path, when each session last read it."""
    collect(scope, db)
    seen = [use._replace(note=_file(memory, use.note)) for use in listing.transcript_reads(db)]
    found: dict[str, dict[str, datetime]] = defaultdict(dict)
    for use in sorted([*seen, *listing.live_uses(db)], key=lambda use: use.time):
        found[use.note][use.session] = use.time
    return dict(found)


def _file(memory: Memory, spelled: str) -> str:
    """The agent may have run on another machine, so only the end of its path can be matched."""
    parts = spelled.replace("\\", "/").split("/")
    endings = ("/".join(parts[start:]) for start in range(len(parts)))
    return next((path for path in endings if path in memory.documents), "")


def _spool(scope: Scope) -> Path:
    return scope.state / "uses"
