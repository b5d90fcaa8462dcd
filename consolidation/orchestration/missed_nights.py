"""Run only the newest of the scheduled nights that fell due while the machine slept."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import Any, ParamSpec

from prefect import State, get_client
from prefect.client.schemas.filters import (
    FlowRunFilter,
    FlowRunFilterDeploymentId,
    FlowRunFilterExpectedStartTime,
)
from prefect.context import FlowRunContext
from prefect.states import Completed

P = ParamSpec("P")


def skip_if_superseded(body: Callable[P, State[Any]]) -> Callable[P, State[Any]]:
    """Skip a scheduled run when a later one is due as well. A run started by hand always runs."""

    @wraps(body)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> State[Any]:
        if _is_superseded():
            print(message := "Skipped a night. A later one is due, and catches up.", flush=True)
            return Completed(name="Skipped", message=message)
        return body(*args, **kwargs)

    return guarded


def _is_superseded() -> bool:
    context = FlowRunContext.get()
    run = context.flow_run if context else None
    if not (run and run.auto_scheduled and run.deployment_id and run.expected_start_time):
        return False
    if run.run_count > 1:  # Someone pressed Retry.
        return False
    later = FlowRunFilter(
        deployment_id=FlowRunFilterDeploymentId(any_=[run.deployment_id]),
        expected_start_time=FlowRunFilterExpectedStartTime(
            after_=run.expected_start_time + timedelta(milliseconds=1), before_=datetime.now(UTC)
        ),
    )
    with get_client(sync_client=True) as client:
        others = client.read_flow_runs(flow_run_filter=later)
    return any(r.auto_scheduled and r.state and not r.state.is_cancelled() for r in others)
