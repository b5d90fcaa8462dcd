"""Open a scope's database: under its lock, migrated, and for as short a time as possible."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from filelock import FileLock

from consolidation import atomic
from consolidation.errors import NewerStoreError, StoreError
from consolidation.scope import Scope
from consolidation.store.moves import FILE_NAME, former_store, move_store, write_marker

Database = duckdb.DuckDBPyConnection

BACKUP = "backup-"
"""How the name of each copy of the store starts."""
SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "index_scan_max_count": 8,  # More rows are read faster by a scan than one by one.
    "index_scan_percentage": 0,
    "memory_limit": "768MB",
    "python_enable_replacements": False,
}
_BLOCK_BYTES = 32_768
"""With the default blocks of 256 KB, even a tiny scope takes 9 MB."""
KEPT_SECONDS = 1.0
"""The longest that `keep_open` makes another process wait."""
_SPILL = "spill"
_OUR_FAULTS = (duckdb.ProgrammingError, duckdb.DataError, duckdb.IntegrityError)
"""Bad SQL or bad values, which say nothing of the file."""


class _KeptStore:
    """A store that stays open between uses. A timer's thread may close it, but not during a use."""

    def __init__(self) -> None:
        self.db: Database | None = None
        self.stack, self.in_use = ExitStack(), threading.RLock()

    def close(self) -> None:
        with self.in_use:
            self.db = None
            self.stack.close()

    def close_quietly(self) -> None:
        """Close it, and leave a fault for the next open to report. Commits are in the log."""
        with suppress(StoreError):
            self.close()


class _Held(threading.local):
    """What this thread has open, so that nested opens and transactions share the outer one."""

    def __init__(self) -> None:
        self.databases: dict[Path, Database] = {}
        self.transactions: set[int] = set()
        self.kept: dict[Path, _KeptStore] = {}


_held = _Held()
_idle: dict[int, Database] = {}
"""A running DuckDB with no file open, by process id."""


def database_path(scope: Scope) -> Path:
    return scope.state / FILE_NAME


def store_lock(scope: Scope) -> FileLock:
    """Make the lock that every open takes. The system frees it when its holder dies."""
    if kept := _held.kept.get(database_path(scope)):
        kept.close()
    return FileLock(scope.make_state() / "store.lock", mode=0o600, thread_local=False)


def has_store(scope: Scope) -> bool:
    """Whether the scope has a store. One that it left behind in a move is fetched first."""
    path = database_path(scope)
    if not path.exists() and (former := former_store(scope)):
        with store_lock(scope):
            if not path.exists():
                move_store(former, scope)
                write_marker(scope)
    return path.exists()


@contextmanager
def open_store(scope: Scope, *, new: bool = False) -> Iterator[Database]:
    """Wait for the scope's lock, and hold its database. Never hold it across a model call.

    A scope that is known to be `new` does not look for a store from before a move.
    """
    path = database_path(scope)
    if path in _held.databases:
        yield _held.databases[path]
        return
    kept = _held.kept.get(path) or _KeptStore()
    with kept.in_use, _explained(path), ExitStack() as stack:
        _held.databases[path] = db = kept.db or stack.enter_context(_opened(scope, new))
        try:
            yield db
        except BaseException:
            kept.close_quietly()  # A fault can leave it unusable.
            raise
        finally:
            del _held.databases[path]


@contextmanager
def keep_open(scope: Scope) -> Iterator[None]:
    """Keep the store open for the first second of the block, for this thread's `open_store`.

    Opening it costs as much as ten queries, and a small scope's whole night fits in that second.
    """
    path, kept = database_path(scope), _KeptStore()
    if path in _held.databases:
        yield
        return
    kept.db = kept.stack.enter_context(_opened(scope, new=False))
    _held.kept[path] = kept
    timer = threading.Timer(KEPT_SECONDS, kept.close_quietly)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        _held.kept.pop(path).close()


@contextmanager
def _opened(scope: Scope, new: bool) -> Iterator[Database]:
    path = database_path(scope)
    if not new:
        has_store(scope)
    with store_lock(scope), _explained(path):
        if not path.exists():
            _create(path)
        with _attached(path) as db:
            _migrate(db, path)
            write_marker(scope)
            yield db


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    """Commit all of the block's writes, or none of them."""
    if id(db) in _held.transactions:
        yield
        return
    db.begin()
    _held.transactions.add(id(db))
    try:
        yield
    except BaseException:
        db.rollback()
        raise
    else:
        db.commit()
    finally:
        _held.transactions.discard(id(db))


def to_stored(time: datetime) -> datetime:
    """A time as the tables keep it: UTC, with no zone."""
    return time.astimezone(UTC).replace(tzinfo=None)


def from_stored(time: datetime) -> datetime:
    return time.replace(tzinfo=UTC)


