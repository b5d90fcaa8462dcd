"""Check what a night depends on, and say how to mend what is broken. Nothing is repaired here."""

import shlex
import stat
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from consolidation.api.scopes import orphaned_stores
from consolidation.api.status import open_problems
from consolidation.changes.disk import is_writable
from consolidation.errors import DreamError, NewerStoreError, StoreError
from consolidation.llm.health import check_engine
from consolidation.llm.request import Fault
from consolidation.memory import load_memory
from consolidation.scope import Scope
from consolidation.search import keywords, model
from consolidation.store import events, unread
from consolidation.store.database import BACKUP, database_path, open_store, read_every_block
from consolidation.store.moves import former_store
from consolidation.store.tool_results import external_tools
from consolidation.tally import Tally, counted
from consolidation.transcripts.discovery import transcript_files

State = Literal["ok", "warning", "failed"]


@dataclass(frozen=True)
class Check:
    name: str
    state: State
    message: str
    """What was found and, unless all is well, how to mend it."""


def doctor(scope: Scope, *, ask: bool = False) -> list[Check]:
    """Check the scope's folder, store, index, model and key.

    With `ask`, the model is sent one tiny request, which holds no text of the user's.
    """
    store = _store(scope)
    index = [_index(scope)] if store.state == "ok" else []
    return [
        *_memory(scope),
        _transcripts(scope),
        *(_ingested(scope) if store.state == "ok" else ()),
        *(Check("scope", "warning", f"{p.path}: {p.message}") for p in open_problems(scope)),
        store,
        *_privacy(scope),
        *index,
        _embeddings(scope),
        _engine(scope, ask=ask),
    ]


def lost_stores(configured: Collection[Scope]) -> Iterator[Check]:
    """A warning for each store that no scope leads to, and that `forget` so cannot reach."""
    for store in orphaned_stores(configured):
        name = store.folder.name
        cause = "no scope in dream.toml has it"
        if store.marker:
            cause = f"its memory, {store.marker.memory}, is gone"
        yield Check(
            "orphan",
            "warning",
            f"{store.folder} is orphaned: {cause}. If the memory has moved, run `dream reconnect "
            f"{name}` with its --scope or --memory. To delete the store, run: dream remove {name}",
        )


def _memory(scope: Scope) -> Iterator[Check]:
    if not scope.memory.exists():
        remedy = "Create it, or correct `memory` in dream.toml."
        yield Check("memory", "failed", f"{scope.memory} does not exist. {remedy}")
        return
    tally = Tally()
    memory = load_memory(scope, tally)
    if memory.layout.writable and not is_writable(scope.root):
        remedy = f"Run: chmod u+w {shlex.quote(str(scope.root))}"
        yield Check("memory", "failed", f"It is read-only, so no change can be applied. {remedy}")
    else:
        found = (
            f"{counted(len(memory.notes), 'note')} in {scope.memory} ({memory.layout.host} layout)."
        )
        yield Check("memory", "ok", found)
    for problem in tally.problems:
        yield Check("memory", "warning", f"{problem.path}: {problem.message}")


def _transcripts(scope: Scope) -> Check:
    faults: list[OSError] = []
    count = len(transcript_files(scope, faults.append))
    remedy = "Correct `transcripts` in dream.toml, or give --transcripts."
    if faults:
        return Check(
            "transcripts", "failed", f"{faults[0].filename}: {faults[0].strerror}. {remedy}"
        )
    if not count:
        return Check("transcripts", "warning", f"There is no file to check notes against. {remedy}")
    return Check("transcripts", "ok", f"{counted(count, 'file')}.")


def _ingested(scope: Scope) -> Iterator[Check]:
    """What could not be read of the transcripts, and the tools that are no evidence."""
    if not database_path(scope).exists():
        return
    with open_store(scope) as db:
        problems, names = unread.problems(db), ", ".join(external_tools(db)[:8])
    yield from (Check("transcripts", "warning", f"{p.path}: {p.message}") for p in problems)
    if names:
        remedy = "If one only observes your own systems, name it in `trusted_tools`."
        yield Check("tools", "ok", f"No result of these can change a note: {names}. {remedy}")


def _absent_store(scope: Scope) -> Check:
    try:
        former = former_store(scope)
    except DreamError as error:
        return Check("store", "failed", str(error))
    if former:
        return Check("store", "ok", f"The memory has moved. The next command fetches {former}.")
    return Check("store", "ok", f"The first night creates it in {scope.state}.")


def _store(scope: Scope) -> Check:
    path = database_path(scope)
    if not path.exists():
        return _absent_store(scope)
    try:
        with open_store(scope) as db:
            read_every_block(db)
            sessions = len(events.sessions(db))
    except NewerStoreError as error:
        return Check("store", "failed", str(error))
    except StoreError as error:
        return Check("store", "failed", f"{error.fault} {_store_remedy(scope)}")
    except OSError as error:
        remedy = "Make the folder yours, or set DREAM_HOME."
        return Check("store", "failed", f"{error.filename}: {error.strerror}. {remedy}")
    return Check("store", "ok", f"{counted(sessions, 'session')} in {path}.")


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


def _privacy(scope: Scope) -> Iterator[Check]:
    if scope.state.exists() and scope.state.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        remedy = f"Run: chmod -R go-rwx {shlex.quote(str(scope.state))}"
        yield Check("store", "warning", f"Other users may read the stored transcripts. {remedy}")


def _index(scope: Scope) -> Check:
    if not database_path(scope).exists() or not keywords.index_folder(scope).exists():
        return Check("index", "ok", "The next night or search builds it.")
    if keywords.level_searcher(scope):
        return Check("index", "ok", "It is level with the store.")
    remedy = "The next `dream search` rebuilds it. Nothing is lost."
    return Check(
        "index", "warning", f"{keywords.index_folder(scope)} is damaged or behind. {remedy}"
    )


def _embeddings(scope: Scope) -> Check:
    if not scope.options.meaning:
        return Check("model", "ok", "`meaning` is off, so only keywords are used.")
    if not model.cached_folder():
        remedy = "The next night fetches it from Hugging Face (23 MB), or else uses keywords alone."
        return Check("model", "warning", f"{model.MODEL} is not in the cache. {remedy}")
    try:
        model.load()
    except DreamError as error:
        return Check(
            "model", "warning", f"{error} If {model.cached_folder()} is damaged, delete it."
        )
    return Check("model", "ok", f"The embedding model {model.MODEL} loads.")


def _engine(scope: Scope, *, ask: bool) -> Check:
    try:
        return Check("key", "ok", check_engine(scope.options, ask=ask))
    except Fault as fault:
        return Check("key", "failed", fault.message)
