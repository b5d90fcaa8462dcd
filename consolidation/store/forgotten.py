"""Remember what was forgotten, by hash alone, so that no later ingest brings it back."""

from consolidation.store.database import Database
from consolidation.transcripts.erasure import TextFilter, fingerprint
from consolidation.transcripts.log import digest


def forget_session(db: Database, session_id: str) -> None:
    """Never ingest this session again, nor a copy of its records. This deletes nothing."""
    _record(db, "session", str(digest(session_id)), 0)


def forget_text(db: Database, text: str) -> None:
    """Replace this text in all that is ingested from now on. This deletes nothing."""
    hashed, length = fingerprint(text)
    if length:
        _record(db, "text", hashed, length)


def _record(db: Database, kind: str, hashed: str, length: int) -> None:
    db.execute("INSERT INTO forgotten SELECT ?, ?, ? EXCEPT FROM forgotten", [kind, hashed, length])


def forgotten_sessions(db: Database) -> set[int]:
    rows = db.execute("SELECT digest FROM forgotten WHERE kind = 'session'").fetchall()
    return {int(hashed) for (hashed,) in rows}


def is_forgotten(db: Database, session_id: str) -> bool:
    return digest(session_id) in forgotten_sessions(db)


def text_filter(db: Database) -> TextFilter:
    """A function that replaces each forgotten text. It is false if there is none."""
    rows = db.execute("SELECT digest, length FROM forgotten WHERE kind = 'text'").fetchall()
    return TextFilter(rows)
