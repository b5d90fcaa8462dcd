"""Save a conversation with Anthropic's or OpenAI's API as a transcript, and make it searchable."""

import json
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic_core import to_jsonable_python

from consolidation.errors import UsageError
from consolidation.scope import Scope
from consolidation.stages.ingest import ingest
from consolidation.store import erasing
from consolidation.store.database import open_store
from consolidation.tally import Tally
from consolidation.transcripts.recordings import ChatTurn, LineId, SavedHistory, turns_of
from consolidation.transcripts.redaction import redact
from consolidation.transcripts.values import Record, record

Cleaner = Callable[[str], str]


class Recorder:
    """Saves one conversation as a transcript. Give the same `session` to continue it later."""

    def __init__(self, scope: Scope, session: str | None = None) -> None:
        self.scope, self.session = scope, session or str(uuid.uuid4())
        self._recording = Recording()

    def record(self, messages: Iterable[object]) -> Path:
        """Save what is new in the conversation, however it was trimmed, and return the file.

        Messages are dicts or the SDKs' objects.
        """
        return self._save(messages, all_new=False)

    def append(self, messages: Iterable[object]) -> Path:
        """Save messages that are all new, even if they repeat earlier ones."""
        return self._save(messages, all_new=True)

    def _save(self, messages: Iterable[object], *, all_new: bool) -> Path:
        scope, file, messages = self.scope, self.scope.recording(self.session), list(messages)

        def clean(text: str) -> str:
            return without_forgotten(redact(text, scope.options.redact))

        with recording_lock(scope):
            with open_store(scope) as db:
                without_forgotten = erasing.text_filter(db)
                name = without_forgotten.session_id(self.session)
                is_forgotten = any(erasing.is_forgotten(db, id_) for id_ in (self.session, name))
            if not is_forgotten:
                self._recording.save(file, name, messages, clean, all_new=all_new)
        index_recordings(scope)
        return file


def index_recordings(scope: Scope, timeout: float = 10) -> None:
    """Store and index what was recorded, so that a search finds it.

    If another ingest runs for more than `timeout` seconds, the new turns are left to the next.
    """
    with suppress(Timeout):
        ingest(replace(scope, transcripts=()), Tally(), timeout=timeout)


def recording_lock(scope: Scope) -> FileLock:
    """Return the lock for writing a recording. Take it before the store's lock."""
    return FileLock(scope.make_state() / "recorded.lock", mode=0o600)


class Recording:
    """Writes each turn of a conversation once, although callers trim and summarise their lists."""

    def __init__(self) -> None:
        self._last: list[tuple[object, ChatTurn, int]] = []
        """Each turn of the last call, between its message and its place in the conversation."""

    def save(
        self,
        file: Path,
        session: str,
        messages: Iterable[object],
        clean: Cleaner,
        *,
        all_new: bool = False,
    ) -> None:
        """Add the turns that the file does not hold yet, with `clean` applied to all their text."""
        given = list(_turns_with_messages(messages))
        turns = [turn for _, turn in given]
        file.parent.mkdir(0o700, exist_ok=True)
        file.touch(0o600)
        history = SavedHistory(saved := file.read_bytes())
        known, count = {line.hash for line in history.lines}, len(history.turns)
        asides = history.asides(turns)
        places = {} if all_new else self._known_places(history, given)
        last_known, time = max(places, default=-1), datetime.now(UTC).isoformat()
        added: list[str] = []
        for number, turn in enumerate(turns):
            if number not in asides and number > last_known:
                role, aside = turn.role, False
                places[number], count = count, count + 1
            elif number in places or turn.hash in known:
                continue
            else:  # Nobody said it here. It stands in for turns that were trimmed.
                role, aside = "injected" if turn.is_text else turn.role, True
            known.add(turn.hash)
            line_id = LineId.of(turn, aside=aside).line_id(len(history.lines) + len(added))
            line = {"session": session, "id": line_id, "time": time, "role": role}
            sender = {"sender": clean(turn.sender)} if turn.sender else {}
            content = [_clean_block(block, clean) for block in turn.content]
            added.append(json.dumps(line | sender | {"content": content}) + "\n")
        with file.open("a", encoding="utf-8") as stream:
            was_cut_short = saved[-1:] not in (b"", b"\n")
            stream.write("\n" * was_cut_short + "".join(added))
        self._last = [(*given[number], place) for number, place in sorted(places.items())]

    def _known_places(
        self, history: SavedHistory, given: list[tuple[object, ChatTurn]]
    ) -> dict[int, int]:
        """Return the place in the conversation of each turn that is saved already, by its number.

        An object that the last call also had keeps its place, unless it is in the list twice.
        """
        last = {(id(message), turn.hash): place for message, turn, place in self._last}
        keys = [(id(message), turn.hash) for message, turn in given]
        counts = Counter(keys)
        seen = {n: last[key] for n, key in enumerate(keys) if key in last and counts[key] == 1}
        opening_kept = not last or any(place == 0 for *_, place in self._last)
        return history.places([turn for _, turn in given], seen, opening_kept=opening_kept)


def _turns_with_messages(messages: Iterable[object]) -> Iterator[tuple[object, ChatTurn]]:
    for number, message in enumerate(messages, 1):
        plain = record(to_jsonable_python(message, exclude_none=True, fallback=str))
        if plain.keys().isdisjoint(("role", "type", "choices", "output")):
            raise UsageError(
                f"Message {number} has no `role` and no `type`, so nothing was recorded. "
                "Give a list of the API's messages or items."
            )
        yield from ((message, turn) for turn in turns_of(plain))


def _clean_block(block: Record, clean: Cleaner) -> Record:
    """Clean a block's text. Its type and its call's id stay, since the reader needs them."""
    texts = {key: clean(block[key]) for key in ("text", "content", "name") if key in block}
    arguments = {"input": _clean_arguments(block["input"], clean)} if "input" in block else {}
    return block | texts | arguments


def _clean_arguments(value: Any, clean: Cleaner, key: str = "") -> Any:
    """Clean each string together with its key, since only the key may show it to be a secret."""
    if isinstance(value, dict):
        return {clean(name): _clean_arguments(item, clean, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_clean_arguments(item, clean, key) for item in value]
    if not isinstance(value, str):
        return value
    label, _, text = clean(f"{key}: {clean(value)}").partition(": ")
    return text if label == key else clean(value)
