"""Analyse what a note states, sentence by sentence, so that two notes can be compared."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from consolidation.memory.blocks import blocks
from consolidation.text.sentences import Clause, clauses
from consolidation.text.tokens import jaccard, plain_words, sense, senses
from consolidation.text.values import Value, values
from consolidation.text.wordlists import KIND_OF

_WORD_KINDS = {"name", "code", *KIND_OF.values()}


@dataclass(frozen=True, slots=True)
class Statement:
    """A sentence, a list item or a line of code, taken apart."""

    text: str
    words: tuple[str, ...]
    terms: frozenset[str]
    """The senses of its words."""
    values: frozenset[Value]
    clauses: tuple[Clause, ...]

    @property
    def in_order(self) -> list[str]:
        return [term for word in self.words if (term := sense(word))]


@dataclass(frozen=True, slots=True)
class Analysis:
    """The statements of a text, with all their terms and values."""

    statements: tuple[Statement, ...]
    terms: frozenset[str]
    values: frozenset[Value]

    @property
    def clauses(self) -> list[Clause]:
        return [clause for statement in self.statements for clause in statement.clauses]

    @property
    def asserted(self) -> set[str]:
        return {term for clause in self.clauses if not clause.negative for term in clause.terms}

    @property
    def denied(self) -> set[str]:
        return {term for clause in self.clauses if clause.negative for term in clause.terms}

    def lacks(self, values: Iterable[Value]) -> set[Value]:
        """Return those of the values that this text does not have.

        A name counts as a plain word too, since it may have lost or gained its capital.
        """
        held = {value.text for value in self.values}
        return {
            value
            for value in values
            if value.text not in held
            and not (value.kind in _WORD_KINDS and frozenset() < senses(value.text) <= self.terms)
        }

    def counterpart(self, statement: Statement) -> Statement | None:
        """Return the statement here that is most like another text's, if any shares a term."""
        alike = [own for own in self.statements if own.terms & statement.terms]
        return max(
            alike,
            key=lambda own: (jaccard(own.terms, statement.terms), own.words == statement.words),
            default=None,
        )


@lru_cache(maxsize=20_000)
def analyse(text: str) -> Analysis:
    """Take each claim of a Markdown text apart."""
    found = tuple(statement(text[a:b]) for block in blocks(text) for a, b in block.claims)
    return Analysis(
        found,
        frozenset(term for each in found for term in each.terms),
        frozenset(value for each in found for value in each.values),
    )


def statement(text: str) -> Statement:
    words = tuple(plain_words(text))
    return Statement(text, words, senses(text), frozenset(values(text)), tuple(clauses(text)))
