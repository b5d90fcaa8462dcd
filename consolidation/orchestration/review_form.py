"""The input form of `review`: the one place where Prefect is shown a note's text."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal
from uuid import UUID

from prefect import get_client
from prefect.client.schemas import filters
from prefect.client.schemas.objects import StateType
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound
from prefect.input import RunInput
from pydantic import Field, create_model

from consolidation.api.form_fields import card
from consolidation.changes.model import Change
from consolidation.scope import Scope

Choice = Literal["leave", "apply", "reject"]

SWEPT_RUNS = 20


def form_for(shown: Sequence[tuple[Scope, Change]], preface: str) -> type[RunInput]:
    """A choice for all changes, and then each diff with its own choice."""
    about = "For each change that is given no choice of its own below."
    fields: dict[str, Any] = {
        "all": (Choice, Field("leave", title="All changes shown", description=about))
    }
    for number, (scope, change) in enumerate(shown, 1):
        (diff_name, diff), (choice_name, choice) = card(number, scope.label, change).items()
        choice["origin"] = [str(scope.state), change.id]  # For `api.forget_forms`.
        diff["position"], choice["position"] = 2 * number - 1, 2 * number
        fields[diff_name] = (str, Field(diff["default"], json_schema_extra=diff))
        fields[choice_name] = (
            Literal["as for all", Choice],
            Field("as for all", json_schema_extra=choice),
        )
    form = create_model("Decision", __base__=RunInput, **fields)
    return form.with_initial_data(description=preface)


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
