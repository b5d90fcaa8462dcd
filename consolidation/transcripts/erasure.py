"""Find forgotten texts from their hashes, whatever their case, spacing and Markdown emphasis.

Hyphens and underscores count as spaces, so a name is also found in a file's name, and escapes count
as what they stand for. A text is never found inside a longer word or number.

A short rolling hash picks candidates among all windows of a text, and SHA-256 confirms them. The
hashes are stored, so `_fold` and `fingerprint` must never change (rule 13).
"""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Self

from consolidation.text.phrases import ESCAPES, JOINTS, Spelling
from consolidation.text.tokens import words

FORGOTTEN = "[forgotten]"

_BASE = 0x9E3779B1
_MODULUS = 1 << 32
_FOLDED_MARKS = str.maketrans("-_–—‘’“”", "    ''\"\"", "\\*`")
_SPELLINGS = (ESCAPES, ESCAPES, JOINTS)
"""Escapes are undone twice, since a text may be escaped twice, as a URL in JSON is."""
_WORD = re.compile(r"[^\s_–—-]+")


def _fold(text: str) -> str:
    """Return the form of a text that is hashed: one case, one kind of space, no emphasis."""
    return " ".join(unicodedata.normalize("NFD", text.casefold().translate(_FOLDED_MARKS)).split())


def _sha256(folded: str) -> str:
    return hashlib.sha256(folded.encode(errors="replace")).hexdigest()


def fingerprint(text: str) -> tuple[str, int]:
    """Return all that is kept of a forgotten text: its hashes and its length."""
    folded = _fold(text)
    rolling = sum(ord(letter) * pow(_BASE, n, _MODULUS) for n, letter in enumerate(folded))
    return f"{rolling % _MODULUS:08x}{_sha256(folded)}", len(folded)


@cache
def _powers(bits: int) -> tuple[Any, Any]:
    """Return the first 2**bits powers of the base, and those of its inverse."""
    import numpy as np

    def series(base: int) -> Any:
        factors = np.full(1 << bits, base, np.uint32)
        factors[0] = 1
        return np.cumprod(factors, dtype=np.uint32)

    return series(_BASE), series(pow(_BASE, -1, _MODULUS))


class TextFilter:
    """A function that puts `FORGOTTEN` in place of each forgotten part of a text.

    It is false if nothing was forgotten.
    """

    def __init__(self, fingerprints: Collection[tuple[str, int]]) -> None:
        self._wanted = {(length, int(hashed[:8], 16)) for hashed, length in fingerprints}
        self._sha256s = {hashed[8:] for hashed, _ in fingerprints}

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        """Return a filter for texts that are still known in full."""
        return cls([mark for mark in map(fingerprint, texts) if mark[1]])

    def __bool__(self) -> bool:
        return bool(self._wanted)

    def __call__(self, text: str, mark: str = FORGOTTEN) -> str:
        for start, end in reversed(self.spans(text)):
            text = text[:start] + mark + text[end:]
        return text

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Return where the forgotten parts are, in order. Parts that overlap are joined."""
        found: list[tuple[int, int]] = []
        for start, end in sorted(self._respelled(text, _SPELLINGS)) if self._wanted else ():
            if found and start < found[-1][1]:
                start, end = found[-1][0], max(end, found.pop()[1])
            found.append((start, end))
        return found

    def session_id(self, session: str) -> str:
        """Return a session's id without the forgotten parts, and still unlike any other id."""
        masked = self(session, "forgotten")
        return session if masked == session else f"{masked}-{_sha256(session)[:6]}"

    def _respelled(self, text: str, spellings: Sequence[Spelling]) -> Iterator[tuple[int, int]]:
        """Yield the spans found in the text as it is, and after undoing each spelling in turn."""
        yield from self._literal(text)
        for number, spelling in enumerate(spellings, 1):
            if (plain := spelling.plain(text)) != text:
                if found := list(self._respelled(plain, spellings[number:])):
                    yield from spelling.origins(text, found)
                return

    def _literal(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield the spans in `text` that are whole words and not inside a `FORGOTTEN` mark."""
        if not (windows := list(self._windows(_fold(text)))):
            return
        origins = list(_origins(text))
        marks = [match.span() for match in re.finditer(re.escape(FORGOTTEN), text)]
        for first, last in windows:
            start, end = origins[first], origins[last - 1] + 1
            in_mark = any(opens <= start and end <= closes for opens, closes in marks)
            if not (in_mark or _mid_word(text, start) or _mid_word(text, end)):
                yield start, end

    def _windows(self, folded: str) -> Iterator[tuple[int, int]]:
        """Yield the spans of a folded text that have the hashes of a forgotten text."""
        import numpy as np

        size = len(folded)
        powers, inverses = _powers(max(16, size.bit_length()))
        letters = np.frombuffer(folded.encode("utf-32-le", "surrogatepass"), np.uint32)
        sums = np.zeros(size + 1, np.uint32)
        np.cumsum(letters * powers[:size], out=sums[1:])
        for length, rolling in self._wanted:
            if length <= size:
                windows = (sums[length:] - sums[:-length]) * inverses[: size - length + 1]
                for start in np.flatnonzero(windows == rolling).tolist():
                    if _sha256(folded[start : start + length]) in self._sha256s:
                        yield start, start + length


def _mid_word(text: str, place: int) -> bool:
    """Return whether the place is inside a word. An escape or a capital letter ends one."""
    pair = text[max(place - 1, 0) : place + 1]
    if len(pair) < 2 or not pair.isalnum() or text[max(place - 2, 0) : place - 1] == "\\":
        return False
    return len(words(pair)) == 1 and not (pair[0].islower() and pair[1].isupper())


def _origins(text: str) -> Iterator[int]:
    """Yield, for each character of the folded text, the place in `text` that it came from."""
    for number, found in enumerate(word for word in _WORD.finditer(text) if _fold(word[0])):
        if number:
            yield found.start() - 1
        for place, letter in enumerate(found[0], found.start()):
            width = 1 if letter.isascii() and letter.isalnum() else len(_fold(letter))
            yield from [place] * width
