"""Find a scope's store again after its memory folder or project has moved.

A marker file beside each store says whose it is. A store follows its scope by itself only on proof.
Where it merely resembles the scope, a person decides, since one scope's transcripts must never
become another's.
"""

import json
import os
import re
import shlex
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from consolidation import atomic
from consolidation.config import load_config
from consolidation.errors import BusyError, DreamError
from consolidation.scope import Scope
from consolidation.text.decoding import to_text
from consolidation.text.hashing import digest, normal
from consolidation.text.sentences import split_sentences
from consolidation.transcripts.batch import hash64
from consolidation.transcripts.discovery import transcript_files

FILE_NAME = "dream.duckdb"
MARKER = "scope.json"

_BLOCK_BREAK = re.compile(r"\n\s*\n|^---\s*$|^[ \t>]*(?:[-*+]|\d+[.)])\s|^#.*", re.MULTILINE)
_exists = os.path.exists  # Unlike `Path.exists`, it does not raise for a forbidden path.


@dataclass(frozen=True)
class Marker:
    """The scope as it was when it last opened its store."""

    memory: str
    inode: int
    """The memory folder's inode. A rename keeps it, but a new folder may get a deleted one's."""
    name: str
    config: str
    transcripts: list[str]
    projects: list[str]
    rows: str = ""
    """For notes in a table, a hash of which rows they are, wherever the database is."""
    database: str = ""
    """The table's SQLite file. `inode` is then that file's."""

    @property
    def location(self) -> Path:
        return Path(self.database or self.memory)

    @property
    def is_gone(self) -> bool:
        """Whether the notes are no longer there, or only a link to them is."""
        return not self.location.exists() or self.location.resolve() != self.location


@dataclass(frozen=True)
class StoreFolder:
    folder: Path
    marker: Marker | None
    """None if only a version that wrote no marker has opened it."""


def stores(home: Path) -> Iterator[StoreFolder]:
    """Yield every scope's store, but no copy that was set aside under a name with a dot."""
    for file in sorted(home.glob(f"scopes/*/{FILE_NAME}")):
        if "." not in file.parent.name:
            yield StoreFolder(file.parent, _read_marker(file.parent))


def write_marker(scope: Scope) -> None:
    """Bring the scope's marker up to date. The caller holds the store's lock.

    A scope that is given by flags may leave out some settings, which then stay as they were.
    """
    old = _read_marker(scope.state) or Marker("", 0, "", "", [], [])
    new = Marker(
        str(scope.memory),
        _inode(scope) or old.inode,
        scope.name or old.name,
        str(scope.config or old.config),
        list(map(str, scope.transcripts)) or old.transcripts,
        list(map(str, scope.projects)) or old.projects,
        _rows_digest(scope) or old.rows,
        _sqlite_file(scope) or old.database,
    )
    if new != old:
        atomic.write_bytes(scope.state / MARKER, json.dumps(asdict(new)).encode())


def former_store(scope: Scope) -> Path | None:
    """Return the state folder that a scope had before it moved. Raise if that is uncertain."""
    others = [store for store in stores(scope.home) if store.folder != scope.state]
    if not all(store.marker for store in others):
        in_use = _folders_in_use(scope)
        others = [store for store in others if store.marker or store.folder not in in_use]
    proved = [store for store in others if _is_proved(scope, store)]
    if len(proved) == 1:
        return proved[0].folder
    if likely := proved or [store for store in others if _is_likely(scope, store)]:
        last_used = max(likely, key=lambda store: (store.folder / FILE_NAME).stat().st_mtime)
        raise DreamError(_reconnect_advice(scope, last_used))
    return None


def move_store(folder: Path, scope: Scope) -> None:
    """Give a state folder to a scope whose lock is held. A second call ends an interrupted one."""
    with exclusively(folder):
        shutil.rmtree(scope.cache, ignore_errors=True)
        stays = (scope.cache.name, MARKER, FILE_NAME)
        for entry in list(folder.iterdir()):
            if entry.is_dir() and entry.name not in stays:
                shutil.copytree(entry, scope.state / entry.name, dirs_exist_ok=True)
            elif entry.name not in stays and entry.suffix != ".lock":
                entry.replace(scope.state / entry.name)
        (folder / FILE_NAME).replace(scope.state / FILE_NAME)
        shutil.rmtree(folder)


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    """Keep nights, recorders and readers out of a state folder."""
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(folder / "night.lock", timeout=0, mode=0o600))
        except Timeout:
            raise BusyError(f"A night is using {folder}. Try again when it has finished.") from None
        for name in ("recorded.lock", "ingest.lock", "store.lock"):
            held.enter_context(FileLock(folder / name, mode=0o600))
        yield


def _read_marker(folder: Path) -> Marker | None:
    with suppress(OSError, ValueError, TypeError):
        return Marker(**json.loads((folder / MARKER).read_bytes()))
    return None


def _inode(scope: Scope) -> int:
    path = Path(_sqlite_file(scope) or scope.root)
    return path.stat().st_ino if path.exists() else 0


def _sqlite_file(scope: Scope) -> str:
    """Return the SQLite file that holds the scope's notes, or "" if none does."""
    return scope.rows.address if scope.rows and Path(scope.rows.address).is_absolute() else ""


def _rows_digest(scope: Scope) -> str:
    if not (rows := scope.rows):
        return ""
    return digest(rows.table.name, rows.table.owner, rows.table.text, ascii(rows.owner))


