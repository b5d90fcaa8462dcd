"""Turn text and queries into the terms of the search index. No character is an operator.

Indexes on disk hold these terms, so a change to them needs a new version of the index.
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from consolidation.text.sentences import one_line
from consolidation.text.wordlists import SEARCH_STOP_WORDS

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

Unit = tuple[str, ...]
"""One term, or several that count only side by side."""


def analyzer() -> TextAnalyzer:
    """Return an analyzer that gives lower-case stems without accents. Threads cannot share it."""
    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(130))
    for step in (Filter.lowercase(), Filter.ascii_fold(), Filter.stemmer("english")):
        builder = builder.filter(step)
    return builder.build()


def spaced(text: str) -> str:
    """Return the text as it is indexed: in a script without spaces, each character is a term."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", text)
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)


def encodable(text: str) -> str:
    """Return the text without the lone surrogates that an undecodable argument or file leaves."""
    return text if text.isascii() else _SURROGATE.sub(" ", text)


@dataclass(frozen=True)
class ParsedQuery:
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
        return one_line(self.text.casefold()).strip("\"'`")

    def spelled_in(self, text: str) -> bool:
        """Whether the text holds the query letter for letter, apart from case and spacing."""
        return self._literal in one_line(text.casefold())


def _bare(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.lower()))} "


def read_query(text: str, stems: TextAnalyzer) -> ParsedQuery:
    """Take a query apart. If it has only stop words, they are searched for as one phrase."""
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
            content = " ".join(word for word in words if word not in SEARCH_STOP_WORDS)
            units += [(term,) for term in stems.analyze(content)]
            if len(words) > 1:
                units.append(tuple(stems.analyze(chunk))[:MOST_PHRASE_TERMS])
    wanted = [unit for unit in dict.fromkeys(units) if unit] or [terms]
    return ParsedQuery(text, terms, tuple(wanted[:MOST_UNITS]) if terms else ())
