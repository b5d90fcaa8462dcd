"""Read, update and delete one owner's rows.

Values pass through unconverted: as SQLite stores them, and as PostgreSQL prints and parses them.
So an id or any other column may have any type.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from consolidation.memory.table.connection import connect, is_sqlite
from consolidation.scope import OwnedRows

Cell = str | int | float | bytes | None


@dataclass(frozen=True)
class NoteRow:
    """The columns of a row that make a note."""

    id: str
    """The row's id, as `encoded` writes it."""
    text: Cell
    date: Cell


def encoded(value: Cell) -> str:
    """Write a value as text that keeps its type."""
    return json.dumps([value.hex()] if isinstance(value, bytes) else value)


def decoded(text: str) -> Cell:
    value: Cell | list[str] = json.loads(text)
    return bytes.fromhex(value[0]) if isinstance(value, list) else value


def untyped(value: Cell) -> sa.BindParameter[Any]:
    """Bind a parameter whose type the database takes from the column."""
    return sa.bindparam(None, value, sa.types.NullType())


def owners(owned: OwnedRows) -> list[str]:
    """List every owner that has a row in the table."""
    with connect(owned) as db:
        owner = Rows(db, owned).table.c[owned.table.owner or ""]
        query = sa.select(sa.cast(owner, sa.Text)).where(owner.is_not(None)).distinct()
        return list(db.scalars(query))


def read_rows(owned: OwnedRows) -> list[NoteRow]:
    with connect(owned) as db:
        return Rows(db, owned).all()


def delete_rows(owned: OwnedRows) -> None:
    """Delete every row of the owner."""
    with connect(owned, writing=True) as db:
        rows = Rows(db, owned)
        db.execute(sa.delete(rows.table).where(rows.is_owned))
        db.commit()


class Rows:
    """Statements on one connection. None of them reaches another owner's row."""

    def __init__(self, db: sa.Connection, owned: OwnedRows, more: Iterable[str] = ()) -> None:
        self.db, self.owned, self.names = db, owned, owned.table
        own = (self.names.id, self.names.text, self.names.owner, self.names.date)
        columns = dict.fromkeys(name for name in (*own, *more) if name)
        self.table = sa.table(self.names.name, *(sa.column(name) for name in columns))

    @property
    def is_owned(self) -> sa.ColumnElement[bool]:
        """The condition that a row is the owner's.

        Its first test can use an index. The second tells the owner `007` from the number 7.
        """
        if not self.names.owner:
            return sa.true()
        column, owner = self.table.c[self.names.owner], self.owned.owner
        spellings: list[Cell] = [owner]
        if is_sqlite(self.db) and re.fullmatch(r"-?[0-9]{1,18}", owner):
            spellings.append(int(owner))  # A column with no type converts nothing.
        return column.in_(list(map(untyped, spellings))) & (sa.cast(column, sa.Text) == owner)

    def value(self, name: str | None) -> sa.ColumnElement[Any]:
        """Return the expression that selects a column unconverted."""
        if not name:
            return sa.null()
        column = self.table.c[name]
        return (column if is_sqlite(self.db) else sa.cast(column, sa.Text)).label(None)

    def all(self) -> list[NoteRow]:
        columns = map(self.value, (self.names.id, self.names.text, self.names.date))
        found = self.db.execute(sa.select(*columns).where(self.is_owned))
        return [NoteRow(encoded(id_), text, date) for id_, text, date in found]

    def locked(self, id_: str) -> dict[str, Cell] | None:
        """Lock the one row with this id until the commit, and return it by column."""
        names = self.table.c.keys()
        query = sa.select(*map(self.value, names)).where(self._is(id_)).with_for_update()
        found = self.db.execute(query).all()
        return dict(zip(names, found[0], strict=True)) if len(found) == 1 else None

    def update(self, id_: str, text: str) -> bool:
        """Set a row's text. Return False if a trigger or row policy refused without an error."""
        statement = sa.update(self.table).values({self.names.text: untyped(text)})
        return self.db.execute(statement.where(self._is(id_))).rowcount == 1

    def delete(self, id_: str) -> bool:
        return self.db.execute(sa.delete(self.table).where(self._is(id_))).rowcount == 1

    def _is(self, id_: str) -> sa.ColumnElement[bool]:
        return self.is_owned & (self.table.c[self.names.id] == untyped(decoded(id_)))
