"""Who judged each claim, and what in the checkout the verdict rests on."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from pydantic import TypeAdapter

from consolidation.checkout.lookups import Lookup
from consolidation.checkout.queries import Observation
from consolidation.store.database import Database
from consolidation.store.rows import AMONG, insert_rows, listing


@dataclass(frozen=True)
class Basis:
    judge: str
    state: str
    stored: str

    @cached_property
    def observations(self) -> list[Observation]:
        return _adapter().validate_json(self.stored)


def bases(db: Database, engine: str) -> dict[str, Basis]:
    query = "SELECT claim, judge, state, observations FROM verdicts WHERE engine = ?"
    return {claim: Basis(*rest) for claim, *rest in db.execute(query, [engine]).fetchall()}


def save(
    db: Database,
    engine: str,
    judge: str,
    state: str,
    observations: Mapping[str, Sequence[Observation]],
) -> None:
    """Record the observations of each claim, in place of its earlier ones."""
    if observations:
        query = f"DELETE FROM verdicts WHERE engine = ? AND claim {AMONG}"
        db.execute(query, [engine, listing(observations)])
        shared = {"engine": engine, "judge": judge, "state": state}
        rows = [
            shared | {"claim": claim, "observations": _adapter().dump_json(list(own)).decode()}
            for claim, own in observations.items()
        ]
        insert_rows(db, "verdicts", rows)


def set_state(db: Database, engine: str, keys: Collection[str], state: str) -> None:
    """The observations of these claims still stand at this state of the checkout."""
    if keys:
        query = f"UPDATE verdicts SET state = ? WHERE engine = ? AND claim {AMONG}"
        db.execute(query, [state, engine, listing(keys)])


def drop_searching_for(db: Database, texts: Collection[str]) -> None:
    """Delete the verdicts with a look-up whose pattern matches a text, and so may spell it."""
    held = [
        claim
        for claim, stored in db.execute("SELECT claim, observations FROM verdicts").fetchall()
        for one in _adapter().validate_json(stored)
        if isinstance(one.query, Lookup) and any(map(one.query.matches, texts))
    ]
    db.execute(f"DELETE FROM verdicts WHERE claim {AMONG}", [listing(held)])


def inherit(db: Database, heirs: Collection[str], parents: Collection[str]) -> None:
    """Claims that our own change wrote rest on all that the claims which it replaced did."""
    query = (
        f"SELECT engine, judge, min(state), list(observations) FROM verdicts WHERE claim {AMONG} "
        "GROUP BY engine, judge"
    )
    for engine, judge, state, stored in db.execute(query, [listing(parents)]).fetchall():
        observations = dict.fromkeys(
            g for text in sorted(stored) for g in _adapter().validate_json(text)
        )
        save(db, engine, judge, state, {key: list(observations) for key in heirs})


@cache
def _adapter() -> TypeAdapter[list[Observation]]:
    return TypeAdapter(list[Observation])
