"""The `nightly` flow."""

from prefect import State, flow

from consolidation.flows.night import night
from consolidation.orchestration import parameters as form
from consolidation.orchestration.conclusion import announce_breakdown, conclude, report_failure
from consolidation.orchestration.lateness import unless_overtaken
from consolidation.orchestration.plans import plan_nightly
from consolidation.orchestration.review_form import sweep_forms
from consolidation.orchestration.rounds import visit_all
from consolidation.orchestration.summary import Summary


@flow(persist_result=False, on_failure=[announce_breakdown], on_crashed=[announce_breakdown])
@report_failure
@unless_overtaken
def nightly(only: form.Only = "*", max_cost: form.MaxCost = None) -> State[Summary]:
    """Run a night on every scope in dream.toml, under one cost limit."""
    sweep_forms()
    plan = plan_nightly(only, max_cost)
    return conclude(plan, visit_all(plan, night))
