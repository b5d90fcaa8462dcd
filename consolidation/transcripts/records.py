"""Split a stream into JSON records: its lines, or the items of a document, one at a time."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import orjson

from consolidation.transcripts import limits
from consolidation.transcripts.limits import MB, BadInputError
from consolidation.transcripts.unpacking import Stream

Report = Callable[[str, str], None]
"""Called with a place and a cause."""

_LENIENT = json.JSONDecoder(strict=False)
_SURROGATE = re.compile("[\ud800-\udfff]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_LIST_OPENS = re.compile(r'\[|\{\s*"conversations"\s*:\s*\[')
_GAP = re.compile(r"[\s,\ufeff]*")
_FIRST_KEY = re.compile(r'\{\s*"\w+"\s*:')
_PADDING = b" \t\r\n\0" + codecs.BOM_UTF8
TOO_DEEP = f"it is nested far deeper than {limits.NESTING} levels"


def _too_large() -> str:
    return f"it is over {limits.RECORD_BYTES // MB} MB or {limits.RECORD_VALUES:,} values"


def _crowded(text: str) -> bool:
    return sum(map(text.count, ",[{")) > limits.RECORD_VALUES


def _encodable(value: Any) -> Any:
    """The value with each half of a surrogate pair replaced, since UTF-8 cannot hold one."""
    try:
        orjson.dumps(value)
    except orjson.JSONEncodeError:
        return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    return value


def parse(line: bytes) -> Any:
    """One JSON value. Bytes that are not UTF-8 and lone surrogates become U+FFFD."""
    if len(line) > limits.RECORD_VALUES and _crowded(line.decode("latin-1")):
        raise BadInputError(_too_large())
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        pass
    try:
        return _encodable(_LENIENT.decode(line.strip(_PADDING).decode(errors="replace")))
    except RecursionError:
        raise BadInputError(TOO_DEEP) from None
    except ValueError as error:
        raise BadInputError(_not_json(error)) from None


def _not_json(error: ValueError) -> str:
    cause = error.msg if isinstance(error, json.JSONDecodeError) else "a number is too long"
    return f"it is not valid JSON ({cause.removesuffix(' at').lower()})"


def holds_lines(head: bytes) -> bool:
    """Whether a stream that starts so has a record on each line, and is not one document."""
    first, *others = head.lstrip(_PADDING).split(b"\n", 50)
    first, others = first.rstrip(), [line.rstrip() for line in others[:49] if line.strip()]
    if not _LIST_OPENS.match(first[:80].decode("latin-1")) and (not others or first[:1] != b"{"):
        return True
    whole = [line[:1] + line[-1:] in (b"{}", b"[]") for line in others]
    if first[-1:] in (b"[", b"{", b",") and not all(whole):
        return False
    return any(whole) and first != b"["


class Lines:
    """A record on each line. `offset` and `number` stand after the last line that was whole."""

    def __init__(self, stream: Stream, report: Report, offset: int = 0, number: int = 0) -> None:
        self._stream, self._report = stream, report
        self.offset, self.number = offset, number
        self.waiting = b""
        """The start of a last line that is only half written."""

    @property
    def place(self) -> str:
        return f"Line {self.number + 1}"

    def __iter__(self) -> Iterator[Any]:
        while line := self._stream.readline(limits.RECORD_BYTES + 1):
            size, ended = len(line), line.endswith(b"\n")
            if size > limits.RECORD_BYTES:
                self._report(self.place, _too_large())
                while not ended and (line := self._stream.readline(MB)):
                    size, ended = size + len(line), line.endswith(b"\n")
            elif line[0] == ord("{") or line.strip(_PADDING):
                try:
                    record = parse(line)
                except BadInputError as error:
                    if not ended and str(error).startswith("it is not"):
                        self.waiting = line.lstrip(_PADDING)[:80]
                        return
                    self._report(self.place, str(error))
                else:
                    yield record
            self.offset += size
            self.number += ended


class Items:
    """The items of a document's outer list, or the document itself, in bounded memory."""

    def __init__(self, stream: Stream, report: Report) -> None:
        self._stream, self._report = stream, report
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._text, self._at = "", 0
        self._number = self._lines = 0
        self._in_list = False

    @property
    def place(self) -> str:
        return f"Item {self._number}" if self._in_list else "The document"

    def __iter__(self) -> Iterator[Any]:
        self._skip_gap()
        opening = _LIST_OPENS.match(self._text, self._at)
        if opening:
            self._at, self._in_list = opening.end(), True
        while self._skip_gap():
            if self._in_list and self._text[self._at] == "]":
                self._at += 1
                if self._skip_gap() and opening and opening.group() == "[":
                    self._report("What follows the list", "it is not part of the document")
                return
            self._number += 1
            first_key = _FIRST_KEY.match(self._text, self._at)
            try:
                yield self._value()
            except BadInputError as error:
                self._report(self.place, str(error))
                if not (first_key and self._in_list and self._skip_to(first_key.group())):
                    raise BadInputError("Nothing after that could be read.") from None
        if self._in_list:
            raise BadInputError(f"It is cut short after item {self._number}. Save it again.")

    def _more(self, size: int = MB) -> bool:
        chunk = self._stream.read(size)
        self._lines += self._text.count("\n", 0, self._at)
        self._text, self._at = self._text[self._at :] + self._decoder.decode(chunk, not chunk), 0
        return bool(chunk)

    def _skip_gap(self) -> bool:
        """Move to the next value, and say whether there is one."""
        while True:
            if gap := _GAP.match(self._text, self._at):
                self._at = gap.end()
            if len(self._text) - self._at > 256 or not self._more():
                return self._at < len(self._text)

    def _skip_to(self, opening: str) -> bool:
        """After a bad item, move to the next one that opens the same way."""
        self._at += 1
        while (found := self._text.find(opening, self._at)) < 0:
            self._at = max(self._at, len(self._text) - len(opening))
            if not self._more():
                return False
        self._at = found
        return True

    def _value(self) -> Any:
        while True:
            try:
                value, end = _LENIENT.raw_decode(self._text, self._at)
                if _SURROGATE_ESCAPE.search(self._text, self._at, end):
                    value = _encodable(value)
            except RecursionError:
                raise BadInputError(TOO_DEEP) from None
            except json.JSONDecodeError as error:
                held = len(self._text) - self._at
                cut = error.msg.startswith("Unterminated") or len(self._text) - error.pos < 16
                line = self._lines + error.lineno
                if not cut or not self._more(max(MB, min(held, 8 * MB))):
                    raise BadInputError(f"{_not_json(error)} at line {line}") from None
                if held > limits.RECORD_BYTES or (held > MB and _crowded(self._text)):
                    raise BadInputError(_too_large()) from None
            except ValueError as error:
                raise BadInputError(_not_json(error)) from None
            else:
                self._at = end
                return value
