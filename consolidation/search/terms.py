"""Turn text into terms, and a query string into tantivy queries. No character is an operator."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from tantivy import Filter, Query, Schema, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

FIELD = "text"
TOKENIZER = "stems"
MOST_UNITS = 200
"""A pasted page is searched by its first words."""
MOST_PHRASE_TERMS = 200

_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
    "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003134f"
)
_UNSPACED_RUN = re.compile(f"([{_UNSPACED}]+)")
_WORD = re.compile(r"[^\W_]+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTRACTION = re.compile(r"(?<=\w)['’](?:s|d|m|ll|re|ve)\b|\b\w+n['’]t\b", re.IGNORECASE)
_FUNCTION_WORDS = """
    a about after all also am an and any are as at be because been before being both but by can
    could did do does during each for from had has have he her hers him his how i if in into is it
    its just me might my no nor not of on or our s shall she should so some such t than that the
    their them then there these they this those to too us very was we were what when where which
    while who whom whose why will with would you your
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())

Unit = tuple[str, ...]
"""One term, or several that count only side by side."""


def analyzer() -> TextAnalyzer:
    """Lower-case stems without accents. An analyzer cannot be shared between threads."""
    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(130))
    for step in (Filter.lowercase(), Filter.ascii_fold(), Filter.stemmer("english")):
        builder = builder.filter(step)
    return builder.build()


def spaced(text: str) -> str:
    """The text as it is indexed: in scripts that have no spaces, each character is a term."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", text)
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)


def encodable(text: str) -> str:
    """The text without the lone surrogates that an undecodable argument or file leaves."""
    return text if text.isascii() else _SURROGATE.sub(" ", text)


@dataclass(frozen=True)
class Words:
    """A query string, read as words."""

    text: str
    phrase: Unit
    """Every term, in order."""
    units: tuple[Unit, ...]
    """What is worth matching: content words, paths and names as wholes, pairs of ideographs."""

    def names(self, name: str) -> bool:
        """Whether the query holds the name as whole words."""
        return _bare(name) in self._bare

    @cached_property
    def _bare(self) -> str:
        return _bare(self.text)

    @cached_property
    def _literal(self) -> str:
        return " ".join(self.text.casefold().split()).strip("\"'`")

    def spelled_in(self, text: str) -> bool:
        """Whether the text holds the query letter for letter, apart from case and spacing."""
        return self._literal in " ".join(text.casefold().split())


def _bare(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.lower()))} "


def read_query(text: str, stems: TextAnalyzer) -> Words:
    text = unicodedata.normalize("NFC", encodable(text))
    terms = tuple(stems.analyze(spaced(text))[:MOST_PHRASE_TERMS])
    units: list[Unit] = []
    for number, part in enumerate(_UNSPACED_RUN.split(_CONTRACTION.sub("", text))):
        if number % 2:
            characters = stems.analyze(spaced(part))
            units += list(pairwise(characters)) or [(term,) for term in characters]
            continue
        for chunk in part.split():
            words = _WORD.findall(chunk.lower())
            content = " ".join(word for word in words if word not in FUNCTION_WORDS)
            units += [(term,) for term in stems.analyze(content)]
            if len(words) > 1:
                units.append(tuple(stems.analyze(chunk))[:MOST_PHRASE_TERMS])
    wanted = [unit for unit in dict.fromkeys(units) if unit] or [terms]
    return Words(text, terms, tuple(wanted[:MOST_UNITS]) if terms else ())


def holding(schema: Schema, unit: Unit) -> Query:
    """The documents that hold these terms side by side."""
    if len(unit) > 1:
        return Query.phrase_query(schema, FIELD, list(unit))
    return Query.term_query(schema, FIELD, unit[0], "freq") if unit else Query.empty_query()
