"""Find what independent sessions keep rediscovering, so that an engine can answer it ahead."""

from collections.abc import Iterator
from dataclasses import replace

from consolidation.changes import log
from consolidation.changes.model import Status
from consolidation.engines.protocol import Recurrence
from consolidation.engines.subjects import SubjectKind, subjects_of
from consolidation.night_context import NightContext
from consolidation.store import events, learning
from consolidation.store.database import Database, open_store, transaction

MOST_ANSWERS = 3
"""The recurrences that one night answers."""
SLOT = "add:ahead:"
"""This and a subject's key make the slot of the change that answers it."""
_IDS_PER_READ = 20_000
_SETTLED = (Status.PROPOSED, Status.REJECTED, Status.UNDONE)


def due(context: NightContext, engine: str) -> list[Recurrence]:
    """Return what has recurred since the engine last looked: errors first, the commonest first.

    A subject whose answer waits for review, or was declined, is left out.
    """
    with open_store(context.scope) as db:
        if not (subjects := _subjects(context, db, engine)):
            return []
        settled = {change.slot for change in log.in_slots(db, _SETTLED, [], SLOT)}
        found = sorted(_recurrences(db, subjects), key=_rank)
    joined: list[Recurrence] = []
    for one in found:
        if same := next((other for other in joined if _overlap(one, other)), None):
            joined[joined.index(same)] = replace(same, keys=(*same.keys, *one.keys))
        else:
            joined.append(one)
    return [one for one in joined if settled.isdisjoint(SLOT + key for key in one.keys)]


def count(context: NightContext, engine: str) -> int:
    """Return how many recurrences are due at most, without reading their events."""
    with open_store(context.scope) as db:
        return len(_subjects(context, db, engine))


def _subjects(context: NightContext, db: Database, engine: str) -> dict[str, list[int]]:
    """Return the event ids of each subject that has recurred, by its key."""
    _index(db)
    return learning.recurring(
        db, None if context.focus.again else engine, context.scope.options.since
    )


def _index(db: Database) -> None:
    """Record the subjects of the events that are new."""
    mark, newest = learning.occurrence_mark(db, learning.INDEXER), events.newest_event_id(db)
    if mark >= newest:
        return
    with transaction(db):
        learning.drop_expired_occurrences(db)
        for after in range(mark, newest, _IDS_PER_READ):
            new = learning.occurrence_candidates(db, after, after + _IDS_PER_READ)
            learning.add_occurrences(
                db, [(s.key, e, s.kind.needed) for e in new for s in subjects_of(e)]
            )
        learning.set_occurrence_mark(db, learning.INDEXER, newest)


def _recurrences(db: Database, subjects: dict[str, list[int]]) -> Iterator[Recurrence]:
    """Yield the subjects that still recur without the events since forgotten or taken back."""
    stored = events.events_by_id(db, {number for ids in subjects.values() for number in ids})
    for key, ids in subjects.items():
        found = [
            (subject, event)
            for event in filter(None, map(stored.get, ids))
            for subject in subjects_of(event)
            if subject.key == key
        ]
        if found and len(found) >= (newest := found[0][0]).kind.needed:
            yield Recurrence(newest.kind, newest.text, (key,), tuple(event for _, event in found))


def _rank(one: Recurrence) -> tuple[int, int, int]:
    days = {event.time.date() for event in one.events}
    return [*SubjectKind].index(one.kind), -len(one.events), -len(days)


def _overlap(one: Recurrence, other: Recurrence) -> bool:
    """Whether half of the first's events are the other's, as with names searched for together."""
    return 2 * len({*one.events} & {*other.events}) >= len(one.events)
