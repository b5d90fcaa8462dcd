"""How each note stands: its verdict, its age, and the sessions that confirm it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from consolidation.changes import log
from consolidation.changes.model import PERSON, Change, Kind, Status, Verdict
from consolidation.memory import Memory
from consolidation.stages.check.dating import sight_claims
from consolidation.stages.rewording import sentences_of
from consolidation.store import claims
from consolidation.store.claims import Support
from consolidation.store.database import Database
from consolidation.text.words import normal
from consolidation.transcripts.events import WITNESSES, Source


@dataclass(frozen=True)
class NoteStatus:
    verdict: Verdict
    """The worst among its claims."""
    dated: datetime
    """Of its newest claim."""
    doubts: tuple[Change, ...]
    """Pending corrections and flags, and flags that a person accepted."""
    support: tuple[Support, ...]
    grounds: tuple[Support, ...] = ()
    """The evidence of the accepted rewrites whose words it still has."""

    @property
    def doubt_accepted(self) -> bool:
        """A doubt blocks promotion, but only one that was reviewed demotes."""
        return any(change.status is Status.APPLIED for change in self.doubts)

    @property
    def witnesses(self) -> set[str]:
        """The sessions that confirm it."""
        return {confirmation.session for confirmation in self.support} - {""}


def doubted_notes(db: Database, memory: Memory) -> set[str]:
    """The ids of the notes whose standing has a doubt."""
    keys = log.doubted_claims(db)
    return {note.id for note in memory.notes if keys and any(c.key in keys for c in note.claims)}


def standings(
    db: Database, memory: Memory, pending: Iterable[Change] | None = None
) -> dict[str, NoteStatus]:
    """By note id. `pending` spares reading those changes again."""
    sightings, support = sight_claims(db, memory), claims.support(db)
    doubts: dict[str, list[tuple[Verdict, Change]]] = defaultdict(list)
    for change in log.doubts(db, pending):
        for revision in change.revisions:
            doubts[revision.claim].append((revision.verdict, change))
    grounds = _grounds(db, memory)
    found, judged = {}, doubts.keys() | support.keys() | grounds.keys()
    for note in memory.notes:
        keys = [claim.key for claim in note.claims]
        dates = [sightings[key].dated for key in keys]
        dated = max(dates) if dates else memory.documents[note.path].modified
        if judged.isdisjoint(keys):
            found[note.id] = NoteStatus(Verdict.UNVERIFIED, dated, (), ())
            continue
        doubted = [doubt for key in keys for doubt in doubts.get(key, ())]
        confirmed = tuple(item for key in keys for item in support.get(key, ()))
        corrected = tuple(item for key in keys for item in grounds.get(key, ()))
        best = Verdict.SUPPORTED if confirmed or corrected else Verdict.UNVERIFIED
        found[note.id] = NoteStatus(
            verdict=min((v for v, _ in doubted), key=list(Verdict).index, default=best),
            dated=dated,
            doubts=tuple({change.id: change for _, change in doubted}.values()),
            support=confirmed,
            grounds=corrected,
        )
    return found


def _grounds(db: Database, memory: Memory) -> dict[str, list[Support]]:
    """By claim. Words that a reviewer typed may say something else than the evidence does."""
    written: dict[str, dict[str, Change]] = defaultdict(dict)
    for change in log.listed(db, [Status.APPLIED], [Kind.REWRITE]):
        for revision in change.revisions if change.engine != PERSON else ():
            for sentence in sentences_of(revision.new or ""):
                written[revision.path][normal(sentence)] = change
    found = {}
    for note in (note for note in memory.notes if note.path in written):
        for claim in note.claims:
            if (source := written[note.path].get(normal(claim.text))) and not source.forgotten:
                found[claim.key] = [
                    Support(claim.key, **item.model_dump(exclude={"position"}))
                    for item in source.evidence
                    if item.source in (*WITNESSES, Source.PROJECT)
                ]
    return found
