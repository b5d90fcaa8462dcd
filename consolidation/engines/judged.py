"""How far an engine has judged each claim, and which of its verdicts the checkout has overtaken."""

from collections.abc import Collection
from dataclasses import dataclass

from consolidation.checkout.lookups import Lookup
from consolidation.night_context import NightContext
from consolidation.store import claims, verdicts
from consolidation.store.database import open_store
from consolidation.text.words import digest


@dataclass(frozen=True)
class Judged:
    marks: dict[str, int]
    """For each claim that this judge has judged, the newest event that it knew of."""
    bases: dict[str, verdicts.Basis]
    changed: set[str]

    def lookups(self, key: str) -> tuple[Lookup, ...]:
        seen = self.bases[key].observations if key in self.bases else ()
        return tuple(one.query for one in seen if isinstance(one.query, Lookup))


def judge_of(context: NightContext, model: str) -> str:
    """What must stay the same for a verdict to stand. Empty if nothing must."""
    has_checkout = bool(context.inspector.checkout)
    return digest(model, has_checkout) if model or has_checkout else ""


def judged(context: NightContext, engine: str, judge: str, keys: Collection[str]) -> Judged:
    with open_store(context.scope) as db:
        marks = claims.marks(db, engine)
        bases = verdicts.bases(db, engine) if judge else {}
    bases = {key: basis for key, basis in bases.items() if basis.judge == judge and key in keys}
    marks = {key: mark for key, mark in marks.items() if key in bases or not judge}
    return Judged(marks, bases, _changed(context, engine, bases))


def _changed(context: NightContext, engine: str, bases: dict[str, verdicts.Basis]) -> set[str]:
    """The claims whose verdict rests on something that the checkout no longer shows."""
    inspector = context.inspector
    state = inspector.checkout.state
    if not (older := {key: basis for key, basis in bases.items() if basis.state != state}):
        return set()
    seen = {observation for basis in older.values() for observation in basis.observations}
    inspector.observe(observation.query for observation in seen)
    fallen = {observation for observation in seen if not inspector.stands(observation)}
    changed = {key for key, basis in older.items() if not fallen.isdisjoint(basis.observations)}
    with open_store(context.scope) as db:
        verdicts.set_state(db, engine, older.keys() - changed, state)
    return changed
