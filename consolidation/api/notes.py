"""The notes with their verdicts, evidence and history."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from consolidation.changes import log
from consolidation.changes.model import CORRECTIONS, Change, Kind, Status, Verdict
from consolidation.memory import Memory, load_memory
from consolidation.memory.encoding import readable
from consolidation.memory.notes import Note
from consolidation.scope import Scope
from consolidation.stages.dating import sight_claims
from consolidation.stages.standing import Standing, standings
from consolidation.store.claims import Support
from consolidation.store.database import open_store
from consolidation.transcripts.redaction import redact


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
    doubts: tuple[Change, ...]
    """Pending corrections and flags, and flags that a person accepted."""

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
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
    """The story of the note with this id, path or name."""
    memory = load_memory(scope)
    with open_store(scope) as db:
        kinds = [kind for kind in Kind if kind not in (Kind.PAGE, Kind.INJECT)]
        logged = [c for c in log.listed(db, kinds=kinds) if c.status is not Status.SUPERSEDED]
    paths = {name, f"{name}.md"} - memory.documents.keys()
    gone = any(paths.intersection(change.notes) for change in logged)
    found = [] if gone else memory.named(name)
    paths |= {note.path for note in found}
    return Story(_views(scope, memory, found), [c for c in logged if paths.intersection(c.notes)])


def as_of(scope: Scope, day: date) -> list[Fact]:
    """What held at the end of that day: claims made by then, and old values not yet replaced.

    A claim that proved wrong from the start never held.
    """
    then, memory = datetime.combine(day, time.max, UTC), load_memory(scope)
    with open_store(scope) as db:
        sightings = sight_claims(db, memory)
        corrected = log.listed(db, [Status.APPLIED], CORRECTIONS)
    facts = [
        Fact(note.path, _shown(scope, " ".join(claim.text.split())), sightings[claim.key].dated)
        for note in memory.notes
        for claim in note.body_claims
    ]
    facts += [
        Fact(
            revision.path,
            revision.old,
            revision.held_from,
            revision.held_until or change.decided_at,
        )
        for change in corrected
        for revision in change.revisions
        if revision.held_from
    ]
    held = [
        fact for fact in facts if fact.since <= then and not (fact.until and fact.until <= then)
    ]
    return sorted(dict.fromkeys(held), key=lambda fact: fact.path)


def _shown(scope: Scope, text: str) -> str:
    return redact(readable(text), scope.options.redact)


def _views(scope: Scope, memory: Memory, chosen: Iterable[Note]) -> list[NoteView]:
    with open_store(scope) as db:
        standing = standings(db, memory)
    return [_view(scope, note, standing[note.id]) for note in chosen]


def _view(scope: Scope, note: Note, standing: Standing) -> NoteView:
    return NoteView(
        id=note.id,
        path=note.path,
        title=_shown(scope, note.title),
        text=_shown(scope, note.text),
        type=note.type,
        verdict=standing.verdict,
        dated=standing.dated,
        support=standing.support,
        doubts=standing.doubts,
    )
