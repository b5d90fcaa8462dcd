"""The `rerun` flow."""

from prefect import State, flow

from consolidation.flows.night import night
from consolidation.orchestration import parameters as form
from consolidation.orchestration.outcome import announce_failure, conclude, report_failure
from consolidation.orchestration.passes import run_scopes
from consolidation.orchestration.plans import plan_rerun
from consolidation.orchestration.summary import Summary


@flow(persist_result=False, on_failure=[announce_failure], on_crashed=[announce_failure])
@report_failure
def rerun(
    scope: form.OneScope = "",
    stages: form.Stages = (),
    since: form.Since = None,
    note: form.Note = "",
    engine: form.Engine = form.CONFIGURED,
    model: form.Model = "",
    again: form.Again = False,
) -> State[Summary]:
    """Run a night, or part of one, on one scope now."""
    plan = plan_rerun(scope, stages, since, note, engine, model, again)
    return conclude(plan, run_scopes(plan, night))
