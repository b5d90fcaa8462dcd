"""The wiki's subjects, and what its pages need to know from other tables."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from consolidation.store.database import Database, transaction
from consolidation.store.rows import AMONG, insert_rows, listing


def subjects(db: Database) -> list[dict[str, Any]]:
    rows = db.execute("SELECT subject FROM wiki_subjects ORDER BY path").fetchall()
    return [json.loads(subject) for (subject,) in rows]


def save(db: Database, changed: Mapping[str, Mapping[str, Any]], gone: Collection[str]) -> None:
    """Both are by the path of the subject's page."""
    with transaction(db):
        db.execute(f"DELETE FROM wiki_subjects WHERE path {AMONG}", [listing([*changed, *gone])])
        rows = [{"path": path, "subject": subject} for path, subject in changed.items()]
        insert_rows(db, "wiki_subjects", rows)


def drop_wording(db: Database) -> None:
    """Drop every stored title, overview and page name, and all that a model has worded.

    The next rendering takes up the pages on disk whose names the notes still bear out.
    """
    with transaction(db):
        db.execute("DELETE FROM wiki_subjects")
        db.execute("DELETE FROM wordings")


def touches(db: Database) -> dict[str, list[tuple[str, str]]]:
    """For each claim, the sessions that wrote or confirmed it, with that verb."""
    found = defaultdict(list)
    query = (
        "SELECT key, origin, 'wrote' FROM claims WHERE origin <> '' "
        "UNION SELECT claim, session, 'confirmed' FROM support"
    )
    for claim, session, verb in db.execute(query).fetchall():
        found[claim].append((session, verb))
    return dict(found)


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
