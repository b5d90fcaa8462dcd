"""The input form of `review`: the one place where Prefect is shown a note's text."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, cast
from uuid import UUID

from prefect import State, get_client
from prefect.client.schemas import filters
from prefect.client.schemas.objects import StateType
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import Abort, ObjectNotFound
from prefect.input import RunInput
from prefect.input.run_input import keyset_from_paused_state
from prefect.runtime import flow_run
from prefect.states import Paused
from pydantic import Field, create_model

from consolidation.api.views.form_fields import change_fields
from consolidation.changes.model import Change
from consolidation.scope import Scope

Choice = Literal["leave", "apply", "reject"]

SWEPT_RUNS = 20
POLL_SECONDS = 0.5
MARGIN_SECONDS = 60
"""The server's own time-out comes this much later, so that the flow can say what happened."""


def form_for(shown: Sequence[tuple[Scope, Change]], preface: str) -> type[RunInput]:
    """Build a form with a choice for all changes, and then each diff with its own choice."""
    about = "For each change that is given no choice of its own below."
    fields: dict[str, Any] = {
        "all": (Choice, Field("leave", title="All changes shown", description=about))
    }
    for number, (scope, change) in enumerate(shown, 1):
        (diff_name, diff), (choice_name, choice) = change_fields(
            number, scope.label, change
        ).items()
        choice["origin"] = [str(scope.state), change.id]  # For `api.forget_forms`.
        diff["position"], choice["position"] = 2 * number - 1, 2 * number
        fields[diff_name] = (str, Field(diff["default"], json_schema_extra=diff))
        fields[choice_name] = (
            Literal["as for all", Choice],
            Field("as for all", json_schema_extra=choice),
        )
    form = create_model("Decision", __base__=RunInput, **fields)
    return form.with_initial_data(description=preface)


def wait_for_answer(form: type[RunInput], minutes: int) -> RunInput | None:
    """Pause the run for an answer, or return None if none comes in time. The form is then deleted.

    Prefect's `pause_flow_run` goes on waiting when the run is cancelled, and then takes the start
    of a retry for its answer. This stops with the pause that it began.
    """
    wait, key = timedelta(minutes=minutes), str(flow_run.run_count)
    deadline = datetime.now(UTC) + wait
    timeout = int(wait.total_seconds()) + MARGIN_SECONDS
    paused: State[None] = Paused(timeout_seconds=timeout, pause_key=key)
    keyset = keyset_from_paused_state(paused)
    paused.state_details.run_input_keyset = cast(dict[str, str], keyset)
    with get_client(sync_client=True) as client:
        run = client.read_flow_run(flow_run.id)
        try:
            state = client.set_flow_run_state(run.id, paused).state
            if not (state and state.is_paused()):
                raise Abort("The run was stopped before it could ask.")
            form.save(keyset)
            pause = state.id
            while state and (state.id == pause or state.is_cancelling()):
                if datetime.now(UTC) > deadline:
                    return None
                time.sleep(POLL_SECONDS)
                state = client.read_flow_run(run.id).state
            states = sorted(client.read_flow_run_states(run.id), key=lambda s: s.timestamp)
            ending = states[[state.id for state in states].index(pause) + 1]
            if ending.is_running():
                return cast(RunInput, form.load(keyset))
            if ending.is_failed() and datetime.now(UTC) > deadline:  # The machine slept.
                return None
            raise Abort("The run was stopped while it waited.")
        finally:
            remove_forms(run.id, f"paused-{key}-")


def choices_in(answer: RunInput) -> list[Choice]:
    given = answer.model_dump()
    own = (choice for name, choice in given.items() if name.startswith("change_"))
    return [given["all"] if choice == "as for all" else choice for choice in own]


def remove_forms(run: UUID, prefix: str = "paused-") -> None:
    with get_client(sync_client=True) as client:
        for stored in client.filter_flow_run_input(run, prefix, 200, set()):
            with suppress(ObjectNotFound):
                client.delete_flow_run_input(run, stored.key)


def sweep_forms() -> None:
    """Remove the forms of reviews that were killed before they could do so themselves."""
    over = [StateType.FAILED, StateType.CRASHED, StateType.CANCELLED]
    with get_client(sync_client=True) as client:
        runs = client.read_flow_runs(
            flow_filter=filters.FlowFilter(name=filters.FlowFilterName(any_=["review"])),
            flow_run_filter=filters.FlowRunFilter(
                state=filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(any_=over))
            ),
            deployment_filter=filters.DeploymentFilter(
                tags=filters.DeploymentFilterTags(all_=["dream"])
            ),
            sort=FlowRunSort.START_TIME_DESC,
            limit=SWEPT_RUNS,
        )
    for run in runs:
        remove_forms(run.id)
