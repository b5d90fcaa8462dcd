"""Read what is new in the transcripts, label it, redact it, store it and index it."""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from filelock import FileLock

from consolidation.options import Options
from consolidation.scope import Scope
from consolidation.stages.secrets import redact_stored
from consolidation.store.bookmarks import bookmarks, file_stamps, left_unread, save_bookmarks
from consolidation.store.database import Database, open_store, transaction
from consolidation.store.forgotten import text_filter
from consolidation.store.tool_results import labelled_by, relabel
from consolidation.store.undated import place_undated
from consolidation.tally import Tally
from consolidation.text.words import digest
from consolidation.transcripts.bookmarks import Bookmark, printable, stamp
from consolidation.transcripts.discovery import transcript_files
from consolidation.workplaces import belongs

_DATED_NAME = re.compile(r"\d{4}-\d\d-\d\dT[\d-]+")


def ingest(scope: Scope, tally: Tally, *, timeout: float = -1) -> None:
    """Bring the store up to date with the scope's transcripts.

    It waits for another ingest to end. With a `timeout` in seconds, it may raise `Timeout`.
    """
    with FileLock(scope.make_state() / "ingest.lock", timeout, mode=0o600):
        redact_stored(scope, tally)
        faults: list[OSError] = []
        stamps, is_own = _stamps(scope, faults.append), cache(partial(_is_own, scope))
        with open_store(scope) as db:
            forget = text_filter(db)
            revised = _follow_settings(db, scope.options)
            known = file_stamps(db)
            for directories, paths in left_unread(db).items():
                if any(map(is_own, directories.split("\n"))):
                    known |= dict.fromkeys(paths, (-1, -1))
            stored = {path: forget.session_id(printable(path)) for path in stamps}
            changed = [path for path in stamps if known.get(stored[path]) != stamps[path]]
            earlier = bookmarks(db, [printable(path) for path in changed if stored[path] in known])
        for fault in faults:
            message = f"It cannot be read: {fault.strerror}. Check the path and its permissions."
            tally.problem(forget(printable(fault.filename)), message)
        if changed and scope.options.own_sessions_only:
            changed = _own_files(scope, {path: stamps[path] for path in changed})
        if changed:
            from consolidation.stages.ingest_files import ingest_files

            changed.sort(key=lambda path: _seniority(path, stamps[path][1]))
            files = [(path, earlier.get(printable(path))) for path in changed]
            revised |= ingest_files(scope, files, is_own, tally)
        if revised:
            from consolidation.search.keywords import index_events

            index_events(scope, rebuild=True)


def _follow_settings(db: Database, options: Options) -> bool:
    """Apply new settings for tools to what is stored, and return whether an event changed."""
    settings = digest(options.trusted_tools, options.external_tools, options.memory_tools)
    if labelled_by(db) == settings:
        return False
    from consolidation.transcripts.calls import stored_source

    with transaction(db):
        relabelled = relabel(db, settings, partial(stored_source, options=options))
        return bool(place_undated(db)) or relabelled


def _is_own(scope: Scope, directory: str) -> bool:
    projects = {project.resolve() for project in scope.projects}
    return not scope.options.own_sessions_only or belongs(directory, projects)


def _own_files(scope: Scope, stamps: dict[Path, tuple[int, int]]) -> list[Path]:
    """Some agents keep all projects' sessions together. Those of others are noted, not read."""
    from consolidation.transcripts.formats import FILED_TOGETHER
    from consolidation.transcripts.origins import origin_of

    own, others = [], []
    for path, status in stamps.items():
        origin = origin_of(path)
        if origin.format not in FILED_TOGETHER or _is_own(scope, origin.cwd):
            own.append(path)
        else:
            others.append(Bookmark(printable(path), *status, elsewhere=origin.cwd))
    if others:
        with open_store(scope) as db, transaction(db):
            save_bookmarks(db, others)
    return own


def _stamps(scope: Scope, unreadable: Callable[[OSError], None]) -> dict[Path, tuple[int, int]]:
    """The size and mtime of each file."""
    stamps = {}
    for path in transcript_files(scope, unreadable):
        try:
            if not path.name.endswith("-wal"):  # It is part of its database's stamp.
                stamps[path] = stamp(path)
        except FileNotFoundError:
            continue
        except OSError as error:
            unreadable(error)
    return stamps


def _seniority(path: Path, modified: int) -> tuple[bool, str, int, Path]:
    """Originals come before their copies and forks, and sessions before their subagents."""
    dated = _DATED_NAME.search(path.name)
    return path.name.startswith("agent-"), dated.group() if dated else "", modified, path
