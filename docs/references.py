"""Write the generated part of each reference page from the code: `python docs/references.py`."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer.main

import consolidation
from consolidation.cli import app
from consolidation.config.settings import Schedule, ScopeTable
from consolidation.options import NotesTable, Options, Policy

START, END = "<!-- generated -->\n", "\n<!-- end of the generated part -->\n"
_SHARED = {"--memory", "--scope", "--json", "--help"}


def _row(*cells: str) -> str:
    return f"| {' | '.join(' '.join(cell.split()).replace('|', ', ') for cell in cells)} |"


def commands() -> Iterator[str]:
    for name, command in sorted(typer.main.get_command(app).commands.items()):
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        words = ["dream", name, *(p.metavar or p.name.upper() for p in arguments)]
        yield from ("", f"## {name}", "", f"`{' '.join(words)}`: {' '.join(command.help.split())}")
        flags = [p for p in command.params if p not in arguments and p.opts[0] not in _SHARED]
        if flags:
            yield from ("", "| Flag | Meaning |", "|---|---|")
        for flag in flags:
            kind = flag.type_descriptor.annotation
            choices = "/".join(get_args(kind) if get_origin(kind) is Literal else ())
            value = "" if flag.is_flag else f" {choices or flag.metavar or flag.name.upper()}"
            yield _row(f"`{flag.opts[0]}{value}`", flag.help or "")


def configuration() -> Iterator[str]:
    for title, table, inherited in (
        ("At the top level, or for one scope", Options, ()),
        ("`[scopes.NAME]`", ScopeTable, Options.model_fields),
        ("`[scopes.NAME.table]`", NotesTable, ()),
        ("`[policy]`, or `[scopes.NAME.policy]`", Policy, ()),
        ("`[schedule]`", Schedule, ()),
    ):
        yield from ("", f"## {title}", "", "| Key | Default | Meaning |", "|---|---|---|")
        for key, field in table.model_fields.items():
            if key not in inherited:
                unset = field.is_required() or field.default in (None, ())
                default = "" if unset else f"`{json.dumps(field.default)}`"
                yield _row(f"`{key}`", default, field.description)


def python() -> Iterator[str]:
    yield from ("", "| Name | Does |", "|---|---|")
    for name in sorted(consolidation.__all__, key=str.islower):
        member = getattr(consolidation, name)
        if inspect.isfunction(member):
            signature = inspect.signature(member)
            bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
            name += str(inspect.Signature([p for p in bare if p.name not in ("progress", "tally")]))
        yield _row(f"`{name}`", inspect.getdoc(member).partition("\n")[0])


def pages() -> dict[Path, str]:
    """Each reference page as it should read."""
    texts = {}
    for part in (commands, configuration, python):
        file = Path(__file__).with_name(f"{part.__name__}.md")
        before, _, rest = file.read_text("utf-8").partition(START)
        texts[file] = before + START + "\n".join(part()) + "\n" + END + rest.partition(END)[2]
    return texts


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")
