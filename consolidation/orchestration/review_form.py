"""The input form of `review`: the one place where Prefect is shown a note's text."""

import textwrap
from collections.abc import Iterator, Sequence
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

from consolidation.changes.diff import marked_lines
from consolidation.changes.model import Change
from consolidation.citations import place_of
from consolidation.orchestration.markdown import escaped, fenced
from consolidation.scope import Scope

Choice = Literal["leave", "apply", "reject"]

WIDTH = 56
"""The columns of code that Prefect's dialog shows without scrolling."""
MOST_LINES = 60
SWEPT_RUNS = 20
_SIGNS = {"file": "", "removed": "- ", "added": "+ "}
_SPEAKERS = {
    "user": "The user",
    "tool": "A tool",
    "assistant": "The assistant",
    "project": "The project",
}


def form_for(shown: Sequence[tuple[Scope, Change]], preface: str) -> type[RunInput]:
    """The diffs go in the description, because only that is shown as Markdown."""
    about = "For each change that is given no choice of its own below."
    fields: dict[str, Any] = {
        "all": (Choice, Field("leave", title="All changes shown", description=about))
    }
    description = [preface]
    for number, (scope, change) in enumerate(shown, 1):
        files = [edit.path for edit in change.edits] if change.derived else change.notes
        title = " ".join([f"{number}. {change.kind}", *files[:1], f"in {scope.label}"])
        description += [f"### {escaped(title)}", *_card(change)]
        field = Field("as for all", title=title, description=f"Change {change.id}")
        fields[f"change_{number}"] = (Literal["as for all", Choice], field)
    for position, (_, field) in enumerate(fields.values()):
        field.json_schema_extra = {"position": position}
    form = create_model("Decision", __base__=RunInput, **fields)
    return form.with_initial_data(description="\n\n".join(description))


def choices_in(answer: RunInput) -> list[Choice]:
    general, *own = answer.model_dump().values()
    return [general if choice == "as for all" else choice for choice in own]


def _card(change: Change) -> Iterator[str]:
    yield escaped(change.reason)
    lines = [
        _SIGNS[line.role] + "".join(text for text, _ in line.parts)
        for line in marked_lines(change.diff)
        if line.role in _SIGNS
    ] or [f"? {revision.old}" for revision in change.revisions]
    shown = [part for line in lines[:MOST_LINES] for part in _wrapped(line)]
    yield fenced("\n".join(shown), "diff")
    if len(lines) > MOST_LINES:
        yield f"`dream show {change.id} --all-scopes` has {len(lines) - MOST_LINES} more lines."
    for evidence in change.evidence:
        speaker = _SPEAKERS.get(evidence.source, "External text")
        place = f", {escaped(place_of(evidence))}" if evidence.commit else ""
        yield f"{speaker}, {evidence.time:%Y-%m-%d}{place}:\n\n> {escaped(evidence.quote)}"


def _wrapped(line: str) -> list[str]:
    return textwrap.wrap(line, WIDTH, subsequent_indent="    ", break_on_hyphens=False) or [""]


def remove_forms(run: UUID) -> None:
    with get_client(sync_client=True) as client:
        for stored in client.filter_flow_run_input(run, "paused-", 200, set()):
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
