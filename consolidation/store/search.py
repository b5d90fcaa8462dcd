"""What the search caches need to know about the stored events."""

from collections.abc import Collection
from datetime import datetime
from typing import TYPE_CHECKING, Any

from consolidation.store.database import Database, to_stored
from consolidation.store.events import COLUMNS, events_by_id, select_events
from consolidation.transcripts.events import Event

if TYPE_CHECKING:
    import pyarrow as pa

FAR_APART = 2048
MOST_RUNS = 200


def count_searchable(db: Database, through: int) -> tuple[int, int]:
    """How many events a search may find: those with ids up to `through`, and those above it."""
    ((below, above),) = db.execute(
        f"SELECT count(*) FILTER (id <= {through:d}), count(*) FILTER (id > {through:d}) "
        "FROM events WHERE NOT rewound"
    ).fetchall()
    return below, above


def searchable_after(db: Database, after: int, span: int) -> "pa.Table":
    """The searchable events among `span` ids, from the first one above `after`."""
    ((first,),) = db.execute(
        "SELECT coalesce(min(id), ?) FROM events WHERE id > ? AND NOT rewound", [after + 1, after]
    ).fetchall()
    events: pa.Table = db.sql(
        "SELECT id, session, position, time, source, text, rewound FROM events "
        f"WHERE id >= {first:d} AND id < {first + span:d} AND NOT rewound"
    ).to_arrow_table()
    return events


def unsearchable_spans(db: Database, through: int) -> list[tuple[int, int]]:
    """The first and last id of each run of deleted or rewound events, up to `through`."""
    return db.execute(
        """
        SELECT previous + 1, id - 1 FROM (
            SELECT id, lag(id, 1, 0) OVER (ORDER BY id) AS previous
            FROM (SELECT id FROM events WHERE id <= $1 AND NOT rewound UNION ALL SELECT $1 + 1)
        ) WHERE id > previous + 1
        """,
        [through],
    ).fetchall()


def user_turns(
    db: Database, after: int, since: datetime | None, until: datetime | None, limit: int
) -> dict[str, Any]:
    """The user's newest turns as arrays, without their text. `key` tells stores apart."""
    first, last = (to_stored(time) if time else None for time in (since, until))
    return db.execute(
        """
        SELECT id, session, position, epoch_ms(time) // 1000 AS second,
            hash(id, session, position, time) AS key
        FROM events
        WHERE source = 'user' AND NOT rewound AND id > ?
            AND time BETWEEN coalesce(?, TIMESTAMP '-infinity')
                AND coalesce(?, TIMESTAMP 'infinity')
        ORDER BY time DESC, id DESC LIMIT ?
        """,
        [after, first, last, limit],
    ).fetchnumpy()


def around(db: Database, session: str, position: int, reach: int) -> list[Event]:
    """The searchable events within `reach` of a position, in order."""
    clauses = "WHERE session = ? AND position BETWEEN ? AND ? AND NOT rewound ORDER BY position"
    return select_events(db, clauses, [session, position - reach, position + reach])


def scattered_events(db: Database, ids: Collection[int]) -> dict[int, Event]:
    """Events by id, at a cost that does not grow with the store.

    For a list of ids, DuckDB unpacks all the text between the first and the last. So ids that lie
    far apart are asked for separately.
    """
    runs: list[list[int]] = []
    for number in sorted(ids):
        if not runs or number - runs[-1][-1] > FAR_APART:
            runs.append([])
        runs[-1].append(int(number))
    if not 0 < len(runs) <= MOST_RUNS:
        return events_by_id(db, ids)
    clauses = (
        f"WHERE id BETWEEN {run[0]} AND {run[-1]} AND id IN ({','.join(map(str, run))})"
        for run in runs
    )
    union = f" UNION ALL SELECT {COLUMNS} FROM events ".join(clauses)
    return {event.id: event for event in select_events(db, union)}
