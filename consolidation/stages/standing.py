"""How each note stands: its verdict, its age, and the sessions that confirm it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from consolidation.changes import log
from consolidation.changes.model import Change, Status, Verdict
from consolidation.memory import Memory
from consolidation.stages.dating import sight_claims
from consolidation.store import claims
from consolidation.store.claims import Support
from consolidation.store.database import Database


@dataclass(frozen=True)
class Standing:
    verdict: Verdict
    """The worst among its claims."""
    dated: datetime
    """Of its newest claim."""
    doubts: tuple[Change, ...]
    """Pending corrections and flags, and flags that a person accepted."""
    support: tuple[Support, ...]

    @property
    def doubt_accepted(self) -> bool:
        """A doubt blocks promotion, but only one that was reviewed demotes (rule 8)."""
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
) -> dict[str, Standing]:
    """By note id. `pending` spares reading those changes again."""
    sightings, support = sight_claims(db, memory), claims.support(db)
    doubts: dict[str, list[tuple[Verdict, Change]]] = defaultdict(list)
    for change in log.doubts(db, pending):
        for revision in change.revisions:
            doubts[revision.claim].append((revision.verdict, change))
    found, judged = {}, doubts.keys() | support.keys()
    for note in memory.notes:
        keys = [claim.key for claim in note.claims]
        dates = [sightings[key].dated for key in keys]
        dated = max(dates) if dates else memory.documents[note.path].modified
        if judged.isdisjoint(keys):
            found[note.id] = Standing(Verdict.UNVERIFIED, dated, (), ())
            continue
        doubted = [doubt for key in keys for doubt in doubts.get(key, ())]
        confirmed = tuple(item for key in keys for item in support.get(key, ()))
        best = Verdict.SUPPORTED if confirmed else Verdict.UNVERIFIED
        found[note.id] = Standing(
            verdict=min((v for v, _ in doubted), key=list(Verdict).index, default=best),
            dated=dated,
            doubts=tuple({change.id: change for _, change in doubted}.values()),
            support=confirmed,
        )
    return found
