"""Hand many rows to DuckDB at once, as an Arrow table."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from consolidation.store.database import Database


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
