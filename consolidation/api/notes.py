"""Read or export the notes with their verdicts, evidence and history, and read the wiki's pages."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any

from consolidation.api.about import read_facts, things_by_fact
from consolidation.api.display import masked
from consolidation.api.editing.editable import EditableText, editable_summary
from consolidation.changes import log
from consolidation.changes.model import PERSON, Change, Kind, Status, Verdict
from consolidation.errors import UsageError
from consolidation.memory import Memory, load_memory
from consolidation.memory.notes import Note
from consolidation.scope import Scope
from consolidation.stages.check.summaries import summaries_of
from consolidation.stages.note_status import NoteStatus, note_statuses
from consolidation.stages.wiki.files import index_path, title_of, was_edited
from consolidation.store import export as tables
from consolidation.store.claims import Support
from consolidation.store.database import open_store
from consolidation.store.export import Format
from consolidation.text.hashing import normal
from consolidation.text.markdown import links


@dataclass(frozen=True)
class NoteView:
    """A note as it is shown, with secrets masked."""

    id: str
    path: str
    title: str
    text: str
    type: str
    verdict: Verdict
    dated: datetime
    support: tuple[Support, ...]
    """The quotes that confirm it, and the evidence of an accepted rewrite, oldest first."""
    doubts: tuple[Change, ...]
    """Pending corrections and flags, and flags that a person accepted."""
    summaries: tuple[EditableText, ...] = ()
    """Its description, and the parts of each index line."""

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "summaries"} | {
            "dated": self.dated.isoformat(),
            "support": [asdict(item) | {"time": item.time.isoformat()} for item in self.support],
            "doubts": [change.id for change in self.doubts],
        }


@dataclass(frozen=True)
class NoteExplanation:
    """The notes that a name stands for, and the changes to them, oldest first."""

    notes: list[NoteView]
    """Empty if the note was retired."""
    history: list[Change]

    @property
    def reworded(self) -> Change | None:
        """The latest applied change, if it is a correction that a reviewer put in other words."""
        applied = [change for change in self.history if change.status is Status.APPLIED]
        last = max(applied, key=lambda change: change.applied_order or 0, default=None)
        return last if last and last.engine == PERSON and last.evidence else None


@dataclass(frozen=True)
class HeldClaim:
    """A claim, and the time in which it held."""

    path: str
    text: str
    since: datetime
    until: datetime | None


@dataclass(frozen=True)
class PageView:
    """A wiki page as it is shown, with secrets masked. Paths are relative to the memory folder."""

    path: str
    title: str
    text: str
    """Markdown. Its links are relative to the page."""
    notes: tuple[str, ...]
    """The note files that it links to."""
    pages: tuple[str, ...]
    """The other pages that it links to."""
    edited: bool
    """Someone changed it by hand, so no night replaces it without review."""


def notes(scope: Scope) -> list[NoteView]:
    """Return every note with its verdict and support, in order of path."""
    memory = load_memory(scope)
    return _note_views(scope, memory, memory.notes)


def why(scope: Scope, name: str) -> NoteExplanation:
    """Return the evidence and history of the note with this id, path, name or `FILE:LINE`."""
    memory = load_memory(scope)
    with open_store(scope) as db:
        kinds = [kind for kind in Kind if kind not in (Kind.PAGE, Kind.INJECT)]
        logged = [c for c in log.listed(db, kinds=kinds) if c.status is not Status.SUPERSEDED]
    if place := re.fullmatch(r"(.+):(\d{1,9})", name):
        if path := _find_file(memory, place[1]):
            note = _note_at_line(memory, path, int(place[2]))
            history = [change for change in logged if _is_about(change, note)]
            return NoteExplanation(_note_views(scope, memory, [note]), history)
        name = name if any(name == note.name for note in memory.notes) else place[1]
    paths = {name, f"{name}.md"} - memory.documents.keys()
    is_retired = any(paths.intersection(change.notes) for change in logged)
    found = [] if is_retired else memory.named(name)
    paths |= {note.path for note in found}
    history = [change for change in logged if paths.intersection(change.notes)]
    return NoteExplanation(_note_views(scope, memory, found), history)


def as_of(scope: Scope, day: date) -> list[HeldClaim]:
    """Return the claims that held at the end of that day, including those corrected since.

    A claim that proved wrong from the start never held.
    """
    then, facts = datetime.combine(day, time.max, UTC), read_facts(scope, load_memory(scope))
    held = (
        HeldClaim(f.path, f.text, f.since, f.until) for f in facts if f.since and f.held_at(then)
    )
    return sorted(dict.fromkeys(held), key=lambda claim: claim.path)


def pages(scope: Scope) -> list[PageView]:
    """Return the wiki's pages: the index first, then in order of path."""
    memory = load_memory(scope)
    index = index_path(memory)
    return [_page_view(scope, memory, p) for p in sorted(memory.pages, key=lambda p: p != index)]


