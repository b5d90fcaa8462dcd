"""Work out the status of each note: its verdict, its age, and the sessions that confirm it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from consolidation.changes import log
from consolidation.changes.model import PERSON, Change, Kind, Status, Verdict
from consolidation.memory import Memory
from consolidation.memory.blocks import sentences_of
from consolidation.stages.check.dating import date_claims
from consolidation.store import claims
from consolidation.store.claims import Support
from consolidation.store.database import Database
from consolidation.text.hashing import normal
from consolidation.verify.evidence import as_support

_WORST_FIRST = list(Verdict)


@dataclass(frozen=True)
class NoteStatus:
    verdict: Verdict
    """The worst among its claims."""
    dated: datetime
    """The date of its newest claim."""
    doubts: tuple[Change, ...]
    """Pending corrections and flags, and flags that a person accepted."""
    support: tuple[Support, ...]
    grounds: tuple[Support, ...]
    """The evidence of the accepted rewrites whose words it still has."""

    @property
    def doubt_accepted(self) -> bool:
        """Whether a person accepted a doubt. Any doubt blocks promotion, but only this demotes."""
        return any(change.status is Status.APPLIED for change in self.doubts)

    @property
    def witnesses(self) -> set[str]:
        """The sessions that confirm it."""
        return {confirmation.session for confirmation in self.support} - {""}


def doubted_notes(db: Database, memory: Memory) -> set[str]:
    """Return the ids of the notes with a claim that is in doubt."""
    keys = log.doubted_claims(db)
    return {note.id for note in memory.notes if keys and any(c.key in keys for c in note.claims)}


def note_statuses(
    db: Database, memory: Memory, pending: Iterable[Change] | None = None
) -> dict[str, NoteStatus]:
    """Return each note's status by its id. Pass the `pending` changes if they are at hand."""
    records, support = date_claims(db, memory), claims.support(db)
    grounds = _evidence_of_rewrites(db, memory)
    doubts: dict[str, list[tuple[Verdict, Change]]] = defaultdict(list)
    for change in log.doubts(db, pending):
        for revision in change.revisions:
            doubts[revision.claim].append((revision.verdict, change))
    found = {}
    for note in memory.notes:
        keys, modified = [claim.key for claim in note.claims], memory.documents[note.path].modified
        doubted = [doubt for key in keys for doubt in doubts.get(key, ())]
        confirmed = tuple(item for key in keys for item in support.get(key, ()))
        corrected = tuple(item for key in keys for item in grounds.get(key, ()))
        best = Verdict.SUPPORTED if confirmed or corrected else Verdict.UNVERIFIED
        found[note.id] = NoteStatus(
            verdict=min((verdict for verdict, _ in doubted), key=_WORST_FIRST.index, default=best),
            dated=max((records[key].dated for key in keys), default=modified),
            doubts=tuple({change.id: change for _, change in doubted}.values()),
            support=confirmed,
            grounds=corrected,
        )
    return found


def _evidence_of_rewrites(db: Database, memory: Memory) -> dict[str, list[Support]]:
    """Return, by claim key, the evidence of the applied rewrite that wrote each claim.

    Words that a reviewer typed are left out, as they may say something else than the evidence.
    """
    written = {
        (revision.path, normal(sentence)): change
        for change in log.listed(db, [Status.APPLIED], [Kind.REWRITE])
        if change.engine != PERSON
        for revision in change.revisions
        for sentence in sentences_of(revision.new or "")
    }
    paths = {path for path, _ in written}
    return {
        claim.key: as_support(claim.key, change.evidence)
        for note in memory.notes
        if note.path in paths
        for claim in note.claims
        if (change := written.get((note.path, normal(claim.text)))) and not change.forgotten
    }
