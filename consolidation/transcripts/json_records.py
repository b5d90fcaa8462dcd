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
"""Called with the place of a bad record, such as "Line 3", and the cause."""

_LENIENT = json.JSONDecoder(strict=False)
_SURROGATE = re.compile("[\ud800-\udfff]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_LIST_OPENS = re.compile(r'\[|\{\s*"conversations"\s*:\s*\[')
_GAP = re.compile(r"[\s,\ufeff]*")
_FIRST_KEY = re.compile(r'\{\s*"\w+"\s*:')
_PADDING = b" \t\r\n\0" + codecs.BOM_UTF8
_RECOVERY_ATTEMPTS = 20
TOO_DEEP = f"it is nested far deeper than {limits.NESTING} levels"
_TOO_LARGE = f"it is over {limits.RECORD_BYTES // MB} MB or {limits.RECORD_VALUES:,} values"


def split_records(
    stream: Stream, report: Report, is_item: Callable[[Any], bool]
) -> "JsonLines | JsonItems":
    """Return the stream's records. `is_item` recognises the next good one after a damaged item."""
    if _holds_lines(stream.peek(MB)):
        return JsonLines(stream, report)
    return JsonItems(stream, report, is_item)


def _has_too_many_values(text: str) -> bool:
    return sum(map(text.count, ",[{")) > limits.RECORD_VALUES


def _encodable(value: Any) -> Any:
    """Return the value with each lone surrogate replaced, since UTF-8 cannot hold one."""
    try:
        orjson.dumps(value)
    except orjson.JSONEncodeError:
        return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    return value


def parse(data: bytes) -> tuple[Any, bool]:
    """Return one JSON value, and whether it had bytes that are not UTF-8.

    Those bytes and lone surrogates become U+FFFD.
    """
    if len(data) > limits.RECORD_VALUES and _has_too_many_values(data.decode("latin-1")):
        raise BadInputError(_TOO_LARGE)
    try:
        return orjson.loads(data), False
    except orjson.JSONDecodeError:
        garbled = data.decode(errors="replace").encode() != data
    try:
        return _encodable(_LENIENT.decode(data.strip(_PADDING).decode(errors="replace"))), garbled
    except RecursionError:
        raise BadInputError(TOO_DEEP) from None
    except ValueError as error:
        raise BadInputError(_not_json(error)) from None


def _not_json(error: ValueError) -> str:
    cause = error.msg if isinstance(error, json.JSONDecodeError) else "a number is too long"
    return f"it is not valid JSON ({cause.removesuffix(' at').lower()})"


def _holds_lines(head: bytes) -> bool:
    """Return whether a stream with this start has a record on each line, or is one document."""
    first, *others = (line.rstrip() for line in head.lstrip(_PADDING).split(b"\n", 50)[:50])
    whole = [line[:1] + line[-1:] in (b"{}", b"[]") for line in others if line]
    if _LIST_OPENS.match(first[:80].decode("latin-1")):
        return any(whole) and first[-1:] not in (b"[", b"{", b",")
    if first[:1] != b"{" or first[-1:] == b"}" or not whole:
        return True
    return 2 * sum(whole) > len(whole)


class JsonLines:
    """The records on the lines of a stream. `offset` and `number` count the whole lines read."""

    def __init__(self, stream: Stream, report: Report, offset: int = 0, number: int = 0) -> None:
        self._stream, self._report = stream, report
        self.offset, self.number = offset, number
        self.half_written = False
        """The last line is cut short. The agent may still be writing it."""
        self.garbled = False
        """Some bytes so far were not UTF-8."""

    @property
    def place(self) -> str:
        return f"Line {self.number + 1}"

    def __iter__(self) -> Iterator[Any]:
        blanks = 0
        while line := self._stream.readline(limits.RECORD_BYTES + 1):
            size, ended = len(line), line.endswith(b"\n")
            if size > limits.RECORD_BYTES:
                self._report(self.place, _TOO_LARGE)
                while not ended and (line := self._stream.readline(MB)):
                    size, ended = size + len(line), line.endswith(b"\n")
            elif line[:1] == b"{" or line.lstrip(_PADDING).startswith((b"{", b"[")):
                try:
                    record, garbled = parse(line)
                except BadInputError as error:
                    if not ended:
                        self.half_written = True
                        return
                    self._report(self.place, str(error))
                else:
                    self.garbled = self.garbled or garbled
                    yield record
            elif line.strip(_PADDING):
                self._report(self.place, "it is not a JSON object")
            elif (blanks := blanks + 1) % 1000 == 0:
                self._skip_blank_lines()
            self.offset += size
            self.number += ended

    def _skip_blank_lines(self) -> None:
        ahead = self._stream.peek(1)
        size = ahead.rfind(b"\n", 0, len(ahead) - len(ahead.lstrip(_PADDING))) + 1
        self.offset += size
        self.number += self._stream.read(size).count(b"\n")


class JsonItems:
    """The items of a document's outer list, or the document itself, read in bounded memory."""

    def __init__(self, stream: Stream, report: Report, is_item: Callable[[Any], bool]) -> None:
        self._stream, self._report, self._is_item = stream, report, is_item
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self.garbled = False
        """Some bytes so far were not UTF-8."""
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
        first_key = ""
        while self._skip_gap():
            if self._in_list and self._text[self._at] == "]":
                self._at += 1
                if self._skip_gap() and opening and opening.group() == "[":
                    self._report("What follows the list", "it is not part of the document")
                return
            self._number += 1
            if found := _FIRST_KEY.match(self._text, self._at):
                first_key = found.group()
            try:
                yield self._value()
            except BadInputError as error:
                self._report(self.place, str(error))
                if not self._in_list or not (item := self._next_item(first_key or "{")):
                    return
                self._number += 1
                yield item
        if self._in_list:
            raise BadInputError(f"It is cut short after item {self._number}. Save it again.")

    def _more(self, size: int = MB) -> bool:
        """Drop the text that was parsed and read more. Return False at the end of the stream."""
        chunk = self._stream.read(size)
        self._lines += self._text.count("\n", 0, self._at)
        try:
            text = self._decoder.decode(chunk, not chunk)
        except UnicodeDecodeError:
            self.garbled, self._decoder.errors = True, "replace"
            text = self._decoder.decode(chunk, not chunk)
        self._text, self._at = self._text[self._at :] + text, 0
        return bool(chunk)

    def _skip_gap(self) -> bool:
        """Move to the next value, and return whether there is one."""
        while True:
            if gap := _GAP.match(self._text, self._at):
                self._at = gap.end()
            if len(self._text) - self._at > 256 or not self._more():
                return self._at < len(self._text)

    def _next_item(self, opening: str) -> Any:
        """After a bad item, return the next value that opens the same way and is an item."""
        failures = 0
        while failures < _RECOVERY_ATTEMPTS:
            if (found := self._text.find(opening, self._at + 1)) < 0:
                self._at = max(self._at, len(self._text) - len(opening) - 1)
                if not self._more():
                    return None
                continue
            self._at = found
            try:
                if self._is_item(value := self._value()):
                    return value
                self._at -= 1
            except BadInputError:
                failures += 1
        raise BadInputError("The rest is too damaged to read. Save or download it again.")

    def _value(self) -> Any:
        """Parse the next value, reading more of the stream for as long as it is cut short."""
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
                if held > limits.RECORD_BYTES or (held > MB and _has_too_many_values(self._text)):
                    raise BadInputError(_TOO_LARGE) from None
            except ValueError as error:
                raise BadInputError(_not_json(error)) from None
            else:
                self._at = end
                return value
