"""Store new events, and keep their sessions' rows in step."""

from collections.abc import Sequence

from consolidation.store.bulk import rows_as
from consolidation.store.database import Database
from consolidation.transcripts.log import Draft


def insert_events(db: Database, drafts: Sequence[Draft]) -> None:
    """Append redacted drafts to their sessions, and give each its id and position."""
    if not drafts:
        return
    ((first,),) = db.execute(
        "SELECT min(nextval('event_ids')) FROM range(?)", [len(drafts)]
    ).fetchall()
    positions = _next_positions(db, {draft.session for draft in drafts})
    rows = []
    for number, d in enumerate(drafts, first):
        d.id, d.position = number, positions.get(d.session, 0)
        positions[d.session] = d.position + 1
        rows.append((
            number, d.session, d.position, d.time, d.source, d.kind, d.text, d.tool, d.call,
            d.error, d.cwd, d.branch, d.memory_use, d.memory_path, d.format, d.path,
            d.is_harness_text, d.undated,
        ))  # fmt: skip
    with rows_as(db, "fresh", rows):
        db.execute(
            "INSERT INTO events (id, session, position, time, source, kind, text, tool, call, "
            "error, cwd, branch, memory_use, memory_path) "
            "SELECT * EXCLUDE (c14, c15, c16, c17) REPLACE (make_timestamp(c3) AS c3) FROM fresh"
        )
        db.execute("INSERT INTO undated SELECT c0, make_timestamp(c3) FROM fresh WHERE c17")
        db.execute(
            """
            INSERT INTO sessions (id, started, ended, last_event, events, format, path, cwd,
                                  next_position, harness_only)
            SELECT c1, make_timestamp(min(c3)), make_timestamp(max(c3)), max(c0), count(*),
                   arg_min(c14, c0), arg_min(c15, c0),
                   coalesce(arg_min(c10, c0) FILTER (c10 <> ''), ''), max(c2) + 1,
                   bool_and(c16)
            FROM fresh GROUP BY c1
            ON CONFLICT (id) DO UPDATE SET
                started = least(started, excluded.started),
                ended = greatest(ended, excluded.ended),
                last_event = excluded.last_event,
                events = events + excluded.events,
                cwd = if(cwd = '', excluded.cwd, cwd),
                next_position = excluded.next_position,
                harness_only = harness_only AND excluded.harness_only
            """
        )


def _next_positions(db: Database, sessions: set[str]) -> dict[str, int]:
    with rows_as(db, "named", [(session,) for session in sessions]):
        query = "SELECT id, greatest(next_position, events) FROM sessions WHERE id IN (FROM named)"
        return dict(db.execute(query).fetchall())
