"""Quotes in the conversations that they were taken from."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from consolidation.changes import log
from consolidation.changes.model import Evidence
from consolidation.scope import Scope
from consolidation.store import inbox as stored
from consolidation.store.claims import Support
from consolidation.store.database import Database, open_store
from consolidation.store.search import around, scattered_events
from consolidation.transcripts.events import Event, EventKind, Source

STRETCH = 20
"""Events on each side of the one that a conversation is opened at."""

_CUT_WORD = re.compile(r"\A\S*\s+")
_NEAR = 3
_MARGIN, _GLIMPSE, _WHOLE = 160, 160, 20_000
"""Characters shown on each side of a quote, of a neighbouring turn, and of a turn in a stretch."""

Quote = Evidence | Support
Parts = tuple[tuple[str, bool], ...]


@dataclass(frozen=True)
class Turn:
    event: Event
    parts: Parts
    """Its text, shortened, in pieces, each with whether it is quoted."""

    @property
    def quoted(self) -> bool:
        return any(quoted for _, quoted in self.parts)


@dataclass(frozen=True)
class Scene:
    """What is quoted of one passage of a conversation."""

    quotes: tuple[Quote, ...]
    turns: tuple[Turn, ...]
    """The quoted events between their neighbours. Empty if they are no longer stored."""


@dataclass(frozen=True)
class Stretch:
    turns: list[Turn]
    earlier: int | None
    later: int | None
    """The positions at which to open the stretches before and after, if there are any."""


def scenes(db: Database, evidence: Sequence[Sequence[Quote]]) -> list[list[Scene]]:
    """The scenes of each of several changes or notes, from one query."""
    cited = {item.event for items in evidence for item in items}
    events = scattered_events(db, {n + step for n in cited for step in range(-_NEAR, _NEAR + 1)})
    return [_scenes(quotes, events) for quotes in evidence]


def in_context(scope: Scope, evidence: Sequence[Sequence[Quote]]) -> list[list[Scene]]:
    with open_store(scope) as db:
        return scenes(db, evidence)


def stretch(scope: Scope, session: str, position: int, change: str | None = None) -> Stretch:
    """A part of a session, with the quotes of a change marked."""
    with open_store(scope) as db:
        events = around(db, session, position, STRETCH)
        last = stored.last_position(db, session)
        quoted = _by_event(log.get(db, change).evidence if change else ())
    turns = [Turn(e, _marked(e.text, quoted.get(e.id, ()), _WHOLE)) for e in events]
    earlier = max(position - 2 * STRETCH, 0) if position > STRETCH else None
    return Stretch(turns, earlier, position + 2 * STRETCH if position + STRETCH < last else None)


def _by_event(evidence: Iterable[Quote]) -> dict[int, list[Quote]]:
    grouped = defaultdict(list)
    for item in evidence:
        grouped[item.event].append(item)
    return grouped


def _scenes(quotes: Sequence[Quote], events: Mapping[int, Event]) -> list[Scene]:
    """Quotes that follow closely in one session make one scene, and so do those of one file."""
    found: list[Scene] = []
    for number, own in _by_event(item for item in quotes if not item.commit).items():
        event = events.get(number)
        if event is None or not all(item.quote in event.text for item in own):
            found.append(Scene(tuple(own), ()))
            continue
        margin = _MARGIN if event.kind is EventKind.MESSAGE else _MARGIN // 4
        turns: tuple[Turn, ...] = (Turn(event, _marked(event.text, own, margin)),)
        last = found[-1].turns[-1].event if found and found[-1].turns else None
        if last and last.session == event.session and 0 < event.id - last.id <= 2 * _NEAR:
            earlier = found.pop()
            own, turns = [*earlier.quotes, *own], earlier.turns + turns
        found.append(Scene(tuple(own), turns))
    files = defaultdict(list)
    for item in (item for item in quotes if item.commit):
        files[item.file, item.commit].append(item)
    found += (Scene(tuple(own), ()) for own in files.values())
    return [_with_neighbours(scene, events) if scene.turns else scene for scene in found]


def _with_neighbours(scene: Scene, events: Mapping[int, Event]) -> Scene:
    """The nearest thing that somebody said on each side. A result shows its own command."""

    def beside(event: Event, direction: int) -> list[Turn]:
        nearby = (events.get(event.id + direction * step) for step in range(1, _NEAR + 1))
        return [
            Turn(other, _marked(other.text, (), _GLIMPSE))
            for other in nearby
            if other and other.session == event.session and _is_speech(other)
        ][:1]

    before, after = beside(scene.turns[0].event, -1), beside(scene.turns[-1].event, 1)
    return Scene(scene.quotes, (*before, *scene.turns, *after))


def _is_speech(event: Event) -> bool:
    return (
        event.kind is EventKind.MESSAGE
        and event.source is not Source.INJECTED
        and not event.rewound
    )


def _marked(text: str, quotes: Iterable[Quote], margin: int) -> Parts:
    """The text with `margin` characters kept around each quote, or at its start if it has none."""
    text = text.strip()
    inside: set[int] = set()
    for item in quotes:
        if (start := text.find(item.quote)) >= 0:
            inside.update(range(start, start + len(item.quote)))
    if not inside:
        return ((_head(text, margin), False),)
    parts, done = [], 0
    for _, run in groupby(enumerate(sorted(inside)), lambda pair: pair[1] - pair[0]):
        start, *rest = (index for _, index in run)
        gap = text[done:start]
        if not done:
            gap = _tail(gap, margin)
        elif len(gap) > 2 * margin:
            gap = f"{_head(gap, margin)} {_tail(gap, margin)}"
        done = start + len(rest) + 1
        parts += [(gap, False), (text[start:done], True)]
    return (*parts, (_head(text[done:], margin), False))


def _head(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rsplit(' ', 1)[0]} …"


def _tail(text: str, length: int) -> str:
    return text if len(text) <= length else f"… {_CUT_WORD.sub('', text[-length:], 1)}"
