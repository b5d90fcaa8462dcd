"""Check what a night depends on, and say how to mend what is broken. Nothing is repaired here."""

import shlex
import stat
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from consolidation.api.status import scope_problems
from consolidation.changes.disk import is_writable
from consolidation.errors import DreamError, NewerStoreError, StoreError
from consolidation.llm.faults import ModelFault
from consolidation.llm.health import check_engine
from consolidation.memory import load_memory
from consolidation.scope import Scope, dream_home
from consolidation.search import keywords, model
from consolidation.store import bookmarks, events, moves
from consolidation.store.database import BACKUP, database_path, open_store, read_every_block
from consolidation.store.events import external_tools
from consolidation.tally import Problem, Tally, counted
from consolidation.transcripts.discovery import transcript_files


@dataclass(frozen=True)
class Diagnosis:
    name: str
    state: Literal["ok", "warning", "failed"]
    message: str
    """What was found and, unless all is well, how to mend it."""


def doctor(scope: Scope, *, ask: bool = False) -> list[Diagnosis]:
    """Check the scope's folder, store, index, model and key.

    With `ask`, the model is sent one tiny request, which holds no text of the user's.
    """
    store = _store(scope)
    index = [_index(scope)] if store.state == "ok" else []
    return [
        *_memory(scope),
        _transcripts(scope),
        *(_ingested(scope) if store.state == "ok" and database_path(scope).exists() else ()),
        *_warnings("scope", scope_problems(scope)),
        store,
        *_privacy(scope),
        *index,
        _embeddings(scope),
        _engine(scope, ask=ask),
    ]


def orphaned_stores(configured: Collection[Scope]) -> Iterator[Diagnosis]:
    """Warn of each store that no scope leads to, since `forget` cannot reach it."""
    taken = {scope.state for scope in configured}
    for store in moves.stores(dream_home()):
        if store.folder in taken or (store.marker and not store.marker.is_gone):
            continue
        name, cause = store.folder.name, "no scope in dream.toml has it"
        if store.marker:
            cause = f"its memory, {store.marker.memory}, is gone"
        message = (
            f"{store.folder} is orphaned: {cause}. If the memory has moved, run `dream reconnect "
            f"{name}` with its --scope or --memory. To delete the store, run: dream remove {name}"
        )
        yield Diagnosis("orphan", "warning", message)


def _warnings(name: str, problems: Iterable[Problem]) -> list[Diagnosis]:
    return [Diagnosis(name, "warning", f"{p.path}: {p.message}") for p in problems]


def _memory(scope: Scope) -> Iterator[Diagnosis]:
    if not scope.memory.exists():
        remedy = "Create it, or correct `memory` in dream.toml."
        yield Diagnosis("memory", "failed", f"{scope.memory} does not exist. {remedy}")
        return
    memory = load_memory(scope, tally := Tally())
    if memory.layout.writable and not is_writable(scope.root):
        fault = "It is read-only, so no change can be applied."
        remedy = f"Run: chmod u+w {shlex.quote(str(scope.root))}"
        yield Diagnosis("memory", "failed", f"{fault} {remedy}")
    else:
        notes = counted(len(memory.notes), "note")
        yield Diagnosis("memory", "ok", f"{notes} in {scope.memory} ({memory.layout.host} layout).")
    yield from _warnings("memory", tally.problems)


def _transcripts(scope: Scope) -> Diagnosis:
    faults: list[OSError] = []
    count = len(transcript_files(scope, faults.append))
    remedy = "Correct `transcripts` in dream.toml, or give --transcripts."
    if faults:
        fault = f"{faults[0].filename}: {faults[0].strerror}."
        return Diagnosis("transcripts", "failed", f"{fault} {remedy}")
    if not count:
        fault = "There is no file to check notes against."
        return Diagnosis("transcripts", "warning", f"{fault} {remedy}")
    return Diagnosis("transcripts", "ok", f"{counted(count, 'file')}.")


