"""Remember what could not be read of each transcript, since ingest says so only once."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from consolidation.store.database import Database
from consolidation.store.rows import AMONG, insert_rows, json_list
from consolidation.tally import Problem
from consolidation.transcripts.bookmarks import Bookmark, seal


def record(db: Database, read: Sequence[Bookmark], problems: Sequence[Problem]) -> None:
    """Add the problems, and drop earlier ones of the files that were read again from the start."""
    bookmarks = {bookmark.path: bookmark for bookmark in read}
    query = f"SELECT DISTINCT path, size, seal, resumable FROM unread WHERE path {AMONG}"
    for path, size, sealed, resumable in db.execute(query, [json_list(bookmarks)]).fetchall():
        if sealed != _seal_of(path, size) or not (resumable or size == bookmarks[path].size):
            db.execute("DELETE FROM unread WHERE path = ? AND seal = ?", [path, sealed])
    rows = []
    for problem in problems:
        bookmark = bookmarks.get(problem.path, Bookmark(problem.path, 0, 0))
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
