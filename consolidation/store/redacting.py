"""Mask secrets in text that is already stored. `purge_store` then removes their bytes."""

from collections.abc import Callable, Iterator

from consolidation.store.database import Database, transaction

Mask = Callable[[str], str]

_EVENT_TEXTS = ("text", "call", "tool", "cwd", "branch", "memory_path")
_DERIVED_TEXTS = {
    "sessions": ("cwd",),
    "support": ("quote",),
    "lessons": ("summary",),
    "wordings": ("text",),
    "refusals": ("cause", "proposal"),
}
_ROWS_PER_READ = 5_000


def state(db: Database) -> tuple[str, bool]:
    """Return the hash of the rules that were last applied, and whether a purge is due."""
    row = db.execute("SELECT rules, purge_due FROM redaction").fetchone()
    return (row[0], row[1]) if row else ("", False)


def set_state(db: Database, rules: str, *, purge_due: bool) -> None:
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
