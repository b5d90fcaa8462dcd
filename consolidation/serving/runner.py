"""The child process that serves the deployments.

Its first line of output is JSON: `ui` once it is ready, or else `error` and `status`.
"""

import asyncio
import json
import os
import sys
from typing import TYPE_CHECKING

from consolidation.config import Config
from consolidation.errors import DreamError
from consolidation.serving.children import end_with_parent
from consolidation.serving.local import await_server

if TYPE_CHECKING:
    from prefect.runner import Runner

POLL_SECONDS = 2
MOST_RUNS = 16
"""At once. A review that waits for its answer is one of them."""


async def register(runner: "Runner", config: Config) -> None:
    from prefect.deployments.runner import RunnerDeployment
    from prefect.types.entrypoint import EntrypointType

    from consolidation.flows.nightly import nightly
    from consolidation.flows.rerun import rerun
    from consolidation.flows.review import review
    from consolidation.orchestration.deployments import nightly_schedule

    for flow, schedules in ((nightly, [nightly_schedule(config)]), (rerun, None), (review, None)):
        deployment = RunnerDeployment.from_flow(
            flow,
            name=flow.name,
            schedules=schedules,
            tags=["dream"],
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        await runner.aadd_deployment(deployment)


async def follow_settings(runner: "Runner", served: Config) -> None:
    """Runs read `dream.toml` themselves. Only a new schedule must be told to the server."""
    from consolidation.orchestration.plans import configured

    complaint = ""
    while True:
        await asyncio.sleep(POLL_SECONDS)
        try:
            if (config := configured()).settings.schedule != served.settings.schedule:
                await register(runner, served := config)
                print(f"The schedule is now {config.settings.schedule.cron!r}.", flush=True)
            complaint = ""
        except DreamError as error:
            if complaint != (complaint := str(error)):
                print(f"{complaint} The schedule stays as it was.", flush=True)


async def serve(config: Config) -> None:
    from prefect.runner import Runner
    from prefect.settings import get_current_settings

    # The schedule is not paused on the way out, so that a night missed meanwhile is caught up.
    runner = Runner("dream", POLL_SECONDS, POLL_SECONDS, limit=MOST_RUNS, pause_on_shutdown=False)
    await register(runner, config)
    print(json.dumps({"ui": get_current_settings().ui_url}), flush=True)
    following = asyncio.create_task(follow_settings(runner, config))
    await runner.start()
    following.cancel()


def main(folder: str) -> None:
    end_with_parent()
    from consolidation.orchestration.deployments import nightly_schedule
    from consolidation.orchestration.plans import configured
    from consolidation.orchestration.reviewing import sweep_forms

    try:
        nightly_schedule(config := configured())
        await_server()
    except DreamError as error:
        print(json.dumps({"error": str(error), "status": error.exit_status}), flush=True)
        return
    sweep_forms()
    os.chdir(folder)
    asyncio.run(serve(config))


if __name__ == "__main__":
    main(*sys.argv[1:])
