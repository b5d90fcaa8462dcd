"""The settings that our Prefect tasks share."""

from typing import Any

from prefect import State
from prefect.cache_policies import NO_CACHE

from consolidation.orchestration.errors import TransientError

PRIVATE: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False, "log_prints": False}
"""Whatever the user's Prefect settings are, nothing that a task sees or returns is kept."""

RETRIED: dict[str, Any] = PRIVATE | {"retries": 2, "retry_delay_seconds": [1.0, 5.0]}


def stage_settings(name: str) -> dict[str, Any]:
    """The settings of a stage's task, which is retried after a fault of the disk or the store."""
    run_name = f"{name}: {{run.scope.label}}"
    return RETRIED | {"task_run_name": run_name, "retry_condition_fn": _is_transient}


def _is_transient(task: object, run: object, state: State[Any]) -> bool:
    return isinstance(state.data, TransientError)
