"""Each claim's date, how far it has been checked, and the evidence that confirms it.

A claim's mark is the id of the newest event against which an engine has checked it.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import NamedTuple

from consolidation.store.database import Database
from consolidation.store.rows import (
    AMONG,
    LIST,
    delete_among,
    execute,
    insert_rows,
    select,
    select_column,
)
from consolidation.transcripts.events import Source


class ClaimRecord(NamedTuple):
    """A claim as it was first seen, which is a row of the table `claims`."""

    key: str
    wording: str
    path: str
    dated: datetime
    basis: str
    origin: str
    present: bool = True


@dataclass(frozen=True, slots=True)
class Support:
    """A quote that confirms a claim. One from the checkout has a file, a line and a commit."""

    claim: str
    session: str
    source: Source
    time: datetime
    event: int
    quote: str
    file: str = ""
    line: int = 0
    commit: str = ""


def records(db: Database) -> dict[str, ClaimRecord]:
    rows = select(db, f"SELECT {', '.join(ClaimRecord._fields)} FROM claims")
    return {row[0]: ClaimRecord(*row) for row in rows}


def add_records(db: Database, new: Sequence[ClaimRecord]) -> None:
    insert_rows(db, "claims", [record._asdict() for record in new])


def present_keys(db: Database) -> set[str]:
    """Return the keys of the claims that were in the notes when those were last read."""
    return set(select_column(db, "SELECT key FROM claims WHERE present"))


def set_present(db: Database, keys: Collection[str], present: bool) -> None:
    if keys:
        execute(db, f"UPDATE claims SET present = ? WHERE key {AMONG}", present, keys)


def first_written(db: Database) -> dict[str, date]:
    """Return the day of each claim that is dated by more than its file's mtime."""
    query = "SELECT key, min(dated)::DATE FROM claims WHERE basis <> 'mtime' GROUP BY key"
    return dict(select(db, query))


def marks(db: Database, engine: str) -> dict[str, int]:
    return dict(select(db, "SELECT claim, mark FROM checks WHERE engine = ?", engine))


def checked(db: Database) -> set[str]:
    return set(select_column(db, "SELECT claim FROM checks"))


def set_marks(db: Database, engine: str, keys: Collection[str], mark: int) -> None:
    delete_among(db, "checks", "claim", keys, engine=engine)
    insert_rows(db, "checks", [{"claim": key, "engine": engine, "mark": mark} for key in keys])


def lower_marks(db: Database, engine: str, ceilings: Mapping[str, int]) -> None:
    """Lower each claim's mark to its ceiling, so that later events are checked again."""
    if ceilings:
        statement = f"""
            UPDATE checks SET mark = ceiling
            FROM (SELECT unnest({LIST}) AS key, unnest({LIST})::BIGINT AS ceiling)
            WHERE engine = ? AND claim = key AND mark > ceiling
        """
        execute(db, statement, ceilings.keys(), ceilings.values(), engine)


def inherit_marks(db: Database, heirs: Collection[str], parents: Collection[str]) -> None:
    """Give the claims that a change wrote the lowest mark of the claims that they replaced."""
    if heirs and parents:
        query = (
            f"SELECT engine, min(mark) FROM checks WHERE claim {AMONG} "
            "GROUP BY engine HAVING count(*) = ?"
        )
        for engine, mark in select(db, query, parents, len(parents)):
            set_marks(db, engine, heirs, mark)


def reopen(db: Database, keys: Collection[str]) -> None:
    """Delete the marks of these claims, so that every engine checks them again."""
    delete_among(db, "checks", "claim", keys)


def add_skipped(db: Database, engine: str, since: date, mark: int) -> None:
    """Record that a night with `since` left the events of earlier sessions unread above `mark`."""
    execute(db, "INSERT INTO skipped (SELECT ?, ?, ? EXCEPT FROM skipped)", engine, since, mark)


def take_skipped(db: Database, engine: str, since: date | None) -> int | None:
    """Delete the records that a night from `since` makes up for, and return their lowest mark."""
    query = "DELETE FROM skipped WHERE engine = ? AND since > ? RETURNING mark"
    return min(select_column(db, query, engine, since or date.min), default=None)


def support(db: Database) -> dict[str, list[Support]]:
    """Return each claim's confirmations, oldest first, with those of the claims merged into it."""
    found = defaultdict(list)
    for claim, session, source, *rest in select(db, "FROM support ORDER BY time, event"):
        found[claim].append(Support(claim, session, Source(source), *rest))
    for parent, heir in _heirs(db) if found else ():
        if parent in found:
            both = {(one.session, one.source): one for one in (*found[parent], *found[heir])}
            found[heir] = sorted(both.values(), key=lambda one: (one.time, one.event))
    return dict(found)


def confirmed_days(db: Database) -> dict[str, date]:
    """Return the last day on which each claim, or one that was merged into it, was confirmed."""
    days = dict(select(db, "SELECT claim, max(time)::DATE FROM support GROUP BY claim"))
    for parent, heir in _heirs(db) if days else ():
        if parent in days:
            days[heir] = max(days[parent], days.get(heir, date.min))
    return days


def last_confirmed(db: Database, claim: str) -> datetime | None:
    """Return when a session last confirmed the claim."""
    query = "SELECT max(time) FROM support WHERE claim = ? AND source <> 'project'"
    time: datetime | None = select_column(db, query, claim)[0]
    return time


def add_support(db: Database, confirmations: Sequence[Support]) -> None:
    """Store confirmations. A session counts once for each claim and source (rule 2)."""
    if confirmations:
        known = set(select(db, "SELECT claim, session, source FROM support"))
        given = {(one.claim, one.session, one.source): one for one in confirmations}
        insert_rows(db, "support", [asdict(one) for key, one in given.items() if key not in known])


def inherit_support(db: Database, parents: Mapping[str, str]) -> None:
    """Copy confirmations to claims that only moved. `parents` maps each new key to the old one."""
    copy = "INSERT INTO support SELECT * REPLACE (? AS claim) FROM support WHERE claim = ?"
    for heir, parent in parents.items():
        execute(db, copy, heir, parent)


def drop_project_support(db: Database, keys: Collection[str]) -> None:
    """Delete these claims' confirmations by the checkout, which last only until it changes."""
    delete_among(db, "support", "claim", keys, source="project")


def add_heirs(db: Database, heirs: Collection[tuple[str, str, str]]) -> None:
    """Record each merge's id, with a claim that it removes and the claim that stands for it."""
    rows = [{"change": change, "parent": parent, "heir": heir} for change, parent, heir in heirs]
    insert_rows(db, "merged_claims", rows)


def _heirs(db: Database) -> list[tuple[str, str]]:
    """Return each claim that an applied merge removed, with its heir, in the order of applying."""
    query = (
        "SELECT parent, heir FROM merged_claims JOIN changes ON changes.id = change "
        "WHERE status = 'applied' ORDER BY applied_order, parent"
    )
    return select(db, query)
