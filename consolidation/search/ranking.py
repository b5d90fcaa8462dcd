"""Rank events for one query by their words, their meaning, their date and the turns around them.

A text that holds every word of the query scores about 1. The weights below were chosen on five
conversations of LoCoMo, with benchmarks/recall.py.

An event's place is a number for its session plus its position, so neighbours differ by 1.
"""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tantivy import FieldType, Query

from consolidation.search.dates import DAY, DAYS_AFTER, Period
from consolidation.search.indexes import KeywordScorer, Scored
from consolidation.search.keywords import POSITION_BITS, SCHEMA
from consolidation.search.model import Vectors
from consolidation.text.keywords import ParsedQuery, Unit
from consolidation.transcripts.events import Event, Source

PHRASE = 10.0
"""Added for holding the whole query, and again for spelling it the same. It outweighs the rest."""
MEANING = 0.6
"""The weight of a text's own closeness in meaning."""
SESSION = 0.5
"""The weight of the closest turn in the event's session."""
_PREVIOUS_TURN = 0.3
"""The weight of the closeness of the turn that the event answers."""
_DATE = 0.5
"""Added for an event of the date that the query names."""
_LABEL = 0.3
"""Added where a text starts with a label that the query names, such as a speaker or an error."""
_SHORT_PENALTY = 0.25
"""The share of its score that the shortest turn loses, since "Thanks!" tells nothing."""
_INJECTED_PENALTY = 0.3
"""The share that injected text loses, since it repeats what was said elsewhere."""
_CHANCE_COSINE = 0.15
_RELATED_COSINE = 0.3
"""The cosine at which a turn is found by a query with which it shares no word."""
_NEIGHBOUR_SHARES = {-1: 0.7, -2: 0.5, 1: 0.5, 2: 0.3}
"""By offset, the share of a neighbour's score for a word that counts for an event without it."""
_RARE = 200
"""Only a word that at most this many events hold counts for its neighbours."""

_LABELLED = re.compile(r"\[?(\w[\w .-]{0,30})\]?: ")
_ID, _PLACE, _SECOND = range(3)

Scores = NDArray[np.float64]
EventRows = NDArray[np.int64]
"""A row for each event: its id, its place, and its time in seconds since 1970."""


@dataclass(frozen=True)
class EmbeddedTurns:
    """The user's turns with their vectors, in the order of their places."""

    events: EventRows
    vectors: Vectors
    sessions: NDArray[np.int64]
    starts: NDArray[np.intp]
    """The first row of each of the sessions."""


@dataclass(frozen=True)
class _Candidates:
    events: EventRows
    scores: Scores


_NONE = _Candidates(np.empty((0, 3), np.int64), np.empty(0))


class EventRanker:
    """Ranks the events that pass one set of filters, for any number of queries."""

    def __init__(self, keywords: KeywordScorer, turns: EmbeddedTurns | None) -> None:
        self._keywords = keywords
        self._turns = turns
        self._by_rare_word: dict[Unit, _Candidates] = {}

    def rank(
        self, query: ParsedQuery, cosines: Vectors | None, period: Period | None, limit: int
    ) -> list[tuple[int, float]]:
        """Return the best ids and their scores. `cosines` are the query's with the user's turns.

        Each event has a word of the query, or is close to it in meaning.
        """
        keywords, width = self._keywords, 2 * limit + 20
        dated = []
        if period:
            last = period.end + DAYS_AFTER * DAY
            during = Query.range_query(SCHEMA, "second", FieldType.Integer, period.start, last)
            dated = keywords.with_any_word(query, width, during)
        lists = [
            self._candidates(keywords.with_phrase(query.phrase, width)),
            self._candidates(keywords.with_any_word(query, width)),
            self._candidates(dated),
            self._closest(cosines, period, width),
            *(self._holding(unit) for unit in query.units if 0 < keywords.count(unit) <= _RARE),
        ]
        events, table = _tabulate(lists)
        if not len(events):
            return []
        by_phrase, by_any_word, by_rare_word = table[0], table[1:3], table[4:]
        places, seconds = events[:, _PLACE], events[:, _SECOND]

        own = np.maximum(by_any_word.max(axis=0), by_rare_word.sum(axis=0))
        scores = (own + _from_neighbours(by_rare_word, places)) / keywords.full_score(query)
        scores += PHRASE * (by_phrase > 0)
        if self._turns and cosines is not None:
            scores += _from_meaning(self._turns, cosines, places)
        if period:
            scores += _DATE * period.nearness(seconds)
        top = np.lexsort((-seconds, -scores))[:limit]
        return list(zip(events[top, _ID].tolist(), scores[top].tolist(), strict=True))

    def _candidates(self, scored: Scored) -> _Candidates:
        if not scored:
            return _NONE
        columns = [self._keywords.values(scored, field) for field in ("id", "place", "second")]
        return _Candidates(np.array(columns, np.int64).T, np.array([score for score, _ in scored]))

    def _holding(self, unit: Unit) -> _Candidates:
        if unit not in self._by_rare_word:
            self._by_rare_word[unit] = self._candidates(self._keywords.with_phrase(unit, _RARE))
        return self._by_rare_word[unit]

    def _closest(self, cosines: Vectors | None, period: Period | None, limit: int) -> _Candidates:
        if not self._turns or cosines is None:
            return _NONE
        rows = np.flatnonzero(cosines >= _RELATED_COSINE)
        scores = MEANING * cosines[rows].astype(float)
        if period:
            scores += _DATE * period.nearness(self._turns.events[rows, _SECOND])
        top = np.argsort(-scores)[:limit]
        return _Candidates(self._turns.events[rows[top]], scores[top])


