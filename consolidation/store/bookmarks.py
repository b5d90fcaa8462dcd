"""Remember how far each transcript has been read.

A path that spells a forgotten text is stored as `TextFilter.session_id` masks it.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from consolidation.store.database import Database
from consolidation.store.forgotten import text_filter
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
    real = dict(zip(map(text_filter(db).session_id, paths), paths, strict=True))
    query = "SELECT * FROM transcript_files WHERE path IN (SELECT unnest(?))"
    rows = db.execute(query, [list(real)]).fetchall()
    return {real[path]: Bookmark(real[path], *rest) for path, *rest in rows}


def save_bookmarks(db: Database, saved: Sequence[Bookmark]) -> None:
    """A file whose other projects spell a forgotten text gets none, and is looked at again."""
    from consolidation.store.bulk import rows_as

    forget = text_filter(db)
    saved = [
        replace(bookmark, path=forget.session_id(bookmark.path))
        for bookmark in saved
        if not forget.spans(bookmark.elsewhere or "")
    ]
    if saved:
        with rows_as(db, "saved", [tuple(vars(bookmark).values()) for bookmark in saved]):
            db.execute("DELETE FROM transcript_files WHERE path IN (SELECT c0 FROM saved)")
            db.execute("INSERT INTO transcript_files SELECT * FROM saved")
