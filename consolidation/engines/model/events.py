"""Choose what a model reads of events, show it under short ids, and map its quotes back."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from consolidation.engines.model.packing import read_id, size
from consolidation.prompts.questions import Citation, ShownEvent, ShownPassage
from consolidation.text.shortening import CUT, abridge
from consolidation.text.tokens import words
from consolidation.transcripts.events import Event, EventKind, Source, is_side_branch
from consolidation.verify.findings import Quote

HEADING = 60
"""Bytes that a passage's heading typically takes."""
TALK, REPORT, CALL, OUTPUT, EXTERNAL = 140, 400, 400, 600, 300
"""Characters kept of the agent's talk, its report on a result, a call, and both kinds of result."""
USER_TURN = 6000
"""A longer turn of the user is mostly a pasted log or document, with their words at its ends."""
_NO_EVENT = -1
_FILE_TOOL = re.compile(
    r"^(?:multi|notebook)?(?:read|edit|write|grep|glob|ls|view|list|todo|task|agent)"
    r"|_(?:file|files|dir|directory|patch|plan|editor)$|replace",
    re.IGNORECASE,
)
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


@dataclass(frozen=True)
class EventLine:
    """An event, with as much of its text as the model is shown."""

    event: Event
    text: str

    @cached_property
    def size(self) -> int:
        return size(self.text) + len(self.event.tool[:40])


def is_shown(event: Event) -> bool:
    """Whether a model may see the event. Injected text would let a note confirm or copy itself."""
    return event.source is not Source.INJECTED and not event.rewound and bool(event.text.strip())


def is_file_work(event: Event) -> bool:
    """Whether a tool read, searched or edited files, or kept the agent's own plans."""
    return bool(_FILE_TOOL.search(event.tool))


def allowance(event: Event, previous: Event | None) -> int:
    """Return the characters to keep of an event."""
    if event.source is Source.USER:
        return USER_TURN
    if event.source is Source.ASSISTANT and event.kind is EventKind.MESSAGE:
        return REPORT if previous and previous.kind is EventKind.RESULT else TALK
    return {Source.TOOL: OUTPUT, Source.EXTERNAL: EXTERNAL}.get(event.source, CALL)


def total_size(lines: Iterable[EventLine]) -> int:
    """Return the bytes that these lines take, with their headings."""
    lines = list(lines)
    headings = {_heading(line.event) for line in lines}
    return sum(line.size for line in lines) + sum(HEADING + len(branch) for *_, branch in headings)


class EvidenceContext:
    """The events of one request, in the order given, under ids such as `e1` and `s1`."""

    def __init__(self, lines: Sequence[EventLine]) -> None:
        self._events: dict[str, Event] = {}
        self.sessions: dict[str, str] = {}
        """The short id of each session."""
        self.passages: list[ShownPassage] = []
        for (session, _, branch), run in groupby(lines, lambda line: _heading(line.event)):
            name = self.sessions.setdefault(session, f"s{len(self.sessions) + 1}")
            members = list(run)
            when = f"{members[0].event.time:%A %Y-%m-%d %H:%M}"
            self.passages.append(ShownPassage(name, when, branch, list(self._shown(members))))

    def event(self, given: str) -> Event | None:
        return self._events.get(read_id(given, "e"))

    def quotes(self, citations: Iterable[Citation]) -> tuple[Quote, ...]:
        """Turn citations into quotes, split at each cut. An unknown id is left to the verifier."""
        quotes = []
        for citation in citations:
            event = self.event(citation.event)
            pieces = [p.strip() for p in citation.text.split(CUT) if words(p)] or [citation.text]
            quotes += [Quote(event.id if event else _NO_EVENT, piece) for piece in pieces]
        return tuple(dict.fromkeys(quotes))

    def _shown(self, lines: list[EventLine]) -> Iterator[ShownEvent]:
        position = lines[0].event.position
        for event, pieces in groupby(lines, lambda line: line.event):
            name = f"e{len(self._events) + 1}"
            self._events[name] = event
            text = f" {CUT} ".join(line.text for line in pieces)
            yield ShownEvent(name, _speaker(event), text, event.position > position + 1)
            position = event.position


def _heading(event: Event) -> tuple[str, object, str]:
    """Return the session, day and side branch. Events that agree in them share a heading."""
    branch = event.branch[:60] if is_side_branch(event.branch) else ""
    return event.session, event.time.date(), branch


def _speaker(event: Event) -> str:
    if event.kind is EventKind.CALL and event.source is Source.ASSISTANT:
        tool = re.sub(r"[^\w.-]", "", event.tool, flags=re.ASCII)[:40]
        return f"call({tool})"
    return f"{event.source}(failed)" if event.error else str(event.source)


def worth_reading(events: Sequence[Event]) -> list[EventLine]:
    """Return what learn reads: the user's turns, then fixes, outcomes and replies as they fit."""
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
