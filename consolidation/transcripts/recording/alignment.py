"""Find which messages of a trimmed conversation are in its recording already.

Words alone cannot tell, since a turn may be said twice. So this is a sequence alignment: each
message that is matched in order scores, and each departure from "the recording's end, then new
messages" costs. What follows the last match is new.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

_LATE_START = 2.25
"""The cost of starting in mid-recording. It outweighs two short matches, which may be repeats."""
_DROPPED_PROMPTS, _DROPPED_REPLIES = 2.5, 0.1
"""The cost of skipping recorded messages, with and without a prompt among them."""
_OTHER_REPLY = 1.5
"""The cost of ending before the last reply. Before the last prompt, it is `_DROPPED_PROMPTS`."""
_INSERTED_PROMPT, _INSERTED_REPLY, _INSERTED_OPENING = 1.5, 0.5, 3.0
"""The cost of each new message before a match, and the most for all before the first match."""
_SAME_MESSAGE = 4.0
"""The score for matching the very object that was recorded at that place."""


class Recorded(NamedTuple):
    """A message in the recording."""

    hash: str
    is_prompt: bool
    id: str = ""


class Given(NamedTuple):
    """A message in the conversation as the caller has it now."""

    hash: str
    is_prompt: bool
    id: str = ""
    weight: float = 1.0
    """What a match scores."""
    is_acknowledgement: bool = False
    """It follows a new message, so it may be new itself even if its words are recorded."""
    place: int | None = None
    """Where in the recording this very object is."""


class _Match(NamedTuple):
    """A given message matched with a place in the recording, and the match before it."""

    score: float
    given: int
    place: int
    before: "_Match | None"


def align(
    recorded: Sequence[Recorded], given: Sequence[Given], *, opening_kept: bool = True
) -> dict[int, int]:
    """Return the place in the recording of each given message that is there, by its number.

    `opening_kept` is false if the first recorded message is known to have been trimmed.
    """
    if len(given) >= len(recorded) and all(
        old.hash == new.hash and _score(old, new, place) and new.place in (None, place)
        for place, (old, new) in enumerate(zip(recorded, given, strict=False))
    ):
        return {place: place for place in range(len(recorded))}
    prompts = [0, *accumulate(old.is_prompt for old in recorded)]

    def at_end(match: _Match) -> float:
        if prompts[match.place + 1] < prompts[-1]:
            return match.score - _DROPPED_PROMPTS
        return match.score - (_OTHER_REPLY if match.place + 1 < len(recorded) else 0)

    best = max(_matches(recorded, given, prompts, opening_kept), key=at_end, default=None)
    match, places = best if best and at_end(best) > -_DROPPED_PROMPTS else None, {}
    while match:
        places[match.given], match = match.place, match.before
    return places


def _matches(
    recorded: Sequence[Recorded], given: Sequence[Given], prompts: list[int], opening_kept: bool
) -> list[_Match]:
    """Return, for each pair of equal messages, the best alignment that ends with it."""
    places = defaultdict(list)
    for place, old in enumerate(recorded):
        places[old.hash].append(place)

    def insertion(new: Given) -> float:
        is_unlikely = new.is_prompt or (new.hash in places and not new.is_acknowledgement)
        return _INSERTED_PROMPT if is_unlikely else _INSERTED_REPLY

    inserted = [0.0, *accumulate(map(insertion, given))]

    def worth(match: _Match) -> float:
        """Return the score, made comparable with those of matches of other given messages."""
        return match.score + inserted[match.given + 1]

    found: list[_Match] = []
    ending: dict[int, _Match] = {}
    for number, new in enumerate(given):
        waiting = [ending[place] for place in sorted(ending, reverse=True)]
        row, furthest = [], None
        nearby: dict[int, _Match] = {}  # By how many prompts lie up to it.
        for place in places[new.hash]:
            while waiting and waiting[-1].place < place:
                match = waiting.pop()
                count = prompts[match.place + 1]
                nearby[count] = max(nearby.get(count, match), match, key=worth)
                furthest = max(furthest or match, match, key=worth)
            if not (gain := _score(recorded[place], new, place)):
                continue
            late = 0 if opening_kept and not place and not number else _LATE_START
            score, before = -late - min(inserted[number], _INSERTED_OPENING), None
            for earlier, cost in (
                (ending.get(place - 1), 0),
                (nearby.get(prompts[place]), _DROPPED_REPLIES),
                (furthest, _DROPPED_PROMPTS),
            ):
                if earlier and (total := worth(earlier) - inserted[number] - cost) > score:
                    score, before = total, earlier
            row.append(_Match(score + gain, number, place, before))
        for match in row:
            ending[match.place] = max(match, ending.get(match.place, match), key=worth)
        found += row
    return found


def _score(old: Recorded, new: Given, place: int) -> float:
    """Return the score for matching two messages with equal words, or 0 if their ids differ."""
    if old.id and new.id and old.id != new.id:
        return 0
    return _SAME_MESSAGE if new.place == place else new.weight
