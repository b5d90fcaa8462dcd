"""`dream serve` and `dream timer`."""

import re
import sys
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from consolidation.cli.app import app
from consolidation.cli.output import console, say
from consolidation.errors import UsageError
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.config import Config

System = Annotated[
    Literal["systemd", "launchd"] | None,
    Option(help="Whose unit to print. The default is this machine's."),
]
_DAILY = re.compile(r"([0-5]?\d)\s+([01]?\d|2[0-3])(?:\s+\*){3}")


@app.command()
def serve(
    prefect_port: Annotated[
        int | None,
        Option(min=0, max=65535, metavar="PORT", help="For Prefect. 0 takes a free one."),
    ] = None,
    review_port: Annotated[
        int | None, Option(min=0, max=65535, metavar="PORT", help="For the review page.")
    ] = None,
    print_unit: Annotated[
        bool, Option("--print-unit", help="Print a unit that keeps this running, and exit.")
    ] = False,
    system: System = None,
) -> None:
    """Run every night by itself, with the Prefect UI and the review page. Ctrl-C stops it."""
    from consolidation.serving import units
    from consolidation.serving.children import interrupted_by_signals

    started = datetime.now(UTC)
    config, path = _config_with_scopes()
    if print_unit or system:
        ports = {"--prefect-port": prefect_port, "--review-port": review_port}
        flags = [f"{flag}={port}" for flag, port in ports.items() if port is not None]
        unit = units.launchd_unit if _is_launchd(system) else units.systemd_unit
        print(unit(path, flags), end="")
        return
    schedule = config.settings.schedule
    prefect_port = schedule.prefect_port if prefect_port is None else prefect_port
    review_port = schedule.review_port if review_port is None else review_port
    with suppress(KeyboardInterrupt), interrupted_by_signals(), ExitStack() as stack:
        from consolidation.serving.service import serving

        with console(stderr=True).status("Starting Prefect"):
            service = stack.enter_context(serving(config, prefect_port, review_port, started))
        say(f"Review page: {service.review_url}", "bold")
        say(f"Prefect:     {service.prefect_url}", "bold")
        if service.password:
            say(f"Password:    {service.password}")
        say(f"Serving {counted(len(config.scopes), 'scope')} from {path}.")
        for notice in service.notices:
            say(notice)
        say("Ctrl-C stops everything.")
        with suppress(KeyboardInterrupt):
            for line in service.news():
                say(line)
        say("Stopping. A night under way carries on in the next run.")


@app.command()
def timer(
    at: Annotated[
        datetime | None,
        Option(
            help="The local time. The default is the schedule's.",
            formats=["%H:%M"],
            metavar="HH:MM",
        ),
    ] = None,
    system: System = None,
) -> None:
    """Print a unit that starts `dream run --all-scopes` every night, with no standing server."""
    from consolidation.serving import units

    config, path = _config_with_scopes()
    cron = config.settings.schedule.cron
    if at:
        start, zone = at.time(), None
    elif daily := _DAILY.fullmatch(cron.strip()):
        start, zone = time(int(daily[2]), int(daily[1])), config.settings.schedule.timezone
    else:
        raise UsageError(f"{path}: {cron!r} is not one time of every day. Give --at HH:MM.")
    if _is_launchd(system):
        if zone:
            raise UsageError("launchd knows no `timezone`. Give the local time with --at HH:MM.")
        print(units.launchd_timer(path, start), end="")
    else:
        print(units.systemd_timer(path, start, zone), end="")


def _config_with_scopes() -> tuple["Config", Path]:
    from consolidation.config import FILE_NAME, load_config

    config = load_config()
    if not config.path or not config.settings.scopes:
        raise UsageError(f"{config.path or FILE_NAME} sets up no scope. Run `dream init` first.")
    return config, config.path


def _is_launchd(system: str | None) -> bool:
    return system == "launchd" or (not system and sys.platform == "darwin")
