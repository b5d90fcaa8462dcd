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

from consolidation.orchestration.faults import Failure, shielded
from consolidation.orchestration.markdown import escaped, review_address, review_link, table
from consolidation.orchestration.plans import Plan, notify_block
from consolidation.orchestration.summary import Ending, Result, Summary, dollars
from consolidation.orchestration.tasks import PRIVATE, RETRY_DELAYS

MOST_ROWS = 100
MOST_NAMED = 5

P = ParamSpec("P")


def report_failure(body: Callable[P, State[Any]]) -> Callable[P, State[Any]]:
    """End a flow that raises a `Failure` with its message alone, in Prefect and the terminal."""

    @wraps(body)
    def reporting(*args: P.args, **kwargs: P.kwargs) -> State[Any]:
        logging.getLogger("prefect.flow_runs").addFilter(_is_news)
        try:
            return body(*args, **kwargs)
        except Failure as failure:
            print(f"{flow_run.flow_name} failed: {failure}", flush=True)
            return Failed(message=str(failure), data=failure)

    return reporting


def _is_news(record: logging.LogRecord) -> bool:
    """Prefect logs a failed state's error a second time, as unexpected and with a traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], Failure))


def conclude(plan: Plan, summary: Summary, verdict: str = "") -> State[Summary]:
    """The run fails if any scope did, after all the others have had their night."""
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


class NightFailed(Failure):
    """What a caller of the flow gets when a scope has failed."""

    def __init__(self, message: str, summary: Summary) -> None:
        super().__init__(message, summary)
        self.summary = summary

    def __str__(self) -> str:
        return str(self.args[0])


@task(
    task_run_name="announce", retries=len(RETRY_DELAYS), retry_delay_seconds=RETRY_DELAYS, **PRIVATE
)
def announce(block: str, subject: str, body: str) -> None:
    with shielded("The notification"):  # A webhook's error can quote its secret address.
        try:
            channel = Block.load(block)
        except ValueError:
            channel = None
        if not isinstance(channel, NotificationBlock):
            raise Failure(f"Prefect has no notification block {block}. Correct `notify`.")
        with channel.raise_on_failure():
            sending: Any = channel.notify(body, subject)
            if inspect.iscoroutine(sending):  # Some blocks can only be called that way.
                run_coro_as_sync(sending)


def announce_breakdown(flow: object, run: object, state: State[Any]) -> None:
    """The hook for a run that failed or crashed before `conclude` could announce anything."""
    error = state.result(raise_on_failure=False) if state.is_failed() else None
    if not isinstance(error, NightFailed):
        announce_broken_off(
            str(error) if isinstance(error, Failure) else "Prefect's UI has its log."
        )


def announce_broken_off(cause: str) -> None:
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
    yield "\n".join(filter(None, map(_remark, notable[:MOST_ROWS])))
    if summary.applied:
        yield f"To take it back: `dream undo --run {summary.run} --all-scopes`"


def _row(r: Result) -> tuple[object, ...]:
    return r.scope, r.ending, r.sessions, r.proposed, r.applied, r.pending, dollars(r.usage.cost)


def _remark(result: Result) -> str:
    problems = f"Problems: {result.problems}. `dream run` lists them." if result.problems else ""
    said = escaped(result.cause) or problems
    return f"- **{escaped(result.scope)}**: {said}" if said else ""
