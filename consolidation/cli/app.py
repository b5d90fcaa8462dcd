"""The list of commands, the flags that they share, and the scopes that those flags choose."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option
from typer.core import TyperGroup

from consolidation.errors import UsageError

if TYPE_CHECKING:
    from consolidation.scope import Scope

GROUPS = {
    "Start here": ("demo", "check", "init", "run", "review", "status"),
    "Decide on changes": ("changes", "show", "apply", "reject", "undo"),
    "Read memory": ("search", "notes", "why", "about", "injected", "export"),
    "Curate and erase": ("pin", "unpin", "prune", "forget"),
    "Connect an agent": ("context", "mcp", "hook", "ingest"),
    "Run every night": ("serve", "timer"),
    "Maintain and measure": ("doctor", "reconnect", "remove", "eval"),
}
"""The commands as `dream --help` lists them. Add a new command here."""


class GroupedHelp(TyperGroup):
    """Lists the commands under the headings of `GROUPS`, each with its first paragraph."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, names in GROUPS.items():
            helps = [(name, self.commands[name].help or "") for name in names]
            with formatter.section(heading):
                formatter.write_dl([(f"{name:9}", text.split("\n\n")[0]) for name, text in helps])


app = typer.Typer(
    cls=GroupedHelp,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 100},
)

Memory = Annotated[Path | None, Option(metavar="PATH", help="Use this memory folder or file.")]
ScopeName = Annotated[str | None, Option(metavar="NAME", help="Use this scope of dream.toml.")]
AllScopes = Annotated[bool, Option("--all-scopes", help="Use every scope of dream.toml.")]
Transcripts = Annotated[
    list[Path] | None,
    Option(metavar="PATH", help="Read this file or folder of transcripts. It may be repeated."),
]
Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else.")]
Yes = Annotated[bool, Option("--yes", help="Do not ask first.")]

Engine = Annotated[
    Literal["offline", "claude", "openai", "command"] | None,
    Option(help="Judge with this engine. The default, offline, needs no key and sends nothing."),
]
Model = Annotated[str | None, Option(metavar="NAME", help="Ask this model.")]
BaseUrl = Annotated[str | None, Option(metavar="URL", help="Send requests to this model server.")]
Command = Annotated[
    str | None,
    Option(metavar="LINE", help="Run claude-code, codex or this program as the command engine."),
]
MaxCost = Annotated[float | None, Option(metavar="DOLLARS", help="Stop before spending more.")]


def day_option(help: str) -> Any:
    return Option(metavar="DATE", formats=["%Y-%m-%d"], help=help)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(version("agent-dreaming"))
        raise typer.Exit


@app.callback()
def dream(
    version: Annotated[
        bool, Option("--version", help="Print the version and exit.", callback=_print_version)
    ] = False,
) -> None:
    """Check an AI agent's notes against what really happened."""


def chosen_scope(
    memory: Path | None, name: str | None, transcripts: Sequence[Path] | None = None
) -> "Scope":
    """Return the scope that the flags name, or else the one for the working directory."""
    from consolidation.config import load_config

    scope = load_config().scope(name, memory, transcripts or ())
    if not scope.memory.exists() and not scope.state.exists():
        raise UsageError(f"{scope.memory} does not exist. Check the path, or create the folder.")
    for path in transcripts or ():
        if not path.expanduser().exists():
            raise UsageError(f"{path} does not exist. Check the path after --transcripts.")
    return scope


def chosen_scopes(memory: Path | None, name: str | None, all_scopes: bool) -> list["Scope"]:
    """Return the chosen scope, or with `--all-scopes` every one that has been used."""
    from consolidation.store.database import has_store

    if not all_scopes:
        return [chosen_scope(memory, name)]
    if memory or name:
        raise UsageError("--all-scopes cannot be combined with --memory or --scope.")
    return [s for s in named_or_all_scopes(None, None) if s.state.exists() or has_store(s)]


def named_or_all_scopes(memory: Path | None, name: str | None) -> Sequence["Scope"]:
    """Return the scope that the flags name, or else every configured one."""
    from consolidation.config import load_config

    scopes = [chosen_scope(memory, name)] if memory or name else load_config().scopes
    if not scopes:
        raise UsageError("No scope is set up. Run `dream init`, or give --memory.")
    return scopes
