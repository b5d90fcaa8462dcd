"""Model answers that were paid for, and the batches that will bring more."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

from consolidation.store.database import Database, from_stored, to_stored

_KEY_LISTED = "key IN (SELECT unnest(string_split(?, ',')))"


@dataclass(frozen=True)
class Batch:
    """A row of `model_batches`."""

    token: str
    id: str
    run: str
    purse: str
    created: datetime
    models: dict[str, str]
    wanted: bool = True


def keep_answer(db: Database, key: str, text: str, fault: str = "") -> None:
    row = [key, text, fault, to_stored(datetime.now(UTC))]
    db.execute("INSERT OR REPLACE INTO model_answers VALUES (?, ?, ?, ?)", row)


def kept_answers(db: Database, keys: Collection[str]) -> dict[str, tuple[str, str]]:
    """The text and the fault of each key that has been answered."""
    query = f"SELECT key, text, fault FROM model_answers WHERE {_KEY_LISTED}"
    return {
        key: (text, fault) for key, text, fault in db.execute(query, [",".join(keys)]).fetchall()
    }


def drop_answers(db: Database, keys: Collection[str]) -> None:
    if keys:
        db.execute(f"DELETE FROM model_answers WHERE {_KEY_LISTED}", [",".join(keys)])


def forget_answers(db: Database) -> None:
    """Drop every kept answer, and those still to come: any of them may reword forgotten text."""
    db.execute("DELETE FROM model_answers")
    db.execute("UPDATE model_batches SET wanted = false")


def add_batch(db: Database, batch: Batch) -> None:
    row = [batch.token, batch.id, batch.run, batch.purse, to_stored(batch.created)]
    db.execute(
        "INSERT INTO model_batches VALUES (?, ?, ?, ?, ?, ?, ?)",
        [*row, json.dumps(batch.models), batch.wanted],
    )


def name_batch(db: Database, token: str, batch_id: str) -> None:
    db.execute("UPDATE model_batches SET id = ? WHERE token = ?", [batch_id, token])


def close_batch(db: Database, token: str) -> Batch | None:
    """Remove the batch, and return it as it last stood. `None` if it was closed already."""
    found = [batch for batch in open_batches(db) if batch.token == token]
    db.execute("DELETE FROM model_batches WHERE token = ?", [token])
    return found[0] if found else None


def open_batches(db: Database) -> list[Batch]:
    """The batches whose results are still to be collected, oldest first."""
    rows = db.execute(
        "SELECT token, id, run, purse, created, models, wanted FROM model_batches ORDER BY created"
    ).fetchall()
    return [
        Batch(token, batch_id, run, purse, from_stored(created), json.loads(models), wanted)
        for token, batch_id, run, purse, created, models, wanted in rows
    ]
