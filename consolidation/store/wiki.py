"""The wiki's subjects, and the text that dream last gave a page."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from consolidation.store.database import Database, transaction
from consolidation.store.rows import delete_among, insert_rows, select_column


def subjects(db: Database) -> list[dict[str, Any]]:
    """Return the stored subjects, in the order of their pages' paths.

    Older stores have a row marked `loose`, which gathered unrelated notes and is no subject.
    """
    stored = select_column(db, "SELECT subject FROM wiki_subjects ORDER BY path")
    return [subject for subject in map(json.loads, stored) if not subject.get("loose")]


def save(db: Database, changed: Mapping[str, Mapping[str, Any]], gone: Collection[str]) -> None:
    """Store the changed subjects and delete those that are gone, both by their pages' paths."""
    if changed or gone:
        rows = [{"path": path, "subject": subject} for path, subject in changed.items()]
        with transaction(db):
            delete_among(db, "wiki_subjects", "path", [*changed, *gone])
            insert_rows(db, "wiki_subjects", rows)


def drop_wording(db: Database) -> None:
    """Delete every stored title and page name, and all that a model has worded.

    The next night adopts the pages on disk whose names still fit the notes.
    """
    with transaction(db):
        db.execute("DELETE FROM wiki_subjects; DELETE FROM wordings")


def written(db: Database, seal: str) -> str:
    """Return the text that an applied change gave the page with this seal, or "" if none did."""
    query = """
        SELECT text FROM (
            SELECT unnest(list_concat(edits ->> '$[*].new', inverse ->> '$[*].old')) AS text
            FROM changes WHERE applied_order IS NOT NULL
        ) WHERE contains(text, ?) ORDER BY strlen(text) DESC LIMIT 1
    """
    return "".join(select_column(db, query, f"dream:page {seal}")) if seal else ""