def _folders_in_use(scope: Scope) -> set[Path]:
    """Return the state folders of the configured scopes, and of the folders beside this memory."""
    memory = scope.memory
    beside = [*memory.parent.glob("*"), *(p / memory.name for p in memory.parent.parent.glob("*"))]
    configured = load_config(scope.config).scopes if scope.config else ()
    paths = [*beside, *(other.memory for other in configured)]
    return {Scope(path, home=scope.home).state for path in paths if _exists(path)}


def _is_proved(scope: Scope, store: StoreFolder) -> bool:
    """Tell whether the store is certainly the scope's.

    Its notes must have left their place. Then the old path links to the new one, or the same entry
    of dream.toml names the new one, or the folder was renamed together with dream.toml.
    """
    if not (marker := store.marker) or not marker.is_gone or not scope.memory.exists():
        return False
    if marker.rows != _rows_digest(scope):
        return False
    is_linked = marker.location.resolve() == Path(_sqlite_file(scope) or scope.memory)
    if is_linked or _has_same_entry(scope, marker):
        return True
    config_moved = bool(marker.config) and not Path(marker.config).exists()
    same_folder = marker.name == scope.name and marker.inode == _inode(scope)
    resembles = _has_most_rows if scope.rows else _resembles
    return config_moved and same_folder and resembles(scope, store)


def _is_likely(scope: Scope, store: StoreFolder) -> bool:
    """Tell whether the store may be the scope's, so that a person must be asked."""
    if not (marker := store.marker):
        return _resembles(scope, store)
    if _has_same_entry(scope, marker):
        return True
    if scope.rows and marker.rows:  # Another owner's store is never this one's.
        return marker.is_gone and marker.rows == _rows_digest(scope)
    same_folder = marker.inode == _inode(scope) and Path(marker.memory).parent != scope.root
    pattern, slash, _ = scope.name.partition("/")
    if slash and marker.name.startswith(f"{pattern}/") and marker.config == str(scope.config):
        return same_folder and _resembles(scope, store)  # Customers often start with equal notes.
    projects_gone = bool(marker.projects) and not any(map(_exists, marker.projects))
    return (marker.is_gone or same_folder or projects_gone) and _resembles(scope, store)


def _has_same_entry(scope: Scope, marker: Marker) -> bool:
    return bool(scope.name) and (marker.name, marker.config) == (scope.name, str(scope.config))


def _resembles(scope: Scope, store: StoreFolder) -> bool:
    """Tell whether the store has read one of the scope's transcripts, or knows its notes."""
    files = [] if scope.options.own_sessions_only else transcript_files(scope)
    if files and store.marker and {*store.marker.transcripts} & {*map(str, scope.transcripts)}:
        return True
    try:
        with (
            FileLock(store.folder / "store.lock", mode=0o600),
            duckdb.connect(store.folder / FILE_NAME, read_only=True) as db,
        ):
            read = db.execute("SELECT path, size FROM transcript_files").fetchall()
            hashes = db.execute("SELECT DISTINCT session FROM event_keys").fetchall()
            claims = db.execute("SELECT path, wording FROM claims WHERE present").fetchall()
    except duckdb.Error:
        return False
    known = {*(path for path, _ in read), *((Path(path).name, size) for path, size in read)}
    # After `forget --all`, only the hashes of its sessions are left.
    sessions = set() if read else {hashed for (hashed,) in hashes}
    return _has_most_notes(scope, claims) or any(
        {str(file), (file.name, file.stat().st_size)} & known or hash64(file.stem) in sessions
        for file in filter(_exists, files)
    )


def _has_most_notes(scope: Scope, claims: list[tuple[str, str]]) -> bool:
    """Tell whether at least half of the claims' files are here, each with one of its claims."""
    wordings = defaultdict(set)
    for path, wording in claims:
        if not path.startswith("../"):  # Several scopes may share an instruction file.
            wordings[path].add(wording)
    same = 0
    for path, known in wordings.items():
        with suppress(OSError):
            file = scope.memory if scope.memory.is_file() else scope.memory / path
            parts = _BLOCK_BREAK.split(to_text(file.read_bytes(), "replace").replace("\r\n", "\n"))
            said = (sentence for part in parts for sentence in split_sentences(part))
            same += not known.isdisjoint(digest(normal(sentence)) for sentence in said)
    return 2 * same >= len(wordings) > 0


def _has_most_rows(scope: Scope, store: StoreFolder) -> bool:
    """Tell whether at least half of the scope's rows are in the store's mirror."""
    from consolidation.memory.table.rows import read_rows  # SQLAlchemy is slow to import.

    assert scope.rows
    mirror = b"\n".join(file.read_bytes() for file in store.folder.glob("notes/*.md"))
    texts = [str(row.text).strip() for row in read_rows(scope.rows) if row.text]
    return 2 * sum(text.encode(errors="replace") in mirror for text in texts) >= len(texts) > 0


def _reconnect_advice(scope: Scope, store: StoreFolder) -> str:
    flag = shlex.join(["--scope", scope.name] if scope.name else ["--memory", str(scope.memory)])
    origin = f" from {store.marker.location}" if store.marker else ""
    memory = scope.label if scope.rows else scope.memory
    return (
        f"{memory} has no store, and seems to have moved{origin}. To keep its history and "
        f"all that was rejected or forgotten, run: dream reconnect {store.folder.name} {flag}\n"
        f"If it is another memory, give it an empty store with: dream reconnect --new {flag}"
    )
