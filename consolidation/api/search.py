"""Search a scope's transcripts, notes and wiki pages."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from typing import Literal, get_args

from consolidation.api.agent.pending import PendingCorrection, corrections_of, pending_corrections
from consolidation.errors import UsageError
from consolidation.scope import Scope
from consolidation.search.events import EventSearch
from consolidation.search.excerpts import excerpt
from consolidation.search.notes import MemoryMatch, MemorySearch
from consolidation.store.database import Database, database_path, open_store
from consolidation.store.events import around
from consolidation.tally import Tally
from consolidation.transcripts.events import Event, Source

Layer = Literal["transcripts", "notes", "wiki"]


@dataclass(frozen=True)
class Hit:
    """One event, note or page that a search found, with its secrets masked."""

    layer: Layer
    text: str
    time: datetime
    score: float
    session: str | None = None
    source: Source | None = None
    position: int | None = None
    path: str | None = None
    """The file of a note or page, relative to the memory folder."""
    note: str | None = None
    """A note's id."""
    before: tuple["Hit", ...] = ()
    after: tuple["Hit", ...] = ()
    """With `before`, the neighbouring events that were asked for, in order."""
    corrections: tuple[str, ...] = ()
    """The pending corrections of a note or page, each as "FILE says X; now Y"."""


def search_memory(
    scope: Scope,
    query: str,
    *,
    layer: str | None = None,
    limit: int = 10,
    sources: Collection[str] | None = None,
    since: date | None = None,
    until: date | None = None,
    neighbours: int = 0,
    tally: Tally | None = None,
) -> list[Hit]:
    """Find events, notes and pages by keywords and meaning, best first. Any query is safe.

    Only events have a source, so `sources` leaves out notes and pages. `since` and `until` are
    days or times, in UTC unless they have a zone, and both are included. `tally` receives notices.
    """
    return search_many(
        scope,
        [query],
        layer=layer,
        limit=limit,
        sources=sources,
        since=since,
        until=until,
        neighbours=neighbours,
        tally=tally,
    )[0]


def search_many(
    scope: Scope,
    queries: Sequence[str],
    *,
    layer: str | None = None,
    limit: int = 10,
    sources: Collection[str] | None = None,
    since: date | None = None,
    until: date | None = None,
    neighbours: int = 0,
    tally: Tally | None = None,
) -> list[list[Hit]]:
    """Answer many queries as `search_memory` does, at far less cost than one call for each."""
    tally = tally or Tally()
    layers, speakers = _layers(layer, sources), _sources(sources)
    first, last = _moment(since, time.min), _moment(until, time.max)
    if limit < 1 or neighbours < 0:
        raise UsageError("The limit must be 1 or more, and neighbours 0 or more.")
    if first and last and first > last:
        raise UsageError(f"`since` ({since}) is later than `until` ({until}). Swap them.")

    answers: list[list[Hit]] = [[] for _ in queries]
    if layers - {"transcripts"}:
        in_files = MemorySearch(scope, tally).find_many(
            queries, limit=limit, layers=layers, since=first, until=last
        )
        pending = pending_corrections(scope)
        for hits, passages in zip(answers, in_files, strict=True):
            hits += (_file_hit(passage, pending) for passage in passages)
    if "transcripts" in layers and database_path(scope).exists():
        in_events = EventSearch(scope, tally, live=True).find_many(
            queries, limit=limit, sources=speakers, since=first, until=last
        )
        for hits, matches in zip(answers, in_events, strict=True):
            hits += (_event_hit(match.event, match.score) for match in matches)
    elif layers == {"transcripts"}:
        tally.notice("No transcript has been read yet. Run `dream ingest` first.")
    answers = [sorted(hits, key=lambda hit: -hit.score)[:limit] for hits in answers]
    if neighbours and any(hit.session for hits in answers for hit in hits):
        with open_store(scope) as db:
            return [[_with_neighbours(db, hit, neighbours) for hit in hits] for hits in answers]
    return answers


def marked_excerpt(hit: Hit, query: str) -> list[tuple[str, bool]]:
    """Return the best part of a hit's text in pieces, each with whether it matches the query."""
    text, matching = excerpt(hit.text, query, markdown=not hit.session)
    words = "|".join(map(re.escape, sorted(matching, key=len, reverse=True)))
    pieces = re.split(rf"(?<![A-Za-z0-9])({words})(?![A-Za-z0-9])", text) if words else [text]
    return [(piece, index % 2 == 1) for index, piece in enumerate(pieces)]


def score_of(passage: MemoryMatch) -> float:
    """Add a bonus for a note, so that it comes before the conversation that it was written from."""
    return passage.score + (0.25 if passage.note else 0)


def _layers(layer: str | None, sources: Collection[str] | None) -> set[str]:
    if layer and layer not in get_args(Layer):
        raise UsageError(f"{layer!r} is no layer. Choose from {', '.join(get_args(Layer))}.")
    if sources and layer not in (None, "transcripts"):
        raise UsageError("Only transcripts have sources. Leave out the source or the layer.")
    return {"transcripts"} if sources else {layer} if layer else set(get_args(Layer))


def _sources(names: Collection[str] | None) -> list[Source] | None:
    asked = [names] if isinstance(names, str) else names or ()
    known = [source for source in Source if source is not Source.PROJECT]
    if unknown := [name for name in asked if name not in known]:
        raise UsageError(f"{unknown[0]!r} is not a valid Source. Choose from {', '.join(known)}.")
    return list(map(Source, asked)) or None


def _moment(given: date | None, hour: time) -> datetime | None:
    if given is None:
        return None
    moment = given if isinstance(given, datetime) else datetime.combine(given, hour)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _event_hit(event: Event, score: float = 0.0) -> Hit:
    return Hit(
        "transcripts", event.text, event.time, score, event.session, event.source, event.position
    )


def _file_hit(passage: MemoryMatch, pending: Sequence[PendingCorrection]) -> Hit:
    hit = Hit("wiki", passage.text, passage.time, score_of(passage), path=passage.path)
    if passage.note:
        hit = replace(hit, layer="notes", note=passage.note)
    corrections = corrections_of(hit.text, pending, hit.path if hit.note else None)
    return replace(hit, corrections=tuple(corrections))


def _with_neighbours(db: Database, hit: Hit, count: int) -> Hit:
    if hit.session is None or hit.position is None:
        return hit
    events = around(db, hit.session, hit.position, count)
    before = tuple(_event_hit(event) for event in events if event.position < hit.position)
    after = tuple(_event_hit(event) for event in events if event.position > hit.position)
    return replace(hit, before=before, after=after)
