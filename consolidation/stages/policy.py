"""Which pending changes a night applies by itself."""

from collections.abc import Sequence

from consolidation.changes.model import Change, Hold, Kind
from consolidation.options import Options, Policy

SAFE = (Kind.PAGE, Kind.INJECT, Kind.REPAIR)


def allows(options: Options, change: Change) -> bool:
    """A flag is a question for a person, so no setting applies one."""
    if change.kind is Kind.FLAG or change.hold is Hold.ALWAYS:
        return False
    if options.apply == "all":
        return True
    if change.hold is Hold.UNLESS_ALL:
        return False
    policy = options.policy
    by_policy = (
        policy and str(change.kind) in policy.kinds and change.sources <= set(policy.sources)
    )
    return bool(by_policy) or (options.apply == "safe" and change.kind in SAFE)


def unusual(policy: Policy, changes: Sequence[Change], notes: int) -> int:
    """How many notes these changes alter, if that is more than one night should. Else 0."""
    altered = sum(
        max(len(change.notes), 1)
        for change in changes
        if change.kind in (Kind.REWRITE, Kind.RETIRE, Kind.MERGE)
    )
    return altered if altered > max(policy.min_notes, policy.max_share * notes) else 0