def _find_file(memory: Memory, name: str) -> str | None:
    """Find a file by its path from the memory folder or the working directory.

    An instruction file outside the memory folder is also found by the end of its path.
    """
    if own := {name, f"{name}.md"} & memory.documents.keys():
        return min(own)
    root = memory.layout.root
    files = {(folder / name).resolve() for folder in (root, Path.cwd())}
    alike = [path for path in memory.documents if Path(path).name == Path(name).name]
    found = [path for path in alike if (root / path).resolve() in files] or [
        path for path in alike if path.startswith("../") and path.endswith(f"/{name}")
    ]
    return found[0] if len(found) == 1 else None


def _note_at_line(memory: Memory, path: str, line: int) -> Note:
    """Return the note that stands on the line, or that an index line there links to."""
    document = memory.documents[path]
    ends = [end.end() for end in re.finditer(r"\n|(?<!\n)\Z", document.text)]
    if not 0 < line <= len(ends):
        raise UsageError(f"{path} has no line {line}. It ends at line {len(ends)}.")
    start, end = [0, *ends][line - 1 : line + 1]
    for entry in document.entries:
        if start <= entry.start < end and entry.target in memory.by_id:
            return memory.by_id[entry.target]
    for note in memory.notes:
        if note.path == path and (note.is_file or (note.start < end and start < note.end)):
            return note
    raise UsageError(f"Line {line} of {path} holds no note. Leave out the line to see them all.")


def _is_about(change: Change, note: Note) -> bool:
    """Whether a change is about this note, and not only about another in its file."""
    if note.is_file or note.path not in change.notes:
        return note.path in change.notes
    written = [normal(edit.new or "") for edit in change.edits if edit.path == note.path]
    return any(
        claim.key in change.claims or any(normal(claim.text) in text for text in written)
        for claim in note.claims
    )


def _note_views(scope: Scope, memory: Memory, chosen: Iterable[Note]) -> list[NoteView]:
    with open_store(scope) as db:
        statuses = note_statuses(db, memory)
    return [_note_view(scope, memory, note, statuses[note.id]) for note in chosen]


def _note_view(scope: Scope, memory: Memory, note: Note, status: NoteStatus) -> NoteView:
    confirming = {(item.event, item.file, item.quote) for item in status.support}
    grounds = {(item.event, item.file, item.quote): item for item in status.grounds}
    support = [*(item for key, item in grounds.items() if key not in confirming), *status.support]
    return NoteView(
        id=note.id,
        path=note.path,
        title=masked(scope, note.title),
        text=masked(scope, note.text),
        type=note.type,
        verdict=status.verdict,
        dated=status.dated,
        support=tuple(sorted(support, key=lambda item: item.time)),
        doubts=status.doubts,
        summaries=tuple(editable_summary(scope, s, s.text) for s in summaries_of(memory, note)),
    )


def _page_view(scope: Scope, memory: Memory, path: str) -> PageView:
    page = memory.pages[path]
    text = masked(scope, page)
    targets = dict.fromkeys(link.target for link in links(page, path))
    known = [target for target in targets if target in memory.documents and target != path]
    return PageView(
        path=path,
        title=title_of(text) or Path(path).stem,
        text=text,
        notes=tuple(target for target in known if target not in memory.pages),
        pages=tuple(target for target in known if target in memory.pages),
        edited=was_edited(page),
    )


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
        | {"dated": view.dated, "claims": [claim.key for claim in note.claims]}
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
            "held_from": fact.since,
            "held_until": fact.until,
            "change": fact.change or None,
            "things": [thing.name for thing in things],
            "triples": [asdict(triple) for triple in fact.triples],
        }
        for number, (fact, things) in enumerate(named.items(), 1)
    ]
