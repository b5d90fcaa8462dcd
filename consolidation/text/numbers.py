"""Read numbers, whether they are written in digits or in words."""

import re
from decimal import Decimal

_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"

CARDINALS = {word: number for number, word in enumerate(_UNITS.split())} | {
    word: 10 * number for number, word in enumerate(_TENS.split(), 2)
}
NUMBER_WORDS = {
    word: str(number)
    for word, number in CARDINALS.items()
    if number in (0, *range(2, 13), 15, 20, 30, 60, 90)
}
"""The digits of the numbers that notes often spell out. "One" is more often a pronoun."""

_ALL_WORDS = (
    CARDINALS
    | {word: number for number, word in enumerate(_ORDINALS.split(), 1)}
    | {"once": 1, "twice": 2, "dozen": 12}
)
_SCALES = {"k": 1000, "hundred": 100, "thousand": 1000, "grand": 1000, "million": 1_000_000}
_IN_DIGITS = re.compile(r"(\d+(?:,\d{3})*(?:\.\d+)?)([km](?![a-z]))?")
_IN_WORDS = re.compile(
    rf"\b(?:({'|'.join(_TENS.split())})[- ])?({'|'.join([*CARDINALS, *_ORDINALS.split()])})\b"
)


def numbers(text: str) -> set[Decimal]:
    """Return every number that a lower-case text can mean. `5m` is both 5 and five million."""
    found = set()
    for digits, scale in _IN_DIGITS.findall(re.sub(r"(?<=\d)_(?=\d{3})", "", text)):
        number = Decimal(digits.replace(",", ""))
        found |= {"k": {number * 1000}, "m": {number * 1_000_000, number}}.get(scale, {number})
    found.update(map(Decimal, re.findall(r"[$£€]0\.(\d\d)\b", text)))
    found.update(Decimal(n) / 100 for n in re.findall(r"\b(\d\d?)(?: cents?| pence|p)\b", text))
    previous = Decimal(0)
    for word in re.findall(r"\d+(?:\.\d+)?|[a-z]+", text):
        if word in _SCALES:
            previous = (previous or Decimal(1)) * _SCALES[word]
            found.add(previous)
        elif word in _ALL_WORDS:
            tens = previous if previous >= 20 and previous % 10 == 0 else Decimal(0)
            previous = tens + _ALL_WORDS[word]
            found |= {Decimal(_ALL_WORDS[word]), previous}
        else:
            previous = Decimal(word if word[0].isdigit() and len(word) < 10 else 0)
    return found


def in_digits(text: str) -> str:
    """Return a lower-case text with "twenty-one" as "21", and "third" as "3th"."""

    def digits(found: re.Match[str]) -> str:
        number = _ALL_WORDS.get(found[1], 0) + _ALL_WORDS[found[2]]
        return f"{number}{'' if found[2] in CARDINALS else 'th'}"

    return _IN_WORDS.sub(digits, text)
