"""Move many rows in and out of the database at once."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from consolidation.store.database import Database


def insert_rows(db: Database, table: str, rows: Sequence[Mapping[str, object]]) -> None:
    """Insert rows that share their keys, as one JSON parameter, which needs no Arrow import."""
    if rows:
        types = dict(
            db.execute(f"SELECT column_name, column_type FROM (DESCRIBE {table})").fetchall()
        )
        shape = json.dumps([{column: types[column] for column in rows[0]}])
        db.execute(
            f"INSERT INTO {table} BY NAME SELECT unnest(row) FROM "
            f"(SELECT unnest(from_json_strict(?, '{shape}')) AS row)",
            [json.dumps(rows, default=str, ensure_ascii=False)],
        )


def select_rows(db: Database, query: str, values: Sequence[object] = ()) -> list[dict[str, Any]]:
    """A query's rows, by column name."""
    cursor = db.execute(query, values)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


AMONG = "IN (SELECT unnest(from_json(?, '[\"VARCHAR\"]')))"
"""SQL for membership in a long list of texts, which is passed through `listing`."""


def listing(texts: Iterable[str]) -> str:
    return json.dumps(list(texts), ensure_ascii=False)
