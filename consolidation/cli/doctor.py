"""`dream doctor`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from consolidation.cli.app import SET_UP, Json, Memory, ScopeName, Transcripts, app
from consolidation.cli.output import console, plain, print_json, say
from consolidation.cli.run import Engine
from consolidation.errors import UsageError

if TYPE_CHECKING:
    from consolidation.api.doctor import Check

_STYLES = {"ok": "green", "warning": "yellow", "failed": "red"}


@app.command(rich_help_panel=SET_UP)
def doctor(
    memory: Memory = None,
    scope: ScopeName = None,
    transcripts: Transcripts = None,
    engine: Engine = None,
    ask: Annotated[bool, typer.Option("--ask", help="Send the model one tiny request.")] = False,
    as_json: Json = False,
) -> None:
    """Check the config, store, index, model and key, and say how to mend each."""
    found, shown = [], ""
    for label, check in _checks(memory, scope, transcripts or [], engine, ask):
        found.append(asdict(check) | {"scope": label})
        if not as_json:
            if label != shown:
                say(f"\n{(shown := label)}", "bold")
            state = (f"{check.state:9}", _STYLES[check.state])
            console().print(Text.assemble(state, f"{check.name:13}", plain(check.message)))
    if as_json:
        print_json(found)
    raise typer.Exit(int(any(check["state"] == "failed" for check in found)))


def _checks(
    memory: Path | None, name: str | None, transcripts: list[Path], engine: str | None, ask: bool
) -> Iterator[tuple[str, "Check"]]:
    """With no scope named, every configured one is checked."""
    from consolidation.api import doctor as api
    from consolidation.config import Config, Settings, load_config

    try:
        config = load_config()
    except UsageError as error:
        yield "", api.Check("config", "failed", str(error))
        config, name = Config(Settings()), None
    else:
        if config.scopes or memory:
            yield "", api.Check("config", "ok", f"{config.path or 'None is needed with --memory.'}")
        else:
            yield "", api.Check("config", "warning", "No scope is set up. Run `dream init`.")
        yield from (("", check) for check in api.lost_stores(config.scopes))
    for scope in [config.scope(name, memory, transcripts)] if memory or name else config.scopes:
        for check in api.doctor(scope.with_options(engine=engine), ask=ask):
            yield scope.label, check
