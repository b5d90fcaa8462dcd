"""Connect to the application's database, and read and write one owner's rows.

Values pass through unconverted: as SQLite stores them, and as PostgreSQL prints and parses them.
So an id or any other column may have any type.
"""

import json
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from consolidation.errors import ConflictError, DreamError, UsageError, install_extra
from consolidation.options import NotesTable
from consolidation.scope import OwnedRows

_WAIT_SECONDS = 10
_BEFORE_WRITING = {
    "sqlite": ["PRAGMA foreign_keys = ON", "PRAGMA secure_delete = ON", "BEGIN IMMEDIATE"],
    "postgresql": [f"SET LOCAL lock_timeout = '{_WAIT_SECONDS}s'"],
}
_PLACE_KEYS = ("host", "port", "dbname", "service", "options")
_DRIVERS = {
    "sqlite": "sqlite",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
}
Cell = str | int | float | bytes | None
_NUMBERS = (sa.Integer, sa.Numeric, sa.Float)
_MILLISECONDS_FROM = 10**11


class TableError(DreamError):
    """The application's database cannot be reached, or has refused a statement."""


def located(table: NotesTable, folder: Path) -> OwnedRows:
    """Return the table's rows with no owner yet. A relative SQLite file starts at `folder`."""
    url = _parsed(table)
    if url.drivername == "sqlite":
        address = str((folder / Path(url.database or "").expanduser()).resolve())
    else:
        query = {key: url.query[key] for key in _PLACE_KEYS if key in url.query}
        place = sa.URL.create("postgresql", None, None, url.host, url.port, url.database, query)
        address = place.render_as_string()
    return OwnedRows(table, address, "")


def _is_sqlite(db: sa.Connection) -> bool:
    return db.dialect.name == "sqlite"


@contextmanager
def connect(owned: OwnedRows, *, writing: bool = False) -> Iterator[sa.Connection]:
    """Open a transaction, which the caller must commit. A fault is told without the password."""
    url = _parsed(owned.table)
    if url.drivername == "sqlite":
        if not Path(owned.address).is_file():  # Connecting would create it.
            raise TableError(f"{owned.address} is no file. Correct the table's `url`.")
        url = sa.URL.create("sqlite", database=owned.address)
    try:
        with _engine(url).connect() as db:
            for statement in _BEFORE_WRITING[db.dialect.name] if writing else ():
                db.exec_driver_sql(statement)
            yield db
    except SQLAlchemyError as error:
        # Further lines quote the statement and the row.
        cause = str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]
        for password in filter(None, (url.password, *url.normalized_query.get("password", ()))):
            cause = cause.replace(password, "***")
        raise TableError(
            f"{owned.label} cannot be {'written' if writing else 'read'}: {cause.rstrip('.')}. "
            "Check the database, and the table's settings in dream.toml."
        ) from None


def _parsed(table: NotesTable) -> sa.URL:
    """Parse the table's URL. It may be the application's own, whichever driver it names."""
    try:
        url = sa.make_url(table.url.get_secret_value())
        driver = _DRIVERS[url.get_backend_name()]
        # A part of a password with an unescaped `@` is taken for the host, which messages show.
        if driver == "sqlite" or "@" not in f"{url.host}{url.database}":
            return url.set(drivername=driver)
    except (ArgumentError, ValueError, KeyError):
        pass
    raise UsageError(
        f"The `url` of the table {table.name!r} is neither sqlite:///FILE nor "
        "postgresql://USER@HOST/DATABASE. Correct it, and put any password in PGPASSWORD."
    )


@cache
def _engine(url: sa.URL) -> sa.Engine:
    """Return an engine that keeps no connection open, so processes and threads can share it."""
    wait = {"timeout" if url.drivername == "sqlite" else "connect_timeout": _WAIT_SECONDS}
    try:
        return sa.create_engine(url, poolclass=sa.NullPool, connect_args=wait, hide_parameters=True)
    except ImportError:
        raise UsageError(
            f"Notes in PostgreSQL need its driver. {install_extra('postgres')}"
        ) from None


@dataclass(frozen=True)
class NoteRow:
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


def _untyped(value: Cell) -> sa.BindParameter[Any]:
    """Bind a parameter whose type the database takes from the column."""
    return sa.bindparam(None, value, sa.types.NullType())


def owners(owned: OwnedRows) -> list[str]:
    with connect(owned) as db:
        owner = Rows(db, owned).table.c[owned.table.owner or ""]
        query = sa.select(sa.cast(owner, sa.Text)).where(owner.is_not(None)).distinct()
        return list(db.scalars(query))


def read_rows(owned: OwnedRows) -> list[NoteRow]:
    with connect(owned) as db:
        rows, names = Rows(db, owned), owned.table
        columns = map(rows.value, (names.id, names.text, names.date))
        found = db.execute(sa.select(*columns).where(rows.is_owned))
        return [NoteRow(encoded(id_), text, date) for id_, text, date in found]


def delete_rows(owned: OwnedRows) -> None:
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
        if _is_sqlite(self.db) and re.fullmatch(r"-?[0-9]{1,18}", owner):
            spellings.append(int(owner))  # A column with no type converts nothing.
        return column.in_(list(map(_untyped, spellings))) & (sa.cast(column, sa.Text) == owner)

    def value(self, name: str | None) -> sa.ColumnElement[Any]:
        """Return the expression that selects a column unconverted."""
        if not name:
            return sa.null()
        column = self.table.c[name]
        return (column if _is_sqlite(self.db) else sa.cast(column, sa.Text)).label(None)

    def locked(self, id_: str) -> dict[str, Cell] | None:
        """Lock the one row with this id until the commit, and return it by column."""
        names = self.table.c.keys()
        query = sa.select(*map(self.value, names)).where(self._is(id_)).with_for_update()
        found = self.db.execute(query).all()
        return dict(zip(names, found[0], strict=True)) if len(found) == 1 else None

    def update(self, id_: str, text: str) -> bool:
        """Set a row's text. Return False if a trigger or row policy refused without an error."""
        statement = sa.update(self.table).values({self.names.text: _untyped(text)})
        return self.db.execute(statement.where(self._is(id_))).rowcount == 1

    def delete(self, id_: str) -> bool:
        return self.db.execute(sa.delete(self.table).where(self._is(id_))).rowcount == 1

    def _is(self, id_: str) -> sa.ColumnElement[bool]:
        return self.is_owned & (self.table.c[self.names.id] == _untyped(decoded(id_)))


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
        """Insert a new note in the table's own conventions, and return its id."""
        names = self.names
        values: dict[str, Cell] = {
            name: value if _is_sqlite(self.db) else str(value)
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
        statement = _Insert(self.table).values({name: _untyped(v) for name, v in values.items()})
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
        if not _is_sqlite(self.db):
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
        if _is_sqlite(self.db) and sample is not None:  # SQLite enforces no declared type.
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
        gap, zone = shape.groups("") if shape else (" ", "" if _is_sqlite(self.db) else "+")
        return f"{time:%Y-%m-%d}{gap}{time:%H:%M:%S}{zone if zone in ('', 'Z') else '+00:00'}"
