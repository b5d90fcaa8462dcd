"""Each claim's date, how far it has been checked, and the sessions that confirm it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import NamedTuple

from consolidation.store import merges
from consolidation.store.database import Database, from_stored, to_stored
from consolidation.store.rows import AMONG, insert_rows, listing
from consolidation.transcripts.events import Source


class ClaimRecord(NamedTuple):
    """A claim as it was first seen."""

    key: str
    wording: str
    path: str
    dated: datetime
    basis: str
    origin: str
    present: bool = True


@dataclass(frozen=True, slots=True)
class Support:
    claim: str
    session: str
    source: Source
    time: datetime
    event: int
    quote: str
    file: str = ""
    line: int = 0
    commit: str = ""
    """These three are as in `Evidence`, for the checkout."""


def sightings(db: Database) -> dict[str, ClaimRecord]:
    rows = db.execute(f"SELECT {', '.join(ClaimRecord._fields)} FROM claims").fetchall()
    times = {time: from_stored(time) for time in {row[3] for row in rows}}
    return {
        key: ClaimRecord(key, wording, path, times[dated], basis, origin, present)
        for key, wording, path, dated, basis, origin, present in rows
    }


def present_keys(db: Database) -> set[str]:
    return {key for (key,) in db.execute("SELECT key FROM claims WHERE present").fetchall()}


def add_sightings(db: Database, new: Sequence[ClaimRecord]) -> None:
    insert_rows(db, "claims", [s._asdict() | {"dated": to_stored(s.dated)} for s in new])


def set_present(db: Database, keys: Collection[str], present: bool) -> None:
    if keys:
        db.execute(f"UPDATE claims SET present = ? WHERE key {AMONG}", [present, listing(keys)])


def marks(db: Database, engine: str) -> dict[str, int]:
    """For each claim that the engine has judged, the newest event that it knew of."""
    return dict(db.execute("SELECT claim, mark FROM checks WHERE engine = ?", [engine]).fetchall())


def checked(db: Database) -> set[str]:
    """The keys of the claims that any engine has judged."""
    return {key for (key,) in db.execute("SELECT DISTINCT claim FROM checks").fetchall()}


def set_marks(db: Database, engine: str, keys: Collection[str], mark: int) -> None:
    if keys:
        db.execute(
            f"DELETE FROM checks WHERE engine = ? AND claim {AMONG}", [engine, listing(keys)]
        )
        db.execute(
            "INSERT INTO checks SELECT unnest(from_json(?, '[\"VARCHAR\"]')), ?, ?",
            [listing(keys), engine, mark],
        )


def lower_marks(db: Database, engine: str, ceilings: Mapping[str, int]) -> None:
    """Have the engine judge each of these claims again, against the events above its ceiling."""
    known = marks(db, engine) if ceilings else {}
    lowered = defaultdict(list)
    for key, ceiling in ceilings.items():
        if known.get(key, 0) > ceiling:
            lowered[ceiling].append(key)
    for ceiling, keys in lowered.items():
        set_marks(db, engine, keys, ceiling)


def inherit_marks(db: Database, heirs: Collection[str], parents: Collection[str]) -> None:
    """Claims that our own change wrote are as far along as the slowest one that they came from."""
    slowest = db.execute(
        f"SELECT engine, min(mark) FROM checks WHERE claim {AMONG} GROUP BY 1 HAVING count(*) = ?",
        [listing(parents), len(parents)],
    ).fetchall()
    for engine, mark in slowest:
        set_marks(db, engine, heirs, mark)


def inherit_support(db: Database, parents: Mapping[str, str]) -> None:
    """Words that only moved keep their confirmations. `parents` maps each heir to its source."""
    for heir, parent in parents.items():
        query = "INSERT INTO support SELECT * REPLACE (? AS claim) FROM support WHERE claim = ?"
        db.execute(query, [heir, parent])


def reopen(db: Database, keys: Collection[str]) -> None:
    """Have every engine judge these claims again."""
    if keys:
        db.execute(f"DELETE FROM checks WHERE claim {AMONG}", [listing(keys)])


def support(db: Database) -> dict[str, list[Support]]:
    """Each claim's confirmations, oldest first."""
    found = defaultdict(list)
    query = "SELECT * FROM support ORDER BY time, event"
    for claim, session, source, time, *rest in db.execute(query).fetchall():
        found[claim].append(Support(claim, session, Source(source), from_stored(time), *rest))
    for parent, heir in merges.heirs(db):  # A merge hands them on, for as long as it is applied.
        if parent in found:
            both = {(s.session, s.source): s for s in (*found[parent], *found[heir])}
            found[heir] = sorted(both.values(), key=lambda s: (s.time, s.event))
    return dict(found)


def last_confirmed(db: Database, claim: str) -> datetime | None:
    """When a session last confirmed the claim."""
    query = "SELECT max(time) FROM support WHERE claim = ? AND source <> 'project'"
    ((time,),) = db.execute(query, [claim]).fetchall()
    return from_stored(time) if time else None


def drop_project_support(db: Database, keys: Collection[str]) -> None:
    """The checkout confirms a claim only for as long as it shows the same."""
    if keys:
        query = f"DELETE FROM support WHERE source = 'project' AND claim {AMONG}"
        db.execute(query, [listing(keys)])


def add_support(db: Database, confirmations: Sequence[Support]) -> None:
    """A session is one witness, however often it confirms a claim."""
    if confirmations:
        known = set(db.execute("SELECT claim, session, source FROM support").fetchall())
        fresh = {(s.claim, s.session, str(s.source)): s for s in confirmations}
        rows = [asdict(s) | {"time": to_stored(s.time)} for k, s in fresh.items() if k not in known]
        insert_rows(db, "support", rows)
