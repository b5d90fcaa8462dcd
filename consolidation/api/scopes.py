"""Create a scope, reconnect it to its store after a move, and remove it."""

import glob
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from consolidation.api.forget_forms import erase_from_forms
from consolidation.config import PLACEHOLDER, Config, load_config
from consolidation.errors import UsageError
from consolidation.scope import Scope, dream_home
from consolidation.store import markers, moves
from consolidation.store.database import database_path, has_store, open_store, store_lock

_FILE_SUFFIXES = {".md", ".markdown", ".txt", ".json", ".jsonl", ".ndjson"}


def create_scope(name: str, config: Config | None = None) -> Scope:
    """The scope `TABLE/NAME` of a pattern in dream.toml. Its folders are made if they are new."""
    scope, own = (config or load_config()).member(name)
    if scope.rows:
        from consolidation.memory.table.rows import read_rows

        read_rows(scope.rows)  # The table may be missing, or unable to hold such an owner.
    for pattern, path in reversed(own.items()):  # The memory comes last: it makes it a scope.
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            is_file = pattern.suffix.lower() in _FILE_SUFFIXES
            path.touch(0o600) if is_file else path.mkdir(0o700, exist_ok=True)
    return scope.make_mirror()


def delete_scope(name: str, config: Config | None = None) -> None:
    """Delete the scope `TABLE/NAME` of a pattern for good, with its own notes and transcripts."""
    scope, own = (config or load_config()).member(name)
    has_store(scope)
    with moves.exclusively(scope.make_state()):
        if scope.rows:
            from consolidation.memory.table.rows import delete_rows

            delete_rows(scope.rows)
        for pattern, path in own.items():
            _delete(path)
            with suppress(OSError):  # A folder that holds anything else stays.
                for part, folder in zip(pattern.parents, path.parents, strict=False):
                    if PLACEHOLDER in str(part):
                        folder.rmdir()
        _delete_state(scope.state)


def remove(scope: Scope) -> None:
    """Delete the scope's store, recordings and caches. Its notes and transcripts stay."""
    has_store(scope)
    remove_store(scope.state)


def remove_store(folder: Path) -> None:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with moves.exclusively(folder):
        _delete_state(folder)


def reconnect(scope: Scope, store: str | None) -> None:
    """Give a scope that has no store the one with this name, or with None an empty one."""
    if not scope.memory.exists():
        raise UsageError(f"{scope.memory} does not exist. Correct `memory`, or the path.")
    folder = store_named(store, scope.home) if store else None
    with store_lock(scope):
        if folder != scope.state and database_path(scope).exists():
            raise UsageError(
                f"{scope.label} has a store already. To replace it, run `dream remove` on it first."
            )
        if folder and folder != scope.state:
            moves.move_store(folder, scope)
    with open_store(scope, new=True):
        pass


def store_named(name: str, home: Path | None = None) -> Path:
    """The state folder with this name or path."""
    folder = (home or dream_home()) / "scopes" / Path(name).name
    if not any((folder / file).exists() for file in (markers.FILE_NAME, markers.MARKER)):
        raise UsageError(f"{folder.parent} has no store {name!r}. `dream doctor` lists lost ones.")
    return folder


def orphaned_stores(configured: Collection[Scope]) -> list[markers.Store]:
    """Those that no configured scope has, unless their memory is known to be in its place."""
    taken = {scope.state for scope in configured}
    return [
        store
        for store in markers.stores(dream_home())
        if store.folder not in taken and (not store.marker or store.marker.is_gone)
    ]


def set_aside(state: Path) -> list[Path]:
    """Copies of a state folder, such as the damaged one that `doctor` says to move away."""
    return sorted(state.parent.glob(f"{glob.escape(state.name)}.*"))


def _delete_state(folder: Path) -> None:
    """The database goes last, so that an interrupted removal is still listed."""
    erase_from_forms(folder)
    last = {markers.FILE_NAME, markers.MARKER}
    for path in (*set_aside(folder), *folder.iterdir()):
        if path.name not in last and path.suffix != ".lock":
            _delete(path)
    shutil.rmtree(folder)


def _delete(path: Path) -> None:
    """A link goes, and what it leads to stays."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
