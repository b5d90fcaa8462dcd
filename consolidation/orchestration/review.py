"""The steps of the `review` flow."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from prefect import State, get_run_logger, task
from prefect.artifacts import create_markdown_artifact
from prefect.states import Completed, Failed

from consolidation.api import review
from consolidation.api.views.form_fields import changed_lines
from consolidation.changes.model import Change, Kind, Status
from consolidation.config.settings import Schedule
from consolidation.orchestration.errors import FlowError, redact_errors
from consolidation.orchestration.markdown import review_link, table
from consolidation.orchestration.plans import configured
from consolidation.orchestration.review_form import Choice, choices_in, form_for, wait_for_answer
from consolidation.orchestration.tasks import PRIVATE
from consolidation.scope import Scope
from consolidation.store.database import open_store


@dataclass(frozen=True, repr=False)
class PendingChanges:
    schedule: Schedule
    scopes: Sequence[Scope]
    shown: list[tuple[Scope, Change]]
    total: int


@dataclass
class ReviewCounts:
    """What came of an answer."""

    applied: int = 0
    rejected: int = 0
    outdated: int = 0
    """Choices for changes that were no longer pending as the form showed them."""
    stuck: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def pending(name: str, limit: int) -> PendingChanges:
    """The riskiest changes that wait for review."""
    with redact_errors("Listing the changes"):
        config = configured()
        scopes = [config.scope(name.strip())] if name.strip() else config.scopes
    found, _ = _waiting(scopes)
    found.sort(key=lambda pair: list(Kind).index(pair[1].kind))
    return PendingChanges(config.settings.schedule, scopes, found[:limit], len(found))


def _waiting(scopes: Sequence[Scope]) -> tuple[list[tuple[Scope, Change]], list[str]]:
    """The pending changes, and a sentence for each scope that cannot be read."""
    found, unreadable = [], []
    for scope in scopes:
        try:
            with redact_errors("Listing the changes"):
                if scope.state.exists():
                    found += [(scope, change) for change in review.inbox(scope)]
        except FlowError as failure:
            unreadable.append(f"{scope.label}: {failure}")
    return found, unreadable


def ask(inbox: PendingChanges, minutes: int) -> list[Choice] | None:
    """Pause for a choice on each change. `None` if no answer came. No store is held meanwhile."""
    if not inbox.shown:
        return []
    count = f"{len(inbox.shown)} of {inbox.total:,} pending."
    preface = f"{count} {review_link(inbox.schedule)} to edit one, or to see its conversation."
    get_run_logger().info("To see the diffs, choose Resume in this run's menu.")
    with redact_errors("The form"):
        answer = wait_for_answer(form_for(inbox.shown, preface), minutes)
        return None if answer is None else choices_in(answer)


def carry_out(inbox: PendingChanges, choices: list[Choice] | None) -> State[None]:
    """Apply and reject as chosen, and leave an artifact with the counts."""
    made = _decide(inbox, choices) if choices else ReviewCounts()
    left, unreadable = _waiting(inbox.scopes)
    counts = table(
        ("Applied", "Rejected", "Not possible", "Left", "Changed meanwhile", "Cost"),
        [(made.applied, made.rejected, len(made.stuck), len(left), made.outdated, "$0.00")],
    )
    create_markdown_artifact(
        f"# Review\n\n{review_link(inbox.schedule)}\n\n{counts}",
        key="dream-review",
        description="Counts and cost",
    )
    said = [f"Review: {made.applied} applied, {made.rejected} rejected, {len(left):,} left."]
    if made.outdated:
        said.append(f"Skipped {made.outdated} that had been decided or changed meanwhile.")
    faults = [*made.faults, *unreadable][:5]
    if choices is None:
        faults.append("No answer came in time. Run `review` again to be asked again.")
    if made.stuck:
        ids = " ".join(made.stuck)
        faults.append(f"Not possible: {ids}. `dream show ID --all-scopes` says why.")
    print(message := " ".join(said + faults), flush=True)
    return (
        Failed(message=message, data=FlowError(message)) if faults else Completed(message=message)
    )


@task(name="decide", task_run_name="decide", **PRIVATE)
def _decide(inbox: PendingChanges, choices: list[Choice]) -> ReviewCounts:
    chosen: dict[Scope, list[tuple[Change, Choice]]] = {}
    for (scope, change), choice in zip(inbox.shown, choices, strict=True):
        if choice != "leave":
            chosen.setdefault(scope, []).append((change, choice))
    made = ReviewCounts()
    for scope, own in chosen.items():
        try:
            with redact_errors("Carrying out the choice"):
                _decide_in(scope, own, made)
        except FlowError as failure:
            made.faults.append(f"{scope.label}: {failure}")
    return made


def _decide_in(scope: Scope, chosen: list[tuple[Change, Choice]], made: ReviewCounts) -> None:
    """Carry out one scope's choices, holding its store so that no other decision comes between."""
    with open_store(scope):
        waiting = {change.id: change for change in review.inbox(scope)}
        still = [(c.id, choice) for c, choice in chosen if _as_shown(c, waiting.get(c.id))]
        declined = review.reject(scope, [id_ for id_, choice in still if choice == "reject"])
        made.rejected += len(declined.done)
        written = review.apply(scope, [id_ for id_, choice in still if choice == "apply"])
        made.applied += len(written.done)
    stuck = [c.id for c in declined.failed + written.failed if c.status is not Status.SUPERSEDED]
    made.stuck += stuck
    made.outdated += len(chosen) - len(declined.done) - len(written.done) - len(stuck)


def _as_shown(shown: Change, now: Change | None) -> bool:
    return now is not None and changed_lines(now) == changed_lines(shown)
