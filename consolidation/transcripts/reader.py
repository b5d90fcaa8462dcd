"""Read transcript files into batches, each from its bookmark, or only see where one was written."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import orjson

from consolidation.options import Options
from consolidation.tally import Problem
from consolidation.transcripts.batch import EventBatch, hash64
from consolidation.transcripts.databases import DatabaseFormat, format_of_database
from consolidation.transcripts.databases.sqlite import (
    AgentDatabase,
    DatabaseError,
    StoredSession,
    is_sqlite,
    open_database,
)
from consolidation.transcripts.discovery import (
    Bookmark,
    is_host_data,
    printable,
    seal,
    size_and_mtime,
)
from consolidation.transcripts.formats import format_of, read_record
from consolidation.transcripts.json_records import TOO_DEEP, JsonItems, JsonLines, split_records
from consolidation.transcripts.limits import MB, PROBLEMS_PER_FILE, BadInputError
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.sources.memory_paths import MemoryPaths
from consolidation.transcripts.unpacking import Stream, Unpacker

FIRST_BATCH_BYTES, BATCH_BYTES = 2 * MB, 8 * MB
"""Batches start small, so that storing and indexing start early, and then double in size."""
_MOST_BAD_RECORDS = 10_000
"""A file is given up after this many records of no format, or this many bad ones in a row."""
_SUFFIXES = {".json", ".jsonl", ".ndjson", ".gz", ".zst", ".zip", ".txt", ".log"}

_UNKNOWN = (
    "It is in no known transcript format. Move it out of the transcripts, or convert it to the "
    "line format in docs/schema.md."
)
_NO_MESSAGES = "It looks like {} but gives no messages. A newer version of dream may read it."
_NO_SESSIONS = "It is a database of no known agent. Move it out of the transcripts."
_GARBLED = (
    "It has bytes that are not UTF-8, and the messages with them count as no evidence. "
    "Save it as UTF-8 to have them read."
)
_MISDATED = (
    "It has times that are unreadable, ambiguous or in the future, and were not used. "
    "Write them as 2026-03-10T09:00:00Z, and check the clock of the machine that wrote them."
)

_FIRST_RECORDS = 200


class _Skipped:
    def __init__(self) -> None:
        self.messages: list[str] = []
        self.count = self.in_a_row = 0

    def add(self, place: str, cause: str) -> None:
        self.count += 1
        self.in_a_row += 1
        if self.in_a_row > _MOST_BAD_RECORDS:
            raise BadInputError(f"{place} and the rest were not read, after so many bad ones.")
        if self.count <= PROBLEMS_PER_FILE:
            self.messages.append(f"{place} was skipped: {cause}. Mend it to have it read.")


class Reader:
    """Turns files into batches of bounded size. Bad input becomes a batch's `problems`.

    `is_own` picks sessions by their working directory from a database that has all projects'.
    """

    def __init__(
        self, memory: MemoryPaths, options: Options, is_own: Callable[[str], bool] = lambda _: True
    ) -> None:
        self._memory, self._options, self._is_own = memory, options, is_own
        self._batch, self._batch_bytes = EventBatch(), FIRST_BATCH_BYTES
        self._skipped = _Skipped()

    def read(self, files: Iterable[tuple[Path, Bookmark | None]]) -> Iterator[EventBatch]:
        """Read each file, going on from its bookmark where that is possible."""
        for path, earlier in files:
            try:
                read = self._read_database if is_sqlite(path) else self._read_file
                yield from read(path, earlier)
            except FileNotFoundError:
                continue  # Agents delete old transcripts at any time.
            except OSError as error:
                self._problem(path, f"It cannot be read: {error.strerror}. It is tried next time.")
            except DatabaseError as error:
                self._problem(path, str(error))
        yield self._batch

    def _read_file(self, path: Path, earlier: Bookmark | None) -> Iterator[EventBatch]:
        """Read a file of JSON, or each member of a zip."""
        with path.open("rb", buffering=MB) as opened:
            file: Stream = opened  # type: ignore[assignment]
            status = os.fstat(file.fileno())
            bookmark = Bookmark(printable(path), status.st_size, status.st_mtime_ns)
            unpacker, recognised = Unpacker(status.st_size), False
            try:
                for member, part in unpacker.parts(file):
                    log = self._new_log(bookmark, _session_name(member or printable(path.name)))
                    failure = ""
                    try:
                        if (stream := unpacker.plain(part)) is file:
                            yield from self._read_resumable(file, log, earlier, bookmark)
                        else:
                            yield from self._read_records(self._split(stream), log)
                    except BadInputError as error:
                        failure = str(error)
                    recognised = recognised or not member or bool(log.at.format or failure)
                    self._list_problems(path, log, member, failure)
                if not recognised:
                    self._problem(path, "The zip holds no transcript in a known format.")
            except BadInputError as error:
                self._problem(path, str(error))
        self._batch.bookmarks.append(bookmark)

    def _read_resumable(
        self, file: Stream, log: EventLog, earlier: Bookmark | None, bookmark: Bookmark
    ) -> Iterator[EventBatch]:
        """Read a plain file, skipping the lines read earlier, and note its end in `bookmark`."""
        records: JsonLines | JsonItems
        grown = earlier and earlier.offset and earlier.size < bookmark.size
        if earlier and grown and earlier.seal == seal(file, earlier.offset):
            file.seek(earlier.offset)
            log.restore(earlier.state)
            records = JsonLines(file, self._skipped.add, earlier.offset, earlier.lines)
        else:
            records = self._split(file)
        yield from self._read_records(records, log)
        if isinstance(records, JsonLines) and log.at.format:
            bookmark.offset, bookmark.lines = records.offset, records.number
            bookmark.seal, bookmark.state = seal(file, records.offset), log.save()

    def _split(self, stream: Stream) -> JsonLines | JsonItems:
        return split_records(stream, self._skipped.add, lambda value: bool(format_of(value)))

    def _read_records(self, records: JsonLines | JsonItems, log: EventLog) -> Iterator[EventBatch]:
        for value in records:
            log.garbled = records.garbled
            if cause := self._attempt(read_record, value, log):
                self._skipped.add(records.place, cause)
            if self._batch.size > self._batch_bytes:
                yield self._take_batch(log)
            if log.unknown > _MOST_BAD_RECORDS and not log.at.format:
                return
        half_written = isinstance(records, JsonLines) and records.half_written
        if half_written and not log.at.format and ".jsonl" not in log.path.lower():
            self._skipped.add(records.place, "it is cut short")

    def _read_database(self, path: Path, earlier: Bookmark | None) -> Iterator[EventBatch]:
        """Read each session whose revision has changed. The store drops the events that it has."""
        bookmark = Bookmark(printable(path), *size_and_mtime(path))
        log, elsewhere = self._new_log(bookmark, ""), set()
        saved = earlier.state if earlier and not earlier.offset else b""
        revisions = orjson.loads(saved or b"{}")
        with open_database(path) as db:
            if not (known := format_of_database(db)):
                self._problem(path, _NO_SESSIONS)
                self._batch.bookmarks.append(bookmark)
                return
            for session in known.sessions(db):
                name, revision = str(hash64(session.id)), hash64(repr(session.revision))
                if known.MIXES_PROJECTS and not self._is_own(session.cwd):
                    elsewhere.add(session.cwd)
                elif session.unreadable and name not in revisions:
                    message = f"Session {session.id} was skipped: {session.unreadable}."
                    self._skipped.messages.append(message)
                elif not session.unreadable and revisions.get(name) != revision:
                    yield from self._read_session(db, known, session, log)
                    revisions[name] = revision
        del self._skipped.messages[PROBLEMS_PER_FILE:]
        self._list_problems(path, log)
        bookmark.state = orjson.dumps(revisions)
        bookmark.elsewhere = "\n".join(sorted(elsewhere)) if elsewhere else None
        self._batch.bookmarks.append(bookmark)

    def _read_session(
        self, db: AgentDatabase, known: DatabaseFormat, session: StoredSession, log: EventLog
    ) -> Iterator[EventBatch]:
        log.at.format, self._skipped.in_a_row = known.NAME, 0
        log.begin(session.parent or session.id)
        log.at.cwd, log.at.delegated = session.cwd, bool(session.parent)
        try:
            for number, row in enumerate(known.rows(db, session), 1):
                if cause := self._attempt(known.read, row, session, log):
                    self._skipped.add(f"Row {number} of session {session.id}", cause)
                if self._batch.size > self._batch_bytes:
                    yield self._take_batch(log)
        except BadInputError as error:
            self._skipped.messages.append(f"Session {session.id}: {error}")

    def _attempt(self, read: Callable[..., None], *arguments: Any) -> str:
        """Read one record. Return the cause if it is bad, and "" if it is good."""
        try:
            read(*arguments)
        except (RecursionError, orjson.JSONEncodeError):
            return TOO_DEEP
        except (ValueError, BadInputError) as error:
            return str(error) or "it is malformed"
        self._skipped.in_a_row = 0
        return ""

    def _new_log(self, bookmark: Bookmark, name: str) -> EventLog:
        log = EventLog(bookmark.path, name, bookmark.modified // 1000, self._memory, self._options)
        log.batch, self._skipped = self._batch, _Skipped()
        return log

    def _take_batch(self, log: EventLog) -> EventBatch:
        full = self._batch
        self._batch = log.batch = EventBatch()
        self._batch_bytes = min(2 * self._batch_bytes, BATCH_BYTES)
        return full

    def _list_problems(
        self, path: Path, log: EventLog, member: str = "", failure: str = ""
    ) -> None:
        """List what was wrong with a file or a zip's member. `failure` ended its reading."""
        messages = self._skipped.messages
        if (more := self._skipped.count - len(messages)) > 0:
            messages.append(f"{more:,} more were skipped.")
        if not log.at.format and (log.unknown or messages):
            if is_host_data(PurePosixPath(member).name or path.name) or (member and not messages):
                return
            messages = [" ".join([_UNKNOWN, *messages[:1], failure]).rstrip()]
        elif failure:
            messages.append(failure)
        elif log.unknown and not log.count:
            messages.append(_NO_MESSAGES.format(log.at.format))
        if log.at.format and log.garbled:
            messages.append(_GARBLED)
        if log.misdated:
            messages.append(_MISDATED)
        for message in messages:
            self._problem(path, f"{member}: {message}" if member else message)

    def _problem(self, path: Path, message: str) -> None:
        self._batch.problems.append(Problem(printable(path), message))


