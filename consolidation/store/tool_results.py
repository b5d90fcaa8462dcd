"""Change the source of tools' stored results, when the settings for tools have changed."""

from collections.abc import Callable

from consolidation.store.database import Database
from consolidation.transcripts.events import Source

_RESULTS = "kind = 'result' AND source IN ('tool', 'external') AND tool <> ''"


def labelled_by(db: Database) -> str:
    """The hash of the settings that the stored results were last labelled by."""
    return next((name for (name,) in db.execute("FROM tool_settings").fetchall()), "")


def relabel(db: Database, settings: str, label: Callable[[str, str, str, Source], Source]) -> bool:
    """Call `label` with each result's tool, call, cwd and source. Returns whether any changed."""
    db.execute("DELETE FROM tool_settings")
    db.execute("INSERT INTO tool_settings VALUES (?)", [settings])
    query = f"SELECT DISTINCT tool, call, cwd, source FROM events WHERE {_RESULTS}"
    changes = [
        (tool, call, cwd, new)
        for tool, call, cwd, old in db.execute(query).fetchall()
        if (new := label(tool, call, cwd, Source(old))) != old
    ]
    if changes:
        from consolidation.store.bulk import rows_as

        with rows_as(db, "labels", changes):
            db.execute(
                "UPDATE events SET source = c3 FROM labels "
                f"WHERE tool = c0 AND call = c1 AND cwd = c2 AND {_RESULTS}"
            )
    return bool(changes)
