"""Remember what could not be read of each transcript, since ingest says so only once."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from consolidation.store.database import Database
from consolidation.store.rows import AMONG, insert_rows, listing
from consolidation.tally import Problem
from consolidation.transcripts.bookmarks import Bookmark

_END_BYTES = 1 << 16


def record(db: Database, read: Sequence[Bookmark], problems: Sequence[Problem]) -> None:
    """Add the problems, and drop earlier ones of the files that were read again from the start."""
    bookmarks = {bookmark.path: bookmark for bookmark in read}
    query = f"SELECT DISTINCT path, size, seal, resumable FROM unread WHERE path {AMONG}"
    for path, size, seal, resumable in db.execute(query, [listing(bookmarks)]).fetchall():
        if seal != _seal(path, size) or not (resumable or size == bookmarks[path].size):
            db.execute("DELETE FROM unread WHERE path = ? AND seal = ?", [path, seal])
    rows = []
    for problem in problems:
        bookmark = bookmarks.get(problem.path, Bookmark(problem.path, 0, 0))
        seal = _seal(problem.path, bookmark.size)
        state = {"size": bookmark.size, "seal": seal, "resumable": bookmark.offset > 0}
        db.execute("DELETE FROM unread WHERE path = ? AND message = ?", [*vars(problem).values()])
        rows.append(vars(problem) | state)
    insert_rows(db, "unread", rows)


def problems(db: Database) -> list[Problem]:
    """Those of the files that are still there."""
    rows = db.execute("SELECT path, message FROM unread ORDER BY path, rowid").fetchall()
    return [Problem(path, message) for path, message in rows if Path(path).exists()]


def _seal(path: str, size: int) -> str:
    """A hash of both ends of the file's first `size` bytes."""
    with suppress(OSError), Path(path).open("rb") as file:
        length = min(size, _END_BYTES)
        head = file.read(length)
        file.seek(size - length)
        return hashlib.sha256(head + file.read(length)).hexdigest()[:32]
    return ""
