"""Work out which of the messages given to a `Recorder` are in its recording already.

Messages of Anthropic's and OpenAI's APIs are brought into one shape, the `ChatTurn`. A recording's
turns are known from the hashes in its lines' ids.

Words alone cannot tell what is new, since a turn may be said twice. So this is a sequence
alignment: each message that is matched in order scores, and each departure from "the recording's
end, then new messages" costs. What follows the last match is new.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Self

from consolidation.text.hashing import digest
from consolidation.transcripts.blocks import result_text
from consolidation.transcripts.events import Source
from consolidation.transcripts.formats.messages import (
    ROLES,
    call_blocks,
    is_item,
    item_blocks,
    labelled_blocks,
)
from consolidation.transcripts.values import Record, lower, record, records, string, text_of

_DISTINCTIVE_LENGTH = 40
"""A model seldom writes the same text twice if it is longer than this."""
_ASIDES = ("system", "injected")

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


@dataclass(frozen=True)
class ChatTurn:
    """A message with only text, documents, calls and results as its blocks."""

    role: str
    """`user`, `assistant`, `system`, or `injected` for a summary."""
    content: list[Record]
    sender: str = ""
    id: str = ""
    """The id that the API gave it, if that is known."""

    @cached_property
    def hash(self) -> str:
        """A hash that is equal for an SDK's object and its dict, and for a shortened result."""
        words = "".join(text_of(self.content).split())
        tools = [
            block.get("tool_use_id") or json.dumps(block, sort_keys=True)
            for block in self.content
            if "text" not in block
        ]
        return digest(self.role, self.sender, words, *tools)

    @property
    def is_text(self) -> bool:
        return all(block["type"] == "text" for block in self.content)

    @property
    def is_prompt(self) -> bool:
        return self.role == "user" and any(block["type"] == "text" for block in self.content)


def turns_of(message: Record) -> Iterator[ChatTurn]:
    """Yield the turns of a message, an item or a whole response, without thinking or media."""
    name, role = string(message.get("id")), lower(message.get("role"))
    if is_item(message):
        yield ChatTurn("assistant", _plain(item_blocks(message)), id=name)
    elif lower(message.get("type")) == "compaction":  # OpenAI's is encrypted.
        yield ChatTurn("injected", _plain([{"type": "text", "text": message.get("content")}]))
    elif ROLES.get(role) is Source.TOOL:
        result = {"type": "tool_result", "tool_use_id": message.get("tool_call_id")}
        yield ChatTurn("user", _plain([message | result]))
    elif role:
        yield from _message_turns(message, ROLES.get(role, Source.INJECTED))
    else:
        replies = [record(choice.get("message")) for choice in records(message.get("choices"))]
        for reply in replies[:1] or records(message.get("output")):
            yield from turns_of({"id": name} | reply)


def _message_turns(message: Record, source: Source) -> Iterator[ChatTurn]:
    """Yield a message as one turn, after a turn for any summary that it holds."""
    labelled = list(labelled_blocks(message.get("content") or message.get("refusal"), source))
    if summary := [block for label, block in labelled if label is not source]:
        yield ChatTurn("injected", _plain(summary))
    own = [block for label, block in labelled if label is source]
    if content := _plain([*own, *call_blocks(message)]):
        role = "system" if source is Source.INJECTED else source.value
        sender = string(message.get("name")) if source is Source.USER else ""
        yield ChatTurn(role, content, sender, string(message.get("id")))


def _plain(blocks: list[Record]) -> list[Record]:
    return [plain for plain in map(_plain_block, blocks) if plain]


def _plain_block(block: Record) -> Record:
    """Return a block with only the fields that are recorded, or {} to leave it out."""
    kind, name = lower(block.get("type")), string(block.get("name"))
    if kind.endswith("tool_use"):
        call_id = string(block.get("id"))
        return {"type": "tool_use", "id": call_id, "name": name, "input": block.get("input")}
    if kind.endswith("tool_result"):
        return {
            "type": kind,
            "tool_use_id": string(block.get("tool_use_id")),
            "name": name,
            "content": result_text(block.get("content")),
            "is_error": block.get("is_error") is True,
        }
    if kind in ("document", "search_result"):
        return {"type": "search_result", "content": result_text(block)}
    is_words = kind in ("", "text", "input_text", "output_text", "refusal")
    text = string(block.get("text") or block.get("refusal")) if is_words else ""
    return {"type": "text", "text": text} if text.strip() else {}


class LineId(NamedTuple):
    """The parts of a recorded line's id. They remain when the line's words are forgotten."""

    hash: str
    kind: str
    """`prompt`, `reply` for any other turn, or `aside` for a summary or a system message."""
    id: str
    """A hash of the id that the API gave the message."""

    @classmethod
    def of(cls, turn: ChatTurn, *, aside: bool = False) -> Self:
        kind = "aside" if aside else "prompt" if turn.is_prompt else "reply"
        return cls(turn.hash, kind, turn.id and digest(turn.id))

    def line_id(self, number: int) -> str:
        """Return the id for this line, which is line `number` of its file."""
        return "-".join([*self, str(number)])


