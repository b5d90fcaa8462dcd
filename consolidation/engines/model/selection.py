"""Choose what learn reads of a session: decisions, corrections, and failures with their fixes."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from consolidation.engines.model.events import EventLine, allowance, is_file_work
from consolidation.text.abridging import abridge
from consolidation.transcripts.events import Event, EventKind, Source

SHORT_SESSION = 4000
"""Bytes beside the user's own words. A session with no more is read whole."""
BASE, EACH_TURN = 2000, 120
"""Bytes that are read of a longer one beside the user's words, and more for each of their turns."""
OUTCOME = 240
"""Characters of a command in a longer session, and of its result."""
RETRY_REACH = 12
"""Events within which a command that works is taken for the fix of one that failed."""
_LASTING = re.compile(
    r"(?:^|[;&|]\s*)(?:git (?:mv|rm|tag|revert)|gh (?:pr merge|release create|issue close)|mv"
    r"|\S+ (?:run )?(?:publish|deploy|release|migrate|uninstall))\b"
)
_CHANGE_OF_FOLDER = re.compile(r"^cd \S+ *(?:&&|;) *")


def worth_reading(events: Sequence[Event]) -> list[EventLine]:
    """Return the user's turns, and as much of the rest as matters and fits, in their order."""
    lines = [
        EventLine(event, abridge(event.text, allowance(event, previous)))
        for previous, event in pairwise([None, *events])
        if event
    ]
    kept = {line.event.id: line for line in lines if line.event.source is Source.USER}
    if sum(line.size for line in lines if line.event.id not in kept) <= SHORT_SESSION:
        return lines
    left = BASE + EACH_TURN * len(kept)
    said = {line.text for line in kept.values()}
    for group in (*_fixes(events), *_outcomes(events), *_replies(events)):
        short = [EventLine(event, abridge(event.text, OUTCOME)) for event in group]
        if short[0].text not in said and (cost := sum(line.size for line in short)) <= left:
            kept |= {line.event.id: line for line in short}
            said.add(short[0].text)
            left -= cost
    return [kept[event.id] for event in events if event.id in kept]


def _commands(events: Sequence[Event]) -> list[tuple[Event, Event]]:
    """Pair each command with its result. Work on files is left out, as the checkout shows it."""
    calls: list[Event] = []
    found = []
    for event in (event for event in events if not is_file_work(event)):
        if event.kind is EventKind.CALL:
            calls = [event, *calls[:RETRY_REACH]]
        elif event.source is Source.TOOL and event.call:
            found += [(call, event) for call in calls if call.text.startswith(event.call)][:1]
    return found


def _fixes(events: Sequence[Event]) -> Iterator[tuple[Event, ...]]:
    """Yield each command that only ever failed, with the variant that then worked."""
    commands = _commands(events)
    passed = {call.text for call, result in commands if not result.error}
    for number, (call, result) in enumerate(commands):
        if result.error and call.text not in passed:
            for retry, outcome in commands[number + 1 : number + 4]:
                is_near = retry.position - result.position <= RETRY_REACH
                if is_near and not outcome.error and _are_variants(call.text, retry.text):
                    yield call, result, retry, outcome
                    break


def _are_variants(first: str, second: str) -> bool:
    ours, theirs = (set(_CHANGE_OF_FOLDER.sub("", text).split()) for text in (first, second))
    return 2 * len(ours & theirs) >= max(len(ours), len(theirs))


def _outcomes(events: Sequence[Event]) -> Iterator[tuple[Event, ...]]:
    """Yield the commands that changed something for good, the latest first."""
    for call, result in reversed(_commands(events)):
        if not result.error and _LASTING.search(call.text[:500]):
            yield call, result


def _replies(events: Sequence[Event]) -> Iterator[tuple[Event, ...]]:
    """Yield the agent's last report and each remark that the user answered, the latest first."""
    talk = [event for event in events if event.kind is EventKind.MESSAGE]
    for event, following in reversed(list(pairwise([*talk, None]))):
        is_answered = following is None or following.source is Source.USER
        if event and event.source is Source.ASSISTANT and is_answered:
            yield (event,)
