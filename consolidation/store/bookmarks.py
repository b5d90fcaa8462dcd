"""Remember how far each transcript has been read, and what could not be read of it.

Ingest reports such a problem only once. A path that holds a forgotten text is stored in the form
that `TextFilter.session_id` gives it.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path

from consolidation.store.database import Database
from consolidation.store.erasing import text_filter
from consolidation.store.rows import AMONG, as_table, insert_rows, select
from consolidation.tally import Problem
from consolidation.transcripts.discovery import Bookmark, seal


def file_stamps(db: Database) -> dict[str, tuple[int, int]]:
    """Return the size and mtime that each file had when it was read."""
    rows = db.execute("SELECT path, size, modified FROM transcript_files").fetchall()
    return {path: (size, modified) for path, size, modified in rows}


def left_unread(db: Database) -> dict[str, list[str]]:
    """Return the files with other projects' sessions, grouped by their `elsewhere`."""
    query = "SELECT elsewhere, list(path) FROM transcript_files WHERE elsewhere NOTNULL GROUP BY 1"
    return dict(db.execute(query).fetchall())


def by_path(db: Database, paths: Collection[str]) -> dict[str, Bookmark]:
    if not paths:
        return {}
    real = dict(zip(map(text_filter(db).session_id, paths), paths, strict=True))
    rows = select(db, f"SELECT * FROM transcript_files WHERE path {AMONG}", real)
    return {real[path]: Bookmark(real[path], *rest) for path, *rest in rows}


def save(db: Database, saved: Sequence[Bookmark]) -> None:
    """Save bookmarks. One whose `elsewhere` holds a forgotten text is left out."""
    forget = text_filter(db)
    saved = [
        replace(bookmark, path=forget.session_id(bookmark.path))
        for bookmark in saved
        if not forget.spans(bookmark.elsewhere or "")
    ]
    if saved:
        with as_table(db, "saved", ", ".join(vars(saved[0])), map(astuple, saved)):
            db.execute("DELETE FROM transcript_files WHERE path IN (SELECT path FROM saved)")
            db.execute("INSERT INTO transcript_files BY NAME FROM saved")


def record_problems(db: Database, read: Sequence[Bookmark], problems: Sequence[Problem]) -> None:
    """Add the problems, and drop earlier ones of the files that were read again from the start."""
    marks = {bookmark.path: bookmark for bookmark in read}
    query = f"SELECT DISTINCT path, size, seal, resumable FROM unread WHERE path {AMONG}"
    for path, size, sealed, resumable in select(db, query, marks):
        if sealed != _seal_of(path, size) or not (resumable or size == marks[path].size):
            db.execute("DELETE FROM unread WHERE path = ? AND seal = ?", [path, sealed])
    rows = []
    for problem in problems:
        bookmark = marks.get(problem.path, Bookmark(problem.path, 0, 0))
        sealed = _seal_of(problem.path, bookmark.size)
        state = {"size": bookmark.size, "seal": sealed, "resumable": bookmark.offset > 0}
        db.execute("DELETE FROM unread WHERE path = ? AND message = ?", [*vars(problem).values()])
        rows.append(vars(problem) | state)
    insert_rows(db, "unread", rows)


def problems(db: Database) -> list[Problem]:
    """Return the recorded problems of the files that still exist."""
    rows = db.execute("SELECT path, message FROM unread ORDER BY path, rowid").fetchall()
    return [Problem(path, message) for path, message in rows if Path(path).exists()]


def _seal_of(path: str, size: int) -> str:
    with suppress(OSError), Path(path).open("rb") as file:
        return seal(file, size)
    return ""
