"""`dream timer`."""

import re
import sys
from datetime import datetime, time
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from consolidation.cli.app import app
from consolidation.errors import UsageError

if TYPE_CHECKING:
    from consolidation.config import Config

_DAILY = re.compile(r"([0-5]?\d)\s+([01]?\d|2[0-3])(?:\s+\*){3}")


@app.command()
def timer(
    at: Annotated[
        datetime | None,
        typer.Option(
            help="The local time. The default is the schedule's.",
            formats=["%H:%M"],
            metavar="HH:MM",
        ),
    ] = None,
    system: Annotated[
        Literal["systemd", "launchd"] | None,
        typer.Option(help="Whose unit to print. The default is this machine's."),
    ] = None,
) -> None:
    """Print a unit that starts `dream run --all-scopes` every night, with no standing server."""
    from consolidation.config import FILE_NAME, load_config
    from consolidation.serving import units

    config = load_config()
    if not config.path or not config.settings.scopes:
        raise UsageError(f"{config.path or FILE_NAME} sets up no scope. Run `dream init` first.")
    start, zone = (at.time(), None) if at else (_daily(config), config.settings.schedule.timezone)
    if system == "launchd" or (not system and sys.platform == "darwin"):
        if zone:
            raise UsageError("launchd knows no `timezone`. Give the local time with --at HH:MM.")
        print(units.launchd_timer(config.path, start), end="")
    else:
        print(units.systemd_timer(config.path, start, zone), end="")


def _daily(config: "Config") -> time:
    cron = config.settings.schedule.cron
    if not (daily := _DAILY.fullmatch(cron.strip())):
        raise UsageError(f"{config.path}: {cron!r} is not one time of every day. Give --at HH:MM.")
    return time(int(daily[2]), int(daily[1]))
