"""The notes with their verdicts, evidence and history."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any

from consolidation.api.about import read_facts
from consolidation.api.passages import Passage, masked, summary_passage
from consolidation.changes import log
from consolidation.changes.model import PERSON, Change, Kind, Status, Verdict
from consolidation.errors import UsageError
from consolidation.memory import Memory, load_memory
from consolidation.memory.notes import Note
from consolidation.scope import Scope
from consolidation.stages.check.corrections import summaries_of
from consolidation.stages.note_status import NoteStatus, standings
from consolidation.store.claims import Support
from consolidation.store.database import open_store
from consolidation.text.words import normal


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
    """What confirms it, and the evidence of an accepted rewrite, oldest first."""
    doubts: tuple[Change, ...]
    """Pending corrections and flags, and flags that a person accepted."""
    summaries: tuple[Passage, ...] = ()
    """Its description, and the parts of each index line."""

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "summaries"} | {
            "dated": self.dated.isoformat(),
            "support": [asdict(item) | {"time": item.time.isoformat()} for item in self.support],
            "doubts": [change.id for change in self.doubts],
        }


@dataclass(frozen=True)
class Story:
    """Why a note says what it says. A retired note has only its history."""

    notes: list[NoteView]
    history: list[Change]
    """Every change to its file, oldest first."""

    @property
    def reworded(self) -> Change | None:
        """The latest applied change, if it is a correction that a reviewer put in other words."""
        applied = [change for change in self.history if change.status is Status.APPLIED]
        last = max(applied, key=lambda change: change.applied_order or 0, default=None)
        return last if last and last.engine == PERSON and last.evidence else None


@dataclass(frozen=True)
class Fact:
    """A claim, and the time in which it held."""

    path: str
    text: str
    since: datetime
    until: datetime | None = None


def notes(scope: Scope) -> list[NoteView]:
    """Every note with its verdict and support, in order of path."""
    memory = load_memory(scope)
    return _views(scope, memory, memory.notes)


def why(scope: Scope, name: str) -> Story:
    """The story of the note with this id, path or name, or at this `FILE:LINE`."""
    memory = load_memory(scope)
    with open_store(scope) as db:
        kinds = [kind for kind in Kind if kind not in (Kind.PAGE, Kind.INJECT)]
        logged = [c for c in log.listed(db, kinds=kinds) if c.status is not Status.SUPERSEDED]
    if place := re.fullmatch(r"(.+):(\d{1,9})", name):
        if path := _file_named(memory, place[1]):
            note = _note_at(memory, path, int(place[2]))
            return Story(_views(scope, memory, [note]), [c for c in logged if _touches(c, note)])
        name = name if any(name == note.name for note in memory.notes) else place[1]
    paths = {name, f"{name}.md"} - memory.documents.keys()
    gone = any(paths.intersection(change.notes) for change in logged)
    found = [] if gone else memory.named(name)
    paths |= {note.path for note in found}
    return Story(_views(scope, memory, found), [c for c in logged if paths.intersection(c.notes)])


def _file_named(memory: Memory, name: str) -> str | None:
    """By its path from the memory folder or the working one, or an instruction file by its end."""
    if own := {name, f"{name}.md"} & memory.documents.keys():
        return min(own)
    root = memory.layout.root
    files = {(folder / name).resolve() for folder in (root, Path.cwd())}
    alike = [path for path in memory.documents if Path(path).name == Path(name).name]
    found = [path for path in alike if (root / path).resolve() in files] or [
        path for path in alike if path.startswith("../") and path.endswith(f"/{name}")
    ]
    return found[0] if len(found) == 1 else None


def _note_at(memory: Memory, path: str, line: int) -> Note:
    """The note that stands on the line, or the one that an index line there leads to."""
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


def _touches(change: Change, note: Note) -> bool:
    """Whether a change is about this note, and not only about another in its file."""
    if note.is_file or note.path not in change.notes:
        return note.path in change.notes
    written = [normal(edit.new or "") for edit in change.edits if edit.path == note.path]
    return any(
        claim.key in change.claims or any(normal(claim.text) in text for text in written)
        for claim in note.claims
    )


def as_of(scope: Scope, day: date) -> list[Fact]:
    """What held at the end of that day: claims made by then, and old values not yet replaced.

    A claim that proved wrong from the start never held.
    """
    then, every = datetime.combine(day, time.max, UTC), read_facts(scope, load_memory(scope))
    held = [Fact(f.path, f.text, f.since, f.until) for f in every if f.since and f.held_at(then)]
    return sorted(dict.fromkeys(held), key=lambda fact: fact.path)


def _views(scope: Scope, memory: Memory, chosen: Iterable[Note]) -> list[NoteView]:
    with open_store(scope) as db:
        standing = standings(db, memory)
    return [_view(scope, memory, note, standing[note.id]) for note in chosen]


def _view(scope: Scope, memory: Memory, note: Note, standing: NoteStatus) -> NoteView:
    confirming = {(item.event, item.file, item.quote) for item in standing.support}
    grounds = {(item.event, item.file, item.quote): item for item in standing.grounds}
    support = [*(item for key, item in grounds.items() if key not in confirming), *standing.support]
    return NoteView(
        id=note.id,
        path=note.path,
        title=masked(scope, note.title),
        text=masked(scope, note.text),
        type=note.type,
        verdict=standing.verdict,
        dated=standing.dated,
        support=tuple(sorted(support, key=lambda item: item.time)),
        doubts=standing.doubts,
        summaries=tuple(summary_passage(scope, s, s.text) for s in summaries_of(memory, note)),
    )
