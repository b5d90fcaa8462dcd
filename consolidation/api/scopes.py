"""Create a scope, reconnect it to its store after a move, and remove it."""

import glob
import shutil
from contextlib import suppress
from pathlib import Path

from consolidation.api.views.form_fields import erase_from_forms
from consolidation.config import Config, load_config
from consolidation.errors import UsageError
from consolidation.options import PLACEHOLDER
from consolidation.scope import Scope, dream_home
from consolidation.store import moves
from consolidation.store.database import database_path, has_store, open_store, store_lock

_FILE_SUFFIXES = {".md", ".markdown", ".txt", ".json", ".jsonl", ".ndjson"}
_STORE_FILES = {moves.FILE_NAME, moves.MARKER}


def create_scope(name: str, config: Config | None = None) -> Scope:
    """Return the scope `TABLE/NAME` of a pattern in dream.toml, and create its missing folders."""
    scope, own = (config or load_config()).member(name)
    if scope.rows:
        from consolidation.memory.table.rows import read_rows  # SQLAlchemy is slow to import.

        read_rows(scope.rows)  # The table may be missing, or unable to hold such an owner.
    for pattern, path in reversed(own.items()):  # The scope exists once its memory does.
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            is_file = pattern.suffix.lower() in _FILE_SUFFIXES
            path.touch(0o600) if is_file else path.mkdir(0o700, exist_ok=True)
    return scope.make_mirror()


def delete_scope(name: str, config: Config | None = None) -> None:
    """Delete the scope `TABLE/NAME` of a pattern for good, with its own notes and transcripts."""
    scope, own = (config or load_config()).member(name)
    state_folder(scope)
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
    remove_state(state_folder(scope))


def remove_state(folder: Path) -> None:
    """Delete a state folder, once no other process is using it."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with moves.exclusively(folder):
        _delete_state(folder)


def reconnect(scope: Scope, store: str | None) -> None:
    """Give a scope that has no store the store with this name, or an empty one for None."""
    if not scope.memory.exists():
        raise UsageError(f"{scope.memory} does not exist. Correct `memory`, or the path.")
    folder = store_named(store, scope.home) if store else None
    with store_lock(scope):
        if folder != scope.state and database_path(scope).exists():
            remedy = "To replace it, run `dream remove` on it first."
            raise UsageError(f"{scope.label} has a store already. {remedy}")
        if folder and folder != scope.state:
            moves.move_store(folder, scope)
    with open_store(scope, new=True):
        pass


def state_folder(scope: Scope) -> Path:
    """Return the scope's state folder, after fetching its store if the memory has moved."""
    has_store(scope)
    return scope.state


def store_named(name: str, home: Path | None = None) -> Path:
    folder = (home or dream_home()) / "scopes" / Path(name).name
    if not any((folder / file).exists() for file in _STORE_FILES):
        raise UsageError(f"{folder.parent} has no store {name!r}. `dream doctor` lists lost ones.")
    return folder


def state_copies(state: Path) -> list[Path]:
    """Return the copies of a state folder, such as a damaged one that was moved aside."""
    return sorted(state.parent.glob(f"{glob.escape(state.name)}.*"))


def _delete_state(folder: Path) -> None:
    """Delete the database last, so that `dream doctor` still lists an interrupted removal."""
    erase_from_forms(folder)
    for path in (*state_copies(folder), *folder.iterdir()):
        if path.name not in _STORE_FILES and path.suffix != ".lock":
            _delete(path)
    shutil.rmtree(folder)


def _delete(path: Path) -> None:
    """Delete a file, a folder or a link. What a link leads to stays."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
