"""The part of ingest that runs only when a file has changed."""

from collections.abc import Sequence
from pathlib import Path

from consolidation.scope import Scope
from consolidation.search.keywords import event_writer, index_events
from consolidation.store.bookmarks import save_bookmarks
from consolidation.store.database import Database, open_store, transaction
from consolidation.store.event_keys import Sieve, mark_rewound, stored_calls
from consolidation.store.event_writer import insert_events
from consolidation.store.forgotten import forget_session, text_filter
from consolidation.tally import Tally
from consolidation.transcripts.bookmarks import Bookmark
from consolidation.transcripts.cleaning import clean
from consolidation.transcripts.log import Batch, Draft
from consolidation.transcripts.memory_paths import MemoryPaths
from consolidation.transcripts.reading import Reader


def ingest_files(scope: Scope, files: Sequence[tuple[Path, Bookmark | None]], tally: Tally) -> None:
    """Read each file from its bookmark. The store is held for one batch at a time."""
    options = scope.options
    memory = MemoryPaths([scope.memory, *options.instructions, *filter(None, [options.wiki])])
    sessions: set[str] = set()
    done, restored = 0, False
    tally.progress("Reading transcripts", done, len(files))
    with event_writer(scope) as index:
        for delivery in Reader(memory).read(files):
            with open_store(scope) as db:
                with transaction(db):
                    stored = _store(db, delivery.batch, options.redact)
                    restored |= mark_rewound(db, delivery.batch.rewound)
                    save_bookmarks(db, delivery.bookmarks)
                index.add_stored(db)
            fresh = {draft.session for draft in stored} - sessions
            sessions |= fresh
            tally.sessions += len(fresh)
            tally.events += len(stored)
            for problem in delivery.problems:
                tally.problem(problem.path, problem.message)
            done += len(delivery.bookmarks)
            tally.progress("Reading transcripts", done, len(files))
    if restored:
        index_events(scope, rebuild=True)


def _store(db: Database, batch: Batch, patterns: Sequence[str]) -> list[Draft]:
    for session in batch.own_sessions:
        forget_session(db, session)
    drafts = []
    if batch.drafts:
        sieve = Sieve(db, batch.drafts)
        drafts = sieve.new(batch.drafts)
        late = [draft for draft in drafts if draft.call_key and not draft.call]
        calls = stored_calls(db, {draft.call_key for draft in late})
        for draft in late:
            draft.call, draft.memory_path = calls.get(draft.call_key, ("", ""))
        clean(drafts, patterns, text_filter(db))
        sieve.save(dict(zip(map(id, drafts), insert_events(db, drafts), strict=True)))
    return drafts
