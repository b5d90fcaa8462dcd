"""Where the subject, relation and value stand in each claim, and which pairs were checked."""

import json
from collections.abc import Collection, Mapping, Sequence

from consolidation.store.database import Database
from consolidation.store.rows import AMONG, insert_rows, listing

Spans = Sequence[Sequence[int]]
"""The start and end of a triple's subject, relation and value."""


def spans(db: Database) -> dict[str, list[Spans]]:
    """By the hash of each text that a model has read."""
    rows = db.execute("SELECT text, spans FROM triples").fetchall()
    return {key: json.loads(stored) for key, stored in rows}


def add(db: Database, found: Mapping[str, Sequence[Spans]]) -> None:
    insert_rows(db, "triples", [{"text": key, "spans": own} for key, own in found.items()])


def checked_pairs(db: Database) -> set[frozenset[str]]:
    return set(map(frozenset, db.execute("SELECT first, second FROM checked_pairs").fetchall()))


def add_checked_pairs(db: Database, pairs: Collection[tuple[str, str]]) -> None:
    insert_rows(db, "checked_pairs", [{"first": a, "second": b} for a, b in pairs])


def keep_only(db: Database, keys: Collection[str]) -> None:
    """Delete the rows about any other text."""
    kept = listing(keys)
    db.execute(f"DELETE FROM triples WHERE NOT text {AMONG}", [kept])
    db.execute(
        f"DELETE FROM checked_pairs WHERE NOT (first {AMONG} AND second {AMONG})", [kept] * 2
    )
