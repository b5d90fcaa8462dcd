"""What a new session should hear: corrections that wait, and nights that fail."""

from datetime import UTC, datetime, timedelta
from itertools import takewhile

from consolidation.api import quiet
from consolidation.changes import log
from consolidation.changes.model import DOUBTS
from consolidation.errors import StoreError
from consolidation.scope import Scope
from consolidation.store import runs
from consolidation.store.database import database_path, open_store

_NAMED = 5
_OVERDUE = timedelta(days=3)
_LONGEST_NIGHT = timedelta(hours=6)


def alerts(scope: Scope) -> list[tuple[str, str]]:
    """Each is a sentence with the command that deals with it. None, if all is well."""
    if not database_path(scope).exists():
        return []
    try:
        with open_store(scope) as db:
            doubts, nights = log.pending(db, DOUBTS), runs.latest(db, 30)
    except StoreError:
        return [("dream cannot open its store, so no night can check the notes.", "doctor")]
    found, now = [], datetime.now(UTC)
    if doubts := [change for change in doubts if change.claims]:  # Pruning doubts no claim.
        files = list(dict.fromkeys(path for change in doubts for path in change.notes))
        named = ", ".join(files[:_NAMED]) + (" and others" if len(files) > _NAMED else "")
        count = "1 correction is" if len(doubts) == 1 else f"{len(doubts)} corrections are"
        found.append((f"{count} pending, so these notes may be wrong: {named}.", "review"))
    over = [night for night in nights if night.outcome or now - night.started > _LONGEST_NIGHT]
    if failed := len(list(takewhile(lambda night: night.outcome != "done", over))):
        last = "The last night" if failed == 1 else f"The last {failed} nights"
        found.append((f"{last} failed or left work undone, so notes may be stale.", "doctor"))
    elif (last_run := quiet.last_night(scope)) and now - last_run > _OVERDUE:
        found.append((f"No night has run since {last_run:%Y-%m-%d}, so notes may be stale.", "run"))
    return found
