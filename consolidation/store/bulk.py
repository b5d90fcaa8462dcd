"""Hand many rows to DuckDB at once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from consolidation.store.database import Database


@contextmanager
def rows_as(db: Database, name: str, rows: Sequence[Sequence[Any]]) -> Iterator[None]:
    """Let SQL read at least one row as a table whose columns are c0, c1 and so on."""
    columns = {f"c{n}": pa.array(column) for n, column in enumerate(zip(*rows, strict=True))}
    db.register(name, pa.table(columns))
    yield
    db.unregister(name)
