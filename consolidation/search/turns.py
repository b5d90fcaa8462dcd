"""The user's turns as vectors. Other events are found by keyword alone."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from consolidation.scope import Scope
from consolidation.search.embeddings import Embedder
from consolidation.search.keywords import POSITION_BITS, session_place
from consolidation.search.vectors import Vectors
from consolidation.store import search as stored
from consolidation.store.database import open_store

MOST_TURNS = 20_000
"""A search compares meaning with this many of the newest turns that pass its filters."""


@dataclass(frozen=True)
class Turns:
    """In the order of their places, so each session's turns are together."""

    events: NDArray[np.int64]
    """A row of id, place and second for each turn."""
    vectors: Vectors
    sessions: NDArray[np.int64]
    starts: NDArray[np.intp]
    """The first row of each session."""


def embedded_turns(
    scope: Scope,
    embedder: Embedder,
    *,
    after: int,
    since: datetime | None,
    until: datetime | None,
    queries: int,
) -> Turns | None:
    """The turns that have a vector, once those that are due have been given one."""
    with open_store(scope) as db:
        turns = stored.user_turns(db, after, since, until, MOST_TURNS)

    def read(rows: list[int]) -> list[str]:
        ids = turns["id"][rows].tolist()
        with open_store(scope) as db:
            events = stored.scattered_events(db, ids)
        return [events[number].text if number in events else "" for number in ids]

    vectors = embedder.embed_newest(turns["key"], read, queries)
    if vectors is None or not len(rows := np.flatnonzero(vectors.any(axis=1))):
        return None
    places = np.fromiter(map(session_place, turns["session"][rows]), np.int64)
    places += turns["position"][rows]
    order = np.argsort(places)
    rows, places = rows[order], places[order]
    events = np.column_stack([turns["id"][rows], places, turns["second"][rows]])
    return Turns(events, vectors[rows], *np.unique(places >> POSITION_BITS, return_index=True))
