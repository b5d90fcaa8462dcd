"""Age out old events, and remove the bytes of whatever was deleted."""

import shutil
from datetime import timedelta

from consolidation.scope import Scope
from consolidation.store import erasing, events
from consolidation.store.database import open_store, purge_store, transaction
from consolidation.tally import Tally


def age_out(scope: Scope, tally: Tally) -> None:
    """Delete the events older than `retention_days`. Quotes of them in changes stay."""
    if not (days := scope.options.retention_days):
        return
    with open_store(scope) as db, transaction(db):
        if not (now := events.clock(db)):
            return
        kept_from = now - timedelta(days=days)
        events.place_undated(db, kept_from)
        count = erasing.drop_events_before(db, kept_from)
    if count:
        purge(scope)
        tally.notice(f"Events older than {days} days were dropped: {count:,}. Cited quotes stay.")


def purge(scope: Scope) -> None:
    """Remove the bytes of deleted text from the database file, its backups and the caches."""
    if scope.cache.exists():
        shutil.rmtree(scope.cache)
    purge_store(scope)
