"""Write tables for other tools. docs/schema.md describes each column."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from consolidation.store.database import Database, literal
from consolidation.store.rows import execute, select_number

Format = Literal["parquet", "json"]

_NOTES = """'[{"id": "VARCHAR", "path": "VARCHAR", "title": "VARCHAR", "type": "VARCHAR",
              "text": "VARCHAR", "verdict": "VARCHAR", "dated": "TIMESTAMP",
              "claims": "VARCHAR[]"}]'"""
_FACTS = """'[{"id": "INTEGER", "note": "VARCHAR", "path": "VARCHAR", "text": "VARCHAR",
              "status": "VARCHAR", "held_from": "TIMESTAMP", "held_until": "TIMESTAMP",
              "change": "VARCHAR", "replacement": "VARCHAR", "things": "VARCHAR[]",
              "triples": [{"subject": "VARCHAR", "relation": "VARCHAR", "value": "VARCHAR"}]}]'"""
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
    """Put the notes, which live in files, in a temporary table for the queries above."""
    _stage(db, "notes", _NOTES, notes)


def stage_facts(db: Database, facts: Sequence[Mapping[str, object]]) -> None:
    """Put the facts, which are derived and not stored, in a temporary table too."""
    _stage(db, "facts", _FACTS, facts)


def _stage(db: Database, table: str, shape: str, rows: Sequence[Mapping[str, object]]) -> None:
    query = f"SELECT unnest(from_json_strict(?, {shape}), max_depth := 2)"
    execute(db, f"CREATE OR REPLACE TEMP TABLE {table} AS {query}", rows)


def write_table(db: Database, query: str, file: Path, form: Format) -> int:
    """Write a query's rows to a file, and count them."""
    options = "FORMAT parquet" if form == "parquet" else "FORMAT json, ARRAY true"
    return select_number(db, f"COPY ({query}) TO {literal(file)} ({options}, USE_TMP_FILE false)")
