"""What the check and merge stages have decided, so that a night does not judge it again.

A judge is a name for who decided, and with which means. A new judge decides everything anew.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from pydantic import TypeAdapter

from consolidation.checkout.lookups import Lookup
from consolidation.checkout.queries import Observation
from consolidation.store.database import Database
from consolidation.store.rows import (
    AMONG,
    delete_among,
    execute,
    insert_rows,
    select,
    select_column,
)


@dataclass(frozen=True)
class VerdictBasis:
    """Who judged a claim, and what in the checkout the verdict rests on."""

    judge: str
    state: str
    """A hash of the checkout's branches when the observations last held."""
    stored: str
    """The observations as JSON, which is parsed only if they are needed."""

    @cached_property
    def observations(self) -> list[Observation]:
        return _adapter().validate_json(self.stored)


def bases(db: Database, engine: str) -> dict[str, VerdictBasis]:
    query = "SELECT claim, judge, state, observations FROM verdicts WHERE engine = ?"
    return {claim: VerdictBasis(*rest) for claim, *rest in select(db, query, engine)}


def save(
    db: Database,
    engine: str,
    judge: str,
    state: str,
    observations: Mapping[str, Sequence[Observation]],
) -> None:
    """Record the observations of each claim, in place of its earlier ones."""
    shared = {"engine": engine, "judge": judge, "state": state}
    rows = [
        shared | {"claim": claim, "observations": _adapter().dump_json(list(own)).decode()}
        for claim, own in observations.items()
    ]
    delete_among(db, "verdicts", "claim", observations.keys(), engine=engine)
    insert_rows(db, "verdicts", rows)


def set_state(db: Database, engine: str, keys: Collection[str], state: str) -> None:
    """Record that the observations of these claims still hold at this state of the checkout."""
    if keys:
        statement = f"UPDATE verdicts SET state = ? WHERE engine = ? AND claim {AMONG}"
        execute(db, statement, state, engine, keys)


def inherit(db: Database, heirs: Collection[str], parents: Collection[str]) -> None:
    """Give the claims that a change wrote all the observations of those that they replaced."""
    query = (
        f"SELECT engine, judge, min(state), list(observations) FROM verdicts WHERE claim {AMONG} "
        "GROUP BY engine, judge"
    )
    for engine, judge, state, stored in select(db, query, parents) if heirs and parents else ():
        seen = [one for text in sorted(stored) for one in _adapter().validate_json(text)]
        save(db, engine, judge, state, dict.fromkeys(heirs, tuple(dict.fromkeys(seen))))


def drop_searching_for(db: Database, texts: Collection[str]) -> None:
    """Delete the verdicts with a look-up whose pattern matches a text, and so may spell it out."""
    claims = [
        claim
        for claim, stored in select(db, "SELECT claim, observations FROM verdicts")
        for one in _adapter().validate_json(stored)
        if isinstance(one.query, Lookup) and any(map(one.query.matches, texts))
    ]
    delete_among(db, "verdicts", "claim", claims)


def compared(db: Database, judge: str) -> set[str]:
    """Return the hashes of the notes that the judge has compared with all their possible merges."""
    return set(select_column(db, "SELECT note FROM compared WHERE judge = ?", judge))


def set_compared(db: Database, judge: str, notes: set[str]) -> None:
    """Record that exactly these notes have been compared."""
    known = compared(db, judge)
    delete_among(db, "compared", "note", known - notes, judge=judge)
    insert_rows(db, "compared", [{"note": note, "judge": judge} for note in notes - known])


def kept_apart(db: Database, judge: str) -> set[str]:
    """Return the hashes of the pairs of notes that the judge has declined to merge."""
    return set(select_column(db, "SELECT pair FROM kept_apart WHERE judge = ?", judge))


def keep_apart(db: Database, judge: str, pairs: Collection[str]) -> None:
    insert_rows(db, "kept_apart", [{"pair": pair, "judge": judge} for pair in pairs])


@cache
def _adapter() -> TypeAdapter[list[Observation]]:
    return TypeAdapter(list[Observation])
