"""Apply the changes that the settings let a night make without review."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from consolidation.changes import log, writer
from consolidation.changes.model import Change, Hold, Kind, Status
from consolidation.night_context import NightContext
from consolidation.options import Options, Policy
from consolidation.stages.decisions import deciding
from consolidation.stages.pipeline import PIPELINE, Stage
from consolidation.store.database import open_store

SAFE = (Kind.PAGE, Kind.INJECT, Kind.REPAIR)


class AutoApply:
    """Applies changes after each stage, until the policy finds that the night changes too much."""

    def __init__(self, context: NightContext, stages: Sequence[Stage]) -> None:
        self.context, self.stages = context, stages
        self.applied: list[Change] = []
        self.held = False

    def after(self, stage: Stage, proposed: list[Change]) -> None:
        """Apply what may be applied now that the stage has proposed these changes."""
        context, options = self.context, self.context.scope.options
        if self.held or (options.apply == "none" and not options.policy):
            return
        if stage.applies_pending:
            with open_store(context.scope) as db:
                proposed = [c for c in log.pending(db) if c.kind in stage.applies_pending]
        chosen = [c for c in proposed if allows(options, c) and c.derived == stage.renders]
        if not chosen:
            return
        notes = len(context.memory.notes)
        if options.policy and (count := _excess(options.policy, self.applied + chosen, notes)):
            self.held = True
            context.tally.notice(
                f"Held for review: this night would change {count} of {notes} notes."
            )
            return
        with self._writer(stage) as apply:
            for done, change in enumerate(chosen):
                context.tally.progress("Applying changes", done, len(chosen))
                change = apply(change, context.run)
                if change.status is Status.APPLIED:
                    self.applied.append(change)
                elif change.status is Status.CONFLICT:
                    message = f"{change.id} was not applied. {change.remark}"
                    context.tally.leave(change.edits[0].path, message)

    @contextmanager
    def _writer(self, stage: Stage) -> Iterator[Callable[[Change, str], Change]]:
        """Give the function that applies a change.

        It also updates the note's pages and list lines, as on review, unless the night goes on to
        render and apply all of those anyway.
        """
        scope = self.context.scope
        renders_all = all(each in self.stages for each in PIPELINE if each.renders)
        if renders_all and scope.options.apply != "none" and stage is not self.stages[-1]:
            yield partial(writer.apply, scope)
        else:
            with deciding(scope) as decisions:
                yield decisions.apply


def allows(options: Options, change: Change) -> bool:
    """Whether the settings let this change skip review. A flag never does: it asks a person."""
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


def _excess(policy: Policy, changes: Sequence[Change], notes: int) -> int:
    """Count the notes that these changes alter, if that is more than one night may. Else 0."""
    altered = sum(
        max(len(change.notes), 1)
        for change in changes
        if change.kind in (Kind.REWRITE, Kind.RETIRE, Kind.MERGE)
    )
    return altered if altered > max(policy.min_notes, policy.max_share * notes) else 0
