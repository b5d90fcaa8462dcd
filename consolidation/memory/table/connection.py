"""Connect to the application's database, and report its faults without the password."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from consolidation.errors import DreamError, UsageError, install_extra
from consolidation.options import NotesTable
from consolidation.scope import OwnedRows

_WAIT_SECONDS = 10
_PLACE_KEYS = ("host", "port", "dbname", "service", "options")
_DRIVERS = {
    "sqlite": "sqlite",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
}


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


def is_sqlite(db: sa.Connection) -> bool:
    return db.dialect.name == "sqlite"


@contextmanager
def connect(owned: OwnedRows, *, writing: bool = False) -> Iterator[sa.Connection]:
    """Open one transaction, which is rolled back unless the caller commits it."""
    url = _parsed(owned.table)
    if url.drivername == "sqlite":
        if not Path(owned.address).is_file():  # Connecting would create it.
            raise TableError(f"{owned.address} is no file. Correct the table's `url`.")
        url = sa.URL.create("sqlite", database=owned.address)
    try:
        with _engine(url).connect() as db:
            for statement in _before_writing(db) if writing else ():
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


def _before_writing(db: sa.Connection) -> tuple[str, ...]:
    if is_sqlite(db):
        return "PRAGMA foreign_keys = ON", "PRAGMA secure_delete = ON", "BEGIN IMMEDIATE"
    return (f"SET LOCAL lock_timeout = '{_WAIT_SECONDS}s'",)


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
