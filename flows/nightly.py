"""The `nightly` flow."""

from prefect import State, flow

from consolidation.flows.night import night
from consolidation.orchestration import parameters as form
from consolidation.orchestration.missed_nights import skip_if_superseded
from consolidation.orchestration.outcome import announce_failure, conclude, report_failure
from consolidation.orchestration.passes import run_scopes
from consolidation.orchestration.plans import plan_nightly
from consolidation.orchestration.review_form import sweep_forms
from consolidation.orchestration.summary import Summary


@flow(persist_result=False, on_failure=[announce_failure], on_crashed=[announce_failure])
@report_failure
@skip_if_superseded
def nightly(only: form.Only = "*", max_cost: form.MaxCost = None) -> State[Summary]:
    """Run a night on every scope in dream.toml, under one cost limit."""
    sweep_forms()
    plan = plan_nightly(only, max_cost)
    return conclude(plan, run_scopes(plan, night))
