"""Run a night on one scope."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from consolidation.api import quiet
from consolidation.api.discovery import discover
from consolidation.api.locks import night_lock
from consolidation.errors import UsageError
from consolidation.focus import Focus, new_run_id
from consolidation.gc_tuning import rare_collections
from consolidation.scope import Scope
from consolidation.stages.report import Report
from consolidation.tally import Progress, Tally, no_progress

if TYPE_CHECKING:
    from consolidation.stages.night import Night


def run(scope: Scope, focus: Focus | None = None, progress: Progress = no_progress) -> Report:
    """Run a night in this process."""
    focus = focus or Focus()
    with _locked(scope, focus, progress) as (scope, inputs):
        if report := inputs and quiet.recall(scope, focus.run or new_run_id(), inputs):
            return report
        with _night(scope, focus, progress, inputs) as night:
            for stage in night.stages:
                night.run_stage(stage)
            return night.finish()


@contextmanager
def begin(scope: Scope, focus: Focus) -> Iterator["Night"]:
    """Begin a night whose stages the caller runs, as the flows do."""
    with (
        _locked(scope, focus, no_progress) as (scope, inputs),
        _night(scope, focus, no_progress, inputs) as night,
    ):
        yield night


@contextmanager
def _locked(scope: Scope, focus: Focus, progress: Progress) -> Iterator[tuple[Scope, str]]:
    """Lock the scope, and give it with its newly found paths and the hash of its inputs.

    Only an ordinary night can be quiet, so for any other the hash is empty.
    """
    focus.require_known_stages()
    if not scope.memory.exists():
        raise UsageError(f"{scope.memory} does not exist. Check the path, or create the folder.")
    with night_lock(scope), rare_collections():
        if scope.has_unfinished_forget and not focus.dry_run:
            from consolidation.api.forgetting.erasure import finish_forgetting

            finish_forgetting(scope, progress)
        scope = discover(scope)
        yield scope, quiet.inputs(scope) if focus.ordinary else ""


@contextmanager
def _night(scope: Scope, focus: Focus, progress: Progress, inputs: str) -> Iterator["Night"]:
    from consolidation.api.views import overview  # A quiet night does not pay for these imports.
    from consolidation.llm.providers import provider_for
    from consolidation.stages.night import Night
    from consolidation.store.database import keep_open

    # The store is never held across a model call (rule 11).
    with nullcontext() if provider_for(scope.options).has_model else keep_open(scope):
        night = Night(scope, focus.run or new_run_id(), Tally(progress=progress), focus)
        try:
            yield night
        except Exception:
            night.fail()
            raise
    if night.report:
        if inputs:
            quiet.remember(scope, inputs, night.report)
        overview.waiting(scope)  # Counted now, so that a view of many scopes opens no store.
