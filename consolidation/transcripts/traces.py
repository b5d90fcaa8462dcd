"""Find forgotten text in transcript files, and take it out of those that we recorded."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from consolidation.transcripts.erasure import TextFilter
from consolidation.transcripts.limits import MB, BadInputError
from consolidation.transcripts.unpacking import Unpacker

_ESCAPES = re.compile(r'(?:\\(?:u[0-9a-fA-F]{4}|["\\/nrt]))+')
_OVERLAP = 20_000


def holds(file: Path, texts: TextFilter) -> bool:
    """Whether the file holds one of the texts, however it is packed or escaped."""
    with suppress(OSError, BadInputError):
        return any(texts.spans(_unescaped(piece)) for piece in _pieces(file))
    return False


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value with each of its strings changed."""
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def scrub_recording(file: Path, texts: TextFilter) -> None:
    """Empty each message that holds one of the texts. The store keeps the rest of it.

    With only the words cut out, the next ingest would take it for a new message.
    """
    lines = file.read_bytes().split(b"\n")
    kept = [_emptied(line) if texts.spans(_unescaped(line)) else line for line in lines]
    if kept != lines:
        draft = file.with_suffix(".tmp")
        draft.touch(0o600)
        draft.write_bytes(b"\n".join(kept))
        draft.replace(file)


def _emptied(line: bytes) -> bytes:
    with suppress(ValueError, TypeError):
        return json.dumps(json.loads(line) | {"content": ""}).encode()
    return b""


def _pieces(file: Path) -> Iterator[bytes]:
    unpacker = Unpacker(file.stat().st_size)
    with file.open("rb") as opened:
        for _, part in unpacker.parts(opened):
            stream, tail = unpacker.plain(part), b""
            while piece := stream.read(MB):
                yield tail + piece
                tail = piece[-_OVERLAP:]


def _unescaped(data: bytes) -> str:
    return _ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), data.decode("utf-8", "replace"))
