"""What models have answered, so that nothing is paid for twice.

That is raw answers, the batches that will bring more, worded titles, and the triples of claims.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from consolidation.store.database import Database
from consolidation.store.rows import AMONG, delete_among, execute, insert_rows, select

Spans = Sequence[Sequence[int]]
"""The start and end of a triple's subject, relation and value in a claim."""

_BATCH_COLUMNS = "token, id, run, purse, created, models, wanted"


@dataclass(frozen=True)
class PendingBatch:
    """A Message Batch whose results are still to be collected: a row of `model_batches`."""

    token: str
    id: str
    run: str
    purse: str
    """The name of the `CostBudget` that reserved its cost. The table's column is so named."""
    created: datetime
    models: dict[str, str]
    wanted: bool = True


def keep_answer(db: Database, key: str, text: str, fault: str = "") -> None:
    """Store the answer to a request, or the fault that a batch reported in its place."""
    statement = "INSERT OR REPLACE INTO model_answers VALUES (?, ?, ?, ?)"
    execute(db, statement, key, text, fault, datetime.now(UTC))


def kept_answers(db: Database, keys: Collection[str]) -> dict[str, tuple[str, str]]:
    """Return the text and the fault of each of these requests that has been answered."""
    query = f"SELECT key, text, fault FROM model_answers WHERE key {AMONG}"
    return {key: (text, fault) for key, text, fault in select(db, query, keys)} if keys else {}


def drop_answers(db: Database, keys: Collection[str]) -> None:
    delete_among(db, "model_answers", "key", keys)


def forget_answers(db: Database) -> None:
    """Delete every answer and refuse those still to come, since any may reword forgotten text."""
    db.execute("DELETE FROM model_answers; UPDATE model_batches SET wanted = false")


def add_batch(db: Database, batch: PendingBatch) -> None:
    insert_rows(db, "model_batches", [asdict(batch)])


def name_batch(db: Database, token: str, batch_id: str) -> None:
    execute(db, "UPDATE model_batches SET id = ? WHERE token = ?", batch_id, token)


def open_batches(db: Database) -> list[PendingBatch]:
    return _batches(db, f"SELECT {_BATCH_COLUMNS} FROM model_batches ORDER BY created")


def close_batch(db: Database, token: str) -> PendingBatch | None:
    """Delete a batch and return its last state, or None if it was closed already."""
    query = f"DELETE FROM model_batches WHERE token = ? RETURNING {_BATCH_COLUMNS}"
    return next(iter(_batches(db, query, token)), None)


def _batches(db: Database, query: str, *values: object) -> list[PendingBatch]:
    return [
        PendingBatch(token, batch_id, run, purse, created, json.loads(models), wanted)
        for token, batch_id, run, purse, created, models, wanted in select(db, query, *values)
    ]


def wordings(db: Database, keys: Collection[str]) -> dict[str, str]:
    """Return the titles, overviews and index lines that a model worded, by their requests' keys."""
    query = f"SELECT key, text FROM wordings WHERE key {AMONG}"
    return dict(select(db, query, keys)) if keys else {}


def add_wording(db: Database, key: str, text: str) -> None:
    execute(db, "INSERT OR REPLACE INTO wordings VALUES (?, ?)", key, text)


def triples(db: Database) -> dict[str, list[Spans]]:
    """Return the triples of each claim that a model has read, by the hash of its text."""
    return {key: json.loads(spans) for key, spans in select(db, "SELECT text, spans FROM triples")}


def add_triples(db: Database, found: Mapping[str, Sequence[Spans]]) -> None:
    insert_rows(db, "triples", [{"text": key, "spans": spans} for key, spans in found.items()])


def checked_pairs(db: Database) -> set[frozenset[str]]:
    """Return the pairs of claims whose conflicting triples have been put to the model's check."""
    return set(map(frozenset, select(db, "SELECT first, second FROM checked_pairs")))


def add_checked_pairs(db: Database, pairs: Collection[tuple[str, str]]) -> None:
    insert_rows(db, "checked_pairs", [{"first": a, "second": b} for a, b in pairs])


def keep_only_triples(db: Database, keys: Collection[str]) -> None:
    """Delete the triples and checked pairs of all texts but those with these hashes."""
    execute(db, f"DELETE FROM triples WHERE text NOT {AMONG}", keys)
    statement = f"DELETE FROM checked_pairs WHERE first NOT {AMONG} OR second NOT {AMONG}"
    execute(db, statement, keys, keys)
