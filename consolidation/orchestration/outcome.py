"""End a run: its artifact, its announcement and its final state."""

import inspect
import logging
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, ParamSpec

from prefect import State, task
from prefect.artifacts import create_markdown_artifact
from prefect.blocks.abstract import NotificationBlock
from prefect.blocks.core import Block
from prefect.runtime import flow_run
from prefect.states import Completed, Failed
from prefect.utilities.asyncutils import run_coro_as_sync

from consolidation.api import notes, review
from consolidation.changes.model import Status, Verdict
from consolidation.orchestration.errors import FlowError, redact_errors
from consolidation.orchestration.markdown import escaped, review_address, review_link, table
from consolidation.orchestration.plans import Plan, notify_block
from consolidation.orchestration.summary import Ending, ScopeResult, Summary, dollars
from consolidation.orchestration.tasks import RETRIED

MOST_ROWS = 100
MOST_NAMED = 5

P = ParamSpec("P")


def report_failure(body: Callable[P, State[Any]]) -> Callable[P, State[Any]]:
    """End a flow that raises a `FlowError` with its message alone, in Prefect and the terminal."""

    @wraps(body)
    def reporting(*args: P.args, **kwargs: P.kwargs) -> State[Any]:
        logging.getLogger("prefect.flow_runs").addFilter(_is_not_repeated)
        try:
            return body(*args, **kwargs)
        except FlowError as failure:
            print(f"{flow_run.flow_name} failed: {failure}", flush=True)
            return Failed(message=str(failure), data=failure)

    return reporting


def _is_not_repeated(record: logging.LogRecord) -> bool:
    """Drop the record in which Prefect logs our error a second time, with a traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], FlowError))


def conclude(plan: Plan, summary: Summary) -> State[Summary]:
    """Publish the summary, and return the run's final state. It fails if any scope did."""
    verdict = _note_verdict(plan, summary)
    create_markdown_artifact(
        "\n\n".join(_artifact(plan, summary, verdict)),
        key=f"dream-{flow_run.flow_name}",
        description=summary.sentence,
    )
    failed = summary.ended(Ending.FAILED)
    causes = (f"{result.scope}: {result.cause}" for result in failed[:MOST_NAMED])
    message = " ".join(filter(None, [verdict, summary.sentence, *causes]))
    if plan.schedule.notify and (failed or (summary.pending and plan.due)):
        subject = "dream: a night failed" if failed else "dream: changes wait for review"
        body = f"{message}\n{review_address(plan.schedule)}"
        if announce(plan.schedule.notify, subject, body, return_state=True).is_failed():
            message += f" The notification through {plan.schedule.notify} could not be sent."
    print(message, flush=True)
    if failed:
        return Failed(message=message, data=NightFailed(message, summary))
    name = "Unfinished" if summary.ended(Ending.UNFINISHED) else "Completed"
    return Completed(name=name, message=message, data=summary)


class NightFailed(FlowError):
    """What a caller of the flow gets when a scope has failed."""

    def __init__(self, message: str, summary: Summary) -> None:
        super().__init__(message, summary)
        self.summary = summary

    def __str__(self) -> str:
        return str(self.args[0])


@task(task_run_name="announce", **RETRIED)
def announce(block: str, subject: str, body: str) -> None:
    """Send a message through a Prefect notification block."""
    with redact_errors("The notification"):  # A webhook's error can quote its secret address.
        try:
            channel = Block.load(block)
        except ValueError:
            channel = None
        if not isinstance(channel, NotificationBlock):
            raise FlowError(f"Prefect has no notification block {block}. Correct `notify`.")
        with channel.raise_on_failure():
            sending: Any = channel.notify(body, subject)
            if inspect.iscoroutine(sending):  # Some blocks can only be called that way.
                run_coro_as_sync(sending)


def announce_failure(flow: object, run: object, state: State[Any]) -> None:
    """Announce a run that failed or crashed before `conclude`. This is a Prefect hook."""
    error = state.result(raise_on_failure=False) if state.is_failed() else None
    if not isinstance(error, NightFailed):
        announce_interruption(
            str(error) if isinstance(error, FlowError) else "Prefect's UI has its log."
        )


def announce_interruption(cause: str) -> None:
    if block := notify_block():
        announce.fn(block, "dream: a night broke off", cause)


def _artifact(plan: Plan, summary: Summary, verdict: str) -> Iterator[str]:
    usage = summary.usage
    yield f"# Run {summary.run}"
    if verdict:
        yield verdict
    yield review_link(plan.schedule)
    yield table(
        ("Scopes", "Quiet", "Failed", "Proposed", "Applied", "To review", "Model calls", "Cost"),
        [
            (
                len(summary.results),
                len(summary.ended(Ending.QUIET)),
                len(summary.ended(Ending.FAILED)),
                summary.proposed,
                summary.applied,
                summary.pending,
                usage.calls,
                dollars(usage.cost),
            )
        ],
    )
    notable = [r for r in summary.results if r.ending is not Ending.QUIET or r.pending]
    notable.sort(key=lambda result: (list(Ending).index(result.ending), -result.pending))
    if notable:
        yield "## Scopes"
        yield table(
            ("Scope", "Ended", "New sessions", "Proposed", "Applied", "To review", "Cost"),
            map(_row, notable[:MOST_ROWS]),
        )
    if len(notable) > MOST_ROWS:
        yield f"And {len(notable) - MOST_ROWS:,} more. `dream changes --all-scopes` lists all."
    yield "\n".join(filter(None, map(_cause_line, notable[:MOST_ROWS])))
    if summary.applied:
        yield f"To take it back: `dream undo --run {summary.run} --all-scopes`"


def _row(r: ScopeResult) -> tuple[object, ...]:
    return r.scope, r.ending, r.sessions, r.proposed, r.applied, r.pending, dollars(r.usage.cost)


def _cause_line(result: ScopeResult) -> str:
    problems = f"Problems: {result.problems}. `dream run` lists them." if result.problems else ""
    said = escaped(result.cause) or problems
    return f"- **{escaped(result.scope)}**: {said}" if said else ""


def _note_verdict(plan: Plan, summary: Summary) -> str:
    """Say what a rerun of one note found, without the note's text. Empty for any other run."""
    if not plan.focus.note or summary.ended(Ending.FAILED) or summary.ended(Ending.UNFINISHED):
        return ""
    (scope,) = plan.due
    with redact_errors("Reading the verdict"):
        changes = [
            change
            for change in review.list_changes(scope, [Status.PROPOSED, Status.APPLIED])
            if change.claims & plan.claims
            and (change.status is Status.PROPOSED or change.applied_run == plan.run)
        ]
        verdicts = [r.verdict for c in changes for r in c.revisions if r.claim in plan.claims] or [
            note.verdict for note in notes.why(scope, plan.focus.note).notes
        ]
    said = [f"Verdict: {min(verdicts, key=list(Verdict).index, default=Verdict.UNVERIFIED)}."]
    for change in changes:
        fate = "waits for review" if change.status is Status.PROPOSED else "was applied"
        said.append(f"The {change.kind} {change.id} {fate}.")
    return " ".join(said if changes else [*said, "No change to the note waits."])
