"""Add projects to the text of `dream.toml`, and leave all that is already there as it is."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from consolidation.memory.hosts.agents import Agent
from consolidation.memory.hosts.projects import FoundProject

HEADER = """\
# Settings for dream. Edit freely: `dream init` only adds what is new, and does not bring back
# what you remove. A key up here holds for every scope, and a scope's table can override it.

# Who judges. "offline" needs no key and sends nothing. Or "claude", "openai" or "command".
# engine = "offline"

# What a night applies without review: "none", "safe" (pages, the list and repairs) or "all".
# apply = "none"

# Tokens that the list loaded by every session may take.
# budget = 2000

# Regular expressions for secrets of your own. The common kinds are always redacted.
# redact = ['ACME-[0-9a-f]{32}']

# A scope is one memory with its transcripts. To add one by hand:
#
# [scopes.my-agent]
# memory = "~/my-agent/notes"          # A folder of notes, or one file.
# transcripts = ["~/my-agent/logs"]    # Files or folders. They are only read.
# projects = ["~/my-agent"]            # In these directories, commands need no flags.
# instructions = ["~/my-agent/AGENTS.md"]  # Checked too. Changes to them always wait for review.
"""
LISTS = ("transcripts", "projects", "instructions")
_OWN_ONLY = "own_sessions_only"
_OWN_ONLY_REMARK = "Leave out the sessions that began outside `projects`."


def spelled(path: Path) -> str:
    """Write a path with `~` for the home folder."""
    for home in (Path.home(), Path.home().resolve()):
        if path.is_relative_to(home) and home != Path(home.anchor):
            return Path("~", path.relative_to(home)).as_posix()
    return path.as_posix()


def name_for(project: FoundProject, taken: Collection[str]) -> str:
    """Name a scope for its project's folder, with the parent's name or a number if taken."""
    place = next(iter(project.projects), project.memory.parent)
    name = _slug(place.name) or "project"
    if Agent.OPENCLAW in project.sessions and name.startswith("workspace"):
        name = name.replace("workspace", "openclaw", 1)
    numbered = (f"{name}-{number}" for number in range(2, len(taken) + 3))
    choices = (name, _slug(f"{place.parent.name}-{name}"), *numbered)
    return next(choice for choice in choices if choice not in taken)


def _slug(name: str) -> str:
    return "-".join(re.findall(r"\w+", name.lower()))


def with_scope(text: str, name: str, project: FoundProject) -> str:
    table = tomlkit.table()
    table.add(tomlkit.comment(f"Found with {' and '.join(project.sessions)}."))
    table["memory"] = spelled(project.memory)
    for key in LISTS:
        if paths := getattr(project, key):
            table[key] = tomlkit.item([spelled(path) for path in paths]).multiline(len(paths) > 1)
    if project.is_filed_with_others:
        _keep_to_own_sessions(table)
    scopes = tomlkit.table(is_super_table=True).add(name, table)
    addition = "\n" + tomlkit.dumps({"scopes": scopes}).lstrip("\n")
    addition = addition if text.endswith("\n") or not text else f"\n{addition}"
    return text + (addition.replace("\n", "\r\n") if "\r\n" in text else addition)


def with_paths(text: str, name: str, paths: dict[str, list[Path]], *, shared: bool) -> str:
    """Add paths to one scope's lists. With `shared`, they hold other projects' sessions too."""
    document: Any = tomlkit.parse(text)
    table = document["scopes"][name]
    for key, more in paths.items():
        if key not in table:
            table[key] = list(document.get(key, ()))  # A list here replaces the one at the top.
        table[key].extend(map(spelled, more))
    if shared and _OWN_ONLY not in table:
        _keep_to_own_sessions(table)
    edited = tomlkit.dumps(document)
    return re.sub(r"\r?\n", "\r\n", edited) if "\r\n" in text else edited


def with_options(text: str, options: Mapping[str, str]) -> str:
    """Set keys at the top level, in place of the header's example if that is still there."""
    document = tomlkit.parse(text)
    new = tomlkit.dumps({key: value for key, value in options.items() if key not in document})
    document.update({key: value for key, value in options.items() if key in document})
    text = tomlkit.dumps(document)
    new = new.replace("\n", "\r\n") if "\r\n" in text else new
    example = re.match(r'((?:[ \t]*(?:#[^\r\n]*)?\r?\n)*?)# engine = "offline"\r?\n', text)
    return example[1] + new + text[example.end() :] if example else new + text


def _keep_to_own_sessions(table: Any) -> None:
    flag = tomlkit.item(True)
    table[_OWN_ONLY] = flag if isinstance(table, InlineTable) else flag.comment(_OWN_ONLY_REMARK)
