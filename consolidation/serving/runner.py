"""The child process that serves the deployments.

Its first line of output is JSON: `ui` and `notices` once it is ready, or else `error` and `status`.
"""

import asyncio
import json
import os
import sys
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import httpx

from consolidation.config import Config
from consolidation.errors import DreamError
from consolidation.serving.children import CLEAN_UP_SECONDS, end_with_parent
from consolidation.serving.local import await_server

if TYPE_CHECKING:
    from prefect.runner import Runner

POLL_SECONDS = 2
MOST_RUNS = 16
"""At once. A review that waits for its answer is one of them."""


async def follow_settings(runner: "Runner", served: Config, announced: str) -> None:
    """Pass an edit of `dream.toml` on to the server, and say when the nights' settings change.

    Runs read the file themselves. The server needs only its schedule and its scopes.
    """
    from consolidation.orchestration.plans import configured
    from consolidation.serving import registration

    def told(config: Config) -> tuple[object, ...]:
        schedule = config.settings.schedule
        return schedule.cron, schedule.timezone, registration.scope_choices(config)

    complaint, since = "", datetime.now(UTC)
    while True:
        await asyncio.sleep(POLL_SECONDS)
        began, lines = datetime.now(UTC), []
        try:
            if told(config := configured()) != told(served):
                _, notices = await registration.register(runner, config)
                lines = [f"Read {config.path} again.", *notices]
            nights = await registration.next_nights(config)
            if lines or nights != announced:
                await registration.schedule_nights(since)
                print(*lines, nights, flush=True)
            served, announced, complaint = config, nights, ""
        except DreamError as error:
            if complaint != (complaint := str(error)):
                print(f"{complaint} The schedule stays as it was.", flush=True)
        except httpx.HTTPError:
            continue  # The server may be back on the next round.
        since = began


async def serve(config: Config, started: datetime) -> None:
    from prefect.runner import Runner
    from prefect.settings import get_current_settings

    from consolidation.serving import registration
    from consolidation.serving.orphans import crash_orphans

    # The schedule is not paused on the way out, so that a night missed meanwhile is caught up.
    runner = Runner("dream", POLL_SECONDS, POLL_SECONDS, limit=MOST_RUNS, pause_on_shutdown=False)
    deployments, notices = await registration.register(runner, config)
    await registration.schedule_nights(started)
    if crashed := await asyncio.to_thread(crash_orphans, deployments):
        notices.append(crashed)
    nights = await registration.next_nights(config)
    ready = {"ui": get_current_settings().ui_url, "notices": [*notices, nights]}
    print(json.dumps(ready), flush=True)
    following = asyncio.create_task(follow_settings(runner, config, nights))
    await runner.start()
    following.cancel()


def main(folder: str, started: str) -> None:
    end_with_parent(CLEAN_UP_SECONDS)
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
    asyncio.run(serve(config, datetime.fromisoformat(started)))


if __name__ == "__main__":
    main(*sys.argv[1:])
