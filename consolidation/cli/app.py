"""The command, and the flags that its verbs share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from consolidation.errors import UsageError

if TYPE_CHECKING:
    from consolidation.scope import Scope

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

# The panels of `dream --help`.
SET_UP = "Set up"
NIGHT = "Run a night"
REVIEW = "Review changes"
READ = "Read memory"
LIVE = "Connect an agent"
CURATE = "Curate and erase"

Memory = Annotated[
    Path | None, typer.Option("--memory", help="The memory folder, or one file.", metavar="PATH")
]
ScopeName = Annotated[
    str | None, typer.Option("--scope", help="A scope in dream.toml.", metavar="NAME")
]
Transcripts = Annotated[
    list[Path] | None,
    typer.Option("--transcripts", help="A file or folder of transcripts. Repeats.", metavar="PATH"),
]
AllScopes = Annotated[bool, typer.Option("--all-scopes", help="Every scope in dream.toml.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(version("agent-dreaming"))
        raise typer.Exit


@app.callback()
def dream(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Check an AI agent's notes against what really happened. Start with `dream demo`."""


def chosen_scope(
    memory: Path | None, name: str | None, transcripts: Sequence[Path] | None = None
) -> "Scope":
    """The scope that the flags, or the current directory, point to."""
    from consolidation.config import load_config

    scope = load_config().scope(name, memory, transcripts or ())
    if not scope.memory.exists() and not scope.state.exists():
        raise UsageError(f"{scope.memory} does not exist. Check the path, or create the folder.")
    for path in transcripts or ():
        if not path.expanduser().exists():
            raise UsageError(f"{path} does not exist. Check the path after --transcripts.")
    return scope


def chosen_scopes(memory: Path | None, name: str | None, everywhere: bool) -> list["Scope"]:
    """That scope, or every configured one that has been used."""
    from consolidation.config import load_config
    from consolidation.store.database import has_store

    if not everywhere:
        return [chosen_scope(memory, name)]
    if memory or name:
        raise UsageError("--all-scopes cannot be combined with --memory or --scope.")
    config = load_config()
    if not config.scopes:
        raise UsageError("No scope is set up. Run `dream init`, or give --memory.")
    return [scope for scope in config.scopes if scope.state.exists() or has_store(scope)]
