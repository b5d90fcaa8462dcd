"""Save a Messages API conversation as a transcript, which the next night reads."""

import uuid
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from consolidation.api.recording import append_messages
from consolidation.scope import Scope

_UNREAD = {"thinking", "redacted_thinking", "image"}


class Recorder:
    """Saves one conversation as a transcript. Give `session` again to go on with it later."""

    def __init__(self, scope: Scope, session: str | None = None) -> None:
        self.scope, self.session = scope, session or str(uuid.uuid4())

    def record(self, messages: Iterable[object]) -> Path:
        """Save what is new in the conversation so far: dicts, or the SDK's `Message` objects.

        Call it once at the end, or after every turn. It returns the transcript's path.
        """
        plain = to_jsonable_python(list(messages), exclude_none=True, fallback=str)
        spoken = [{"role": m["role"], "content": _readable(m["content"])} for m in plain]
        return append_messages(self.scope, self.session, spoken, datetime.now(UTC))


def _readable(content: str | list[Mapping[str, Any]]) -> object:
    if isinstance(content, str):
        return content
    return [
        {key: value for key, value in block.items() if key != "cache_control"}
        for block in content
        if block.get("type") not in _UNREAD
    ]
