"""Remember how far each transcript has been read."""

from collections.abc import Collection, Sequence

from consolidation.store.database import Database
from consolidation.transcripts.bookmarks import Bookmark


def file_stamps(db: Database) -> dict[str, tuple[int, int]]:
    """The size and mtime that each file had when it was read."""
    rows = db.execute("SELECT path, size, modified FROM transcript_files").fetchall()
    return {path: (size, modified) for path, size, modified in rows}


def left_unread(db: Database) -> dict[str, list[str]]:
    """The files with other projects' sessions, by the directories of those, a line each."""
    query = "SELECT elsewhere, list(path) FROM transcript_files WHERE elsewhere NOTNULL GROUP BY 1"
    return dict(db.execute(query).fetchall())


def bookmarks(db: Database, paths: Collection[str]) -> dict[str, Bookmark]:
    if not paths:
        return {}
    query = "SELECT * FROM transcript_files WHERE path IN (SELECT unnest(?))"
    return {row[0]: Bookmark(*row) for row in db.execute(query, [list(paths)]).fetchall()}


def save_bookmarks(db: Database, saved: Sequence[Bookmark]) -> None:
    from consolidation.store.bulk import rows_as

    if saved:
        with rows_as(db, "saved", [tuple(vars(bookmark).values()) for bookmark in saved]):
            db.execute("DELETE FROM transcript_files WHERE path IN (SELECT c0 FROM saved)")
            db.execute("INSERT INTO transcript_files SELECT * FROM saved")
