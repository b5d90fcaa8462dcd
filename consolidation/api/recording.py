"""Write transcripts of our own, in the line format, with no secret and nothing forgotten."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from filelock import FileLock, Timeout

from consolidation.scope import Scope
from consolidation.stages.ingest import ingest
from consolidation.store import forgotten
from consolidation.store.database import open_store
from consolidation.tally import Tally
from consolidation.transcripts.history import History, Line
from consolidation.transcripts.redaction import redact
from consolidation.transcripts.turns import Turn
from consolidation.transcripts.values import Record

PATIENCE = 10.0
"""Seconds that a recorder waits for another ingest, before it leaves its turns to the next."""


def save_turns(
    scope: Scope,
    session: str,
    turns: Sequence[Turn],
    seen: Mapping[int, int] | None = None,
    *,
    opening_kept: bool = True,
    all_new: bool = False,
) -> dict[int, int]:
    """Add the turns that the session's file does not hold yet.

    Returns each turn's place in the conversation, by its number. Asides have none. `seen` has
    the places that an earlier call returned for the very same objects.
    """
    file = scope.recording(session)
    with recording_lock(scope):
        with open_store(scope) as db:
            forget = forgotten.text_filter(db)
            name = forget.session_id(session)
            if forgotten.is_forgotten(db, session) or forgotten.is_forgotten(db, name):
                return {}
        file.parent.mkdir(0o700, exist_ok=True)
        file.touch(0o600)
        saved = file.read_bytes()
        history = History(saved)
        known, count = {line.hash for line in history.lines}, len(history.turns)
        asides = history.asides(turns)
        places = {} if all_new else history.places(turns, seen or {}, opening_kept=opening_kept)
        last_known, time = max(places, default=-1), datetime.now(UTC).isoformat()

        def clean(text: str) -> str:
            return forget(redact(text, scope.options.redact))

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
            line_id = Line.of(turn, aside=aside).line_id(len(history.lines) + len(added))
            line = {"session": name, "id": line_id, "time": time, "role": role}
            sender = {"sender": clean(turn.sender)} if turn.sender else {}
            content = [_cleaned(block, clean) for block in turn.content]
            added.append(json.dumps(line | sender | {"content": content}))
        with file.open("a", encoding="utf-8") as stream:
            cut_short = saved[-1:] not in (b"", b"\n")
            stream.write("\n" * cut_short + "".join(f"{line}\n" for line in added))
    return places


def index_recordings(scope: Scope) -> None:
    """Store and index what was recorded, so that a search finds it."""
    with suppress(Timeout):
        ingest(replace(scope, transcripts=()), Tally(), timeout=PATIENCE)


def recording_lock(scope: Scope) -> FileLock:
    """Held by whoever writes a recording. It is taken before the store's lock."""
    return FileLock(scope.make_state() / "recorded.lock", mode=0o600)


def _cleaned(block: Record, clean: Callable[[str], str]) -> Record:
    """The block with its words cleaned. Its type and its call's id stay, for the reader."""
    words = {key: clean(block[key]) for key in ("text", "content", "name") if key in block}
    arguments = {"input": _arguments(block["input"], clean)} if "input" in block else {}
    return block | words | arguments


def _arguments(value: Any, clean: Callable[[str], str], key: str = "") -> Any:
    """Each string is also cleaned behind its key, since only that may show it to be a secret."""
    if isinstance(value, dict):
        return {clean(name): _arguments(item, clean, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_arguments(item, clean, key) for item in value]
    if not isinstance(value, str):
        return value
    label, _, text = clean(f"{key}: {clean(value)}").partition(": ")
    return text if label == key else clean(value)
