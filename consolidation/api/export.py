"""Write a scope's notes, facts, evidence and changes as Parquet or JSON."""

from dataclasses import asdict
from pathlib import Path

from consolidation.api.about import read_facts, things_by_fact
from consolidation.api.notes import notes
from consolidation.errors import UsageError
from consolidation.memory import Memory, load_memory
from consolidation.scope import Scope
from consolidation.store import export as tables
from consolidation.store.database import open_store, to_stored
from consolidation.store.export import Format


def export(
    scope: Scope, folder: Path | str, format: Format = "parquet", *, events: bool = False
) -> dict[Path, int]:
    """Write a file for each table, with secrets masked, and return each file's number of rows.

    `events` adds the stored transcripts. An earlier export in the folder is replaced.
    """
    folder = Path(folder).expanduser().resolve()
    if format not in ("parquet", "json"):
        raise UsageError(f"{format!r} is no format. Choose parquet or json.")
    if scope.memory.is_dir() and folder.is_relative_to(scope.memory):
        raise UsageError(f"{folder} is inside the memory folder. Export to another place.")
    if folder.is_file():
        raise UsageError(f"{folder} is a file. Give a folder, for a file for each table.")
    memory = load_memory(scope)
    fact_rows, note_rows = _fact_rows(scope, memory), _note_rows(scope, memory)
    folder.mkdir(0o700, parents=True, exist_ok=True)
    written = {}
    with open_store(scope) as db:
        tables.stage_notes(db, note_rows)
        tables.stage_facts(db, fact_rows)
        for name, query in (tables.TABLES | (tables.TRANSCRIPT_TABLES if events else {})).items():
            file = folder / f"{name}.{format}"
            file.touch(0o600)
            written[file] = tables.write_table(db, query, file, format)
    return written


def _note_rows(scope: Scope, memory: Memory) -> list[dict[str, object]]:
    return [
        {name: getattr(view, name) for name in ("id", "path", "title", "type", "text", "verdict")}
        | {"dated": to_stored(view.dated), "claims": [claim.key for claim in note.claims]}
        for view in notes(scope)
        if (note := memory.by_id.get(view.id))
    ]


def _fact_rows(scope: Scope, memory: Memory) -> list[dict[str, object]]:
    named = things_by_fact(read_facts(scope, memory))
    return [
        {name: getattr(fact, name) for name in ("path", "text", "status", "replacement")}
        | {
            "id": number,
            "note": None if fact.is_past else fact.note,
            "held_from": fact.since and to_stored(fact.since),
            "held_until": fact.until and to_stored(fact.until),
            "change": fact.change or None,
            "things": [thing.name for thing in things],
            "triples": [asdict(triple) for triple in fact.triples],
        }
        for number, (fact, things) in enumerate(named.items(), 1)
    ]
