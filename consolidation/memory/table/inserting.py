"""Add a row in the table's own conventions, or put a deleted one back."""

import re
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from consolidation.errors import ConflictError
from consolidation.memory.table.connection import is_sqlite
from consolidation.memory.table.rows import Cell, Rows, encoded, untyped
from consolidation.scope import OwnedRows

_NUMBERS = (sa.Integer, sa.Numeric, sa.Float)
_MILLISECONDS_FROM = 10**11


class _Insert(sa.Insert):
    """An INSERT that may name the value of a PostgreSQL identity column."""

    inherit_cache = True


@compiles(_Insert, "postgresql")
def _overriding(insert: _Insert, compiler: SQLCompiler, **options: Any) -> str:
    statement: str = compiler.visit_insert(insert, **options)  # type: ignore[no-untyped-call]
    return statement.replace(") VALUES (", ") OVERRIDING SYSTEM VALUE VALUES (", 1)


class WholeRows(Rows):
    """An owner's rows with every column that can be written, as inserting one needs."""

    def __init__(self, db: sa.Connection, owned: OwnedRows) -> None:
        found = sa.inspect(db).get_columns(owned.table.name)
        self.columns = {column["name"]: column for column in found if not column.get("computed")}
        super().__init__(db, owned, [*self.columns, *(owned.table.new_rows or ())])

    def restore(self, values: Mapping[str, Cell]) -> str:
        """Insert a saved row, without columns that were dropped since, and return its id."""
        return self._insert({name: values[name] for name in values if name in self.columns})

    def add(self, text: str, written: datetime) -> str:
        """Insert a new note, and return its id."""
        names = self.names
        values: dict[str, Cell] = {
            name: value if is_sqlite(self.db) else str(value)
            for name, value in (names.new_rows or {}).items()
        }
        values[names.text] = text
        if names.owner:
            values[names.owner] = self._sample(names.owner, self.is_owned) or self.owned.owner
        if names.date:
            values[names.date] = self._date(names.date, written.astimezone(UTC))
        if not self._is_filled(names.id):
            values[names.id] = self._new_id()
        for name, column in self.columns.items():
            if not (column["nullable"] or name in values or self._is_filled(name)):
                raise ConflictError(
                    f"{self.owned.label} needs a value for {name!r} in a new row. Give one under "
                    "`new_rows` in the table's settings, and apply the change again."
                )
        return self._insert(values)

    def _insert(self, values: Mapping[str, Cell]) -> str:
        statement = _Insert(self.table).values({name: untyped(v) for name, v in values.items()})
        id_ = encoded(self.db.scalar(statement.returning(self.value(self.names.id))))
        if not self.locked(id_):
            raise ConflictError(
                f"{self.owned.label} did not keep the row under an id of its own and the owner "
                f"{self.owned.owner!r}. Check `id` and `owner` in the table's settings."
            )
        return id_

    def _is_filled(self, name: str) -> bool:
        """Whether the database gives the column a value by itself."""
        column = self.columns.get(name)
        if not column or column["default"] is not None or column.get("identity"):
            return True
        if not is_sqlite(self.db):
            return False
        query = sa.text("SELECT name, upper(type) FROM pragma_table_info(:table) WHERE pk")
        key = self.db.execute(query, {"table": self.names.name})
        return list(map(tuple, key)) == [(name, "INTEGER")]

    def _sample(self, name: str, *tests: sa.ColumnElement[bool]) -> Cell:
        """Return one of the column's values, to learn how the application writes them."""
        query = sa.select(self.value(name)).where(self.table.c[name].is_not(None), *tests)
        value: Cell = self.db.scalar(query.limit(1))
        return value

    def _holds_numbers(self, name: str, sample: Cell) -> bool:
        if is_sqlite(self.db) and sample is not None:  # SQLite enforces no declared type.
            return isinstance(sample, int | float)
        return name in self.columns and isinstance(self.columns[name]["type"], _NUMBERS)

    def _new_id(self) -> Cell:
        """Make an id of the same form as the table's others."""
        name, fresh = self.names.id, uuid.uuid4()
        sample = self._sample(name)
        if self._holds_numbers(name, sample):
            return int(self.db.scalar(sa.select(sa.func.max(self.table.c[name]))) or 0) + 1
        if isinstance(sample, bytes):
            return fresh.bytes
        if isinstance(sample, str) and re.fullmatch("[0-9a-f]{32}", sample):
            return fresh.hex
        return str(fresh)[: getattr(self.columns[name]["type"], "length", None)]

    def _date(self, name: str, time: datetime) -> Cell:
        """Write the time as the column's other values are written."""
        sample = self._sample(name)
        if self._holds_numbers(name, sample):
            return int(time.timestamp()) * (1000 if float(sample or 0) > _MILLISECONDS_FROM else 1)
        kind = self.columns[name]["type"] if name in self.columns else None
        if isinstance(kind, sa.Date) or re.fullmatch(r"\d{4}-\d\d-\d\d", str(sample)):
            return f"{time:%Y-%m-%d}"
        shape = re.fullmatch(r"[\d-]{10}([T ])[\d:.]+(Z|[+-][\d:]+)?", str(sample))
        gap, zone = shape.groups("") if shape else (" ", "" if is_sqlite(self.db) else "+")
        return f"{time:%Y-%m-%d}{gap}{time:%H:%M:%S}{zone if zone in ('', 'Z') else '+00:00'}"
