"""Take forgotten texts, forgotten sessions and secrets out of every table.

The hashes of what is forgotten are remembered, and keep a later ingest from bringing it back
(rule 13). The old bytes stay in the file until `database.purge_store` removes them.
"""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime

from consolidation.store.database import Database, transaction
from consolidation.store.rows import (
    AMONG,
    delete_among,
    execute,
    select,
    select_column,
    select_number,
)
from consolidation.tally import Progress
from consolidation.transcripts import traces
from consolidation.transcripts.batch import hash64
from consolidation.transcripts.erasure import TextFilter, fingerprint

_EVENT_TEXTS = ("text", "call", "tool", "cwd", "branch", "memory_path")
"""The columns of `events` that hold text from a transcript."""

_PERMANENT = {"migrations", "forgotten", "event_keys", "model_batches"}
"""The tables that are never emptied: hashes, and batches whose cost is still to be settled."""
_PRIMARY = {"events", "sessions", "transcript_files", "changes", "journal", "runs", "model_usage"}
"""The tables that cannot be derived again, and so are not deleted from row by row."""
_ROWS_PER_READ = 5_000
_REMEMBER = "INSERT INTO forgotten SELECT ?, ?, ? EXCEPT FROM forgotten"

Mask = Callable[[str], str]

_DERIVED_TEXTS = {
    "sessions": ("cwd",),
    "support": ("quote",),
    "lessons": ("summary",),
    "wordings": ("text",),
    "refusals": ("cause", "proposal"),
}


def forget_session(db: Database, session_id: str) -> None:
    """Keep this session, and any copy of it, out of later ingests. This deletes nothing."""
    execute(db, _REMEMBER, "session", str(hash64(session_id)), 0)


def forget_text(db: Database, text: str) -> None:
    """Have later ingests replace this text wherever it occurs. This deletes nothing."""
    hashed, length = fingerprint(text)
    if length:
        execute(db, _REMEMBER, "text", hashed, length)


def forgotten_sessions(db: Database) -> set[int]:
    """Return the hashes of the ids of the forgotten sessions."""
    return set(map(int, select_column(db, "SELECT digest FROM forgotten WHERE kind = 'session'")))


def is_forgotten(db: Database, session_id: str) -> bool:
    return hash64(session_id) in forgotten_sessions(db)


def text_filter(db: Database) -> TextFilter:
    """Return a function that replaces each forgotten text. It is false if there is none."""
    return TextFilter(select(db, "SELECT digest, length FROM forgotten WHERE kind = 'text'"))


def events_holding(db: Database, texts: TextFilter, progress: Progress) -> dict[int, str]:
    """Return the id and session of each event that holds one of the texts."""
    ((first, last),) = select(db, "SELECT min(id), max(id) FROM events")
    query = (
        f"SELECT id, session, concat_ws(' | ', {', '.join(_EVENT_TEXTS)}) FROM events "
        "WHERE id >= ? AND id < ?"
    )
    found = {}
    for start in range(first, last + 1, _ROWS_PER_READ) if first and texts else ():
        progress("Searching events", start - first, last - first)
        rows = select(db, query, start, start + _ROWS_PER_READ)
        found.update({number: session for number, session, text in rows if texts.spans(text)})
    return found


def erase_texts(db: Database, texts: TextFilter, events: dict[int, str]) -> None:
    """Cut the texts out of these events and all sessions, and clear the events' summaries."""
    ids = ",".join(str(int(number)) for number in events) or "NULL"
    _replace(db, "events", _EVENT_TEXTS, f"id IN ({ids})", texts)
    _replace(db, "sessions", ("path", "cwd"), "true", texts)
    execute(db, f"UPDATE lessons SET summary = '' WHERE session {AMONG}", set(events.values()))
    for session in select_column(db, "SELECT id FROM sessions"):
        if (masked := texts.session_id(session)) != session:
            execute(db, "DELETE FROM sessions WHERE id = ?", masked)
            execute(db, "UPDATE sessions SET id = ? WHERE id = ?", masked, session)
            execute(db, "UPDATE events SET session = ? WHERE session = ?", masked, session)


def erase_bookmarks(db: Database, texts: TextFilter, paths: Collection[str]) -> None:
    """Clear the reader's saved state for each of these files where it holds one of the texts.

    If such a file grows, it is read from its start, and known events are not stored again.
    """
    query = f"SELECT path, state FROM transcript_files WHERE path {AMONG}"
    clear = """UPDATE transcript_files SET "offset" = 0, state = '' WHERE path = ?"""
    for path, state in select(db, query, paths) if texts and paths else ():
        if traces.in_bytes(state, texts):
            execute(db, clear, path)


def drop_bookmarks(db: Database, texts: TextFilter) -> None:
    """Delete the bookmarks whose path or folder holds one of the texts, and clean the others."""
    if texts:
        rows = select(db, "SELECT path, concat_ws(' | ', path, elsewhere) FROM transcript_files")
        named = [path for path, text in rows if texts.spans(text)]
        delete_among(db, "transcript_files", "path", named)
        erase_bookmarks(db, texts, [path for path, _ in rows])


