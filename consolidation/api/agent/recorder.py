"""Save a conversation with Anthropic's or OpenAI's API as a transcript, and make it searchable."""

import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from consolidation.api.agent.recording import Recording
from consolidation.scope import Scope
from consolidation.stages.ingest import ingest
from consolidation.store import erasing
from consolidation.store.database import open_store
from consolidation.tally import Tally
from consolidation.transcripts.redaction import redact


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
