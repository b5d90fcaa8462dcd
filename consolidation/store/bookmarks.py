"""Remember how far each transcript has been read.

A path that holds a forgotten text is stored in the form that `TextFilter.session_id` gives it.
"""

from collections.abc import Collection, Sequence
from dataclasses import astuple, replace

from consolidation.store.bulk import as_table
from consolidation.store.database import Database
from consolidation.store.erasing import text_filter
from consolidation.store.rows import AMONG, json_list
from consolidation.transcripts.bookmarks import Bookmark


def file_stamps(db: Database) -> dict[str, tuple[int, int]]:
    """Return the size and mtime that each file had when it was read."""
    rows = db.execute("SELECT path, size, modified FROM transcript_files").fetchall()
    return {path: (size, modified) for path, size, modified in rows}


def left_unread(db: Database) -> dict[str, list[str]]:
    """Return the files with other projects' sessions, grouped by their `elsewhere`."""
    query = "SELECT elsewhere, list(path) FROM transcript_files WHERE elsewhere NOTNULL GROUP BY 1"
    return dict(db.execute(query).fetchall())


def bookmarks(db: Database, paths: Collection[str]) -> dict[str, Bookmark]:
    """Return the bookmarks that these files have, by path."""
    if not paths:
        return {}
    real = dict(zip(map(text_filter(db).session_id, paths), paths, strict=True))
    query = f"SELECT * FROM transcript_files WHERE path {AMONG}"
    rows = db.execute(query, [json_list(real)]).fetchall()
    return {real[path]: Bookmark(real[path], *rest) for path, *rest in rows}


def save_bookmarks(db: Database, saved: Sequence[Bookmark]) -> None:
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