def _ingested(scope: Scope) -> Iterator[Diagnosis]:
    """Report the transcripts that could not be read, and the tools whose output is no evidence."""
    with open_store(scope) as db:
        problems, names = bookmarks.problems(db), ", ".join(external_tools(db)[:8])
    yield from _warnings("transcripts", problems)
    if names:
        remedy = "If one only observes your own systems, name it in `trusted_tools`."
        yield Diagnosis("tools", "ok", f"No result of these can change a note: {names}. {remedy}")


def _store(scope: Scope) -> Diagnosis:
    path = database_path(scope)
    if not path.exists():
        return _absent_store(scope)
    try:
        with open_store(scope) as db:
            read_every_block(db)
            sessions = len(events.sessions(db))
    except NewerStoreError as error:
        return Diagnosis("store", "failed", str(error))
    except StoreError as error:
        return Diagnosis("store", "failed", f"{error.fault} {_store_remedy(scope)}")
    except OSError as error:
        remedy = "Make the folder yours, or set DREAM_HOME."
        return Diagnosis("store", "failed", f"{error.filename}: {error.strerror}. {remedy}")
    return Diagnosis("store", "ok", f"{counted(sessions, 'session')} in {path}.")


def _absent_store(scope: Scope) -> Diagnosis:
    try:
        former = moves.former_store(scope)
    except DreamError as error:
        return Diagnosis("store", "failed", str(error))
    if former:
        return Diagnosis("store", "ok", f"The memory has moved. The next command fetches {former}.")
    return Diagnosis("store", "ok", f"The first night creates it in {scope.state}.")


def _store_remedy(scope: Scope) -> str:
    path, backups = database_path(scope), sorted(scope.state.glob(f"{BACKUP}*.duckdb"))
    aside = shlex.join(["mv", str(scope.state), f"{scope.state}.damaged"])
    restore = f"put {backups[-1]} or a copy of your own" if backups else "put a copy"
    return (
        "If the disk is full, or another program has the file open, mend that. If the file is "
        f"damaged, {restore} in place of {path.name}, or start afresh with: {aside}\n"
        "The notes are not affected. A fresh store has no history to undo, does not know what was "
        "rejected or forgotten, and holds only the transcripts that are still on disk."
    )


def _privacy(scope: Scope) -> Iterator[Diagnosis]:
    if scope.state.exists() and scope.state.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        fault = "Other users may read the stored transcripts."
        remedy = f"Run: chmod -R go-rwx {shlex.quote(str(scope.state))}"
        yield Diagnosis("store", "warning", f"{fault} {remedy}")


def _index(scope: Scope) -> Diagnosis:
    folder = keywords.index_folder(scope)
    if not database_path(scope).exists() or not folder.exists():
        return Diagnosis("index", "ok", "The next night or search builds it.")
    if keywords.current_searcher(scope):
        return Diagnosis("index", "ok", "It is level with the store.")
    remedy = "The next `dream search` rebuilds it. Nothing is lost."
    return Diagnosis("index", "warning", f"{folder} is damaged or behind. {remedy}")


def _embeddings(scope: Scope) -> Diagnosis:
    if not scope.options.meaning:
        return Diagnosis("model", "ok", "`meaning` is off, so only keywords are used.")
    if not (folder := model.cached_folder()):
        remedy = "The next night fetches it from Hugging Face (23 MB), or else uses keywords alone."
        return Diagnosis("model", "warning", f"{model.MODEL} is not in the cache. {remedy}")
    try:
        model.load()
    except DreamError as error:
        return Diagnosis("model", "warning", f"{error} If {folder} is damaged, delete it.")
    return Diagnosis("model", "ok", f"The embedding model {model.MODEL} loads.")


def _engine(scope: Scope, *, ask: bool) -> Diagnosis:
    try:
        return Diagnosis("key", "ok", check_engine(scope.options, ask=ask))
    except ModelFault as fault:
        return Diagnosis("key", "failed", fault.message)
