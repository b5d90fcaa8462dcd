"""Find the working directory of a transcript's sessions, without reading all of it."""

from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import orjson

from consolidation.options import Options
from consolidation.transcripts.databases import format_of_database
from consolidation.transcripts.databases.sqlite import open_database
from consolidation.transcripts.formats import read_record
from consolidation.transcripts.json_records import split_records
from consolidation.transcripts.limits import BadInputError
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.sources.memory_paths import MemoryPaths
from consolidation.transcripts.unpacking import Unpacker

_FIRST_RECORDS = 200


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
