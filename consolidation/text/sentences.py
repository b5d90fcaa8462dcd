"""Split a paragraph into sentences, and a sentence into clauses.

A claim is a sentence, so stored claim keys rest on where sentences end. That must not change.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from consolidation.text.tokens import CODE_SPAN, WORD, WRAPPED_CODE_SPAN, senses, words
from consolidation.text.wordlists import NEGATORS, STOP_WORDS

_SENTENCE_END = re.compile(r"""[.!?][.!?]{0,5}["')\]*_”’]{0,5}(?=\s)|[。！？]|\n""")
_ABBREVIATION = re.compile(r"\b(?:e\.g|i\.e|vs?|cf|approx|incl|Mr|Mrs|Ms|Dr|St|Prof|[A-Z])\.$")
_SHORTEST_WRAPPED_LINE = 60


def one_line(text: str) -> str:
    """Return the text with each run of white space as one space."""
    return " ".join(text.split())


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each sentence of a paragraph, whose lines may be wrapped."""
    masked = WRAPPED_CODE_SPAN.sub(lambda code: "`" * len(code[0]), text)
    start = 0
    ends = [end.end() for end in _SENTENCE_END.finditer(masked) if _ends_sentence(masked, end)]
    for end in (*ends, len(text)):
        piece = text[start:end]
        if WORD.search(piece):
            yield start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
        start = end


def split_sentences(text: str) -> list[str]:
    """Return the sentences of a paragraph, each on one line."""
    return [one_line(text[start:end]) for start, end in sentences(text)]


def first_sentence(text: str) -> str:
    """Return the first sentence, on one line."""
    start, end = next(sentences(text), (0, len(text)))
    return one_line(text[start:end])


def _ends_sentence(text: str, end: re.Match[str]) -> bool:
    if end[0] != "\n":
        return not _ABBREVIATION.search(text, max(end.start() - 8, 0), end.end())
    line = text[text.rfind("\n", 0, end.start()) + 1 : end.start()].rstrip()
    following = text[end.end() : end.end() + 20].lstrip(" \t>")
    if not line or following.startswith(("**", "- ", "* ")):
        return True
    runs_on = line.endswith(",") or line.rsplit(None, 1)[-1] in STOP_WORDS
    return len(line) < _SHORTEST_WRAPPED_LINE and following[:1].isupper() and not runs_on


# Clauses

_JOINING = "and|but|so|because|since"
_DASH = r"\s[-–—]+\s"


def _clause_break(conjunctions: str, marks: str = ",;:", anywhere: str = "") -> re.Pattern[str]:
    """Return a pattern for what stands between two clauses.

    That is a bracket, a dash, one of the `marks` before a space, one of the characters `anywhere`,
    or the space before one of the `conjunctions`, which are a regular expression.
    """
    return re.compile(rf"[{marks}](?=\s|$)|[(){anywhere}]|{_DASH}|\s(?=(?:{conjunctions})\s)")


QUOTE_BREAK = _clause_break(_JOINING, ".!?;:,|", anywhere="\n。！？，；")
"""A quote is widened to these, in prose, a table or a program's output."""
SPEECH_BREAK = _clause_break(f"(?i:{_JOINING})", ".!?;:,", anywhere="\n")
"""These part the things that someone says of a claim."""
POINT_BREAK = _clause_break("but|so|because|since|until", ",;:.")
"""These part the points that a note makes. What "and" joins is one point."""
VALUE_END = re.compile(rf"[,;:(]|{_DASH}|\s(?:and|but|so|because)\s")
"""Where the words end that can negate a value. Unlike a clause break, it ends at `**Label:**`."""
DATE_BREAK = re.compile(rf"(?<!day),\s|;\s|{_DASH}|—|\s(?:and|but|so|because|after|before|when)\s")
"""Where the words end that a date belongs to. "Monday, 3 May" stays whole."""
SAFE_CUT = re.compile(r";\s|\s[—–]\s|,?\s(?=(?:because|so|which|since)\s)|,\s(?=and\s)|[；，]")
"""Where a sentence may be cut short."""
COORDINATOR = re.compile(r"[,;]\s|\s(?:and|while|but|whereas)\s")
"""What stands between two parallel parts of a sentence."""

_CONTRAST = "rather than|instead of|as opposed to|in place of"
_BREAK = _clause_break(
    f"(?i:but|so|because|since|except|unless|until|without|{_CONTRAST}"
    "|and (?:never|not|no|do not|don['’]t))"
)
_TURNED_DOWN = re.compile(rf"\s*(?:{_CONTRAST}|except|over)\b", re.IGNORECASE)
_PREFERRED_OVER = re.compile(r"(\b(?:prefer|favou?r|choose|use)\w*\s[^,;]{1,80})\s(?=over\s)", re.I)
_PRECONDITION = re.compile(r"\s*(?:until|unless|without)\b", re.IGNORECASE)
_REASON = re.compile(r"\s*(?:because|since)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Clause:
    """The senses of a clause, and whether it is against what it names."""

    terms: frozenset[str]
    negative: bool
    reason: bool = False
    """It explains the rest of the sentence, and asks for nothing."""


def clauses(sentence: str) -> list[Clause]:
    """Return the clauses of a sentence that state something.

    `Never X until Y` asks for Y, and forbids X no more than `Y before X` does.
    """
    masked = CODE_SPAN.sub(lambda code: "_" * len(code[0]), sentence)
    masked = _PREFERRED_OVER.sub(r"\1(", masked)
    edges = [0, *(edge for cut in _BREAK.finditer(masked) for edge in cut.span()), len(sentence)]
    found: list[Clause] = []
    follows_negative_label = False  # As in "Never: ...".
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        prose = masked[start:end]
        is_negated = not NEGATORS.isdisjoint(words(re.sub(r"\bno-\w", "", prose)))
        negative = follows_negative_label or is_negated or bool(_TURNED_DOWN.match(prose))
        if found and found[-1].negative and _PRECONDITION.match(prose):
            found[-1], negative = Clause(found[-1].terms, False), False
        terms = senses(sentence[start:end])
        follows_negative_label = negative and not terms and sentence[end : end + 1] == ":"
        if terms:
            found.append(Clause(terms, negative, bool(_REASON.match(prose))))
    return found
