"""The steps of the `review` flow."""

from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from prefect import State, get_run_logger, pause_flow_run, task
from prefect.artifacts import create_markdown_artifact
from prefect.exceptions import FlowPauseTimeout
from prefect.runtime import flow_run
from prefect.states import Completed, Failed

from consolidation.api import review
from consolidation.changes.model import Change, Kind
from consolidation.config import Schedule
from consolidation.orchestration.faults import Failure, shielded
from consolidation.orchestration.markdown import review_link, table
from consolidation.orchestration.plans import configured
from consolidation.orchestration.review_form import Choice, choices_in, form_for, remove_forms
from consolidation.orchestration.tasks import PRIVATE
from consolidation.scope import Scope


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
    count = f"{len(inbox.shown)} of {len(inbox.shown) + inbox.more:,} pending. Choose at the end."
    preface = f"{count} {review_link(inbox.schedule)} to edit one, or to see its conversation."
    get_run_logger().info("To see the diffs, choose Resume in this run's menu.")
    try:
        with shielded("The form"), suppress(FlowPauseTimeout):
            form = form_for(inbox.shown, preface)
            return choices_in(pause_flow_run(form, timeout=minutes * 60, poll_interval=1))
        return None
    finally:
        remove_forms(UUID(flow_run.id))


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
