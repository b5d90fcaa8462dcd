"""End the runs that a killed `dream serve` left behind."""

from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.states import Crashed

from consolidation.orchestration.errors import FlowError
from consolidation.orchestration.outcome import announce_interruption
from consolidation.orchestration.review_form import remove_forms
from consolidation.tally import counted

CAUSE = "`dream serve` was killed while this ran."
_UNDER_WAY = [StateType.PENDING, StateType.RUNNING, StateType.PAUSED, StateType.CANCELLING]


def crash_orphans(deployments: Sequence[UUID]) -> str:
    """Mark unfinished runs as crashed, before the runner starts. Return a line to print."""
    with get_client(sync_client=True) as client:
        runs = client.read_flow_runs(
            flow_run_filter=filters.FlowRunFilter(
                deployment_id=filters.FlowRunFilterDeploymentId(any_=list(deployments)),
                state=filters.FlowRunFilterState(
                    type=filters.FlowRunFilterStateType(any_=_UNDER_WAY)
                ),
            )
        )
        orphans = list(filter(_needs_runner, runs))
        for run in orphans:
            remove_forms(run.id)
            _crash(client, run.id)
    if not orphans:
        return ""
    line = (
        f"The last `dream serve` was killed with {counted(len(orphans), 'run')} under way, "
        "now marked Crashed. The next night carries on, and pending changes still wait."
    )
    with suppress(FlowError):
        announce_interruption(line)
    return line


def _needs_runner(run: FlowRun) -> bool:
    """Whether the run died with the runner. A worker's run and a suspended run did not."""
    return not run.work_pool_id and not (run.state and run.state.state_details.pause_reschedule)


def _crash(client: SyncPrefectClient, run: UUID) -> None:
    tasks = client.read_task_runs(
        flow_run_filter=filters.FlowRunFilter(id=filters.FlowRunFilterId(any_=[run])),
        task_run_filter=filters.TaskRunFilter(
            state=filters.TaskRunFilterState(type=filters.TaskRunFilterStateType(any_=_UNDER_WAY))
        ),
    )
    for task in tasks:
        client.set_task_run_state(task.id, Crashed(message=CAUSE), force=True)
    client.set_flow_run_state(run, Crashed(message=CAUSE), force=True)
