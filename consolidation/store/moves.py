"""Find a scope's store again after its memory folder or project has moved.

A store follows by itself only on proof. Where it merely resembles the scope, a person decides,
since one scope's transcripts must never become another's.
"""

import re
import shlex
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from consolidation.config import load_config
from consolidation.errors import BusyError, DreamError
from consolidation.scope import Scope
from consolidation.store.markers import (
    FILE_NAME,
    MARKER,
    Marker,
    Store,
    database_file,
    inode,
    rows_digest,
    stores,
)
from consolidation.text.words import digest, normal, sentences
from consolidation.transcripts import log
from consolidation.transcripts.discovery import transcript_files

_BLOCK_BREAK = re.compile(r"\n\s*\n|^---\s*$|^[ \t>]*(?:[-*+]|\d+[.)])\s|^#.*", re.MULTILINE)


def former_store(scope: Scope) -> Path | None:
    """The state folder that a scope with no store had before. Raises if that is not certain."""
    others = [store for store in stores(scope.home) if store.folder != scope.state]
    in_use = _in_use(scope) if not all(store.marker for store in others) else set()
    others = [store for store in others if store.marker or store.folder not in in_use]
    proved = [store for store in others if _is_proved(scope, store)]
    if len(proved) == 1:
        return proved[0].folder
    if likely := proved or [store for store in others if _is_likely(scope, store)]:
        raise DreamError(_question(scope, max(likely, key=_last_used)))
    return None


def move_store(folder: Path, scope: Scope) -> None:
    """Give a state folder to a scope whose lock is held. Done again, it ends an interrupted one."""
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


def _in_use(scope: Scope) -> set[Path]:
    """The state folders of configured scopes, and of the folders that lie beside this memory."""
    memory = scope.memory
    beside = [*memory.parent.glob("*"), *(p / memory.name for p in memory.parent.parent.glob("*"))]
    configured = load_config(scope.config).scopes if scope.config else ()
    paths = [*beside, *(other.memory for other in configured)]
    return {Scope(path, home=scope.home).state for path in paths if _exists(path)}


def _exists(path: Path) -> bool:
    with suppress(OSError):
        return path.exists()
    return False


def _is_proved(scope: Scope, store: Store) -> bool:
    """The old path now links here, or it is gone and the same table of dream.toml names this."""
    if not (marker := store.marker) or not marker.is_gone or not scope.memory.exists():
        return False
    if marker.rows != rows_digest(scope):
        return False
    leads_to = Path(marker.database or marker.memory).resolve()
    if leads_to == Path(database_file(scope) or scope.memory) or _has_same_table(scope, marker):
        return True
    config_moved = bool(marker.config) and not Path(marker.config).exists()
    same_folder = marker.name == scope.name and marker.inode == inode(scope)
    resembles = _has_rows if scope.rows else _resembles
    return config_moved and same_folder and resembles(scope, store)


def _has_same_table(scope: Scope, marker: Marker) -> bool:
    return bool(scope.name) and (marker.name, marker.config) == (scope.name, str(scope.config))


def _is_likely(scope: Scope, store: Store) -> bool:
    if not (marker := store.marker):
        return _resembles(scope, store)
    if _has_same_table(scope, marker):
        return True
    if scope.rows and marker.rows:  # Another owner's store is never this one's.
        return marker.is_gone and marker.rows == rows_digest(scope)
    same_folder = marker.inode == inode(scope) and Path(marker.memory).parent != scope.root
    pattern, slash, _ = scope.name.partition("/")
    if slash and marker.name.startswith(f"{pattern}/") and marker.config == str(scope.config):
        return same_folder and _resembles(scope, store)  # Customers often start with equal notes.
    projects_gone = bool(marker.projects) and not any(map(_exists, map(Path, marker.projects)))
    return (marker.is_gone or same_folder or projects_gone) and _resembles(scope, store)


def _resembles(scope: Scope, store: Store) -> bool:
    """Whether the store has read one of the scope's transcripts, or most of its notes are here."""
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
    sessions = set() if read else {hashed for (hashed,) in hashes}  # All that `forget --all` left.
    return _has_notes(scope, claims) or any(
        {str(file), (file.name, file.stat().st_size)} & known or log.digest(file.stem) in sessions
        for file in filter(_exists, files)
    )


def _has_notes(scope: Scope, claims: list[tuple[str, str]]) -> bool:
    wordings = defaultdict(set)
    for path, wording in claims:
        if not path.startswith("../"):  # Several scopes may share an instruction file.
            wordings[path].add(wording)
    same = 0
    for path, known in wordings.items():
        with suppress(OSError):
            file = scope.memory if scope.memory.is_file() else scope.memory / path
            parts = _BLOCK_BREAK.split(file.read_text("utf-8-sig", "replace"))
            said = (part[start:end] for part in parts for start, end in sentences(part))
            same += not known.isdisjoint(digest(normal(sentence)) for sentence in said)
    return 2 * same >= len(wordings) > 0


def _has_rows(scope: Scope, store: Store) -> bool:
    """Whether most of the scope's rows are in the store's mirror."""
    from consolidation.memory.table.rows import read_rows  # Only a table pays for SQLAlchemy.

    assert scope.rows
    mirror = b"\n".join(file.read_bytes() for file in store.folder.glob("notes/*.md"))
    texts = [str(row.text).strip() for row in read_rows(scope.rows) if row.text]
    return 2 * sum(text.encode(errors="replace") in mirror for text in texts) >= len(texts) > 0


def _last_used(store: Store) -> float:
    return (store.folder / FILE_NAME).stat().st_mtime


def _question(scope: Scope, store: Store) -> str:
    flag = shlex.join(["--scope", scope.name] if scope.name else ["--memory", str(scope.memory)])
    origin = f" from {store.marker.database or store.marker.memory}" if store.marker else ""
    memory = scope.label if scope.rows else scope.memory
    return (
        f"{memory} has no store, and seems to have moved{origin}. To keep its history and "
        f"all that was rejected or forgotten, run: dream reconnect {store.folder.name} {flag}\n"
        f"If it is another memory, give it an empty store with: dream reconnect --new {flag}"
    )
