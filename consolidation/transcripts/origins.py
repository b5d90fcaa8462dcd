"""Where a transcript began, from its first records alone."""

from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import orjson

from consolidation.transcripts.formats import read_record
from consolidation.transcripts.limits import BadInputError
from consolidation.transcripts.log import Log
from consolidation.transcripts.memory_paths import MemoryPaths
from consolidation.transcripts.records import Lines
from consolidation.transcripts.unpacking import Unpacker

_FIRST_RECORDS = 200


class Origin(NamedTuple):
    """Either is empty if the file does not say, or cannot be read."""

    format: str
    cwd: str


def origin_of(path: Path) -> Origin:
    log = Log(str(path), path.name, 0, MemoryPaths())

    def give_up(place: str, cause: str) -> None:
        log.unknown += 1
        if log.unknown > _FIRST_RECORDS:
            raise BadInputError(cause)

    with suppress(OSError, BadInputError), path.open("rb") as file:
        stream = Unpacker(path.stat().st_size).plain(file)
        for value in islice(Lines(stream, give_up), _FIRST_RECORDS):
            with suppress(ValueError, RecursionError, orjson.JSONEncodeError):
                read_record(value, log)
            if log.at.cwd:
                break
    return Origin(log.at.format, log.at.cwd)
