"""Review through a Prefect input form: the one place where Prefect is shown a note's text."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from prefect import State, get_client, pause_flow_run, task
from prefect.artifacts import create_markdown_artifact
from prefect.client.schemas import filters
from prefect.client.schemas.objects import StateType
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import FlowPauseTimeout, ObjectNotFound
from prefect.input import RunInput
from prefect.runtime import flow_run
from prefect.states import Completed, Failed
from pydantic import Field, create_model

from consolidation.api import review
from consolidation.changes.model import Change, Kind
from consolidation.config import Schedule
from consolidation.orchestration.faults import Failure, shielded
from consolidation.orchestration.markdown import escaped, fenced, review_link, table
from consolidation.orchestration.plans import configured
from consolidation.orchestration.tasks import PRIVATE
from consolidation.scope import Scope

Choice = Literal["leave", "apply", "reject"]
MOST_LINES = 80
SWEPT_RUNS = 20
_SPEAKERS = {"user": "The user", "tool": "A tool", "assistant": "The assistant"}


@dataclass(frozen=True, repr=False)
class Inbox:
    schedule: Schedule
    shown: list[tuple[Scope, Change]]
    more: int
    unreadable: list[str]


@task(task_run_name="pending", **PRIVATE)
def pending(name: str, limit: int) -> Inbox:
    """The riskiest changes that wait for review."""
    with shielded("Listing the changes"):
        config = configured()
        scopes = [config.scope(name.strip())] if name.strip() else config.scopes
    found, unreadable = [], []
    for scope in scopes:
        try:
            with shielded("Listing the changes"):
                if scope.state.exists():
                    found += [(scope, change) for change in review.inbox(scope)]
        except Failure as failure:
            unreadable.append(f"{scope.label}: {failure}")
    found.sort(key=lambda pair: list(Kind).index(pair[1].kind))
    return Inbox(config.settings.schedule, found[:limit], len(found[limit:]), unreadable)


def ask(inbox: Inbox, minutes: int) -> list[Choice] | None:
    """Pause for a choice on each change. `None` if no answer came. No store is held meanwhile."""
    if not inbox.shown:
        return []
    try:
        with shielded("The form"), suppress(FlowPauseTimeout):
            answer = pause_flow_run(_form(inbox), timeout=minutes * 60, poll_interval=1)
            own = [getattr(answer, _field(n)) for n in range(1, len(inbox.shown) + 1)]
            return [getattr(answer, "all") if mine == "as above" else mine for mine in own]  # noqa: B009
        return None
    finally:
        _remove_forms(UUID(flow_run.id))


def _field(number: int) -> str:
    return f"change_{number}"


def _form(inbox: Inbox) -> type[RunInput]:
    """Only the description quotes anything."""
    about = "For each change that has no choice of its own below."
    fields: dict[str, Any] = {
        "all": (Choice, Field("leave", title="All changes shown", description=about))
    }
    for number, (_, change) in enumerate(inbox.shown, 1):
        title = f"{number}. {change.kind} {change.id}"
        fields[_field(number)] = (Literal["as above", Choice], Field("as above", title=title))
    for position, (_, field) in enumerate(fields.values()):
        field.json_schema_extra = {"position": position}
    form = create_model("Decision", __base__=RunInput, **fields)
    return form.with_initial_data(description="\n\n".join(_description(inbox)))


def _description(inbox: Inbox) -> Iterator[str]:
    for number, (scope, change) in enumerate(inbox.shown, 1):
        yield f"### {number}. {change.kind} {change.id} in {escaped(scope.label)}"
        yield escaped(change.reason)
        lines = change.diff.splitlines() or [f"? {revision.old}" for revision in change.revisions]
        if len(lines) > MOST_LINES:
            lines[MOST_LINES:] = [f"... `dream show {change.id}` has the rest."]
        yield fenced("\n".join(lines), "diff")
        for evidence in change.evidence:
            yield f"{_SPEAKERS.get(evidence.source, 'External text')}, {evidence.time:%Y-%m-%d}:"
            yield f"> {escaped(evidence.quote)}"
    if inbox.more:
        yield f"{inbox.more:,} more wait. {review_link(inbox.schedule)}"


def _remove_forms(run: UUID) -> None:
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
            sort=FlowRunSort.START_TIME_DESC,
            limit=SWEPT_RUNS,
        )
    for run in runs:
        _remove_forms(run.id)


def carry_out(inbox: Inbox, choices: list[Choice] | None) -> State[None]:
    """Apply and reject as chosen, and leave an artifact with the counts."""
    applied, rejected, stuck = _decide(inbox, choices) if choices else (0, 0, [])
    left = len(inbox.shown) + inbox.more - applied - rejected - len(stuck)
    counts = table(
        ("Applied", "Rejected", "Not possible", "Left", "Cost"),
        [(applied, rejected, len(stuck), left, "$0.00")],
    )
    create_markdown_artifact(
        f"# Review\n\n{review_link(inbox.schedule)}\n\n{counts}",
        key="dream-review",
        description="Counts and cost",
    )
    said = [f"Review: {applied} applied, {rejected} rejected, {left} left.", *inbox.unreadable[:5]]
    if choices is None:
        said.append("No answer came in time.")
    if stuck:
        said.append(f"Not possible: {' '.join(stuck)}. `dream show ID --all-scopes` says why.")
    print(message := " ".join(said), flush=True)
    return Failed(message=message) if len(said) > 1 else Completed(message=message)


@task(name="decide", task_run_name="decide", **PRIVATE)
def _decide(inbox: Inbox, choices: list[Choice]) -> tuple[int, int, list[str]]:
    chosen: dict[Scope, dict[Choice, list[str]]] = {}
    for (scope, change), choice in zip(inbox.shown, choices, strict=True):
        chosen.setdefault(scope, {}).setdefault(choice, []).append(change.id)
    applied, rejected, stuck = 0, 0, []
    with shielded("Carrying out the choice"):
        for scope, ids in chosen.items():
            declined = review.reject(scope, ids.get("reject", ()))
            written = review.apply(scope, ids.get("apply", ()))
            applied, rejected = applied + len(written.done), rejected + len(declined.done)
            stuck += [change.id for change in declined.failed + written.failed]
    return applied, rejected, stuck
