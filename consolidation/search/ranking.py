"""Rank events for one query: by their words, their meaning, and the turns around them.

A score of 1 is that of a text that holds every word of the query.
"""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tantivy import FieldType, Query

from consolidation.search.dates import DAY, DAYS_AFTER, Period
from consolidation.search.keywords import POSITION_BITS, SCHEMA
from consolidation.search.note_keywords import NoteKeywordIndex, Scored
from consolidation.search.terms import Unit, Words
from consolidation.search.turns import Turns
from consolidation.search.vectors import Vectors
from consolidation.transcripts.events import Event, Source

PHRASE = 10.0
"""For holding the whole query, and again for spelling it the same. Nothing else adds up to it."""
MEANING = 0.6
UNRELATED = 0.15
"""The cosine that texts have by chance, which earns nothing."""
RELATED = 0.3
"""The cosine at which a text bears on a query with which it shares no word."""
ANSWER = 0.3
"""For following a turn that is close in meaning."""
SESSION = 0.5
"""For being in a session that has such a turn."""
DATE = 0.5
SPEAKER = 0.3
SHORT = 0.25
"""The share of its score that the shortest turn loses."""
ECHO = 0.3
"""The share that injected text loses, since it repeats what was said elsewhere."""
BORROWED = {-1: 0.7, -2: 0.5, 1: 0.5, 2: 0.3}
"""A reply leaves out what was just said. This share of a word's score is lent by a nearby turn."""
RARE = 200
"""Only a word that this many events hold at most tells what a passage is about, and is lent."""

_LABEL = re.compile(r"\[?(\w[\w .-]{0,30})\]?: ")

Scores = NDArray[np.float64]


@dataclass(frozen=True)
class Found:
    """Events, as rows of id, place and second, each with a score."""

    events: NDArray[np.int64]
    scores: Scores


_NOTHING = Found(np.empty((0, 3), np.int64), np.empty(0))


class Ranker:
    """Ranks under one set of filters, and remembers which events hold each rare word."""

    def __init__(self, lexicon: NoteKeywordIndex, turns: Turns | None) -> None:
        self._lexicon = lexicon
        self._turns = turns
        self._holders: dict[Unit, Found] = {}

    def rank(
        self, words: Words, cosines: Vectors | None, period: Period | None, limit: int
    ) -> list[tuple[int, float]]:
        """The best ids with their scores. Each has a word of the query, or is close in meaning."""
        lexicon, width = self._lexicon, 2 * limit + 20
        exact = self._found(lexicon.holding(words.phrase, width))
        best = self._found(lexicon.best(words, width))
        dated = self._found(lexicon.best(words, width, _around(period))) if period else _NOTHING
        close = self._closest(cosines, period, width)
        rare = [self._holding(unit) for unit in words.units if 0 < lexicon.count(unit) <= RARE]

        lists = [exact, best, dated, close, *rare]
        listed = np.concatenate([found.events for found in lists])
        if not len(listed):
            return []
        places, first, columns = np.unique(listed[:, 1], return_index=True, return_inverse=True)
        table = np.zeros((len(lists), len(places)))
        rows = np.repeat(np.arange(len(lists)), [len(found.scores) for found in lists])
        table[rows, columns] = np.concatenate([found.scores for found in lists])

        by_word = table[4:]
        own = np.maximum(table[1:3].max(axis=0), by_word.sum(axis=0))
        scores = (own + _borrowed(by_word, places)) / lexicon.full_marks(words)
        scores += PHRASE * (table[0] > 0)
        if self._turns and cosines is not None:
            scores += _meaning(self._turns, cosines, places)
        if period:
            scores += DATE * period.nearness(listed[first, 2])
        top = np.lexsort((-listed[first, 2], -scores))[:limit]
        return list(zip(listed[first[top], 0].tolist(), scores[top].tolist(), strict=True))

    def _found(self, scored: Scored) -> Found:
        if not scored:
            return _NOTHING
        events = np.array(self._lexicon.numbers(scored, "id", "place", "second"), np.int64).T
        return Found(events, np.array([score for score, _ in scored]))

    def _holding(self, unit: Unit) -> Found:
        if unit not in self._holders:
            self._holders[unit] = self._found(self._lexicon.holding(unit, RARE))
        return self._holders[unit]

    def _closest(self, cosines: Vectors | None, period: Period | None, limit: int) -> Found:
        if not self._turns or cosines is None:
            return _NOTHING
        rows = np.flatnonzero(cosines >= RELATED)
        scores = MEANING * cosines[rows].astype(float)
        if period:
            scores += DATE * period.nearness(self._turns.events[rows, 2])
        top = np.argsort(-scores)[:limit]
        return Found(self._turns.events[rows[top]], scores[top])


def closeness(cosines: Vectors) -> Scores:
    """How much nearer than chance each text is."""
    return np.maximum(np.asarray(cosines, np.float64) - UNRELATED, 0)


def on_reading(words: Words, event: Event, score: float) -> float:
    """The score, with what only the event's text can tell."""
    if score >= PHRASE and words.spelled_in(event.text):
        score += PHRASE
    if event.source is Source.USER:
        # "Thanks!" is close to every query about its neighbours, and tells nothing.
        score *= 1 - SHORT * max(1 - len(event.text) / 200, 0) * (score < PHRASE)
    elif event.source is Source.INJECTED:
        score *= 1 - ECHO
    # A label, such as the speaker in a group chat or the type of an error, says whose line it is.
    if (label := _LABEL.match(event.text)) and words.names(label[1]):
        score += SPEAKER
    return score


def _around(period: Period) -> Query:
    last = period.end + DAYS_AFTER * DAY
    return Query.range_query(SCHEMA, "second", FieldType.Integer, period.start, last)


def _look_up(keys: NDArray[np.int64], values: Scores, wanted: NDArray[np.int64]) -> Scores:
    """The column of `values` under each wanted key, or zeros. The keys are sorted."""
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, values[..., at], 0.0)


def _borrowed(by_word: Scores, places: NDArray[np.int64]) -> Scores:
    """What each event gains from the words that it lacks and its neighbours have."""
    best = by_word
    for offset, share in BORROWED.items():
        best = np.maximum(best, share * _look_up(places, by_word, places + offset))
    return np.asarray((best - by_word).sum(axis=0))


def _meaning(turns: Turns, cosines: Vectors, places: NDArray[np.int64]) -> Scores:
    near, known = closeness(cosines), turns.events[:, 1]
    by_session = np.maximum.reduceat(near, turns.starts)
    return (
        MEANING * _look_up(known, near, places)
        + ANSWER * _look_up(known, near, places - 1)
        + SESSION * _look_up(turns.sessions, by_session, places >> POSITION_BITS)
    )
