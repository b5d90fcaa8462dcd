"""Find the details of a text that no other wording can stand for: numbers, names and code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from consolidation.text.names import is_name, opens_sentence
from consolidation.text.numbers import NUMBER_WORDS
from consolidation.text.senses import senses
from consolidation.text.sentences import one_line
from consolidation.text.tokens import CODE_SPAN, is_literal, literals, tokens
from consolidation.text.wordlists import KIND_OF

_QUANTITY = re.compile(r"(\d[\d,]*(?:\.\d+)?)(k?)(?:-?[a-z]+)*")
_HALF_DAY = re.compile(r"(?<=\d) ?([ap])\.?m\b", re.IGNORECASE)
_CHECKBOX = re.compile(r"\[([ xX])\]\s")
_SIGN = re.compile(r"[$€£¥](?=\d)|(?<=\d)%|[<>]=?(?= ?\d)|(?<![\w-])-(?=\d)|(?<=\w)(?:\+\+|#)")


@dataclass(frozen=True, slots=True)
class Value:
    """A detail in a normal form, so that two spellings of it are equal."""

    kind: str
    """`number`, `literal`, `code`, `name`, `sign`, or a kind of word such as `day`."""
    text: str


def values(sentence: str) -> Iterator[Value]:
    """Yield the values of a sentence, for comparing it with another."""
    code = [span.span() for span in CODE_SPAN.finditer(sentence)]
    for token in tokens(sentence):
        if value := _value(token, in_code=any(start < token.start() < end for start, end in code)):
            yield value
    yield from (Value("sign", sign) for sign in _SIGN.findall(sentence))
    yield from (Value("sign", f"{half.lower()}m") for half in _HALF_DAY.findall(sentence))
    if checkbox := _CHECKBOX.match(sentence):
        yield Value("sign", checkbox[0].lower())


def written_values(text: str) -> list[str]:
    """Return each span of code, literal and name as the text spells it, to seek it elsewhere."""
    pieces = text.split("`")
    found = pieces[1::2]
    prose = "`…`".join(pieces[::2])
    exact, name_end = literals(prose), None
    for token in tokens(prose):
        continues_name = name_end == token.start() - 1 and token[0][0].isupper()
        if token[0].casefold() in exact and not continues_name:
            found.append(token[0])
        elif is_name(token) and not opens_sentence(token):
            found.append(f"{found.pop()} {token[0]}" if continues_name else token[0])
            name_end = token.end()
    return found


def keeps_code(source: str, text: str) -> bool:
    """Whether everything in the source's backticks stands in the text, letter for letter."""
    flat = one_line(text)
    return all(one_line(code.strip("`")) in flat for code in CODE_SPAN.findall(source))


def word_kind(word: str) -> str | None:
    """Return the kind of a lower-case word that is a value, such as `day` for "mondays"."""
    return KIND_OF.get(word) or KIND_OF.get(word.removesuffix("s"))


def _value(token: re.Match[str], *, in_code: bool) -> Value | None:
    written, plain = token[0], token[0].casefold()
    if quantity := _QUANTITY.fullmatch(plain):
        digits = quantity[1].replace(",", "")
        return Value("number", f"{digits}000" if plain == f"{digits}k" else digits)
    if (number := plain.partition("-")[0]) in NUMBER_WORDS:
        return Value("number", NUMBER_WORDS[number])
    if kind := word_kind(plain):
        return Value(kind, plain)
    if is_literal(written):
        kind = "number" if plain[0].isdigit() else "literal"
        return Value(kind, written if plain[0] == "-" else plain.rstrip("/"))
    if in_code:
        return Value("code", plain)
    has_meaning = senses(plain) or (len(plain) == 1 and written != "I")
    if written[0].isupper() and has_meaning and not _has_capital_by_position(token):
        return Value("name", plain)
    return None


def _has_capital_by_position(token: re.Match[str]) -> bool:
    """Whether a word comes first in its sentence, cell or label, and has no other capital."""
    before = token.string[max(token.start() - 12, 0) : token.start()].rstrip(" *_\"'“‘([")
    return not token[0][1:2].isupper() and (not before or before[-1] in ":.—–-]|")
