"""Find forgotten text in transcript files, and remove it from those that dream recorded."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from consolidation.atomic import write_bytes
from consolidation.transcripts.erasure import TextFilter
from consolidation.transcripts.limits import MB, BadInputError
from consolidation.transcripts.unpacking import Unpacker

_OLDER_ENCODINGS = ("cp1252", "cp1250", "cp1251", "cp1253", "cp932", "gb18030", "big5", "euc_kr")
_OVERLAP = 20_000


def holds(file: Path, texts: TextFilter) -> bool:
    """Return whether the file holds one of the texts, however it is packed, or is unreadable."""
    try:
        return file.is_file() and any(in_bytes(piece, texts) for piece in _pieces(file))
    except (OSError, BadInputError):
        return True


def in_bytes(data: bytes, texts: TextFilter) -> bool:
    """Return whether the bytes spell one of the texts in any common encoding."""
    text = data.decode("utf-8", "replace")
    if b"\0" in data:
        others = [data[start:].decode("utf-16-le", "replace") for start in (0, 1)]
    elif "\ufffd" in text.strip("\ufffd"):  # A piece of a file may start or end in mid-character.
        others = [data.decode(encoding, "replace") for encoding in _OLDER_ENCODINGS]
    else:
        others = []
    return any(map(texts.spans, [text, *others]))


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Return a JSON value with each of its strings changed."""
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def scrub_recording(file: Path, texts: TextFilter) -> None:
    """Empty each recorded message that holds one of the texts. The store keeps the rest of it.

    With only the words cut out, the next ingest would take it for a new message.
    """
    rewrite_lines(file, lambda _, line: _emptied(line, texts) if in_bytes(line, texts) else line)


def rewrite_lines(file: Path, change: Callable[[int, bytes], bytes]) -> None:
    """Replace each line by `change(index, line)`. The file is written only if a line differs."""
    lines = file.read_bytes().split(b"\n")
    if (changed := [change(index, line) for index, line in enumerate(lines)]) != lines:
        write_bytes(file, b"\n".join(changed))


def _emptied(line: bytes, texts: TextFilter) -> bytes:
    with suppress(ValueError, TypeError, KeyError):
        message = json.loads(line)
        session = texts.session_id(message["session"])
        sender = {"sender": texts(message["sender"])} if "sender" in message else {}
        return json.dumps(message | sender | {"content": "", "session": session}).encode()
    return b""


def _pieces(file: Path) -> Iterator[bytes]:
    """Yield the unpacked contents in pieces that overlap, so that no text is cut in two."""
    unpacker = Unpacker(file.stat().st_size)
    with file.open("rb") as opened:
        for _, part in unpacker.parts(opened):
            stream, tail = unpacker.plain(part), b""
            while piece := stream.read(MB):
                yield tail + piece
                tail = piece[-_OVERLAP:]
