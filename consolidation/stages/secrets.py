"""Mask secrets that were stored before a rule knew them, and report those in the notes."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from consolidation.changes import log
from consolidation.changes.model import Change, Status
from consolidation.scope import Scope
from consolidation.stages.retention import purge
from consolidation.store import bookmarks, erasing
from consolidation.store.database import Database, open_store, transaction
from consolidation.tally import Tally, counted
from consolidation.transcripts.discovery import printable
from consolidation.transcripts.redaction import MASK, redact, removed_values, rules_digest
from consolidation.transcripts.traces import map_strings, rewrite_lines

if TYPE_CHECKING:
    from consolidation.night_context import NightContext

_WITHDRAWN = "It would have written a secret."


def report_secrets(context: "NightContext") -> None:
    """Tell the user of secrets in their notes. Removing one is their decision."""
    for path, document in context.memory.documents.items():
        if number := document.secret_line:
            context.tally.problem(
                path,
                f"Line {number} holds what looks like a secret. It is masked in requests and "
                "diffs, but your agent can read it. Remove it from the note.",
            )


def redact_stored(scope: Scope, tally: Tally) -> None:
    """Apply new rules to all that is stored, and remove the bytes of the secrets that they find.

    Call it with the store closed. If it is interrupted, the next call finishes the work.
    """
    rules = rules_digest(scope.options.redact)
    with open_store(scope) as db, transaction(db):
        applied, purge_due = erasing.redaction_state(db)
        if applied != rules and (count := _mask_store(db, scope.options.redact)):
            erasing.set_redaction_state(db, applied, purge_due=(purge_due := True))
            tally.notice(f"New redaction rules masked secrets in {counted(count, 'stored text')}.")
    if applied == rules and not purge_due:
        return
    if purge_due:
        purge(scope)
    done = _mask_recordings(scope)
    with open_store(scope) as db:
        erasing.set_redaction_state(db, rules if done else "", purge_due=False)


def _mask_store(db: Database, patterns: Sequence[str]) -> int:
    """Mask events and all that quotes them, and return how many texts changed.

    A quote may hold a secret without the name that gave it away, so the secrets that were found
    in events are also searched for by value.
    """
    events = erasing.mask_stored_events(db, lambda text: redact(text, patterns))
    values = {value for pair in events for value in removed_values(*pair)}
    found = re.compile("|".join(map(re.escape, sorted(values, key=len, reverse=True))) or "(?!)")

    def mask(text: str) -> str:
        return found.sub(MASK, redact(text, patterns))

    count = len(events) + erasing.mask_derived(db, mask)
    return count + sum(_mask_change(db, change, mask) for change in log.listed(db))


def _mask_change(db: Database, change: Change, mask: erasing.Mask) -> bool:
    """Mask what a change shows, and withdraw it if it would write a secret.

    Otherwise its edits stay as they are, since undo needs the note's exact text. Return whether
    anything changed.
    """
    fields: dict[str, object] = {
        "reason": mask(change.reason),
        "remark": mask(change.remark),
        "diff": mask(change.diff),
        "evidence": tuple(e.model_copy(update={"quote": mask(e.quote)}) for e in change.evidence),
        "revisions": tuple(
            r.model_copy(update={"old": mask(r.old), "new": r.new and mask(r.new)})
            for r in change.revisions
        ),
    }

    def secrets(text: str | None) -> int:
        return mask(text or "").count(MASK) - (text or "").count(MASK)

    if change.status is not Status.APPLIED and any(
        secrets(edit.new) > secrets(edit.old) for edit in change.edits
    ):
        if change.status is Status.PROPOSED:
            change = log.withdraw(db, change, Status.SUPERSEDED, _WITHDRAWN)
        fields |= {"remark": _WITHDRAWN, "edits": (), "inverse": (), "forgotten": True}
    if changed := {name: new for name, new in fields.items() if new != getattr(change, name)}:
        log.update(db, change, **changed)
    return bool(changed)


def _mask_recordings(scope: Scope) -> bool:
    """Mask the conversations that dream recorded. Return False if one is being written."""
    try:
        with FileLock(scope.state / "recorded.lock", mode=0o600).acquire(blocking=False):
            files = {printable(file): file for file in scope.recordings.glob("*.jsonl")}
            with open_store(scope) as db:
                read = {path: mark.lines for path, mark in bookmarks.by_path(db, files).items()}
            for path, file in files.items():
                _mask_recording(file, read.get(path, 0), scope.options.redact)
    except Timeout:
        return False
    return True


def _mask_recording(file: Path, read: int, patterns: Sequence[str]) -> None:
    """Mask one recording, of which the store holds the first `read` lines.

    Such a line is emptied, since the next ingest would take its masked text for a new message.
    """

    def masked(number: int, line: bytes) -> bytes:
        with suppress(ValueError, AttributeError):
            old = json.loads(line)
            said = {k: value for k, value in old.items() if k not in ("session", "id", "time")}
            if (new := map_strings(said, lambda text: redact(text, patterns))) != said:
                return json.dumps(old | new | ({"content": ""} if number < read else {})).encode()
        return line

    rewrite_lines(file, masked)
