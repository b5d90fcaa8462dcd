"""The index of notes and pages on disk. It follows the folder, and rereads only what changed."""

import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from tantivy import Index, Searcher

from consolidation.memory import Memory, load_memory
from consolidation.memory.files import fingerprint
from consolidation.memory.folder import refresh_mirror
from consolidation.memory.layout import layout_of
from consolidation.memory.notes import Document
from consolidation.scope import Scope
from consolidation.search import indexes
from consolidation.search.embeddings import text_key
from consolidation.search.texts import SCHEMA, fill, to_embed, written
from consolidation.tally import Tally
from consolidation.text.words import digest
from consolidation.transcripts.redaction import redact

NAME = "notes"
CHECKED_DIGITS = 12
MOST_WITHDRAWN = 0.1
"""Withdrawn rows skew the counts of words, so the index starts again above this share of them."""

_MARKUP = re.compile(r"<!--.*?-->|(?<=\])\([^)\n]*\)", re.DOTALL)


class Card(NamedTuple):
    """Where a note or page is. A page has no note id, and a withdrawn row no path."""

    path: str = ""
    note: str = ""
    start: int = 0
    end: int = 0
    checksum: str = ""
    second: int = 0
    key: int = 0

    @property
    def layer(self) -> str:
        return "notes" if self.note else "wiki" if self.path else ""

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(self.second, UTC)


@dataclass(frozen=True)
class _Catalogue:
    settings: str
    fingerprint: str = ""
    cards: list[Card] = field(default_factory=list)
    """One for each row of the index."""
    files: dict[str, tuple[list[int], str]] = field(default_factory=dict)
    """For each file that holds no index line: its version, and a hash of the lines about it."""


def page_words(text: str) -> str:
    """A page without its comments and the targets of its links."""
    return _MARKUP.sub("", text)


def open_catalogue(scope: Scope, tally: Tally, *, rebuild: bool) -> tuple[list[Card], Searcher]:
    """The cards and their index, level with the folder."""
    folder, settings = scope.cache / NAME, digest(repr(layout_of(scope)), *scope.options.redact)
    with indexes.cache_lock(scope, NAME):
        refresh_mirror(scope, tally)
        now = fingerprint(scope)
        with suppress(OSError, zlib.error, indexes.UnusableIndexError), indexes.explained(folder):
            old, index = _load(folder), indexes.open_index(folder, SCHEMA)
            if old.settings == settings and not rebuild:
                if old.fingerprint == now:
                    return old.cards, index.searcher()
                if sum(not card.path for card in old.cards) <= MOST_WITHDRAWN * len(old.cards):
                    return _update(scope, tally, index, old, now)
        indexes.make_cache(scope)
        with indexes.explained(folder):
            index = indexes.new_index(folder, SCHEMA)
            return _update(scope, tally, index, _Catalogue(settings), now)


def _load(folder: Path) -> _Catalogue:
    settings, seen, rows, files = json.loads(zlib.decompress((folder / "catalogue").read_bytes()))
    return _Catalogue(settings, seen, list(map(Card._make, rows)), files)


def _update(
    scope: Scope, tally: Tally, index: Index, old: _Catalogue, now: str
) -> tuple[list[Card], Searcher]:
    """The catalogue is removed first and written last, so an index that has one matches it."""
    memory, unchanged = _reread(scope, tally, old)
    listed = list(_list(memory))
    cards = [card if card.path in unchanged else Card() for card in old.cards]
    withdrawn = [row for row, card in enumerate(old.cards) if card.path and not cards[row].path]
    texts = (redact(text, scope.options.redact) for _, text in listed)
    file = scope.cache / NAME / "catalogue"
    file.unlink(missing_ok=True)
    searcher = fill(index, texts, first=len(cards), withdrawn=withdrawn)
    cards += (card for card, _ in listed)
    files = {
        path: (memory.versions[path], _lines_about(memory, path))
        for path, document in memory.documents.items()
        if not document.entries
    }
    file.write_bytes(zlib.compress(json.dumps([old.settings, now, cards, files]).encode(), 1))
    indexes.make_private(file.parent)
    return cards, searcher


def _reread(scope: Scope, tally: Tally, old: _Catalogue) -> tuple[Memory, set[str]]:
    """The memory with a blank in place of each file whose cards still hold, and those files."""
    blank = Document("", "", "", datetime.now(UTC))
    versions = {path: tuple(version) for path, (version, _) in old.files.items()}
    known = Memory(layout_of(scope), dict.fromkeys(versions, blank), versions)
    memory = load_memory(scope, tally, known, keep=False)
    kept = {
        path: document
        for path, document in memory.documents.items()
        if document is not blank or old.files[path][1] == _lines_about(memory, path)
    }
    if len(kept) < len(memory.documents):  # A note is also found by its index line.
        versions = {path: memory.versions[path] for path in kept}
        known = replace(memory, documents=kept, versions=versions)
        memory = load_memory(scope, tally, known, keep=False)
    return memory, {path for path, document in memory.documents.items() if document is blank}


def _lines_about(memory: Memory, path: str) -> str:
    entries = memory.entries_to.get(path)
    return digest(*(entry.hook for entry in entries)) if entries else ""


def _list(memory: Memory) -> Iterator[tuple[Card, str]]:
    """Each note and page, with the text that it is found by."""
    for note in memory.notes:
        check = memory.documents[note.path].checksum[:CHECKED_DIGITS]
        second, key = int(written(note, memory).timestamp()), text_key(to_embed(note))
        yield Card(note.path, note.id, note.start, note.end, check, second, key), note.searchable
    for path, text in memory.pages.items():
        page, words = memory.documents[path], page_words(text)
        check, second = page.checksum[:CHECKED_DIGITS], int(page.modified.timestamp())
        yield Card(path, "", 0, len(text), check, second, text_key(words)), words
