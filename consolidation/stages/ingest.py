"""The ingest stage: read what is new in the transcripts, redact it, store it and index it.

The readers and the index are imported only once a file has changed. They take a quarter of a
second to load, and most calls find nothing new.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

from filelock import FileLock

from consolidation.gc_tuning import rare_collections
from consolidation.options import Options
from consolidation.scope import Scope
from consolidation.stages.secrets import redact_stored
from consolidation.store import bookmarks, erasing
from consolidation.store.database import Database, open_store, transaction
from consolidation.store.events import labelled_by, place_undated, relabel
from consolidation.store.new_events import mark_rewound, store_new_events
from consolidation.tally import Tally
from consolidation.text.hashing import digest
from consolidation.transcripts import discovery
from consolidation.transcripts.batch import EventBatch, mask_events, remove_colour_codes
from consolidation.transcripts.discovery import Bookmark, printable
from consolidation.transcripts.erasure import TextFilter
from consolidation.transcripts.redaction import redact
from consolidation.workplaces import belongs

_Stamps = dict[Path, tuple[int, int]]
"""The size and mtime of each file."""
_Files = Sequence[tuple[Path, Bookmark | None]]
_IsOwn = Callable[[str], bool]
"""Says whether a session with this working directory belongs to the scope."""

_TIME_IN_NAME = re.compile(r"\d{4}-\d\d-\d\dT[\d-]+")
_PROGRESS_LABEL = "Reading transcripts"


def ingest(scope: Scope, tally: Tally, *, timeout: float = -1) -> None:
    """Bring the store and the keyword index up to date with the scope's transcripts.

    It waits for another ingest to end. With a `timeout` in seconds, it may raise `Timeout`.
    """
    with FileLock(scope.make_state() / "ingest.lock", timeout, mode=0o600):
        redact_stored(scope, tally)
        faults: list[OSError] = []
        stamps, is_own = _stamps(scope, faults.append), cache(partial(_is_own, scope))
        with open_store(scope) as db:
            forget = erasing.text_filter(db)
            index_is_stale = _apply_tool_settings(db, scope.options)
            changed = _changed_files(db, stamps, is_own, forget)
            earlier = bookmarks.by_path(db, [printable(path) for path in changed])
        for fault in faults:
            message = f"It cannot be read: {fault.strerror}. Check the path and its permissions."
            tally.problem(forget(printable(fault.filename)), message)
        if changed and scope.options.own_sessions_only:
            changed = _without_other_projects(scope, changed, is_own)
        if changed:
            paths = sorted(changed, key=lambda path: _reading_order(path, changed[path][1]))
            files = [(path, earlier.get(printable(path))) for path in paths]
            index_is_stale |= _ingest_files(scope, files, is_own, tally)
        if index_is_stale:
            from consolidation.search.keywords import index_events

            index_events(scope, rebuild=True)


def _stamps(scope: Scope, unreadable: Callable[[OSError], None]) -> _Stamps:
    stamps = {}
    for path in discovery.transcript_files(scope, unreadable):
        try:
            if not path.name.endswith("-wal"):  # It is counted with its database.
                stamps[path] = discovery.size_and_mtime(path)
        except FileNotFoundError:
            continue
        except OSError as error:
            unreadable(error)
    return stamps


def _is_own(scope: Scope, directory: str) -> bool:
    projects = {project.resolve() for project in scope.projects}
    return not scope.options.own_sessions_only or belongs(directory, projects)


def _apply_tool_settings(db: Database, options: Options) -> bool:
    """Label stored results anew if the settings for tools changed. Return whether an event did."""
    settings = digest(options.trusted_tools, options.external_tools, options.memory_tools)
    if labelled_by(db) == settings:
        return False
    from consolidation.transcripts.sources.calls import stored_source

    with transaction(db):
        relabelled = relabel(db, settings, partial(stored_source, options=options))
        return bool(place_undated(db)) or relabelled


def _changed_files(db: Database, stamps: _Stamps, is_own: _IsOwn, forget: TextFilter) -> _Stamps:
    """Return the files that changed, and those with skipped sessions that now belong here."""
    known = bookmarks.file_stamps(db)
    for directories, paths in bookmarks.left_unread(db).items():
        if any(map(is_own, directories.split("\n"))):
            known |= dict.fromkeys(paths, (-1, -1))
    return {
        path: stamp
        for path, stamp in stamps.items()
        if known.get(forget.session_id(printable(path))) != stamp
    }


def _without_other_projects(scope: Scope, files: _Stamps, is_own: _IsOwn) -> _Stamps:
    """Drop the files of other projects, and bookmark them so that they are not opened again."""
    from consolidation.transcripts.formats import MIXES_PROJECTS
    from consolidation.transcripts.reader import origin_of

    own, others = {}, []
    for path, stamp in files.items():
        origin = origin_of(path)
        if origin.format not in MIXES_PROJECTS or is_own(origin.cwd):
            own[path] = stamp
        else:
            others.append(Bookmark(printable(path), *stamp, elsewhere=origin.cwd))
    if others:
        with open_store(scope) as db, transaction(db):
            bookmarks.save(db, others)
    return own


def _reading_order(path: Path, modified: int) -> tuple[bool, str, int, Path]:
    """Sort originals before their copies and forks, and sessions before their subagents."""
    dated = _TIME_IN_NAME.search(path.name)
    return path.name.startswith("agent-"), dated.group() if dated else "", modified, path


def _ingest_files(scope: Scope, files: _Files, is_own: _IsOwn, tally: Tally) -> bool:
    """Store and index the files' new events. Return whether events stored earlier changed."""
    from consolidation.search.keywords import index_writer
    from consolidation.transcripts.values import SECOND

    sessions: set[str] = set()
    done, restored, moved = 0, False, 0
    tally.progress(_PROGRESS_LABEL, done, len(files))
    with rare_collections(), index_writer(scope) as index:
        for batch in _redacted_batches(scope, files, is_own):
            with open_store(scope) as db, transaction(db):
                stored = store_new_events(db, batch)
                restored |= mark_rewound(db, batch.rewound)
                moved += place_undated(db) if stored else 0
                forget = erasing.text_filter(db)
                _save_progress(db, batch, forget)
            index.add(
                (e.id, e.session, e.position, e.time // SECOND, e.source, e.text)
                for e in stored
                if e.id and not batch.rewound.get(e.key)
            )
            fresh = {event.session for event in stored if not event.is_harness_text} - sessions
            sessions |= fresh
            tally.sessions += len(fresh)
            tally.events += len(stored)
            for problem in batch.problems:
                tally.problem(forget(problem.path), forget(problem.message))
            done += len(batch.bookmarks)
            tally.progress(_PROGRESS_LABEL, done, len(files))
    if moved:
        tally.notice("Messages with no time count as older than every session that has times.")
    return restored or bool(moved)


def _redacted_batches(scope: Scope, files: _Files, is_own: _IsOwn) -> Iterator[EventBatch]:
    """Yield redacted batches. A thread prepares the next one while the caller stores the last."""
    from consolidation.memory.hosts.instructions import with_loaded
    from consolidation.transcripts.reader import Reader
    from consolidation.transcripts.sources.memory_paths import MemoryPaths

    options = with_loaded(scope).options
    memory_paths = filter(None, [scope.memory, scope.folder, *options.instructions, options.wiki])
    batches = Reader(MemoryPaths(memory_paths), options, is_own).read(files)

    def prepare() -> EventBatch | None:
        if batch := next(batches, None):
            remove_colour_codes(batch.events)
            mask_events(batch.events, lambda text: redact(text, options.redact))
        return batch

    with ThreadPoolExecutor(1, "ingest") as thread:
        coming = thread.submit(prepare)
        while batch := coming.result():
            coming = thread.submit(prepare)
            yield batch


def _save_progress(db: Database, batch: EventBatch, forget: TextFilter) -> None:
    """Save the batch's bookmarks and problems, but no forgotten text.

    A file whose problem holds a forgotten text gets no bookmark, so each ingest reports it anew.
    """
    unsaved = {p.path for p in batch.problems if forget.spans(f"{p.path} | {p.message}")}
    read = [bookmark for bookmark in batch.bookmarks if bookmark.path not in unsaved]
    bookmarks.save(db, read)
    erasing.erase_bookmarks(db, forget, [forget.session_id(bookmark.path) for bookmark in read])
    bookmarks.record_problems(db, read, [p for p in batch.problems if p.path not in unsaved])
