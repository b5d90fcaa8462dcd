"""What a recording already holds, known from the hashes in its lines' ids."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, Self

from consolidation.text.hashing import digest
from consolidation.transcripts.recording.alignment import Given, Recorded, align
from consolidation.transcripts.recording.turns import ChatTurn, turns_of
from consolidation.transcripts.values import text_of

_DISTINCTIVE_LENGTH = 40
"""A model seldom writes the same text twice if it is longer than this."""
_ASIDES = ("system", "injected")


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
        self.turns = [
            Recorded(line.hash, line.kind == "prompt", line.id)
            for line in self.lines
            if line.kind != "aside"
        ]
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

        def given(number: int) -> Given:
            turn, is_last = turns[number], number == numbers[-1]
            name = LineId.of(turn).id
            follows_new = number > 0 and turns[number - 1].hash not in self._counts
            is_join = turn.hash == self.turns[-1].hash and repeats[turn.hash] == 1 and not is_last
            is_rare = self._ids[turn.hash, name] == 1 or (
                self._counts[turn.hash] == 1 and (_is_long(turn) or is_join)
            )
            is_strong_match = is_rare and not turn.is_prompt and not (is_last and follows_new)
            weight = 2 if is_strong_match or (summaries and number < summaries[-1]) else 1
            return Given(turn.hash, turn.is_prompt, name, weight, follows_new, seen.get(number))

        if not numbers or not self.turns:
            return {}
        if (summaries and summaries[0] < numbers[0]) or self._is_answered_anew(turns[numbers[0] :]):
            opening_kept = False
        aligned = align(self.turns, list(map(given, numbers)), opening_kept=opening_kept)
        return {numbers[index]: place for index, place in aligned.items()}

    def _is_answered_anew(self, turns: Sequence[ChatTurn]) -> bool:
        """Return whether the first turn has a new reply, though later prompts are recorded."""
        is_new = len(turns) > 1 and turns[1].hash not in self._counts
        went_on = sum(turn.is_prompt for turn in self.turns) > 1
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
