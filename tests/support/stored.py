"""Put events straight into a scope's store, unindexed."""

from datetime import datetime, timedelta

import pyarrow as pa

from consolidation.store.database import open_store


def store_events(scope, *texts, session="s1", source="user", start="2026-03-10T09:00:00"):
    """Append to a session. A text may be a pair of source and text."""
    pairs = [(source, text) if isinstance(text, str) else text for text in texts]
    rows = pa.table(
        {
            "step": range(len(pairs)),
            "time": [
                datetime.fromisoformat(start) + timedelta(seconds=n) for n in range(len(pairs))
            ],
            "source": [who for who, _ in pairs],
            "text": [text for _, text in pairs],
        }
    )
    with open_store(scope) as db:
        db.register("given", rows)
        db.execute(
            "INSERT INTO events (id, session, position, time, source, kind, text) "
            "SELECT nextval('event_ids'), $1, step + (SELECT count(*) FROM events "
            "WHERE session = $1), time, source, 'message', text FROM given",
            [session],
        )
        db.execute(
            "INSERT OR REPLACE INTO sessions (id, started, ended, last_event, events) "
            "SELECT session, min(time), max(time), max(id), count(*) FROM events GROUP BY session"
        )
