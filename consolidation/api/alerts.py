"""What a new session should hear: corrections that wait, and nights that fail."""

from datetime import UTC, datetime, timedelta
from itertools import takewhile

from consolidation.api import pending, quiet
from consolidation.errors import StoreError
from consolidation.scope import Scope
from consolidation.store import runs
from consolidation.store.database import database_path, open_store

_SHOWN = 12
_OVERDUE = timedelta(days=3)
_LONGEST_NIGHT = timedelta(hours=6)


def alerts(scope: Scope) -> list[tuple[str, str]]:
    """Each is a sentence with the command that deals with it. None, if all is well."""
    if not database_path(scope).exists():
        return []
    try:
        waiting = pending.corrections(scope)
        with open_store(scope) as db:
            nights = runs.latest(db, 30)
    except StoreError:
        return [("dream cannot open its store, so no night can check the notes.", "doctor")]
    found, now = [], datetime.now(UTC)
    if waiting:
        changes = len({correction.change for correction in waiting})
        count = "1 correction is" if changes == 1 else f"{changes} corrections are"
        lines = "".join(f"\n- {correction}" for correction in waiting[:_SHOWN])
        more = f"\n- and {len(waiting) - _SHOWN} more" * (len(waiting) > _SHOWN)
        found.append((f"{count} pending:{lines}{more}\n", "review"))
    over = [night for night in nights if night.outcome or now - night.started > _LONGEST_NIGHT]
    if failed := len(list(takewhile(lambda night: night.outcome != "done", over))):
        last = "The last night" if failed == 1 else f"The last {failed} nights"
        found.append((f"{last} failed or left work undone, so notes may be stale.", "doctor"))
    elif (last_run := quiet.last_night(scope)) and now - last_run > _OVERDUE:
        found.append((f"No night has run since {last_run:%Y-%m-%d}, so notes may be stale.", "run"))
    return found
