"""Delete texts and sessions from every table. `purge_store` then removes their bytes."""

from collections.abc import Collection, Iterator
from datetime import datetime

from consolidation.store.database import Database, to_stored
from consolidation.store.rows import AMONG, listing
from consolidation.tally import Progress
from consolidation.transcripts import traces
from consolidation.transcripts.erasure import TextFilter

_EVENT_TEXTS = ("text", "call", "tool", "cwd", "branch", "memory_path")
_HASHES = {"migrations", "forgotten", "event_keys"}
"""Tables that outlive everything, so that no later ingest brings it back."""
_NOT_DERIVED = {"events", "sessions", "transcript_files", "changes", "journal", "runs"}
_BILLING = {"model_usage", "model_batches"}
_IDS_PER_READ = 5_000


def events_holding(db: Database, texts: TextFilter, progress: Progress) -> dict[int, str]:
    """The id and session of each event that holds one of the texts."""
    ((first, last),) = db.execute("SELECT min(id), max(id) FROM events").fetchall()
    query = (
        f"SELECT id, session, concat_ws(' | ', {', '.join(_EVENT_TEXTS)}) FROM events "
        "WHERE id >= ? AND id < ?"
    )
    found = {}
    for start in range(first, last + 1, _IDS_PER_READ) if first and texts else ():
        progress("Searching events", start - first, last - first)
        rows = db.execute(query, [start, start + _IDS_PER_READ]).fetchall()
        found.update({number: session for number, session, text in rows if texts.spans(text)})
    return found


def erase_texts(db: Database, texts: TextFilter, events: dict[int, str]) -> None:
    """Cut the texts out of these events, and drop the summaries that may reword them."""
    ids = ",".join(str(int(number)) for number in events) or "NULL"
    _replace(db, "events", _EVENT_TEXTS, f"id IN ({ids})", texts)
    _replace(db, "sessions", ("path", "cwd"), "true", texts)
    query = f"UPDATE lessons SET summary = '' WHERE session {AMONG}"
    db.execute(query, [listing(set(events.values()))])
    for (session,) in db.execute("SELECT id FROM sessions").fetchall():
        if (masked := texts.session_id(session)) != session:
            db.execute("DELETE FROM sessions WHERE id = ?", [masked])
            db.execute("UPDATE sessions SET id = ? WHERE id = ?", [masked, session])
            db.execute("UPDATE events SET session = ? WHERE session = ?", [masked, session])


def erase_bookmarks(db: Database, texts: TextFilter, paths: Collection[str]) -> None:
    """Drop the reader's saved state where its branch or folder holds one of the texts.

    If such a file grows, it is read from its start, and known events are not stored again.
    """
    query = f"SELECT path, state FROM transcript_files WHERE path {AMONG}"
    for path, state in db.execute(query, [listing(paths)]).fetchall() if texts else ():
        if traces.in_bytes(state, texts):
            query = """UPDATE transcript_files SET "offset" = 0, state = '' WHERE path = ?"""
            db.execute(query, [path])


def drop_bookmarks(db: Database, texts: TextFilter) -> None:
    """Forget having read the files whose path or place holds one of the texts."""
    query = "SELECT path, concat_ws(' | ', path, elsewhere) FROM transcript_files"
    rows = db.execute(query).fetchall() if texts else []
    named = [path for path, text in rows if texts.spans(text)]
    db.execute(f"DELETE FROM transcript_files WHERE path {AMONG}", [listing(named)])
    erase_bookmarks(db, texts, [path for path, _ in rows])


def drop_derived(db: Database, texts: TextFilter) -> None:
    """Delete each derived row that holds one of the texts, whichever table it is in."""
    for table, columns in _derived_tables(db):
        joined = ", ".join(f'"{column}"::VARCHAR' for column in columns)
        rows = db.execute(f"SELECT rowid, concat_ws(' | ', {joined}) FROM {table}").fetchall()
        if held := ",".join(str(number) for number, text in rows if texts.spans(text)):
            db.execute(f"DELETE FROM {table} WHERE rowid IN ({held})")


def drop_sessions(db: Database, sessions: Collection[str]) -> None:
    """Delete the sessions with their events, and each derived row that is about one."""
    named = [listing(sessions)]
    about = [table for table, columns in _derived_tables(db) if "session" in columns]
    for table in ("events", *about):
        db.execute(f"DELETE FROM {table} WHERE session {AMONG}", named)
    db.execute(f"DELETE FROM sessions WHERE id {AMONG}", named)
    db.execute(f"UPDATE claims SET origin = '' WHERE origin {AMONG}", named)


def drop_claims(db: Database, keys: Collection[str]) -> None:
    """Delete what these claims' verdicts rest on, and all that a model worded or was refused."""
    db.execute(f"DELETE FROM support WHERE claim {AMONG}", [listing(keys)])
    gone = "SELECT key FROM claims WHERE NOT present"
    db.execute(f"DELETE FROM verdicts WHERE claim {AMONG} OR claim IN ({gone})", [listing(keys)])
    db.execute("DELETE FROM wordings; DELETE FROM refusals")


def drop_everything(db: Database) -> None:
    """Leave only hashes, and the batches whose cost is still to be settled."""
    for table in _tables(db).keys() - _HASHES - {"model_batches"}:
        db.execute(f"DELETE FROM {table}")


def drop_events_before(db: Database, time: datetime) -> int:
    """Delete old events and the sessions that they leave empty, and return how many events went."""
    ((count,),) = db.execute("DELETE FROM events WHERE time < ?", [to_stored(time)]).fetchall()
    if count:
        db.execute(
            "UPDATE sessions SET events = (SELECT count(*) FROM events WHERE session = sessions.id)"
            " WHERE started < ?",
            [to_stored(time)],
        )
        for table in ("lessons", "ties"):
            emptied = "SELECT id FROM sessions WHERE events = 0"
            db.execute(f"DELETE FROM {table} WHERE session IN ({emptied})")
        db.execute("DELETE FROM sessions WHERE events = 0")
    return int(count)


def _replace(
    db: Database, table: str, columns: tuple[str, ...], test: str, texts: TextFilter
) -> None:
    assignments = ", ".join(f"{column} = ?" for column in columns)
    for key, *old in db.execute(
        f"SELECT id, {', '.join(columns)} FROM {table} WHERE {test}"
    ).fetchall():
        if (new := list(map(texts, old))) != old:
            db.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", [*new, key])


def _tables(db: Database) -> dict[str, list[str]]:
    query = (
        "SELECT table_name, list(column_name) FROM duckdb_columns() "
        "WHERE database_name = current_database() AND NOT internal GROUP BY 1"
    )
    return dict(db.execute(query).fetchall())


def _derived_tables(db: Database) -> Iterator[tuple[str, list[str]]]:
    """Any table that is not named above, so that a new one cannot be overlooked."""
    spared = _HASHES | _NOT_DERIVED | _BILLING
    return ((table, columns) for table, columns in _tables(db).items() if table not in spared)
