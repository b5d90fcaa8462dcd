"""Read whole sessions in bulk, for the offline check."""

from collections import defaultdict
from collections.abc import Collection

from consolidation.store.database import Database
from consolidation.store.events import select_events
from consolidation.store.rows import AMONG, listing
from consolidation.transcripts.events import Event


def whole_sessions(db: Database, sessions: Collection[str]) -> dict[str, list[Event]]:
    """The events of each session, in order."""
    if not sessions:
        return {}
    ((first, last),) = db.execute(
        f"SELECT coalesce(min(id), 0), coalesce(max(id), 0) FROM events WHERE session {AMONG}",
        [listing(sessions)],
    ).fetchall()
    # The range of ids spares DuckDB from unpacking the text of all other sessions.
    clauses = f"WHERE id BETWEEN {first:d} AND {last:d} AND session {AMONG} ORDER BY position"
    found = defaultdict(list)
    for event in select_events(db, clauses, [listing(sessions)]):
        found[event.session].append(event)
    return dict(found)


def recent_events(db: Database, session: str, after: int, lead_in: int) -> list[Event]:
    """A session's events with an id above `after`, and the `lead_in` before them, in order."""
    new = select_events(db, f"WHERE id > {after:d} AND session = ? ORDER BY position", [session])
    if not new or not new[0].position:
        return new
    clauses = "WHERE session = ? AND position BETWEEN ? AND ? ORDER BY position"
    return (
        select_events(db, clauses, [session, new[0].position - lead_in, new[0].position - 1]) + new
    )
