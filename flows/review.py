"""The `review` flow."""

from prefect import State, flow

from consolidation.orchestration import parameters as form
from consolidation.orchestration.outcome import report_failure
from consolidation.orchestration.review import ask, carry_out, pending
from consolidation.orchestration.review_form import sweep_forms


@flow(persist_result=False)
@report_failure
def review(
    scope: form.AnyScope = "", limit: form.Limit = 20, wait_minutes: form.Wait = 60
) -> State[None]:
    """Show the pending diffs, wait for your choice, and apply it. Resume the run to see them."""
    sweep_forms()
    inbox = pending(scope, limit)
    return carry_out(inbox, ask(inbox, wait_minutes))
