"""Find and edit a phrase, however it is cased, wrapped, quoted or escaped, and follow a rewrite."""

import html
import json
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from consolidation.text.hashing import PLAIN_PUNCTUATION, normal
from consolidation.text.sentences import one_line
from consolidation.text.tokens import CJK, literals, terms, tokens

_SPELLINGS = {"'": "['‘’]", '"': '["“”]', "-": "[-–—]", " ": r"\s+"}
_LETTER = rf"[^\W{CJK}]"


def phrase_pattern(phrase: str) -> re.Pattern[str]:
    """Return a pattern that matches the phrase, but not inside a longer word or number."""
    plain = one_line(phrase.translate(PLAIN_PUNCTUATION))
    body = "".join(_SPELLINGS.get(char) or re.escape(char) for char in plain)
    left = rf"(?<!{_LETTER})(?<!\d[.,])" if re.match(_LETTER, plain) else ""
    right = rf"(?!{_LETTER})(?![.,]\d)" if re.match(_LETTER, plain[-1:]) else ""
    return re.compile(left + (body or "(?!)") + right, re.IGNORECASE)


def smallest_edit(actual: str, old: str, new: str) -> str:
    """Edit `actual`, a copy of `old` word for word, as `old` was edited into `new`.

    Words that stay keep the copy's case, line breaks and secrets.
    """
    theirs = re.findall(r"\S+\s*", new.strip())
    ours = re.findall(r"\S+\s*", actual)
    seen = old.split()
    if len(seen) != len(ours):
        return new.strip()
    steps = SequenceMatcher(None, seen, [word.strip() for word in theirs], autojunk=False)
    pieces: list[str] = []
    for tag, first, last, start, end in steps.get_opcodes():
        if tag == "equal":
            pieces += ours[first:last]
        elif start < end:
            gap = ours[last - 1][len(ours[last - 1].rstrip()) :] if first < last else " "
            pieces += [*theirs[start : end - 1], theirs[end - 1].rstrip() + gap]
    return "".join(word if word[-1].isspace() else f"{word} " for word in pieces).rstrip()


# Making the exchanges of a rewrite in another text

END_MARKS = ".!…。 "
_MARKUP = re.compile(r'[`*\[\]"]|\((?!\))|(?<!\()\)')


class _Token(NamedTuple):
    """A token with the signs that belong to it, as in `$20`, `5%` and `print()`."""

    before: str
    word: re.Match[str]
    after: str


def wording(text: str) -> str:
    """Return a form that is the same for each copy of a claim."""
    return normal(text).rstrip(END_MARKS)


def substitutions(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Yield each run of words that a rewrite replaces, with what replaces it."""
    ours, theirs = _with_signs(old), _with_signs(new)
    spelled = [[t.before + t.word[0] + t.after for t in side] for side in (ours, theirs)]
    steps = SequenceMatcher(None, spelled[0], spelled[1], autojunk=False)
    for tag, first, last, start, end in steps.get_opcodes():
        if tag == "replace":
            gone, come = ours[first:last], theirs[start:end]
            yield _spelled(gone, come), _spelled(come, gone)


def plain_substitutions(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Yield the substitutions that leave backticks, brackets and emphasis paired."""
    return (s for s in substitutions(old, new) if _MARKUP.findall(s[0]) == _MARKUP.findall(s[1]))


def substitute(text: str, old: str, new: str, body: str) -> str:
    """Make a rewrite's substitutions in a text, except of words that the new `body` still has."""
    for gone, come in plain_substitutions(old, new):
        pattern = phrase_pattern(gone)
        if terms(gone) and not pattern.search(body):
            text = pattern.sub(come.replace("\\", "\\\\"), text)
    return text


def follow_rewrite(text: str, old: str, new: str, body: str = "") -> str:
    """Return a copy or summary of the claim `old` as it should read once that claim reads `new`.

    `body` is the note's text after the rewrite. The result is empty if nothing true is left.
    """
    if copy := phrase_pattern(old.rstrip(END_MARKS)).search(text):
        before, after = text[: copy.start()], text[copy.end() :]
        if not new:
            return (before + after.lstrip(END_MARKS)).strip()
        return before + smallest_edit(copy[0], old.rstrip(END_MARKS), new.rstrip(END_MARKS)) + after
    result = substitute(text, old, new, body)
    if wording(result) in wording(old) and wording(result) not in normal(body):
        return new  # It is a part of the old claim.
    if new:
        has_old_value = literals(result) & literals(old) - literals(body)
        return new if has_old_value and terms(result) <= terms(f"{old} {new}") else result
    is_paraphrase = 2 * len(terms(result) & terms(old) - terms(body)) >= len(terms(result)) > 0
    return "" if is_paraphrase and literals(result) <= literals(f"{old} {body}") else result


def _with_signs(text: str) -> list[_Token]:
    def sign(at: int) -> str:
        char = text[at : at + 1]
        return char if char and (char in "%#" or unicodedata.category(char) == "Sc") else ""

    return [
        _Token(sign(t.start() - 1), t, "()" if text.startswith("()", t.end()) else sign(t.end()))
        for t in tokens(text)
    ]


def _spelled(run: list[_Token], other: list[_Token]) -> str:
    """Return the text of a run, with the signs at its ends that the other run does not share."""
    first, last = run[0], run[-1]
    before = first.before if first.before != other[0].before else ""
    after = last.after if last.after != other[-1].after else ""
    return before + first.word.string[first.word.start() : last.word.end()] + after


# The English that is needed to exchange a word in a short summary

_STATEMENT_END = re.compile(r"(;\s+|[.!?]\s+|[；。])")
_REGULAR_PLURAL = re.compile(r"[A-Za-z]+(?:[^\Wesuiy\d]|[aeou]y)s")


def statements(text: str) -> Iterator[tuple[str, str]]:
    """Split at semicolons and sentence ends, and yield each part with the mark that ends it."""
    pieces = _STATEMENT_END.split(text)
    return zip(pieces[::2], [*pieces[1::2], ""], strict=True)


def inflections(gone: str, come: str) -> Iterator[tuple[str, str]]:
    """Yield the exchange, and its singular or plural if both words are regular nouns."""
    yield gone, come
    for old, new in ((gone, come), (f"{gone}s", f"{come}s")):
        if _REGULAR_PLURAL.fullmatch(old) and _REGULAR_PLURAL.fullmatch(new):
            yield (old[:-1], new[:-1]) if old == gone else (old, new)


def capitalised_words(sentence: str) -> list[str]:
    """Return the words that start with a capital, except the first of the sentence."""
    return re.findall(r"(?<=\s)[A-Z]\w*", sentence)


def unit_after(found: re.Match[str]) -> str:
    """Return the word that follows a number, as in `30 days` or `30-day`, if there is one."""
    unit = re.match(r"[ -]?[^\W\d]+", found.string[found.end() :])
    return unit[0] if unit and found[0][-1].isdigit() else ""


# The ways in which programs respell a text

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
