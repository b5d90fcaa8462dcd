"""Describe a change as fields of Prefect's review form, and erase it from the forms that wait."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from consolidation.api import review
from consolidation.api.display import speaker
from consolidation.changes.diff import marked_lines
from consolidation.changes.model import Change, Evidence, citation
from consolidation.errors import DreamError
from consolidation.scope import Scope, database_in, prefect_home

_MOST_LINES = 30
_SIGNS = {"file": "", "removed": "- ", "added": "+ "}


def change_fields(number: int, label: str, change: Change | None) -> dict[str, dict[str, Any]]:
    """Return the fields for a change's diff and for the choice. `None` is an erased change.

    A text box is the only part of a field that keeps line breaks. `const` makes Prefect refuse
    an answer in which the box was edited, as the edit would not be applied.
    """
    title, reason, diff, quotes = f"{number}. In {label}", "Its text was forgotten.", "", ""
    if change:
        files = [edit.path for edit in change.edits] if change.derived else change.notes
        title = " ".join([f"{number}. {change.kind}", *files[:1], f"in {label}"])
        lines = changed_lines(change)
        if (more := len(lines) - _MOST_LINES) > 0:
            lines[_MOST_LINES:] = [f"`dream show {change.id} --all-scopes` has {more} more lines."]
        reason, diff = change.reason, "\n".join(lines)
        quotes = " ".join(map(_quote, change.evidence))
    return {
        f"diff_{number}": {"title": title, "description": reason, "default": diff, "const": diff},
        f"change_{number}": {"title": f"Choice for {number}", "description": quotes},
    }


def changed_lines(change: Change) -> list[str]:
    """Return the diff without its context, or the claims that a flag doubts."""
    return [
        _SIGNS[line.role] + "".join(text for text, _ in line.parts)
        for line in marked_lines(change.diff)
        if line.role in _SIGNS
    ] or [f"? {revision.old}" for revision in change.revisions]


def _quote(evidence: Evidence) -> str:
    place = f", {citation(evidence)}" if evidence.commit else ""
    return f"{speaker(evidence.source)}, {evidence.time:%Y-%m-%d}{place}: “{evidence.quote}”"


def erase_from_forms(state: Path, scope: Scope | None = None) -> None:
    """Rewrite each form's copy of a store's changes from the log. With no scope, blank them.

    This writes to the database's file, so the server need not be running.
    """
    path = database_in(prefect_home())
    if not path.exists():
        return
    try:
        with closing(sqlite3.connect(path, timeout=30)) as db:
            db.execute("PRAGMA secure_delete = ON")
            with db:
                _rewrite_forms(db, state, scope)
            if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("it is busy")
    except sqlite3.Error as error:
        raise DreamError(
            f"{path} may still hold the text in a review form: {error}. "
            "Stop `dream serve`, and run the command again."
        ) from None


def _rewrite_forms(db: sqlite3.Connection, state: Path, scope: Scope | None) -> None:
    query = "SELECT flow_run_id, key, value FROM flow_run_input WHERE key LIKE 'paused-%-schema'"
    update = "UPDATE flow_run_input SET value = ? WHERE flow_run_id = ? AND key = ?"
    for run, key, stored in db.execute(query).fetchall():
        schema = json.loads(stored)
        if _rewrite_fields(schema.get("properties", {}), state, scope):
            db.execute(update, [json.dumps(schema), run, key])
            # An answer from Prefect's UI repeats the diffs, and lies here until the run reads it.
            answer = key.removesuffix("schema") + "response"
            given = "SELECT value FROM flow_run_input WHERE flow_run_id = ? AND key = ?"
            for (value,) in db.execute(given, [run, answer]).fetchall():
                choices = {k: v for k, v in json.loads(value).items() if not k.startswith("diff_")}
                db.execute(update, [json.dumps(choices), run, answer])


def _rewrite_fields(fields: dict[str, Any], state: Path, scope: Scope | None) -> bool:
    """Replace the texts of the store's changes in one form, and return whether it has any."""
    own = {
        int(name.removeprefix("change_")): field["origin"][1]
        for name, field in fields.items()
        if field.get("origin", [None])[0] == str(state)
    }
    logged = {change.id: change for change in review.list_changes(scope)} if own and scope else {}
    label = scope.label if scope else "a removed scope"
    for number, change in own.items():
        for name, texts in change_fields(number, label, logged.get(change)).items():
            fields[name] |= texts
    return bool(own)
