"""A stage as a Prefect task."""

from functools import cache
from typing import Any

from prefect import State, Task, task
from prefect.cache_policies import NO_CACHE

from consolidation.orchestration.faults import PassingFailure, shielded
from consolidation.orchestration.visits import Stay

PRIVATE: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False, "log_prints": False}
"""Whatever the user's Prefect settings are, nothing that a task sees or returns is kept."""

RETRY_DELAYS = [1.0, 5.0]


def _may_pass(task: object, run: object, state: State[Any]) -> bool:
    return isinstance(state.data, PassingFailure)


@cache
def stage_task(stage: str) -> Task[[Stay], int]:
    """The task of this name. It returns how many changes the stage has."""

    def run(stay: Stay) -> int:
        with shielded(stage):
            return stay.night.run_stage(stage)

    made: Task[[Stay], int] = task(
        name=stage,
        task_run_name=f"{stage}: {{stay.night.scope.label}}",
        retries=len(RETRY_DELAYS),
        retry_delay_seconds=RETRY_DELAYS,
        retry_condition_fn=_may_pass,
        **PRIVATE,
    )(run)
    return made