def _session_name(file_name: str) -> str:
    """Return the name of a session that has no id: that of its file, without the suffixes."""
    name = PurePosixPath(file_name)
    while name.suffix.lower() in _SUFFIXES:
        name = name.with_suffix("")
    return name.name


class Origin(NamedTuple):
    """A transcript's format and first working directory. Each is "" if it is not known."""

    format: str
    cwd: str
    is_session: bool
    """False if the file holds nothing, or harness text alone."""


def origin_of(path: Path) -> Origin:
    """Return what the first records of a file show about it."""
    log, has_message, number = EventLog(str(path), path.stem, 0, MemoryPaths(), Options()), False, 0

    def skip(place: str, cause: str) -> None:
        log.unknown += 1
        if log.unknown > _FIRST_RECORDS:
            raise BadInputError(cause)

    with suppress(OSError, BadInputError), path.open("rb") as file:
        stream = Unpacker(path.stat().st_size).plain(file)
        for value in islice(split_records(stream, skip, bool), _FIRST_RECORDS):
            number += 1
            with suppress(ValueError, RecursionError, orjson.JSONEncodeError):
                read_record(value, log)
            has_message = has_message or not all(e.is_harness_text for e in log.batch.events)
            if log.at.cwd and has_message:
                break
    undecided = number == _FIRST_RECORDS or bool(log.unknown)
    return Origin(log.at.format, log.at.cwd, has_message or undecided)


def database_directories(path: Path) -> list[str]:
    """Return the working directory of each session in a database, or [] if it is unreadable."""
    with suppress(OSError, BadInputError), open_database(path) as db:
        if known := format_of_database(db):
            return [session.cwd for session in known.sessions(db)]
    return []
