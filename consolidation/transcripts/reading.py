"""Read changed files into batches, from where each was left."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

import orjson

from consolidation.options import Options
from consolidation.tally import Problem
from consolidation.transcripts import limits
from consolidation.transcripts.bookmarks import Bookmark, printable, stamp
from consolidation.transcripts.databases import Schema, schema_of
from consolidation.transcripts.databases.sqlite import (
    Database,
    DatabaseError,
    StoredSession,
    is_database,
    open_database,
)
from consolidation.transcripts.discovery import is_host_data
from consolidation.transcripts.formats import format_of, read_record
from consolidation.transcripts.limits import MB, BadInputError
from consolidation.transcripts.log import Batch, Log, digest
from consolidation.transcripts.memory_paths import MemoryPaths
from consolidation.transcripts.records import TOO_DEEP, Items, Lines, holds_lines
from consolidation.transcripts.unpacking import Stream, Unpacker

FIRST_BATCH_CHARACTERS, BATCH_CHARACTERS = 4 * MB, 16 * MB
"""Each costs an open of the store. They start small and double, so that the index is kept busy."""
_PATIENCE = 10_000
"""A file is given up after this many records of no format, or bad ones in a row."""
_SUFFIXES = {".json", ".jsonl", ".ndjson", ".gz", ".zst", ".zip", ".txt", ".log"}
_UNKNOWN = (
    "It is in no known transcript format. Move it out of the transcripts, or convert it to the "
    "line format in docs/transcripts.md."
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


@dataclass
class Delivery:
    """A batch, with the files that it finishes. They are stored together or not at all."""

    batch: Batch = field(default_factory=Batch)
    bookmarks: list[Bookmark] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


class Reader:
    """Turns files into deliveries of bounded size.

    `is_own` picks sessions by their working directory from a database that has all projects'.
    """

    def __init__(
        self, memory: MemoryPaths, options: Options, is_own: Callable[[str], bool] = lambda _: True
    ) -> None:
        self._memory, self._options, self._is_own = memory, options, is_own
        self._delivery, self._room = Delivery(), FIRST_BATCH_CHARACTERS
        self._faults: list[str] = []
        self._fault_count = self._faults_in_a_row = 0

    def read(self, files: Sequence[tuple[Path, Bookmark | None]]) -> Iterator[Delivery]:
        for path, bookmark in files:
            try:
                if is_database(path):
                    yield from self._database(path, bookmark)
                    continue
                with path.open("rb", buffering=MB) as file:
                    yield from self._file(path, file, bookmark)  # type: ignore[arg-type]
            except FileNotFoundError:
                continue  # Hosts delete old transcripts at any time.
            except OSError as error:
                self._problem(path, f"It cannot be read: {error.strerror}. It is tried next time.")
            except DatabaseError as error:
                self._problem(path, str(error))
        yield self._delivery

    def _problem(self, path: object, message: str) -> None:
        self._delivery.problems.append(Problem(printable(path), message))

    def _fault(self, place: str, cause: str) -> None:
        self._fault_count += 1
        self._faults_in_a_row += 1
        if self._faults_in_a_row > _PATIENCE:
            raise BadInputError(f"{place} and the rest were not read, after so many bad ones.")
        if self._fault_count <= limits.PROBLEMS_PER_FILE:
            self._faults.append(f"{place} was skipped: {cause}. Mend it to have it read.")

    def _new_log(self, bookmark: Bookmark, name: str) -> Log:
        self._faults, self._fault_count, self._faults_in_a_row = [], 0, 0
        return Log(bookmark.path, name, bookmark.modified // 1000, self._memory, self._options)

    def _database(self, path: Path, earlier: Bookmark | None) -> Iterator[Delivery]:
        """Read each session whose revision has changed. The store drops what it already has."""
        bookmark = Bookmark(printable(path), *stamp(path))
        log, others = self._new_log(bookmark, ""), set()
        done = (
            orjson.loads(earlier.state) if earlier and earlier.state and not earlier.offset else {}
        )
        with open_database(path) as db:
            if not (schema := schema_of(db)):
                self._problem(path, _NO_SESSIONS)
                self._delivery.bookmarks.append(bookmark)
                return
            for session in schema.sessions(db):
                name, revision = str(digest(session.id)), digest(repr(session.revision))
                if schema.FILED_TOGETHER and not self._is_own(session.cwd):
                    others.add(session.cwd)
                elif session.unreadable and name not in done:
                    self._faults.append(f"Session {session.id} was skipped: {session.unreadable}.")
                elif not session.unreadable and done.get(name) != revision:
                    yield from self._session(db, schema, session, log)
                    done[name] = revision
        del self._faults[limits.PROBLEMS_PER_FILE :]
        self._conclude(path, "", log, "")
        bookmark.state = orjson.dumps(done)
        bookmark.elsewhere = "\n".join(sorted(others)) if others else None
        self._delivery.bookmarks.append(bookmark)

    def _session(
        self, db: Database, schema: Schema, session: StoredSession, log: Log
    ) -> Iterator[Delivery]:
        log.at.format, self._faults_in_a_row = schema.NAME, 0
        log.begin(session.id)
        log.at.cwd = session.cwd
        try:
            for number, row in enumerate(schema.rows(db, session), 1):
                place = f"Row {number} of session {session.id}"
                yield from self._add(partial(schema.read, row, session, log), place, log)
        except BadInputError as error:
            self._faults.append(f"Session {session.id}: {error}")

    def _add(self, read: Callable[[], None], place: str, log: Log) -> Iterator[Delivery]:
        """Read one record, and hand the batch over if that has filled it."""
        log.batch = self._delivery.batch
        try:
            read()
        except (RecursionError, orjson.JSONEncodeError):
            self._fault(place, TOO_DEEP)
        except (ValueError, BadInputError) as error:
            self._fault(place, str(error))
        else:
            self._faults_in_a_row = 0
        if log.batch.characters > self._room:
            yield self._delivery
            self._delivery, self._room = Delivery(), min(2 * self._room, BATCH_CHARACTERS)

    def _file(self, path: Path, file: Stream, earlier: Bookmark | None) -> Iterator[Delivery]:
        status = os.fstat(file.fileno())
        bookmark = Bookmark(printable(path), status.st_size, status.st_mtime_ns)
        unpacker, known = Unpacker(status.st_size), False
        try:
            for member, part in unpacker.parts(file):
                name = _session_name(member or printable(path.name))
                log, failure = self._new_log(bookmark, name), ""
                try:
                    stream = unpacker.plain(part)
                    if stream is file:
                        yield from self._plain_file(file, log, earlier, bookmark)
                    else:
                        yield from self._records(self._split(stream), log)
                except BadInputError as error:
                    failure = str(error)
                known = known or not member or bool(log.at.format or failure)
                self._conclude(path, member, log, failure)
            if not known:
                self._problem(path, "The zip holds no transcript in a known format.")
        except BadInputError as error:
            self._problem(path, str(error))
        self._delivery.bookmarks.append(bookmark)

    def _split(self, stream: Stream) -> Lines | Items:
        if holds_lines(stream.peek(MB)):
            return Lines(stream, self._fault)
        return Items(stream, self._fault, lambda value: bool(format_of(value)))

    def _plain_file(
        self, file: Stream, log: Log, earlier: Bookmark | None, bookmark: Bookmark
    ) -> Iterator[Delivery]:
        source: Lines | Items
        grown = earlier and earlier.offset and earlier.size < bookmark.size
        if earlier and grown and earlier.seal == _seal(file, earlier.offset):
            file.seek(earlier.offset)
            log.restore(earlier.state)
            source = Lines(file, self._fault, earlier.offset, earlier.lines)
        else:
            source = self._split(file)
        yield from self._records(source, log)
        if isinstance(source, Lines) and log.at.format:
            bookmark.offset, bookmark.lines = source.offset, source.number
            bookmark.seal, bookmark.state = _seal(file, source.offset), log.save()

    def _records(self, source: Lines | Items, log: Log) -> Iterator[Delivery]:
        for value in source:
            log.garbled = source.garbled
            yield from self._add(partial(read_record, value, log), source.place, log)
            if not log.at.format and log.unknown > _PATIENCE:
                return
        waiting = isinstance(source, Lines) and source.waiting
        if waiting and not log.at.format and ".jsonl" not in log.path.lower():
            self._fault(source.place, "it is cut short")

    def _conclude(self, path: Path, member: str, log: Log, failure: str) -> None:
        """List what was wrong with one file, or one member of a zip."""
        messages = list(self._faults)
        if (more := self._fault_count - len(messages)) > 0:
            messages.append(f"{more:,} more were skipped.")
        if not log.at.format and (log.unknown or messages):
            expected = is_host_data(PurePosixPath(member).name or path.name)
            if expected or (member and not messages):
                return
            messages = [" ".join([_UNKNOWN, *messages[:1], failure]).rstrip()]
        elif failure:
            messages.append(failure)
        elif log.unknown and not log.at.keys:
            messages.append(_NO_MESSAGES.format(log.at.format))
        if log.at.format and log.garbled:
            messages.append(_GARBLED)
        if log.misdated:
            messages.append(_MISDATED)
        for message in messages:
            self._problem(path, f"{member}: {message}" if member else message)


def _session_name(file_name: str) -> str:
    """What to call a session that has no id."""
    name = PurePosixPath(file_name)
    while name.suffix.lower() in _SUFFIXES:
        name = name.with_suffix("")
    return name.name


def _seal(file: Stream, offset: int) -> str:
    """A hash of both ends of what was read, which tells a grown file from a rewritten one."""
    size = min(offset, 1 << 16)
    ends = (os.pread(file.fileno(), size, start) for start in (0, offset - size))
    return hashlib.sha256(b"".join(ends)).hexdigest()[:32]
