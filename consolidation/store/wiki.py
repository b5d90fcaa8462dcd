"""The wiki's subjects, and what its pages need to know from other tables."""

import json
from collections.abc import Collection, Mapping
from datetime import date
from typing import Any

from consolidation.store import merges
from consolidation.store.database import Database, transaction
from consolidation.store.rows import AMONG, insert_rows, listing


def subjects(db: Database) -> list[dict[str, Any]]:
    """A row marked `loose` gathered notes with nothing in common, and is no subject."""
    rows = db.execute("SELECT subject FROM wiki_subjects ORDER BY path").fetchall()
    return [subject for (row,) in rows if not (subject := json.loads(row)).get("loose")]


def save(db: Database, changed: Mapping[str, Mapping[str, Any]], gone: Collection[str]) -> None:
    """Both are by the path of the subject's page."""
    with transaction(db):
        db.execute(f"DELETE FROM wiki_subjects WHERE path {AMONG}", [listing([*changed, *gone])])
        rows = [{"path": path, "subject": subject} for path, subject in changed.items()]
        insert_rows(db, "wiki_subjects", rows)


def drop_wording(db: Database) -> None:
    """Drop every stored title and page name, and all that a model has worded.

    The next rendering takes up the pages on disk whose names the notes still bear out.
    """
    with transaction(db):
        db.execute("DELETE FROM wiki_subjects")
        db.execute("DELETE FROM wordings")


def confirmed(db: Database) -> dict[str, date]:
    """For each claim, the last day on which evidence showed it to hold."""
    days = dict(db.execute("SELECT claim, max(time)::DATE FROM support GROUP BY claim").fetchall())
    for parent, heir in merges.heirs(db):
        if parent in days:
            days[heir] = max(days[parent], days.get(heir, date.min))
    return days


def first_written(db: Database) -> dict[str, date]:
    """The day of each claim, where more than a file's time of modification tells it."""
    query = "SELECT key, min(dated)::DATE FROM claims WHERE basis <> 'mtime' GROUP BY key"
    return dict(db.execute(query).fetchall())


def written(db: Database, seal: str) -> str:
    """The text that we gave a page with this seal, in a change of the wiki or of a note."""
    query = (
        "SELECT text FROM (SELECT "
        "unnest(list_concat(edits ->> '$[*].new', inverse ->> '$[*].old')) "
        "AS text FROM changes WHERE applied_order IS NOT NULL) WHERE contains(text, ?) "
        "ORDER BY strlen(text) DESC LIMIT 1"
    )
    found = db.execute(query, [f"dream:page {seal}"]).fetchall() if seal else []
    return str(found[0][0]) if found else ""
