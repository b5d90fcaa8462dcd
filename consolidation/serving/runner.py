"""The child process that serves the deployments.

Its first line of output is JSON: `ui` once it is ready, or else `error` and `status`.
"""

import asyncio
import json
import os
import sys
from typing import TYPE_CHECKING

import httpx

from consolidation.config import PLACEHOLDER, Config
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
        schema = deployment._parameter_openapi_schema  # Prefect has no public way to it.
        if "scope" in schema.properties and (names := _choices(config)):
            schema.properties["scope"]["enum"] = names
            del schema.properties["scope"]["default"]
            if flow is rerun and len(names) > 1:
                schema.required = ["scope"]
        await runner.aadd_deployment(deployment)


def _choices(config: Config) -> list[str]:
    """The form offers a list of the scopes, unless a pattern can add one at any moment."""
    tables = config.settings.scopes
    return [] if any(PLACEHOLDER in str(t.memory) for t in tables.values()) else list(tables)


async def follow_settings(runner: "Runner", served: Config) -> None:
    """Runs read `dream.toml` themselves. The server needs only its schedule and its scopes."""
    from consolidation.orchestration.plans import configured

    def told(config: Config) -> tuple[object, ...]:
        return config.settings.schedule.cron, config.settings.schedule.timezone, _choices(config)

    complaint = ""
    while True:
        await asyncio.sleep(POLL_SECONDS)
        try:
            if told(config := configured()) != told(served):
                await register(runner, config)
                served, cron = config, config.settings.schedule.cron
                print(f"Read {config.path} again. The night starts at {cron!r}.", flush=True)
            complaint = ""
        except DreamError as error:
            if complaint != (complaint := str(error)):
                print(f"{complaint} The schedule stays as it was.", flush=True)
        except httpx.HTTPError:
            continue  # The server may be back on the next round.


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
    from consolidation.orchestration.review_form import sweep_forms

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