@cache
def migrations() -> dict[int, str]:
    """The SQL of each numbered migration, in order. A released one is never edited."""
    scripts = sorted((files(__package__) / "migrations").iterdir(), key=lambda file: file.name)
    return {int(file.name[:3]): file.read_text("utf-8") for file in scripts}


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        if isinstance(error, _OUR_FAULTS):
            raise
        cause = str(error).partition("\n")[0].rstrip(".")
        raise StoreError(
            f"{path} cannot be used: {cause}. The file is kept as it is.",
            "Run `dream doctor` to see how to mend it.",
        ) from None


@contextmanager
def _attached(file: Path) -> Iterator[Database]:
    """Attach the file to a running DuckDB, since starting one costs five times as much."""
    engine = _engine(file.with_name(_SPILL))
    try:
        engine.execute(_attachment(file, "store"))
        with engine.cursor() as db:
            yield db.execute("USE store")
        engine.execute("DETACH store")
    except BaseException:
        engine.close()  # A fault can leave it unusable.
        raise
    _idle[os.getpid()] = engine


def _engine(spill: Path) -> Database:
    """Give a DuckDB that spills into this folder. One that has spilled cannot change its folder."""
    if engine := _idle.pop(os.getpid(), None):
        with suppress(duckdb.NotImplementedException):
            return engine.execute(f"SET temp_directory = {literal(spill)}")
        engine.close()
    return duckdb.connect(config=SETTINGS | {"temp_directory": str(spill)})


def _attachment(file: Path, name: str) -> str:
    blocks = "" if file.exists() else f", BLOCK_SIZE {_BLOCK_BYTES}"
    return f"ATTACH {literal(file)} AS {name} (TYPE duckdb{blocks})"


def literal(file: Path) -> str:
    """A path in SQL, for the statements that take no parameter."""
    return "'{}'".format(str(file).replace("'", "''"))


def _create(path: Path) -> None:
    atomic.write_bytes(path, _empty_store(), sync=True, via=_fresh_draft(path))


@cache
def _empty_store() -> bytes:
    """Build the file of a new store, once for all the scopes of this process."""
    with TemporaryDirectory() as folder:
        file = Path(folder, FILE_NAME)
        with _attached(file) as db:
            db.execute("CREATE TABLE migrations (version INTEGER PRIMARY KEY)")
            _run(db, migrations())
        return file.read_bytes()


def _migrate(db: Database, path: Path) -> None:
    try:
        done = {version for (version,) in db.execute("SELECT version FROM migrations").fetchall()}
    except duckdb.CatalogException:
        raise duckdb.IOException("it is not a store that dream wrote") from None
    if done - migrations().keys():
        raise NewerStoreError(
            f"{path} was written by a newer version of dream (schema {max(done)}; this one knows "
            f"{max(migrations())}). Nothing was changed. Upgrade agent-dreaming to open it."
        )
    if due := {version: sql for version, sql in migrations().items() if version not in done}:
        backup = path.with_name(f"{BACKUP}{max(done):03}.duckdb")
        backup.unlink(missing_ok=True)
        copy_store(db, backup)
        _run(db, due)


def _run(db: Database, scripts: dict[int, str]) -> None:
    with transaction(db):
        for version, sql in scripts.items():
            db.execute(sql)
            db.execute("INSERT INTO migrations VALUES (?)", [version])


def read_every_block(db: Database) -> None:
    """Read the whole store, since DuckDB finds damage in a block only when it reads it."""
    for (table,) in db.execute("SELECT table_name FROM duckdb_tables()").fetchall():
        db.execute(f"SELECT bit_xor(hash(COLUMNS(*))) FROM {table}").fetchall()


def copy_store(db: Database, target: Path) -> None:
    """Write the live rows, and no deleted ones, to a new file.

    Copying the file itself would drop DuckDB's own lock on it, and would keep deleted text.
    """
    db.execute(_attachment(target, "target_store"))
    db.execute("COPY FROM DATABASE store TO target_store")
    db.execute("DETACH target_store")
    target.chmod(0o600)


def purge_store(scope: Scope) -> None:
    """Replace the database by a copy that has no deleted bytes, and delete its backups."""
    path = database_path(scope)
    with store_lock(scope), _explained(path):
        draft = _fresh_draft(path)
        with _attached(path) as db:
            copy_store(db, draft)
        draft.replace(path)
        _idle.pop(os.getpid(), None)
        shutil.rmtree(scope.state / _SPILL, ignore_errors=True)
        for backup in scope.state.glob(f"{BACKUP}*"):
            backup.unlink()


def _fresh_draft(path: Path) -> Path:
    """Clear a path to build the next file at, so that the real name is always a whole file."""
    draft = path.with_suffix(".new")
    for leftover in path.parent.glob(f"{draft.name}*"):
        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
    return draft
