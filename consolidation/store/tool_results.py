"""Keep the sources of stored tool results in line with the settings for tools."""

from collections.abc import Callable

from consolidation.store.bulk import as_table
from consolidation.store.database import Database
from consolidation.transcripts.events import Source

_RESULTS = "kind = 'result' AND source IN ('tool', 'external') AND e.tool <> ''"


def labelled_by(db: Database) -> str:
    """Return the hash of the settings by which the stored results were last labelled."""
    return next((name for (name,) in db.execute("FROM tool_settings").fetchall()), "")


def external_tools(db: Database) -> list[str]:
    """Return the tools of which no result is evidence, the most used first."""
    query = (
        f"SELECT tool FROM events e WHERE {_RESULTS} GROUP BY tool "
        "HAVING bool_and(source = 'external') ORDER BY count(*) DESC, tool"
    )
    return [tool for (tool,) in db.execute(query).fetchall()]


def relabel(db: Database, settings: str, label: Callable[[str, str, str, Source], Source]) -> bool:
    """Set each result's source to `label(tool, call, cwd, source)`. Return if any changed."""
    db.execute("DELETE FROM tool_settings")
    db.execute("INSERT INTO tool_settings VALUES (?)", [settings])
    query = f"SELECT DISTINCT tool, call, cwd, source FROM events e WHERE {_RESULTS}"
    changes = [
        (tool, call, cwd, new)
        for tool, call, cwd, old in db.execute(query).fetchall()
        if (new := label(tool, call, cwd, Source(old))) != old
    ]
    if changes:
        with as_table(db, "labels", "tool, call, cwd, label", changes):
            db.execute(
                "UPDATE events e SET source = label FROM labels WHERE e.tool = labels.tool "
                f"AND e.call = labels.call AND e.cwd = labels.cwd AND {_RESULTS}"
            )
    return bool(changes)
