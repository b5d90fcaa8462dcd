"""Read how far an engine has judged each claim, and which verdicts the checkout has overtaken."""

from collections.abc import Collection
from dataclasses import dataclass

from consolidation.checkout.lookups import Lookup
from consolidation.night_context import NightContext
from consolidation.store import claims, verdicts
from consolidation.store.database import open_store
from consolidation.text.hashing import digest


@dataclass(frozen=True)
class PastVerdicts:
    """What one judge has done so far, by claim key."""

    marks: dict[str, int]
    """For each claim that this judge has judged, the newest event that it knew of."""
    bases: dict[str, verdicts.VerdictBasis]
    """What each verdict rests on in the checkout."""
    changed: set[str]
    """The claims for which the checkout no longer shows that."""

    def lookups(self, key: str) -> tuple[Lookup, ...]:
        seen = self.bases[key].observations
        return tuple(one.query for one in seen if isinstance(one.query, Lookup))


def judge_key(context: NightContext, model: str) -> str:
    """Return a hash of what must stay the same for a verdict to stand, or "" if nothing must."""
    has_checkout = bool(context.inspector.checkout)
    return digest(model, has_checkout) if model or has_checkout else ""


def past_verdicts(
    context: NightContext, engine: str, judge: str, keys: Collection[str]
) -> PastVerdicts:
    """Return the verdicts on these claims. Those of another judge do not count."""
    with open_store(context.scope) as db:
        marks = claims.marks(db, engine)
        bases = verdicts.bases(db, engine) if judge else {}
    bases = {key: basis for key, basis in bases.items() if basis.judge == judge and key in keys}
    marks = {key: mark for key, mark in marks.items() if key in bases or not judge}
    return PastVerdicts(marks, bases, _changed(context, engine, bases))


def _changed(
    context: NightContext, engine: str, bases: dict[str, verdicts.VerdictBasis]
) -> set[str]:
    """Return the claims whose basis has changed, and record that the others still stand."""
    inspector = context.inspector
    state = inspector.checkout.state
    if not (older := {key: basis for key, basis in bases.items() if basis.state != state}):
        return set()
    seen = {observation for basis in older.values() for observation in basis.observations}
    inspector.observe(observation.query for observation in seen)  # In one pass.
    fallen = {observation for observation in seen if not inspector.stands(observation)}
    changed = {key for key, basis in older.items() if not fallen.isdisjoint(basis.observations)}
    with open_store(context.scope) as db:
        verdicts.set_state(db, engine, older.keys() - changed, state)
    return changed
