"""Where each agent files its sessions, and the directory that each lot of them was held in."""

# The tests of os.path answer False where a folder may not be entered. Those of Path raise.
# ruff: noqa: PTH110, PTH112

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os.path import exists, isdir, isfile
from pathlib import Path

from consolidation.transcripts.discovery import is_companion
from consolidation.transcripts.origins import origin_of
from consolidation.transcripts.values import Record, record, string
from consolidation.transcripts.workplaces import is_place

CLAUDE_CODE, CODEX, GEMINI, OPENCLAW, PI = "Claude Code", "Codex", "Gemini CLI", "OpenClaw", "pi"
_WORKSPACE_SIGNS = ("MEMORY.md", "SOUL.md", "memory")


@dataclass(frozen=True)
class Sighting:
    """One agent's work in one directory."""

    host: str
    directory: Path | None
    """None if nothing tells which it was."""
    transcripts: tuple[Path, ...]
    sessions: int
    memory: Path | None = None
    """The folder of notes that the agent keeps with these sessions, if there is one."""


def host_folders() -> dict[str, Path]:
    """Each agent's own folder, wherever its variables have moved it."""
    home = Path.home()

    def named(variable: str, default: Path) -> Path:
        return Path(os.environ.get(variable) or default).expanduser().absolute()

    return {
        CLAUDE_CODE: named("CLAUDE_CONFIG_DIR", home / ".claude"),
        CODEX: named("CODEX_HOME", home / ".codex"),
        GEMINI: named("GEMINI_CLI_HOME", home) / ".gemini",
        OPENCLAW: named("OPENCLAW_STATE_DIR", named("OPENCLAW_HOME", home) / ".openclaw"),
        PI: named("PI_CODING_AGENT_DIR", home / ".pi" / "agent"),
    }


def sightings() -> list[Sighting]:
    folders = host_folders()
    found = [
        *_claude_code(folders[CLAUDE_CODE]),
        *_openclaw(folders[OPENCLAW]),
        *_codex(folders[CODEX]),
        *_pi(folders[PI]),
    ]
    return [*found, *_gemini(folders[GEMINI], filter(None, (seen.directory for seen in found)))]


def claude_memory(project: Path) -> Path:
    """Where Claude Code keeps the project's notes. The folder may not exist."""
    usual = host_folders()[CLAUDE_CODE] / "projects" / _dashed(project) / "memory"
    return moved_memory(project) or usual


def moved_memory(project: Path) -> Path | None:
    """Where a setting of Claude Code's has put the project's notes, if one has."""
    own, users = project / ".claude", host_folders()[CLAUDE_CODE]
    for settings in (own / "settings.local.json", own / "settings.json", users / "settings.json"):
        if is_place(moved := os.path.expanduser(_setting(settings))):  # noqa: PTH111
            return Path(moved)
    return None


def _setting(file: Path) -> str:
    return string(_json(file).get("autoMemoryDirectory")).replace("\0", "")


def _claude_code(home: Path) -> Iterator[Sighting]:
    for folder in _children(home / "projects"):
        files = [file for file in _files(folder, "*.jsonl*") if not file.name.startswith("agent-")]
        memory = folder / "memory" if isdir(folder / "memory") else None
        if files or memory:
            directory = _named_by(folder.name, files)
            yield Sighting(CLAUDE_CODE, directory, (folder,), len(files), memory)


def _named_by(name: str, files: list[Path]) -> Path | None:
    """A session that was resumed elsewhere may be filed here too, so the name has the last word."""
    first = None
    for directory in _directories(files):
        if _dashed(directory) == name:
            return directory
        first = first or directory
    return _undashed(name, Path(Path.home().anchor)) or first


def _dashed(directory: Path) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", str(directory))


def _undashed(name: str, place: Path) -> Path | None:
    """The name is lossy, so it is matched against the directories that exist."""
    for child in _children(place):
        spelled = _dashed(child)
        if spelled == name:
            return child
        if name.startswith(f"{spelled}-") and (found := _undashed(name, child)):
            return found
    return None


def _codex(home: Path) -> Iterator[Sighting]:
    folders = tuple(filter(isdir, (home / "sessions", home / "archived_sessions")))
    files = [file for folder in folders for file in _files(folder, "**/*.jsonl*")]
    for directory, count in Counter(_directories(files)).items():
        yield Sighting(CODEX, directory, folders, count)


def _pi(home: Path) -> Iterator[Sighting]:
    for folder in _children(home / "sessions"):
        if files := _files(folder, "*.jsonl*"):
            yield Sighting(PI, next(_directories(files), None), (folder,), len(files))


def _openclaw(home: Path) -> Iterator[Sighting]:
    agents = {"main", *(folder.name for folder in _children(home / "agents"))}
    for agent in sorted(agents):
        sessions = home / "agents" / agent / "sessions"
        files = _files(sessions, "*.jsonl*")
        usual = home / ("workspace" if agent == "main" else f"workspace-{agent}")
        moved = (
            directory
            for directory in _directories(files)
            if any(exists(directory / sign) for sign in _WORKSPACE_SIGNS)
        )
        workspace = usual if isdir(usual) else next(moved, None)
        if files or workspace:
            transcripts = tuple(filter(isdir, [sessions]))
            yield Sighting(OPENCLAW, workspace, transcripts, len(files), workspace)


def _gemini(home: Path, known: Iterable[Path]) -> Iterator[Sighting]:
    """Newer versions list their projects. Older ones name the folder by a hash of the path."""
    listed = record(_json(home / "projects.json").get("projects"))
    places = {string(name): Path(path) for path, name in listed.items() if is_place(path)}
    for directory in (*known, *places.values(), Path.cwd()):
        places[hashlib.sha256(os.fsencode(directory)).hexdigest()] = directory
    for folder in _children(home / "tmp"):
        if files := _files(folder / "chats", "*.json*"):
            marked = _text(folder / ".project_root").strip()
            found = Path(marked) if is_place(marked) else places.get(folder.name)
            found = found or next(_directories(files), None)
            yield Sighting(GEMINI, found, (folder / "chats",), len(files))


def _directories(files: Iterable[Path]) -> Iterator[Path]:
    return (Path(cwd) for file in files if is_place(cwd := origin_of(file).cwd))


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(filter(isdir, folder.iterdir()))
    except OSError:
        return []


def _files(folder: Path, pattern: str) -> list[Path]:
    try:
        files = filter(isfile, folder.glob(pattern))
        return sorted(file for file in files if not is_companion(file.name))
    except OSError:
        return []


def _text(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig", "replace")
    except OSError:
        return ""


def _json(file: Path) -> Record:
    try:
        return record(json.loads(_text(file)))
    except (ValueError, RecursionError):
        return {}
