"""Find forgotten texts from their hashes, whatever their case and spacing.

A short rolling hash picks candidates among all windows of a text, and SHA-256 confirms them.
"""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

FORGOTTEN = "[forgotten]"

_BASE = 0x9E3779B1
_MODULUS = 1 << 32


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFD", text.casefold()).split())


def _confirmation(folded: str) -> str:
    return hashlib.sha256(folded.encode(errors="replace")).hexdigest()


def fingerprint(text: str) -> tuple[str, int]:
    """All that is kept of a forgotten text: its hashes and its length."""
    folded = _fold(text)
    rolling = sum(ord(letter) * pow(_BASE, n, _MODULUS) for n, letter in enumerate(folded))
    return f"{rolling % _MODULUS:08x}{_confirmation(folded)}", len(folded)


@cache
def _powers(bits: int) -> tuple[Any, Any]:
    """The first 2**bits powers of the base, and of its inverse."""
    import numpy as np

    def series(base: int) -> Any:
        factors = np.full(1 << bits, base, np.uint32)
        factors[0] = 1
        return np.cumprod(factors, dtype=np.uint32)

    return series(_BASE), series(pow(_BASE, -1, _MODULUS))


class TextFilter:
    """Called with a text, returns it with `FORGOTTEN` in place of each forgotten part."""

    def __init__(self, fingerprints: Collection[tuple[str, int]]) -> None:
        self._wanted = {(length, int(hashed[:8], 16)) for hashed, length in fingerprints}
        self._confirmations = {hashed[8:] for hashed, _ in fingerprints}

    def __bool__(self) -> bool:
        return bool(self._wanted)

    def __call__(self, text: str) -> str:
        if not self._wanted or not (spans := sorted(self._spans(_fold(text)))):
            return text
        origins = list(_origins(text))
        kept = [match.span() for match in re.finditer(re.escape(FORGOTTEN), text)]
        parts, done = [], 0
        for first, last in spans:
            start, end = origins[first], origins[last - 1] + 1
            if any(opens <= start and end <= closes for opens, closes in kept):
                continue
            if start >= done:
                parts += [text[done:start], FORGOTTEN]
            done = max(done, end)
        return "".join([*parts, text[done:]])

    def _spans(self, folded: str) -> Iterator[tuple[int, int]]:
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
                    if _confirmation(folded[start : start + length]) in self._confirmations:
                        yield start, start + length


def _origins(text: str) -> Iterator[int]:
    """For each character of the folded text, the place in `text` that it came from."""
    for number, found in enumerate(re.finditer(r"\S+", text)):
        if number:
            yield found.start() - 1
        for place, letter in enumerate(found.group(), found.start()):
            yield from [place] * (1 if letter.isascii() else len(_fold(letter)))
