"""Where a transcript's sessions began, from its first records alone."""

from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import orjson

from consolidation.options import Options
from consolidation.transcripts.databases import schema_of
from consolidation.transcripts.databases.sqlite import open_database
from consolidation.transcripts.formats import read_record
from consolidation.transcripts.limits import MB, BadInputError
from consolidation.transcripts.log import Log
from consolidation.transcripts.memory_paths import MemoryPaths
from consolidation.transcripts.records import Items, Lines, holds_lines
from consolidation.transcripts.unpacking import Unpacker

_FIRST_RECORDS = 200


class Origin(NamedTuple):
    """The format and the directory are empty if the file does not say, or cannot be read."""

    format: str
    cwd: str
    is_session: bool
    """False if it holds nothing, or harness text alone."""


def origin_of(path: Path) -> Origin:
    log, spoken, number = Log(str(path), path.stem, 0, MemoryPaths(), Options()), False, 0

    def give_up(place: str, cause: str) -> None:
        log.unknown += 1
        if log.unknown > _FIRST_RECORDS:
            raise BadInputError(cause)

    with suppress(OSError, BadInputError), path.open("rb") as file:
        stream = Unpacker(path.stat().st_size).plain(file)
        by_line = holds_lines(stream.peek(MB))
        source = Lines(stream, give_up) if by_line else Items(stream, give_up, bool)
        for value in islice(source, _FIRST_RECORDS):
            number += 1
            with suppress(ValueError, RecursionError, orjson.JSONEncodeError):
                read_record(value, log)
            spoken = spoken or not all(draft.is_harness_text for draft in log.batch.drafts)
            if log.at.cwd and spoken:
                break
    undecided = number == _FIRST_RECORDS or bool(log.unknown)
    return Origin(log.at.format, log.at.cwd, spoken or undecided)


def database_directories(path: Path) -> list[str]:
    """The working directory of each session in a database. Empty if it cannot be read."""
    with suppress(OSError, BadInputError), open_database(path) as db:
        if schema := schema_of(db):
            return [session.cwd for session in schema.sessions(db)]
    return []
