"""Pause a run for an answer.

Prefect's `pause_flow_run` goes on waiting when the run is cancelled, and then takes the start of a
retry for its answer. This stops with the pause that it began.
"""

import time
from datetime import UTC, datetime, timedelta
from typing import cast

from prefect import State, get_client
from prefect.exceptions import Abort
from prefect.input import RunInput
from prefect.input.run_input import keyset_from_paused_state
from prefect.runtime import flow_run
from prefect.states import Paused

from consolidation.orchestration.review_form import remove_forms

POLL_SECONDS = 0.5
MARGIN_SECONDS = 60
"""The server's own time-out comes this much later, so that the flow can say what happened."""


def wait_for_answer(form: type[RunInput], minutes: int) -> RunInput | None:
    """The answer, or `None` if none came in time. However it ends, the form is deleted."""
    wait, key = timedelta(minutes=minutes), str(flow_run.run_count)
    deadline = datetime.now(UTC) + wait
    timeout = int(wait.total_seconds()) + MARGIN_SECONDS
    paused: State[None] = Paused(timeout_seconds=timeout, pause_key=key)
    keyset = keyset_from_paused_state(paused)
    paused.state_details.run_input_keyset = cast(dict[str, str], keyset)
    with get_client(sync_client=True) as client:
        run = client.read_flow_run(flow_run.id)
        try:
            state = client.set_flow_run_state(run.id, paused).state
            if not (state and state.is_paused()):
                raise Abort("The run was stopped before it could ask.")
            form.save(keyset)
            pause = state.id
            while state and (state.id == pause or state.is_cancelling()):
                if datetime.now(UTC) > deadline:
                    return None
                time.sleep(POLL_SECONDS)
                state = client.read_flow_run(run.id).state
            states = sorted(client.read_flow_run_states(run.id), key=lambda s: s.timestamp)
            ending = states[[state.id for state in states].index(pause) + 1]
            if ending.is_running():
                return cast(RunInput, form.load(keyset))
            if ending.is_failed() and datetime.now(UTC) > deadline:  # The machine slept.
                return None
            raise Abort("The run was stopped while it waited.")
        finally:
            remove_forms(run.id, f"paused-{key}-")
