"""Mask secrets that were stored before a rule knew them, and report those in the notes."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from consolidation.changes import log
from consolidation.changes.model import Change, Status
from consolidation.scope import Scope
from consolidation.stages.retention import purge
from consolidation.store import redacting
from consolidation.store.bookmarks import bookmarks
from consolidation.store.database import Database, open_store, transaction
from consolidation.tally import Tally, counted
from consolidation.transcripts.bookmarks import printable
from consolidation.transcripts.redaction import (
    MASK,
    redact,
    redact_all,
    removed_values,
    rules_digest,
)
from consolidation.transcripts.traces import map_strings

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
        applied, purge_due = redacting.state(db)
        if applied != rules and (count := _mask_store(db, scope.options.redact)):
            redacting.set_state(db, applied, purge_due=(purge_due := True))
            tally.notice(f"New redaction rules masked secrets in {counted(count, 'stored text')}.")
    if applied == rules and not purge_due:
        return
    if purge_due:
        purge(scope)
    done = _mask_recordings(scope)
    with open_store(scope) as db:
        redacting.set_state(db, rules if done else "", purge_due=False)


def _mask_store(db: Database, patterns: Sequence[str]) -> int:
    """Return how many texts changed. A quote may hold a secret without the name beside it."""
    events = redacting.mask_events(db, lambda texts: redact_all(texts, patterns))
    without_values = _replacing(value for pair in events for value in removed_values(*pair))

    def mask(texts: Sequence[str]) -> list[str]:
        return list(map(without_values, redact_all(texts, patterns)))

    count = len(events) + redacting.mask_derived(db, mask)
    return count + sum(_mask_change(db, change, mask) for change in log.listed(db))


def _replacing(values: Iterable[str]) -> Callable[[str], str]:
    longest_first = sorted(set(values), key=len, reverse=True)
    pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
    return lambda text: pattern.sub(MASK, text)


def _mask_change(db: Database, change: Change, mask: redacting.Mask) -> bool:
    """Mask what a change shows. Its edits keep the text of the note itself, which undo needs."""
    texts = [change.reason, change.remark, change.diff]
    texts += (item.quote for item in change.evidence)
    texts += (text or "" for r in change.revisions for text in (r.old, r.new))
    texts += (text or "" for edit in change.edits for text in (edit.old, edit.new))
    shown = dict(zip(texts, mask(texts), strict=True))
    fields: dict[str, object] = {
        "reason": shown[change.reason],
        "remark": shown[change.remark],
        "diff": shown[change.diff],
        "evidence": tuple(e.model_copy(update={"quote": shown[e.quote]}) for e in change.evidence),
        "revisions": tuple(
            r.model_copy(update={"old": shown[r.old], "new": r.new and shown[r.new]})
            for r in change.revisions
        ),
    }

    def secrets(text: str | None) -> int:
        return shown[text or ""].count(MASK) - (text or "").count(MASK)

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
    """Mask the conversations that `dream` recorded. False if one is being written just now."""
    try:
        with FileLock(scope.state / "recorded.lock", mode=0o600).acquire(blocking=False):
            files = {printable(file): file for file in scope.recordings.glob("*.jsonl")}
            with open_store(scope) as db:
                read = {path: mark.lines for path, mark in bookmarks(db, files).items()}
            for path, file in files.items():
                _mask_recording(file, read.get(path, 0), scope.options.redact)
    except Timeout:
        return False
    return True


def _mask_recording(file: Path, read: int, patterns: Sequence[str]) -> None:
    """The store holds the first `read` lines. Those are emptied, or they would pass for new."""

    def masked(number: int, line: bytes) -> bytes:
        with suppress(ValueError, AttributeError):
            old = json.loads(line)
            said = {
                key: value for key, value in old.items() if key not in ("session", "id", "time")
            }
            if (new := map_strings(said, lambda text: redact(text, patterns))) != said:
                return json.dumps(old | new | ({"content": ""} if number < read else {})).encode()
        return line

    lines = file.read_bytes().split(b"\n")
    if (kept := [masked(number, line) for number, line in enumerate(lines)]) != lines:
        draft = file.with_suffix(".tmp")
        draft.touch(0o600)
        draft.write_bytes(b"\n".join(kept))
        draft.replace(file)
