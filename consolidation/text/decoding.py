"""Turn bytes into text, and a note file's text back into the very same bytes."""

import json
import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

encoding_of = json.detect_encoding
"""Return the codec for bytes that start so: UTF-8, UTF-16 or UTF-32, with or without a mark."""

_MARKED = {
    "\ufeff".encode(codec): f"{codec} bom"
    for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
}
_STORED_BYTE = re.compile("[\U0010fe80-\U0010feff]")
"""These stand for the bytes 0x80 to 0xFF in the change log, which cannot hold a lone surrogate."""
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


class UndecodableError(ValueError):
    """The bytes are not text. The message gives the cause and what to do, but not the file."""


def to_text(data: bytes, errors: str = "strict") -> str:
    """Return the text without its byte-order mark. `errors` is as for `bytes.decode`."""
    try:
        return data.decode(encoding_of(data), errors)
    except UnicodeDecodeError as error:
        raise UndecodableError(
            f"It is not valid {error.encoding.upper()}: {error.reason} at byte {error.start + 1:,}."
            " Save it as UTF-8."
        ) from None


@dataclass(frozen=True)
class Decoded:
    """A file's text, with all that is needed to edit it and leave its other bytes alone."""

    raw: str
    """The text with the line ends that it was saved with."""
    encoding: str = "utf-8"
    """A codec's name, followed by ` bom` if the file starts with a byte-order mark."""

    @cached_property
    def text(self) -> str:
        """The text with line feeds for line ends. Every span and anchor refers to this."""
        return self.raw.replace("\r" if self.newline == "\r" else "\r\n", "\n")

    @cached_property
    def newline(self) -> str:
        """The line end that most of the file has, and that new lines get."""
        if "\n" not in self.raw:
            return "\r" if "\r" in self.raw else "\n"
        return "\r\n" if 2 * self.raw.count("\r\n") > self.raw.count("\n") else "\n"

    @cached_property
    def _returns(self) -> list[int]:
        return [m.start() - count for count, m in enumerate(re.finditer("\r\n", self.raw))]

    def raw_offset(self, offset: int) -> int:
        """Return where an offset in `text` lies in `raw`."""
        return offset + bisect_left(self._returns, offset)

    def encode(self) -> bytes:
        codec, _, marked = self.encoding.partition(" ")
        raw = "\ufeff" + self.raw if marked else self.raw
        if codec != "utf-8":
            return raw.encode(codec)
        escaped = _STORED_BYTE.sub(lambda byte: chr(0xDC00 + ord(byte[0]) % 256), raw)
        return escaped.encode(codec, "surrogateescape")


def decode(data: bytes, errors: str = "strict") -> Decoded:
    """Decode a file that may be edited. Raises `UndecodableError` unless it encodes to `data`.

    With `errors="surrogateescape"`, a byte that is not UTF-8 is kept as a stand-in character.
    """
    codec = encoding_of(data)
    mark = data[: len("".encode(codec))]
    raw = _ESCAPED_BYTE.sub(lambda byte: chr(0x10FE00 + ord(byte[0]) % 256), to_text(data, errors))
    decoded = Decoded(raw, _MARKED.get(mark, codec))
    if decoded.encode() != data:
        raise UndecodableError("It holds a private-use character above U+10FE7F. Remove that.")
    return decoded
