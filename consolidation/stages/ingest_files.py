"""The part of ingest that runs only when a file has changed.

One thread reads and redacts the next batch while the caller's stores the last, and the index has
threads of its own. No process is started, so this also runs inside a worker.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from consolidation.gc_tuning import rare_collections
from consolidation.memory.loaded import with_loaded
from consolidation.scope import Scope
from consolidation.search.keywords import event_writer
from consolidation.store import erasing, unread
from consolidation.store.bookmarks import save_bookmarks
from consolidation.store.database import Database, open_store, transaction
from consolidation.store.event_keys import Sieve, mark_rewound, stored_calls
from consolidation.store.event_writer import insert_events
from consolidation.store.forgotten import forget_session, is_forgotten, text_filter
from consolidation.store.undated import place_undated
from consolidation.tally import Tally
from consolidation.transcripts.bookmarks import Bookmark
from consolidation.transcripts.cleaning import finish_drafts, redact_drafts
from consolidation.transcripts.erasure import TextFilter
from consolidation.transcripts.log import Batch, Draft
from consolidation.transcripts.memory_paths import MemoryPaths
from consolidation.transcripts.reading import Delivery, Reader
from consolidation.transcripts.times import SECOND

Files = Sequence[tuple[Path, Bookmark | None]]
_LABEL = "Reading transcripts"


def ingest_files(scope: Scope, files: Files, is_own: Callable[[str], bool], tally: Tally) -> bool:
    """Read each file from its bookmark. The store is held for one batch at a time.

    Returns whether stored events were changed, so that the index must be built again.
    """
    sessions: set[str] = set()
    done, restored, moved = 0, False, 0
    tally.progress(_LABEL, done, len(files))
    with rare_collections(), event_writer(scope) as index:
        for delivery in _read_ahead(scope, files, is_own):
            rewound = delivery.batch.rewound
            with open_store(scope) as db, transaction(db):
                stored = _store(db, delivery.batch)
                restored |= mark_rewound(db, rewound)
                moved += place_undated(db) if stored else 0
                forget = text_filter(db)
                _note_progress(db, delivery, forget)
            index.add(
                (d.id, d.session, d.position, d.time // SECOND, d.source, d.text)
                for d in stored
                if d.id and not rewound.get(d.key)
            )
            fresh = {draft.session for draft in stored if not draft.is_harness_text} - sessions
            sessions |= fresh
            tally.sessions += len(fresh)
            tally.events += len(stored)
            for problem in delivery.problems:
                tally.problem(forget(problem.path), forget(problem.message))
            done += len(delivery.bookmarks)
            tally.progress(_LABEL, done, len(files))
    if moved:
        tally.notice("Messages with no time count as older than every session that has times.")
    return restored or bool(moved)


def _read_ahead(scope: Scope, files: Files, is_own: Callable[[str], bool]) -> Iterator[Delivery]:
    options = with_loaded(scope).options
    places = [scope.memory, scope.folder, *options.instructions, options.wiki]
    memory = MemoryPaths(filter(None, places))
    deliveries = Reader(memory, options, is_own).read(files)

    def prepare() -> Delivery | None:
        if delivery := next(deliveries, None):
            redact_drafts(delivery.batch.drafts, options.redact)
        return delivery

    with ThreadPoolExecutor(1, "ingest") as reader:
        coming = reader.submit(prepare)
        while delivery := coming.result():
            coming = reader.submit(prepare)
            yield delivery


def _note_progress(db: Database, delivery: Delivery, forget: TextFilter) -> None:
    """Save the bookmarks and the problems, but no forgotten text.

    A file whose problem spells one gets no bookmark, so that each ingest reports it anew.
    """
    unnamed = {p.path for p in delivery.problems if forget.spans(f"{p.path} | {p.message}")}
    read = [bookmark for bookmark in delivery.bookmarks if bookmark.path not in unnamed]
    save_bookmarks(db, read)
    erasing.erase_bookmarks(db, forget, [forget.session_id(bookmark.path) for bookmark in read])
    unread.record(db, read, [p for p in delivery.problems if p.path not in unnamed])


def _store(db: Database, batch: Batch) -> list[Draft]:
    """Store the drafts that are new, and return them."""
    for session in batch.own_sessions:
        forget_session(db, session)
    if not batch.drafts:
        return []
    sieve = Sieve(db, batch.drafts)
    drafts = sieve.new(batch.drafts)
    late = [draft for draft in drafts if draft.call_key and not draft.call]
    calls = stored_calls(db, {draft.call_key for draft in late})
    for draft in late:
        draft.call, draft.memory_path = calls.get(draft.call_key, ("", ""))
    finish_drafts(drafts, forget := text_filter(db))
    if forget:  # A session may have been forgotten under its masked id.
        gone = {name for name in {draft.session for draft in drafts} if is_forgotten(db, name)}
        drafts = [draft for draft in drafts if draft.session not in gone]
    insert_events(db, drafts)
    sieve.save()
    return drafts
