"""Run a night on one scope."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from consolidation.api import quiet
from consolidation.api.discovery import discover
from consolidation.api.locks import night_lock
from consolidation.api.report import Report
from consolidation.errors import UsageError
from consolidation.focus import STAGES, Focus, new_run_id
from consolidation.gc_tuning import rare_collections
from consolidation.scope import Scope
from consolidation.tally import Progress, Tally, no_progress

if TYPE_CHECKING:
    from consolidation.api.shift import Shift


def require_stages(focus: Focus) -> None:
    if unknown := set(focus.stages) - set(STAGES):
        raise UsageError(f"There is no stage {min(unknown)!r}. Choose from {', '.join(STAGES)}.")


class Night:
    """A night under way. Call `run_stage` for each of `stages`, then `finish`."""

    def __init__(self, scope: Scope, focus: Focus, progress: Progress) -> None:
        require_stages(focus)
        self.scope = scope
        self.id = focus.run or new_run_id()
        self._inputs = quiet.inputs(scope) if focus.ordinary else None
        self._quiet = quiet.recall(scope, self.id, self._inputs) if self._inputs else None
        self._shift: Shift | None = None
        self.stages: tuple[str, ...] = ()
        """What there is to run. Empty on a quiet night."""
        if not self._quiet:
            from consolidation.api import shift  # A quiet night does not pay for these imports.

            self._shift = shift.Shift(scope, self.id, Tally(progress=progress), focus)
            self.stages = focus.chosen_stages

    @property
    def causes(self) -> frozenset[str]:
        """Why a model has left work so far, as values of `Reason`."""
        return frozenset(self._shift.context.tally.causes if self._shift else ())

    def run_stage(self, stage: str) -> int:
        """Run one stage, apply what the options allow, and return how many changes it has."""
        return self._shift.run_stage(stage) if self._shift else 0

    def finish(self) -> Report:
        report = self._shift.finish() if self._shift else self._quiet
        assert report is not None
        if self._shift and self._inputs:
            quiet.remember(self.scope, self._inputs, report)
        if self._shift:
            from consolidation.api import overview

            overview.waiting(self.scope)  # Counted now, so that a view of many scopes opens none.
        return report

    def fail(self) -> None:
        if self._shift:
            self._shift.fail()


@contextmanager
def begin(
    scope: Scope, focus: Focus | None = None, progress: Progress = no_progress, wait: float = 0
) -> Iterator[Night]:
    """Hold the scope for one night, waiting up to `wait` seconds for another to end."""
    if not scope.memory.exists():
        raise UsageError(f"{scope.memory} does not exist. Check the path, or create the folder.")
    with night_lock(scope, wait), rare_collections():
        if any(scope.forgettings.glob("*.json")) and not (focus and focus.dry_run):
            from consolidation.api.forget import finish_forgetting

            finish_forgetting(scope, progress)
        night = Night(discover(scope), focus or Focus(), progress)
        try:
            yield night
        except Exception:
            night.fail()
            raise


def run(scope: Scope, focus: Focus | None = None, progress: Progress = no_progress) -> Report:
    """Run a night in this process."""
    with begin(scope, focus, progress) as night:
        for stage in night.stages:
            night.run_stage(stage)
        return night.finish()
