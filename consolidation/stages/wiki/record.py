"""What the store knows of the notes: doubts, claims that were corrected, and sessions."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from consolidation.changes import log
from consolidation.changes.model import CORRECTIONS, DOUBTS, Change, Kind, Status, Verdict
from consolidation.memory.notes import Note, Part
from consolidation.store import events, lessons
from consolidation.store import wiki as table
from consolidation.store.database import Database

_VERBS = ("corrected", "wrote", "confirmed", "touched")


@dataclass(frozen=True)
class Past:
    """A claim that an applied change corrected or withdrew."""

    claim: str
    path: str
    old: str
    new: str
    wrong: bool
    """It never held."""
    until: date | None
    """When the evidence says that it ended. Never the day of a run."""
    sessions: tuple[str, ...]


@dataclass(frozen=True)
class Visit:
    """What one session did to the notes of a page."""

    day: date
    session: str
    verb: str
    notes: tuple[str, ...]
    """Their ids."""


class Record:
    def __init__(self, db: Database, deciding: Change | None = None) -> None:
        """With `deciding`, as it will be once that change is applied, or if it is, undone."""
        kinds = [*DOUBTS, Kind.ADD]
        applied = {change.id: change for change in log.listed(db, [Status.APPLIED], kinds)}
        if deciding and not applied.pop(deciding.id, None):
            applied[deciding.id] = deciding
        done = sorted(applied.values(), key=lambda change: change.number)
        self._doubted = {key for c in done if c.kind is Kind.FLAG for key in c.claims}
        self._learned = {c.notes: c.evidence for c in done if c.kind is Kind.ADD}
        self._touches, self._ties = table.touches(db), lessons.ties(db)
        self._started = {session.id: session.started for session in events.sessions(db)}
        past = {
            (revision.path, revision.old): Past(
                claim=revision.claim,
                path=revision.path,
                old=revision.old,
                new=revision.new or "",
                wrong=revision.verdict is Verdict.WRONG,
                until=revision.held_until.date() if revision.held_until else None,
                sessions=tuple(sorted({evidence.session for evidence in change.evidence} - {""})),
            )
            for change in done
            for revision in change.revisions
            if revision.old and change.kind in CORRECTIONS and not change.forgotten
        }
        self.past = sorted(past.values(), key=lambda item: item.until or date.min, reverse=True)
        """Newest first."""

    def doubts(self, note: Note) -> bool:
        return bool(self._doubted) and not self._doubted.isdisjoint(_own_claims(note))

    def visits(self, notes: Iterable[Note], past: Iterable[Past]) -> list[Visit]:
        """Newest first. Each session is listed once, for the most that it did."""
        done: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
        for note in notes:
            touches = [touch for key in _own_claims(note) for touch in self._touches.get(key, ())]
            touches += [(session, "touched") for session in self._ties.get(note.id, ())]
            touches += [(e.session, "confirmed") for e in self._learned.get((note.path,), ())]
            for session, verb in touches:
                done[session][verb][note.id] = None
        for item in past:
            for session in item.sessions:
                done[session]["corrected"][item.path] = None
        known = sorted(done.keys() & self._started.keys(), key=lambda s: (self._started[s], s))
        visits = []
        for session in reversed(known):
            verb = min(done[session], key=_VERBS.index)
            day = self._started[session].date()
            visits.append(Visit(day, session, verb, tuple(done[session][verb])))
        return visits


def _own_claims(note: Note) -> list[str]:
    """Not those of its index line, which a page does not show."""
    return [claim.key for claim in note.claims if claim.part is not Part.HOOK]
