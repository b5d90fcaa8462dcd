"""Keep events that have no time of their own from outranking those that have one (rule 3)."""

from datetime import UTC, datetime

from consolidation.store.database import Database, to_stored

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def place_undated(db: Database, kept_from: datetime = _EPOCH) -> int:
    """Move undated events to before the first dated evidence, and return how many were moved.

    A copy has a new mtime, so an mtime shows only that a chat is no newer than that. The moved
    events keep their order: each second of their mtimes becomes a microsecond of the hour before.
    Evidence from before `kept_from` is about to be dropped, and they are not moved as far as that.
    """
    if not db.execute("FROM undated LIMIT 1").fetchall():
        return 0
    moved = db.execute(
        """
        WITH dated AS (
            SELECT min(time) - INTERVAL 1 HOUR AS start FROM events
            WHERE source IN ('user', 'tool') AND time - INTERVAL 1 HOUR >= ?
              AND id NOT IN (SELECT event FROM undated)
        ), placed AS (
            SELECT event, least(saved, start + to_microseconds(epoch(saved)::BIGINT)) AS placed
            FROM undated, dated
        )
        UPDATE events SET time = placed FROM placed WHERE id = event AND time <> placed
        """,
        [to_stored(kept_from)],
    ).fetchall()[0][0]
    if moved:
        db.execute(
            """
            UPDATE sessions SET started = first, ended = last FROM (
                SELECT session, min(time) AS first, max(time) AS last FROM events GROUP BY session
                HAVING bool_or(id IN (SELECT event FROM undated))
            ) WHERE id = session
            """
        )
    return int(moved)
