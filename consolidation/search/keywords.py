"""The keyword index of a scope's events. It holds terms and ids; the text stays in the store.

The index's lock is taken before the store's, so call nothing here with the store open.
"""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from tantivy import Document, FieldType, Index, Query, SchemaBuilder, Searcher

from consolidation.scope import Scope
from consolidation.search.indexes import (
    FIELD,
    TOKENIZER,
    UnusableIndexError,
    cache_lock,
    explained,
    make_cache,
    new_index,
    open_index,
)
from consolidation.store import events
from consolidation.store.database import open_store
from consolidation.text.keywords import spaced

NAME = "events"
IDS_PER_READ = 20_000
HEAP_BYTES = 128_000_000
POSITION_BITS = 31

IndexRow = tuple[int, str, int, int, str, str]
"""An event's id, session, position, seconds since 1970, source and text."""

# In UTF-8, these bytes are enough for Latin letters, punctuation, arrows and symbols.
_PLAIN_BYTES = bytes([*range(0xCC), 0xE2])

SCHEMA = (
    SchemaBuilder()
    .add_text_field(FIELD, tokenizer_name=TOKENIZER)
    .add_text_field("source", tokenizer_name="raw", index_option="basic")
    .add_integer_field("id", fast=True)
    .add_integer_field("place", fast=True)
    .add_integer_field("second", fast=True)
    .build()
)


@lru_cache(maxsize=4096)
def session_place(session: str) -> int:
    """Return a number for a session. Adding an event's position gives the event's `place`."""
    return zlib.crc32(session.encode()) << POSITION_BITS


def _needs_spacing(text: str) -> bool:
    """Return whether the text may be in a script without spaces. It is quicker than `spaced`."""
    return not text.isascii() and bool(text.encode().translate(None, _PLAIN_BYTES))


def index_folder(scope: Scope) -> Path:
    return scope.cache / NAME


class KeywordWriter:
    """Adds stored events to the index, in the order of their ids, on tantivy's threads."""

    def __init__(self, index: Index, folder: Path) -> None:
        self._folder = folder
        with explained(folder):
            self.highest = _newest(index.searcher())[0]
            self._writer = index.writer(HEAP_BYTES, 2)

    def add(self, rows: Iterable[IndexRow]) -> None:
        """Index events that are committed to the store and not rewound."""
        with explained(self._folder):
            for number, session, position, second, source, text in rows:
                if number > self.highest:
                    document = Document()
                    document.add_text(FIELD, spaced(text) if _needs_spacing(text) else text)
                    document.add_text("source", source)
                    document.add_integer("id", number)
                    document.add_integer("place", session_place(session) + position)
                    document.add_integer("second", second)
                    self._writer.add_document(document)
                    self.highest = number

    def close(self, *, keep: bool) -> None:
        """Commit all that was added, or none of it."""
        with explained(self._folder):
            if keep:
                self._writer.commit()
            self._writer.wait_merging_threads()
        for file in self._folder.iterdir():  # Tantivy creates them by the umask.
            file.chmod(0o600)


@contextmanager
def index_writer(scope: Scope, *, rebuild: bool = False) -> Iterator[KeywordWriter]:
    """Lock the index, add the stored events that it lacks, and commit when the block ends.

    The highest id in the index is the record of progress, so a crash loses nothing.
    """
    with cache_lock(scope, NAME):
        make_cache(scope)
        folder = index_folder(scope)
        index = None if rebuild else _repaired_index(scope)
        writer = KeywordWriter(index or new_index(folder, SCHEMA), folder)
        try:
            while True:
                with open_store(scope) as db:
                    rows = events.searchable_after(db, writer.highest, IDS_PER_READ)
                if not rows:
                    break
                writer.add(rows)
            yield writer
        except BaseException:
            with suppress(UnusableIndexError, OSError):
                writer.close(keep=False)
            raise
        writer.close(keep=True)


def index_events(scope: Scope, *, rebuild: bool = False) -> Searcher:
    """Bring the index up to date with the store, rebuilding it if it is missing or damaged."""
    if not rebuild and (searcher := current_searcher(scope)):
        return searcher
    with index_writer(scope, rebuild=rebuild):
        pass
    with cache_lock(scope, NAME):
        return open_index(index_folder(scope), SCHEMA).searcher()


def current_searcher(scope: Scope) -> Searcher | None:
    """Return the committed index, if it holds exactly the events that a search may find."""
    with suppress(UnusableIndexError), explained(index_folder(scope)):
        searcher = open_index(index_folder(scope), SCHEMA).searcher()
        if _unindexed_count(scope, searcher) == 0:
            return searcher
    return None


def _newest(searcher: Searcher) -> tuple[int, int]:
    """Return the highest indexed id, and that event's place."""
    for number, address in searcher.search(Query.all_query(), 1, False, "id").hits:
        return number, int(searcher.fast_field_values("place", [address])[0] or 0)
    return 0, 0


def _unindexed_count(scope: Scope, searcher: Searcher) -> int | None:
    """Return how many newer events the store has, or None if the older ones differ."""
    highest, place = _newest(searcher)
    with open_store(scope) as db:
        older, newer = events.count_searchable(db, highest)
        last = events.events_by_id(db, [highest]).get(highest)
    stored_place = session_place(last.session) + last.position if last else 0
    return newer if (older, stored_place) == (searcher.num_docs, place) else None


def _repaired_index(scope: Scope) -> Index | None:
    """Return the index without deleted or rewound events, or None if it must be rebuilt."""
    folder = index_folder(scope)
    with suppress(UnusableIndexError), explained(folder):
        index = open_index(folder, SCHEMA)
        if _unindexed_count(scope, index.searcher()) is not None:
            return index
        with open_store(scope) as db:
            spans = events.unsearchable_spans(db, _newest(index.searcher())[0])
        with index.writer(HEAP_BYTES, 1) as writer:
            for first, last in spans:
                gone = Query.range_query(SCHEMA, "id", FieldType.Integer, first, last)
                writer.delete_documents_by_query(gone)
        index.reload()
        if _unindexed_count(scope, index.searcher()) is not None:
            return index
    return None
