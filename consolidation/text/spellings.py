"""Undo the ways in which programs respell a text: escapes, other encodings and joined words."""

import html
import json
import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass

_HEX = "[0-9a-fA-F]"
_BYTE = rf"(?:%|\\{{1,4}}x|=(?=[89A-F][0-9A-F])){_HEX}{{2}}|\\{{1,4}}[23][0-7]{{2}}"
_ESCAPE = re.compile(
    rf"(?P<json>\\{{1,8}}u[dD][89abAB]{_HEX}{{2}}\\{{1,8}}u{_HEX}{{4}}|\\{{1,8}}u{_HEX}{{4}})"
    rf"|(?P<bytes>(?:{_BYTE})+)"
    r"|(?P<space>\\{1,8}[nrt])"
    r"|(?P<entity>&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]{2,8});)"
    "|(?P<misread>[\xc2-\xc5][\x80-\xbf])"
    "|(?P<stray>[\udc80-\udcff\U0010fe80-\U0010feff])"
)
_JOINT = re.compile(r"(?<=[^\W\d])[.+](?=[^\W\d])|(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True)
class Spelling:
    """A pattern, and the plain text that each of its matches stands for."""

    pattern: re.Pattern[str]
    meaning: Callable[[re.Match[str]], str]

    def plain(self, text: str) -> str:
        """Return the text with each match replaced by what it stands for."""
        return self.pattern.sub(self.meaning, text)

    def origins(self, text: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Return where spans of `plain(text)` lie in `text`, widened to whole matches."""
        starts, pieces, shift = [0], [(0, 0, 0)], 0
        for match in self.pattern.finditer(text):
            length = len(self.meaning(match))
            starts.append(match.start() + shift)
            pieces.append((starts[-1] + length, *match.span()))
            shift += length - len(match[0])

        def origin(place: int) -> tuple[int, int]:
            plain_end, start, end = pieces[bisect_right(starts, place) - 1]
            past = end + place - plain_end
            return (start, end) if place < plain_end else (past, past + 1)

        return [(origin(start)[0], origin(end - 1)[1]) for start, end in spans]


def _unescaped(match: re.Match[str]) -> str:
    escape = match[0]
    if match["json"]:
        return str(json.loads('"{}"'.format(re.sub(r"\\+", r"\\", escape))))
    if match["bytes"]:
        codes = re.findall(rf"[%x=]({_HEX}{{2}})|\\(\d{{3}})", escape)
        return _decoded(bytes(int(pair, 16) if pair else int(octal, 8) for pair, octal in codes))
    if match["entity"]:
        return html.unescape(escape)
    return " " if match["space"] else _decoded(bytes(ord(letter) & 0xFF for letter in escape))


def _decoded(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


ESCAPES = Spelling(_ESCAPE, _unescaped)
"""The escapes of JSON, URLs, C, HTML and mail, and Windows-1252 mixed up with UTF-8."""
JOINTS = Spelling(_JOINT, lambda match: " ")
"""The joins between words in `jane.doe`, `Jane+Doe` and `JaneDoe`."""