def drop_derived(db: Database, texts: TextFilter) -> None:
    """Delete each derived row that holds one of the texts, whichever table it is in."""
    for table, columns in _derived_tables(db).items():
        joined = ", ".join(f'"{column}"::VARCHAR' for column in columns)
        rows = select(db, f"SELECT rowid, concat_ws(' | ', {joined}) FROM {table}")
        if held := ",".join(str(number) for number, text in rows if texts.spans(text)):
            db.execute(f"DELETE FROM {table} WHERE rowid IN ({held})")


def drop_sessions(db: Database, sessions: Collection[str]) -> None:
    """Delete the sessions with their events, and each derived row that is about one."""
    if sessions:
        about = [table for table, columns in _derived_tables(db).items() if "session" in columns]
        for table in ("events", *about):
            delete_among(db, table, "session", sessions)
        delete_among(db, "sessions", "id", sessions)
        execute(db, f"UPDATE claims SET origin = '' WHERE origin {AMONG}", sessions)


def drop_claims(db: Database, keys: Collection[str]) -> None:
    """Delete these claims' confirmations and verdicts, and every wording and refused proposal."""
    delete_among(db, "support", "claim", keys)
    delete_among(db, "verdicts", "claim", keys)
    db.execute("DELETE FROM verdicts WHERE claim IN (SELECT key FROM claims WHERE NOT present)")
    db.execute("DELETE FROM wordings; DELETE FROM refusals")


def drop_everything(db: Database) -> None:
    for table in _PRIMARY | _derived_tables(db).keys():
        db.execute(f"DELETE FROM {table}")


def drop_events_before(db: Database, time: datetime) -> int:
    """Delete old events and the sessions that they leave empty, and count those events."""
    if count := select_number(db, "DELETE FROM events WHERE time < ?", time):
        left = "SELECT count(*) FROM events WHERE session = sessions.id"
        execute(db, f"UPDATE sessions SET events = ({left}) WHERE started < ?", time)
        emptied = "SELECT id FROM sessions WHERE events = 0"
        for table in ("lessons", "ties"):
            db.execute(f"DELETE FROM {table} WHERE session IN ({emptied})")
        db.execute("DELETE FROM sessions WHERE events = 0")
    return count


def redaction_state(db: Database) -> tuple[str, bool]:
    """Return the hash of the rules that were last applied, and whether a purge is due."""
    return next(iter(select(db, "SELECT rules, purge_due FROM redaction")), ("", False))


def set_redaction_state(db: Database, rules: str, *, purge_due: bool) -> None:
    with transaction(db):
        db.execute("DELETE FROM redaction")
        db.execute("INSERT INTO redaction VALUES (?, ?)", [rules, purge_due])


def mask_stored_events(db: Database, mask: Mask) -> list[tuple[str, str]]:
    """Mask the events' texts, and return each text that changed with its replacement."""
    return [pair for column in _EVENT_TEXTS for pair in _mask_column(db, "events", column, mask)]


def mask_derived(db: Database, mask: Mask) -> int:
    """Mask quotes and summaries, drop answers and verdicts that hold a secret, and count them."""
    count = 0
    for table, columns in _DERIVED_TEXTS.items():
        count += sum(len(_mask_column(db, table, column, mask)) for column in columns)
    for table, column in (("model_answers", "text"), ("verdicts", "observations")):
        for row, _, _ in list(_changed(db, table, column, mask)):
            db.execute(f"DELETE FROM {table} WHERE rowid = ?", [row])
            count += 1
    return count


def _mask_column(db: Database, table: str, column: str, mask: Mask) -> list[tuple[str, str]]:
    changed = list(_changed(db, table, column, mask))
    for row, _, new in changed:
        db.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", [new, row])
    return [(old, new) for _, old, new in changed]


def _changed(db: Database, table: str, column: str, mask: Mask) -> Iterator[tuple[int, str, str]]:
    """Yield the row id, text and masked text of each row that holds a secret."""
    ((first, last),) = db.execute(f"SELECT min(rowid), max(rowid) FROM {table}").fetchall()
    query = f"SELECT rowid, {column} FROM {table} WHERE rowid >= ? AND rowid < ? AND {column} <> ''"
    for start in () if first is None else range(first, last + 1, _ROWS_PER_READ):
        for row, old in db.execute(query, [start, start + _ROWS_PER_READ]).fetchall():
            if (new := mask(old)) != old:
                yield row, old, new


def _replace(
    db: Database, table: str, columns: tuple[str, ...], test: str, texts: TextFilter
) -> None:
    """Replace the texts in these columns of the rows that pass an SQL test."""
    assignments = ", ".join(f"{column} = ?" for column in columns)
    for key, *old in select(db, f"SELECT id, {', '.join(columns)} FROM {table} WHERE {test}"):
        if (new := list(map(texts, old))) != old:
            execute(db, f"UPDATE {table} SET {assignments} WHERE id = ?", *new, key)


def _derived_tables(db: Database) -> dict[str, list[str]]:
    """Return the columns of every table that is not named above, so no new one is overlooked."""
    query = (
        "SELECT table_name, list(column_name) FROM duckdb_columns() "
        f"WHERE database_name = current_database() AND NOT internal AND table_name NOT {AMONG} "
        "GROUP BY table_name"
    )
    return dict(select(db, query, _PERMANENT | _PRIMARY))
