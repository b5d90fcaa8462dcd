"""`dream serve`."""

import sys
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

from consolidation.cli.app import app
from consolidation.cli.output import console, say
from consolidation.errors import UsageError
from consolidation.tally import counted


@app.command()
def serve(
    prefect_port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="PORT", help="For Prefect. 0 takes a free one."),
    ] = None,
    review_port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="PORT", help="For the review page."),
    ] = None,
    print_unit: Annotated[
        bool, typer.Option("--print-unit", help="Print a unit that keeps this running, and exit.")
    ] = False,
    system: Annotated[
        Literal["systemd", "launchd"] | None,
        typer.Option(help="Whose unit to print. The default is this machine's."),
    ] = None,
) -> None:
    """Run every night by itself, with the Prefect UI and the review page. Ctrl-C stops it."""
    from consolidation.config import FILE_NAME, load_config
    from consolidation.serving import units
    from consolidation.serving.children import interrupted_by_signals

    started, config = datetime.now(UTC), load_config()
    if not config.path or not config.settings.scopes:
        raise UsageError(f"{config.path or FILE_NAME} sets up no scope. Run `dream init` first.")
    if print_unit or system:
        ports = {"--prefect-port": prefect_port, "--review-port": review_port}
        flags = [f"{flag}={port}" for flag, port in ports.items() if port is not None]
        launchd = system == "launchd" or (not system and sys.platform == "darwin")
        print((units.launchd_unit if launchd else units.systemd_unit)(config.path, flags), end="")
        return
    schedule = config.settings.schedule
    with suppress(KeyboardInterrupt), interrupted_by_signals(), ExitStack() as stack:
        from consolidation.serving.service import serving

        with console(stderr=True).status("Starting Prefect"):
            service = stack.enter_context(
                serving(
                    config,
                    schedule.prefect_port if prefect_port is None else prefect_port,
                    schedule.review_port if review_port is None else review_port,
                    started,
                )
            )
        say(f"Review page: {service.review_url}", "bold")
        say(f"Prefect:     {service.prefect_url}", "bold")
        if service.password:
            say(f"Password:    {service.password}")
        say(f"Serving {counted(len(config.scopes), 'scope')} from {config.path}.")
        for notice in service.notices:
            say(notice)
        say("Ctrl-C stops everything.")
        with suppress(KeyboardInterrupt):
            for line in service.news():
                say(line)
        say("Stopping. A night under way carries on in the next run.")