class SavedHistory:
    """A recording's lines. `turns` are those that have a place in the conversation's order."""

    def __init__(self, saved: bytes) -> None:
        self.lines = list(_lines(saved))
        self.turns = [line for line in self.lines if line.kind != "aside"]
        self._counts = Counter(turn.hash for turn in self.turns)
        self._ids = Counter((turn.hash, turn.id) for turn in self.turns if turn.id)
        self._asides = {line.hash for line in self.lines if line.kind == "aside"}

    def asides(self, turns: Sequence[ChatTurn]) -> set[int]:
        """Return the numbers of the system messages and summaries among the turns."""

        def is_summary(turn: ChatTurn) -> bool:
            by_model = _is_long(turn) and replace(turn, role="assistant").hash in self._counts
            return turn.is_prompt and (turn.hash in self._asides or by_model)

        return {n for n, turn in enumerate(turns) if turn.role in _ASIDES or is_summary(turn)}

    def places(
        self, turns: Sequence[ChatTurn], seen: Mapping[int, int], *, opening_kept: bool
    ) -> dict[int, int]:
        """Return the place of each turn that is already recorded, by the turn's number.

        `seen` has the places of the objects that an earlier call recorded.
        """
        asides = self.asides(turns)
        numbers = [number for number in range(len(turns)) if number not in asides]
        summaries = sorted(number for number in asides if turns[number].role != "system")
        repeats = Counter(turn.hash for turn in turns)

        def given(number: int) -> _Given:
            turn, is_last = turns[number], number == numbers[-1]
            name = LineId.of(turn).id
            follows_new = number > 0 and turns[number - 1].hash not in self._counts
            is_join = turn.hash == self.turns[-1].hash and repeats[turn.hash] == 1 and not is_last
            is_rare = self._ids[turn.hash, name] == 1 or (
                self._counts[turn.hash] == 1 and (_is_long(turn) or is_join)
            )
            is_strong_match = is_rare and not turn.is_prompt and not (is_last and follows_new)
            weight = 2 if is_strong_match or (summaries and number < summaries[-1]) else 1
            return _Given(turn.hash, turn.is_prompt, name, weight, follows_new, seen.get(number))

        if not numbers or not self.turns:
            return {}
        if (summaries and summaries[0] < numbers[0]) or self._is_answered_anew(turns[numbers[0] :]):
            opening_kept = False
        aligned = _align(self.turns, list(map(given, numbers)), opening_kept=opening_kept)
        return {numbers[index]: place for index, place in aligned.items()}

    def _is_answered_anew(self, turns: Sequence[ChatTurn]) -> bool:
        """Return whether the first turn has a new reply, though later prompts are recorded."""
        is_new = len(turns) > 1 and turns[1].hash not in self._counts
        went_on = sum(line.kind == "prompt" for line in self.turns) > 1
        return is_new and turns[1].role == "assistant" and went_on


def _is_long(turn: ChatTurn) -> bool:
    return not turn.is_text or len(text_of(turn.content)) > _DISTINCTIVE_LENGTH


def _lines(saved: bytes) -> Iterator[LineId]:
    for raw in saved.split(b"\n"):
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            line = json.loads(raw)
            if "-" in line["id"]:
                yield LineId(*line["id"].split("-")[:3])
            else:  # An earlier release wrote it, with an id that says nothing.
                for turn in turns_of(line | {"id": ""}):
                    yield LineId.of(turn, aside=turn.role in _ASIDES)


class _Given(NamedTuple):
    hash: str
    is_prompt: bool
    id: str
    weight: float
    """What a match scores."""
    is_acknowledgement: bool
    """It follows a new message, so it may be new itself even if its words are recorded."""
    place: int | None
    """Where in the recording this very object is."""


class _Match(NamedTuple):
    """A given message matched with a place in the recording, and the match before it."""

    score: float
    given: int
    place: int
    before: "_Match | None"


def _align(
    recorded: Sequence[LineId], given: Sequence[_Given], *, opening_kept: bool
) -> dict[int, int]:
    """Return the place in the recording of each given message that is there, by its number.

    `opening_kept` is false if the first recorded message is known to have been trimmed.
    """
    if len(given) >= len(recorded) and all(
        old.hash == new.hash and _score(old, new, place) and new.place in (None, place)
        for place, (old, new) in enumerate(zip(recorded, given, strict=False))
    ):
        return {place: place for place in range(len(recorded))}
    prompts = [0, *accumulate(old.kind == "prompt" for old in recorded)]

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
    recorded: Sequence[LineId], given: Sequence[_Given], prompts: list[int], opening_kept: bool
) -> list[_Match]:
    """Return, for each pair of equal messages, the best alignment that ends with it."""
    places = defaultdict(list)
    for place, old in enumerate(recorded):
        places[old.hash].append(place)

    def insertion(new: _Given) -> float:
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


def _score(old: LineId, new: _Given, place: int) -> float:
    """Return the score for matching two messages with equal words, or 0 if their ids differ."""
    if old.id and new.id and old.id != new.id:
        return 0
    return _SAME_MESSAGE if new.place == place else new.weight
