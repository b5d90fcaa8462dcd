"""Turn a note file's bytes into text and back without changing one of them."""

import codecs
import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

# A byte that is not UTF-8 stands in the text as a private-use character. Unlike a lone surrogate,
# that is valid in DuckDB, JSON and requests.
_STRAY = 0x10FE00
_STRAYS = re.compile("[\U0010fe80-\U0010feff]")
_UNUSUAL = re.compile("[\udc80-\udcff\U0010fe80-\U0010feff]")
_TO_STRAY = {0xDC00 + byte: _STRAY + byte for byte in range(0x80, 0x100)}
_FROM_STRAY = {stray: surrogate for surrogate, stray in _TO_STRAY.items()}
_MARKS = {
    "utf-8": codecs.BOM_UTF8,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
}


@dataclass(frozen=True)
class Decoded:
    """A file's text as it was saved, and the same text with plain line ends."""

    raw: str
    encoding: str = "utf-8"
    """A codec's name, followed by ` bom` if the file starts with one."""

    @cached_property
    def text(self) -> str:
        """What every span and anchor refers to."""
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
        """Where an offset in `text` lies in `raw`."""
        return offset + bisect_left(self._returns, offset)

    def encode(self) -> bytes:
        codec, _, marked = self.encoding.partition(" ")
        if codec == "utf-8":
            raw = self.raw.translate(_FROM_STRAY) if _STRAYS.search(self.raw) else self.raw
            data = raw.encode(codec, "surrogateescape")
        else:
            data = self.raw.encode(codec)
        return (_MARKS[codec] if marked else b"") + data


def decode(data: bytes) -> Decoded:
    """Any bytes at all, such that `decode(data).encode() == data`."""
    codec = next((codec for codec, mark in _MARKS.items() if data.startswith(mark)), "")
    body = data[len(_MARKS[codec]) :] if codec else data
    suffix = " bom" if codec else ""
    if not codec and 4 * data.count(0) > len(data):
        codec = "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"
    if codec.startswith("utf-16"):
        try:
            return Decoded(body.decode(codec), codec + suffix)
        except UnicodeDecodeError:
            body, suffix = data, ""
    text = body.decode("utf-8", "surrogateescape")
    if not text.isascii() and _UNUSUAL.search(text):
        # A real character from the stray range is kept as its four bytes, so nothing collides.
        text = _STRAYS.sub(lambda m: m[0].encode().decode("ascii", "surrogateescape"), text)
        text = text.translate(_TO_STRAY)
    return Decoded(text, "utf-8" + suffix)


def readable(text: str) -> str:
    """Text to show or to copy into a page, with each stray byte read as Windows-1252."""
    return _STRAYS.sub(lambda m: bytes([ord(m[0]) - _STRAY]).decode("cp1252", "replace"), text)
