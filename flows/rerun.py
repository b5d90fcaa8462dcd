"""The `rerun` flow."""

from prefect import State, flow

from consolidation.flows.night import night
from consolidation.orchestration import parameters as form
from consolidation.orchestration.conclusion import announce_breakdown, conclude, report_failure
from consolidation.orchestration.plans import plan_rerun
from consolidation.orchestration.rounds import visit_all
from consolidation.orchestration.summary import Summary
from consolidation.orchestration.verdicts import note_verdict


@flow(persist_result=False, on_failure=[announce_breakdown], on_crashed=[announce_breakdown])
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
    summary = visit_all(plan, night)
    return conclude(plan, summary, note_verdict(plan, summary))
