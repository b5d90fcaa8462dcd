"""Write tables for other tools. docs/schema.md describes each column."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from consolidation.store.database import Database, literal
from consolidation.store.rows import insert_rows

Format = Literal["parquet", "json"]

_NOTES = """
    CREATE OR REPLACE TEMP TABLE notes (
        id VARCHAR, path VARCHAR, title VARCHAR, type VARCHAR, text VARCHAR, verdict VARCHAR,
        dated TIMESTAMP, claims VARCHAR[]
    )
"""
_FACTS = """
    CREATE OR REPLACE TEMP TABLE facts (
        id INTEGER, note VARCHAR, path VARCHAR, text VARCHAR, status VARCHAR, held_from TIMESTAMP,
        held_until TIMESTAMP, change VARCHAR, replacement VARCHAR, things VARCHAR[],
        triples STRUCT(subject VARCHAR, relation VARCHAR, value VARCHAR)[]
    )
"""
_QUOTES = """'[{"session": "VARCHAR", "source": "VARCHAR", "time": "TIMESTAMP",
               "event": "BIGINT", "quote": "VARCHAR", "file": "VARCHAR", "line": "INTEGER",
               "commit": "VARCHAR"}]'"""
_REVISIONS = """'[{"path": "VARCHAR", "old": "VARCHAR", "new": "VARCHAR", "verdict": "VARCHAR",
                  "held_from": "TIMESTAMP", "held_until": "TIMESTAMP"}]'"""

TABLES = {
    "notes": "SELECT * EXCLUDE (claims) FROM notes",
    # The edits are left out: to undo exactly, they hold a note's secrets unmasked.
    "changes": """
        SELECT id, number, kind, status, notes::VARCHAR[] AS notes, reason, diff, remark, engine,
               run, applied_run, proposed_at, decided_at, forgotten
        FROM changes ORDER BY number""",
    "evidence": f"""
        SELECT id AS change, NULL::VARCHAR AS note,
               unnest(from_json(evidence, {_QUOTES}), recursive := true)
        FROM changes
        UNION ALL
        SELECT NULL, id, session, source, time, event, quote, file, line, commit
        FROM (SELECT id, unnest(claims) AS claim FROM notes) JOIN support USING (claim)
        ORDER BY time, event""",
    "revisions": f"""
        SELECT id AS change, unnest(from_json(revisions, {_REVISIONS}), recursive := true)
        FROM changes ORDER BY number""",
    "facts": "SELECT * EXCLUDE (triples) FROM facts",
    "relations": "SELECT id AS fact, unnest(triples, recursive := true) FROM facts",
}
TRANSCRIPT_TABLES = {
    "sessions": "SELECT id, started, ended, events, format, path, cwd FROM sessions ORDER BY 2, 1",
    "events": "SELECT * FROM events",
}


def stage_notes(db: Database, notes: Sequence[Mapping[str, object]]) -> None:
    """The notes live in files, so they are put beside the tables for this connection alone."""
    db.execute(_NOTES)
    insert_rows(db, "notes", notes)


def stage_facts(db: Database, facts: Sequence[Mapping[str, object]]) -> None:
    """The same for facts, which are derived and not stored."""
    db.execute(_FACTS)
    insert_rows(db, "facts", facts)


def write_table(db: Database, query: str, file: Path, form: Format) -> int:
    """Return the number of rows."""
    options = "FORMAT parquet" if form == "parquet" else "FORMAT json, ARRAY true"
    copy = f"COPY ({query}) TO {literal(file)} ({options}, USE_TMP_FILE false)"
    return int(db.execute(copy).fetchall()[0][0])
