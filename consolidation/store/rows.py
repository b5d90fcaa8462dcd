"""Run SQL with Python's values.

Times go in and come out with a zone, and the tables keep them in UTC. A collection goes in as one
JSON parameter, which DuckDB reads much faster than a Python list.

A statement costs about a millisecond, so no query function runs one if it is given nothing to do.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from consolidation.store.database import Database, from_stored, to_stored

LIST = """from_json(?, '["VARCHAR"]')"""
"""SQL for a parameter that is a collection."""
AMONG = f"IN (SELECT unnest({LIST}))"
"""SQL for membership in such a parameter."""


def execute(db: Database, statement: str, *values: object) -> Database:
    return db.execute(statement, [_parameter(value) for value in values])


def select(db: Database, query: str, *values: object) -> list[Any]:
    cursor = execute(db, query, *values)
    times = [n for n, column in enumerate(cursor.description) if str(column[1]) == "TIMESTAMP"]
    rows = cursor.fetchall()
    for n in times:
        rows = [(*row[:n], row[n] and from_stored(row[n]), *row[n + 1 :]) for row in rows]
    return rows


def select_column(db: Database, query: str, *values: object) -> list[Any]:
    return [value for (value,) in select(db, query, *values)]


def select_number(db: Database, query: str, *values: object) -> int:
    """Return the number that a query gives, or 0 if it gives NULL or no row."""
    return int(next(iter(select_column(db, query, *values)), 0) or 0)


def insert_rows(db: Database, table: str, rows: Sequence[Mapping[str, object]]) -> None:
    """Insert rows that have the same keys. DuckDB casts each value from text to its column."""
    if rows:
        shape = json.dumps([dict.fromkeys(rows[0], "VARCHAR")])
        db.execute(
            f"INSERT INTO {table} BY NAME "
            f"SELECT unnest(from_json_strict(?, '{shape}'), max_depth := 2)",
            [_json_list(rows)],
        )


@contextmanager
def as_table(
    db: Database, name: str, columns: str, rows: Iterable[Sequence[object]]
) -> Iterator[None]:
    """Let SQL read one or more rows as a table. `columns` has their names, parted by commas."""
    import pyarrow as pa  # An ingest with nothing new is spared this slow import.

    arrays = [pa.array(column) for column in zip(*rows, strict=True)]
    db.register(name, pa.table(arrays, names=columns.split(", ")))
    yield
    db.unregister(name)


def delete_among(
    db: Database, table: str, column: str, keys: Collection[str], **equal: str
) -> None:
    """Delete the rows that have one of the keys in `column`, and the `equal` values in others."""
    if keys:
        tests = " AND ".join([f"{column} {AMONG}", *(f"{name} = ?" for name in equal)])
        execute(db, f"DELETE FROM {table} WHERE {tests}", keys, *equal.values())


def _json_list(values: Iterable[object]) -> str:
    return json.dumps(list(values), default=lambda one: str(_parameter(one)), ensure_ascii=False)


def _parameter(value: object) -> object:
    if isinstance(value, datetime) and value.tzinfo:
        return to_stored(value)
    if isinstance(value, Collection) and not isinstance(value, str):
        return _json_list(value)
    return value
