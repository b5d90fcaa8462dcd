"""Read a note's sentences for what they state: their terms, values and negations."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from consolidation.memory.blocks import blocks
from consolidation.text.vocabulary import KIND_OF, NEGATORS, NUMBER_WORDS, sense
from consolidation.text.words import is_literal, tokens, words

_CODE = re.compile(r"`[^`\n]+`")
_CONTRAST = r"rather than|instead of|as opposed to|in place of"
_CLAUSE_BREAK = re.compile(
    rf"[,;:](?=\s)|[()]|\s[-–—]+\s|\s(?=(?:but|so|because|since|except|unless|until|without"
    rf"|{_CONTRAST}|and (?:never|not|no|do not|don['’]t))\s)",
    re.IGNORECASE,
)
_TURNED_DOWN = re.compile(rf"\s*(?:{_CONTRAST}|except|over)\b", re.IGNORECASE)
_PREFERRED_OVER = re.compile(r"(\b(?:prefer|favou?r|choose|use)\w*\s[^,;]{1,80})\s(?=over\s)", re.I)
_PRECONDITION = re.compile(r"\s*(?:until|unless|without)\b", re.IGNORECASE)
_REASON = re.compile(r"\s*(?:because|since)\b", re.IGNORECASE)
_QUANTITY = re.compile(r"(\d[\d,]*(?:\.\d+)?)(k?)(?:-?[a-z]+)*")
_WORD_KINDS = {"name", "code", *KIND_OF.values()}
_HALF_DAY = re.compile(r"(?<=\d) ?([ap])\.?m\b", re.IGNORECASE)
_TICK = re.compile(r"\[([ xX])\]\s")
_SIGNED = re.compile(r"[$€£¥](?=\d)|(?<=\d)%|[<>]=?(?= ?\d)|(?<![\w-])-(?=\d)|(?<=\w)(?:\+\+|#)")


@dataclass(frozen=True, slots=True)
class Value:
    """A detail that no other wording can stand for."""

    kind: str
    """`number`, `literal`, `code`, `name`, `sign`, or a kind of word such as `day`."""
    text: str


@dataclass(frozen=True, slots=True)
class Clause:
    terms: frozenset[str]
    negative: bool
    reason: bool = False
    """It explains the rest of the sentence, and asks for nothing."""


@dataclass(frozen=True, slots=True)
class Statement:
    """A sentence, a list item or a line of code."""

    text: str
    words: tuple[str, ...]
    terms: frozenset[str]
    values: frozenset[Value]
    clauses: tuple[Clause, ...]


@dataclass(frozen=True, slots=True)
class Reading:
    """All that a text states."""

    statements: tuple[Statement, ...]
    terms: frozenset[str]
    values: frozenset[Value]

    @property
    def clauses(self) -> list[Clause]:
        return [clause for statement in self.statements for clause in statement.clauses]

    def lacks(self, values: Iterable[Value]) -> set[Value]:
        """A name may have lost its capital, or gained one at the start of a sentence."""
        held = {value.text for value in self.values}
        return {
            value
            for value in values
            if value.text not in held
            and not (value.kind in _WORD_KINDS and frozenset() < senses(value.text) <= self.terms)
        }

    def counterpart(self, statement: Statement) -> Statement | None:
        """The statement here that is most like another text's, if any shares a term with it."""
        alike = [own for own in self.statements if own.terms & statement.terms]
        return max(
            alike,
            key=lambda own: (likeness(own.terms, statement.terms), own.words == statement.words),
            default=None,
        )


def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def senses(text: str) -> frozenset[str]:
    """The terms of a text: its words without filler and negation, and synonyms made one."""
    return frozenset(filter(None, map(sense, plain_words(text))))


def plain_words(text: str) -> list[str]:
    """Its words, with `5,000` as one."""
    return words(re.sub(r"(?<=\d),(?=\d{3})", "", text))


@lru_cache(maxsize=20_000)
def read(text: str) -> Reading:
    found = tuple(statement(text[a:b]) for block in blocks(text) for a, b in block.claims)
    return Reading(
        found,
        frozenset(term for each in found for term in each.terms),
        frozenset(value for each in found for value in each.values),
    )


def statement(text: str) -> Statement:
    spoken = tuple(plain_words(text))
    return Statement(text, spoken, senses(text), frozenset(_values(text)), tuple(_clauses(text)))


def keeps_code(source: str, text: str) -> bool:
    """Whether everything in the source's backticks stands in the text, letter for letter."""
    flat = " ".join(text.split())
    return all(" ".join(code.strip("`").split()) in flat for code in _CODE.findall(source))


def _values(text: str) -> Iterator[Value]:
    code = [span.span() for span in _CODE.finditer(text)]
    for token in tokens(text):
        if value := _value(text, token, any(start < token.start() < end for start, end in code)):
            yield value
    yield from (Value("sign", sign) for sign in _SIGNED.findall(text))
    yield from (Value("sign", f"{half.lower()}m") for half in _HALF_DAY.findall(text))
    if tick := _TICK.match(text):
        yield Value("sign", tick[0].lower())


def _value(text: str, token: re.Match[str], in_code: bool) -> Value | None:
    written, plain = token[0], token[0].casefold()
    if quantity := _QUANTITY.fullmatch(plain):
        digits = quantity[1].replace(",", "")
        return Value("number", f"{digits}000" if plain == f"{digits}k" else digits)
    if (number := plain.partition("-")[0]) in NUMBER_WORDS:
        return Value("number", NUMBER_WORDS[number])
    if kind := KIND_OF.get(plain) or KIND_OF.get(plain.removesuffix("s")):
        return Value(kind, plain)
    if is_literal(written):
        kind = "number" if plain[0].isdigit() else "literal"
        return Value(kind, written if plain[0] == "-" else plain.rstrip("/"))
    if in_code:
        return Value("code", plain)
    telling = senses(plain) or (len(plain) == 1 and written != "I")
    if written[0].isupper() and telling and not _opens(text, token):
        return Value("name", plain)
    return None


def _opens(text: str, token: re.Match[str]) -> bool:
    """Whether a word has its capital only because it comes first."""
    ahead = text[max(token.start() - 12, 0) : token.start()].rstrip(" *_\"'“‘([")
    return not token[0][1:2].isupper() and (not ahead or ahead[-1] in ":.—–-]|")


def _clauses(text: str) -> Iterator[Clause]:
    """`Never X until Y` asks for Y, and forbids X no more than `Y before X` does."""
    masked = _CODE.sub(lambda code: "_" * len(code[0]), text)
    masked = _PREFERRED_OVER.sub(r"\1(", masked)
    edges = [0, *(edge for cut in _CLAUSE_BREAK.finditer(masked) for edge in cut.span()), len(text)]
    found: list[Clause] = []
    pending = False
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        prose = masked[start:end]
        negators = sum(word in NEGATORS for word in words(re.sub(r"\bno-\w", "", prose)))
        negative = pending or bool(negators) or bool(_TURNED_DOWN.match(prose))
        if found and found[-1].negative and _PRECONDITION.match(prose):
            found[-1], negative = Clause(found[-1].terms, False), False
        terms = senses(text[start:end])
        pending = negative and not terms and text[end : end + 1] == ":"
        if terms:
            found.append(Clause(terms, negative, bool(_REASON.match(prose))))
    return iter(found)
