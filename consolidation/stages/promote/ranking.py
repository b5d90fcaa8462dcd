"""Rank notes by what it would cost the agent not to know them."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from math import log2
from typing import NamedTuple

from consolidation.changes.model import Change, Kind
from consolidation.memory import Memory
from consolidation.memory.notes import Note
from consolidation.scope import Scope
from consolidation.stages.note_status import note_statuses
from consolidation.stages.promote import usage
from consolidation.store import events
from consolidation.store.database import Database
from consolidation.tally import counted
from consolidation.text import cues
from consolidation.transcripts.events import Source

# A note's score is the sum of the points that apply to it.
PINNED, USER_RULE, ABOUT_USER, OTHER_RULE = 1000.0, 8.0, 5.0, 3.0
DIARY, DISCREDITED = -1.5, -100.0
PER_DOUBLING = 1.5
"""Points for the first session that confirms or reads a note, and whenever their number doubles."""
FRESH, HALF_LIFE_DAYS = 2.0, 45
"""Points for a note that was used in the newest session, and how fast they fade."""


class Rank(NamedTuple):
    """A note's score, with the reasons for it."""

    score: float
    reason: str
    active: datetime
    """When the note was last written, confirmed or read."""
    pinned: bool = False
    rule: bool = False
    """It is the user's standing rule, or says who the user is."""
    proven: bool = False
    """It is pinned or a rule, or several sessions read it or heard it from the user."""
    doubted: bool = False
    discredited: bool = False
    """A person accepted a doubt about it."""


class Ranking:
    """The rank of each note. `pending` spares a caller that has them a second read of the log."""

    def __init__(
        self, scope: Scope, db: Database, memory: Memory, pending: Iterable[Change] | None = None
    ) -> None:
        self._statuses = note_statuses(db, memory, pending)
        self._pinned = usage.pinned(db, memory)
        self._reads = usage.reads(scope, db, memory)
        dates = (status.dated for status in self._statuses.values())
        self._now = events.clock(db) or max(dates, default=None)
        self.ranks = {n.id: self._rank(n, self._reads.get(n.id, {})) for n in memory.notes}
        """By the note's id."""

    def with_file_reads(self, note: Note) -> Rank:
        """Return the note's rank when each read of its file counts as a read of the note."""
        if note.is_file or note.path not in self._reads:
            return self.ranks[note.id]
        return self._rank(note, self._reads[note.path] | self._reads.get(note.id, {}))

    def _rank(self, note: Note, reads: Mapping[str, datetime]) -> Rank:
        status, pinned = self._statuses[note.id], note.id in self._pinned
        witnesses, readers = status.witnesses - {note.origin}, reads.keys() - {note.origin}
        told = {item.session for item in status.support if item.source is Source.USER}
        confirmed = [item.time for item in status.support if item.session]
        active = max([status.dated, *reads.values(), *confirmed])
        weight, kind = _kind(note, bool(told))
        points = {
            "pinned": PINNED * pinned,
            "its doubt was accepted on review": DISCREDITED * status.doubt_accepted,
            kind: weight,
            "part of one day's record": DIARY * bool(note.dated and not weight),
        }
        for verb, sessions in (("confirmed", len(witnesses)), ("read", len(readers))):
            if sessions:
                reason = f"{verb} in {counted(sessions, 'session')}"
                points[reason] = PER_DOUBLING * log2(1 + sessions)
        idle = max(((self._now or active) - active).days, 0)
        day = active.date()
        age = f"last used {day}" if active > status.dated else f"dated {day} and not used since"
        return Rank(
            score=sum(points.values()) + FRESH * 0.5 ** (idle / HALF_LIFE_DAYS),
            reason=", ".join([*filter(points.get, points), age]),
            active=active,
            pinned=pinned,
            rule=weight >= ABOUT_USER,
            proven=pinned or weight >= ABOUT_USER or len(told | readers) > 1,
            doubted=status.doubt_accepted or any(map(_keeps_out, status.doubts)),
            discredited=status.doubt_accepted and not pinned,
        )


def _keeps_out(change: Change) -> bool:
    """Whether a pending change keeps its note out of the list.

    A correction does, and so does a flag that the note has no trusted source. No other flag does
    until it is accepted (rule 16).
    """
    return change.kind is not Kind.FLAG or change.sources in ({Source.EXTERNAL}, {Source.ASSISTANT})


def _kind(note: Note, said_by_user: bool) -> tuple[float, str]:
    """Return the points for what kind of note this is, and that kind in words."""
    is_rule, headings = cues.is_rule(note.text), " ".join(note.headings)
    if note.type == "feedback" or (is_rule and (said_by_user or note.type == "user")):
        return USER_RULE, "the user's standing rule"
    if note.type == "user" or cues.heads_preferences(headings):
        return USER_RULE if is_rule else ABOUT_USER, "about the user"
    return OTHER_RULE * (is_rule or cues.heads_rules(headings)), "a rule or a trap"
