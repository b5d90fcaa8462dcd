"""Rank notes by what it would cost the agent not to know them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from math import log2

from consolidation.changes.model import Change, Kind
from consolidation.memory import Memory
from consolidation.memory.notes import Note
from consolidation.scope import Scope
from consolidation.stages.note_status import NoteStatus, standings
from consolidation.stages.promote import pins, usage
from consolidation.store import events
from consolidation.store.database import Database
from consolidation.transcripts.events import Source

PINNED, RULE, ABOUT_USER, WORDED_AS_RULE = 1000.0, 8.0, 5.0, 3.0
PER_DOUBLING = 1.5
"""For the first session that confirms or reads a note, and each time that their number doubles."""
FRESH, HALF_LIFE_DAYS = 2.0, 45
DIARY, DISCREDITED = -1.5, -100.0

_RULE_WORDS = re.compile(
    r"(?:^|[.:;!*—] ?|- )(?:always|never|do not|don['’]t)\b"
    r"|\b(?:must(?: not| never| always)? |user (?:prefers|wants|insists))",
    re.IGNORECASE | re.MULTILINE,
)
_USER_HEADING = re.compile(r"\b(?:preferences|feedback|user rules|about (?:me|the user))\b", re.I)
_RULE_HEADING = re.compile(
    r"\b(?:rules?|conventions?|critical|important|gotchas?|pitfalls?|traps?|known issues)\b", re.I
)


@dataclass(frozen=True)
class Rank:
    score: float
    reason: str
    active: datetime
    """When the note was last written, confirmed or read."""
    pinned: bool = False
    rule: bool = False
    """It is the user's standing rule, or says who the user is."""
    proven: bool = False
    """It has shown its worth, which a fragment of a longer file must do to be listed."""
    doubted: bool = False
    discredited: bool = False
    """A person accepted a doubt about it."""


class Ranking:
    """The rank of each note, as the store and the files have it now."""

    def __init__(
        self, scope: Scope, db: Database, memory: Memory, pending: Iterable[Change] | None = None
    ) -> None:
        self.memory = memory
        self._standings = standings(db, memory, pending)
        self._pinned = pins.pinned(db, memory)
        self._reads = usage.reads(scope, db, memory)
        self.clock = events.clock(db)
        """The end of the newest session, if there is one."""
        self._newest = max((s.dated for s in self._standings.values()), default=None)

    @cached_property
    def notes(self) -> dict[str, Rank]:
        """By id."""
        return {n.id: self._rank(n, self._reads.get(n.id, {})) for n in self.memory.notes}

    def as_read(self, note: Note) -> Rank:
        """Its rank if each read of its file counts as a read of the note."""
        if note.is_file or note.path not in self._reads:
            return self.notes[note.id]
        return self._rank(note, self._reads[note.path] | self._reads.get(note.id, {}))

    def _rank(self, note: Note, reads: Mapping[str, datetime]) -> Rank:
        standing = self._standings[note.id]
        witnesses, readers = standing.witnesses - {note.origin}, reads.keys() - {note.origin}
        told = {item.session for item in standing.support if item.source is Source.USER}
        heard = (item.time for item in standing.support if item.session)
        active = max([standing.dated, *reads.values(), *heard])
        idle = max(((self.clock or self._newest or active) - active).days, 0)
        weight, kind = _kind(note, bool(told))
        pinned = note.id in self._pinned
        terms = [
            (PINNED * pinned, "pinned"),
            (DISCREDITED * standing.doubt_accepted, "its doubt was accepted on review"),
            (weight, kind),
            (DIARY * bool(note.dated and not weight), "part of one day's record"),
        ]
        for verb, count in (("confirmed", len(witnesses)), ("read", len(readers))):
            if count:
                terms.append((PER_DOUBLING * log2(1 + count), f"{verb} in {_sessions(count)}"))
        reasons = [reason for points, reason in terms if points]
        return Rank(
            score=sum(points for points, _ in terms) + FRESH * 0.5 ** (idle / HALF_LIFE_DAYS),
            reason=", ".join([*reasons, _age(standing, active)]),
            active=active,
            pinned=pinned,
            rule=weight >= ABOUT_USER,
            proven=pinned or weight >= ABOUT_USER or len(told | readers) > 1,
            doubted=standing.doubt_accepted or any(map(_withholds, standing.doubts)),
            discredited=standing.doubt_accepted and not pinned,
        )


def _withholds(change: Change) -> bool:
    """Whether the change keeps its note out: a correction, or a flag that it is only hearsay.

    No other flag does until it is accepted (rule 16).
    """
    return change.kind is not Kind.FLAG or change.sources in ({Source.EXTERNAL}, {Source.ASSISTANT})


def _kind(note: Note, told: bool) -> tuple[float, str]:
    """`told`: the user has been heard to say it."""
    worded, headings = bool(_RULE_WORDS.search(note.text)), " ".join(note.headings)
    if note.type == "feedback" or (worded and (told or note.type == "user")):
        return RULE, "the user's standing rule"
    if note.type == "user" or _USER_HEADING.search(headings):
        return RULE if worded else ABOUT_USER, "about the user"
    return WORDED_AS_RULE * bool(worded or _RULE_HEADING.search(headings)), "a rule or a trap"


def _sessions(count: int) -> str:
    return f"{count} session{'s' * (count != 1)}"


def _age(standing: NoteStatus, active: datetime) -> str:
    if active > standing.dated:
        return f"last used {active.date()}"
    return f"dated {active.date()} and not used since"
