"""Write a scope's notes, facts, evidence and changes as Parquet or JSON."""

from dataclasses import asdict
from pathlib import Path

from consolidation.api.about import read_facts, things_of
from consolidation.api.notes import notes
from consolidation.errors import UsageError
from consolidation.memory import load_memory
from consolidation.scope import Scope
from consolidation.stages.facts.timeline import Fact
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
    held, facts = memory.by_id, _fact_rows(read_facts(scope, memory))
    rows = [
        {name: getattr(note, name) for name in ("id", "path", "title", "type", "text", "verdict")}
        | {"dated": to_stored(note.dated), "claims": [c.key for c in held[note.id].claims]}
        for note in notes(scope)
        if note.id in held
    ]
    folder.mkdir(0o700, parents=True, exist_ok=True)
    written = {}
    with open_store(scope) as db:
        tables.stage_notes(db, rows)
        tables.stage_facts(db, facts)
        for name, query in (tables.TABLES | (tables.TRANSCRIPT_TABLES if events else {})).items():
            file = folder / f"{name}.{format}"
            file.touch(0o600)
            written[file] = tables.write_table(db, query, file, format)
    return written


def _fact_rows(facts: list[Fact]) -> list[dict[str, object]]:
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
        for number, (fact, things) in enumerate(things_of(facts).items(), 1)
    ]
