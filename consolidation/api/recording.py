"""Write transcripts of our own, in the line format, with no secret and nothing forgotten."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from consolidation.language import digest
from consolidation.scope import Scope
from consolidation.store import forgotten
from consolidation.store.database import open_store
from consolidation.transcripts.redaction import redact
from consolidation.transcripts.traces import map_strings


def append_messages(
    scope: Scope, session: str, messages: Sequence[Mapping[str, object]], time: datetime
) -> Path:
    """Add those of a conversation's messages that its file does not hold yet.

    A message is known by a hash of it and of all before it, so a history that was trimmed or
    edited loses nothing.
    """
    file = scope.recording(session)
    with recording_lock(scope):
        with open_store(scope) as db:
            if forgotten.is_forgotten(db, session):
                return file
            forget = forgotten.text_filter(db)
        file.parent.mkdir(0o700, exist_ok=True)
        file.touch(0o600)
        saved = file.read_bytes()
        known, name = set(_ids(saved)), ""
        lines = ["\n"] if saved[-1:] not in (b"", b"\n") else []
        for message in messages:
            name = digest(name, json.dumps(message, sort_keys=True))
            if name not in known:
                clean = map_strings(message, lambda s: forget(redact(s, scope.options.redact)))
                line = {"session": session, "id": name, "time": time.isoformat(), **clean}
                lines.append(f"{json.dumps(line)}\n")
        with file.open("a", encoding="utf-8") as stream:
            stream.write("".join(lines))
    return file


def recording_lock(scope: Scope) -> FileLock:
    """Held by whoever writes a recording. It is taken before the store's lock."""
    return FileLock(scope.make_state() / "recorded.lock", mode=0o600)


def _ids(saved: bytes) -> Iterator[str]:
    for line in saved.split(b"\n"):
        with suppress(ValueError, KeyError, TypeError):
            yield json.loads(line)["id"]
