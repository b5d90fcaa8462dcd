"""Save a conversation with Anthropic's or OpenAI's API as a transcript, and make it searchable."""

import uuid
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from pydantic_core import to_jsonable_python

from consolidation.api.recording import index_recordings, save_turns
from consolidation.errors import UsageError
from consolidation.scope import Scope
from consolidation.transcripts.turns import Turn, turns_of
from consolidation.transcripts.values import record


class Recorder:
    """Saves one conversation as a transcript. Give `session` again to go on with it later."""

    def __init__(self, scope: Scope, session: str | None = None) -> None:
        self.scope, self.session = scope, session or str(uuid.uuid4())
        self._last: list[tuple[object, Turn, int]] = []
        """The messages of the last call, with the place of each of their turns."""

    def record(self, messages: Iterable[object]) -> Path:
        """Save what is new in the conversation as it stands, however it was trimmed.

        Messages are dicts or the SDKs' objects. It returns the transcript's path.
        """
        return self._save(messages, all_new=False)

    def append(self, messages: Iterable[object]) -> Path:
        """Save messages that are all new, even if they repeat earlier ones."""
        return self._save(messages, all_new=True)

    def _save(self, messages: Iterable[object], *, all_new: bool) -> Path:
        given = [
            (message, turn)
            for number, message in enumerate(messages, 1)
            for turn in _turns(message, number)
        ]
        last = {(id(message), turn.hash): place for message, turn, place in self._last}
        keys = [(id(message), turn.hash) for message, turn in given]
        counts = Counter(keys)
        places = save_turns(
            self.scope,
            self.session,
            [turn for _, turn in given],
            # An object that stands in the list twice says nothing about its place.
            {n: last[key] for n, key in enumerate(keys) if key in last and counts[key] == 1},
            opening_kept=not last or any(place == 0 for *_, place in self._last),
            all_new=all_new,
        )
        self._last = [(*given[number], place) for number, place in sorted(places.items())]
        index_recordings(self.scope)
        return self.scope.recording(self.session)


def _turns(message: object, number: int) -> list[Turn]:
    plain = record(to_jsonable_python(message, exclude_none=True, fallback=str))
    if plain.keys().isdisjoint(("role", "type", "choices", "output")):
        raise UsageError(
            f"Message {number} has no `role` and no `type`, so nothing was recorded. "
            "Give a list of the API's messages or items."
        )
    return list(turns_of(plain))