def rescore(query: ParsedQuery, event: Event, score: float) -> float:
    """Adjust an event's score by what only its text and source can tell."""
    score = with_spelling(query, event.text, score)
    if event.source is Source.USER and score < PHRASE:
        score *= 1 - _SHORT_PENALTY * max(1 - len(event.text) / 200, 0)
    elif event.source is Source.INJECTED:
        score *= 1 - _INJECTED_PENALTY
    if (label := _LABELLED.match(event.text)) and query.names(label[1]):
        score += _LABEL
    return score


def with_spelling(query: ParsedQuery, text: str, score: float) -> float:
    """Raise the score of a text that holds the query's phrase, if it also spells it the same."""
    return score + PHRASE if score >= PHRASE and query.spelled_in(text) else score


def closeness(cosines: Vectors) -> Scores:
    """Return by how much each cosine exceeds the one that texts have by chance."""
    return np.maximum(np.asarray(cosines, np.float64) - _CHANCE_COSINE, 0)


def _tabulate(lists: list[_Candidates]) -> tuple[EventRows, Scores]:
    """Return the distinct events in the order of their places, and each list's score for each."""
    listed = np.concatenate([one.events for one in lists])
    _, first, columns = np.unique(listed[:, _PLACE], return_index=True, return_inverse=True)
    rows = np.repeat(np.arange(len(lists)), [len(one.scores) for one in lists])
    table = np.zeros((len(lists), len(first)))
    table[rows, columns] = np.concatenate([one.scores for one in lists])
    return listed[first], table


def _from_neighbours(by_word: Scores, places: NDArray[np.int64]) -> Scores:
    """Return what each event gains from words that its neighbours have, which a reply omits."""
    best = by_word
    for offset, share in _NEIGHBOUR_SHARES.items():
        best = np.maximum(best, share * _look_up(places, by_word, places + offset))
    return np.asarray((best - by_word).sum(axis=0))


def _from_meaning(turns: EmbeddedTurns, cosines: Vectors, places: NDArray[np.int64]) -> Scores:
    """Return what each event gains from its own meaning, the previous turn's and its session's."""
    near, turn_places = closeness(cosines), turns.events[:, _PLACE]
    by_session = np.maximum.reduceat(near, turns.starts)
    return (
        MEANING * _look_up(turn_places, near, places)
        + _PREVIOUS_TURN * _look_up(turn_places, near, places - 1)
        + SESSION * _look_up(turns.sessions, by_session, places >> POSITION_BITS)
    )


def _look_up(keys: NDArray[np.int64], values: Scores, wanted: NDArray[np.int64]) -> Scores:
    """Return the column of `values` under each wanted key, or zeros. The keys are sorted."""
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, values[..., at], 0.0)
