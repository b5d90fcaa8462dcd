"""Split text into clauses, and tell which of them are negative."""

import re
from dataclasses import dataclass

from consolidation.text.senses import senses
from consolidation.text.tokens import CODE_SPAN, words
from consolidation.text.wordlists import NEGATORS


def clause_break(conjunctions: str, marks: str = ",;:", anywhere: str = "") -> re.Pattern[str]:
    """Return a pattern for what stands between two clauses.

    That is a bracket, a dash, one of the `marks` before a space, one of the characters `anywhere`,
    or the space before one of the `conjunctions`, which are a regular expression.
    """
    return re.compile(
        rf"[{marks}](?=\s|$)|[(){anywhere}]|\s[-–—]+\s|\s(?=(?:{conjunctions})\s)",
    )


_CONTRAST = "rather than|instead of|as opposed to|in place of"
_BREAK = clause_break(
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
