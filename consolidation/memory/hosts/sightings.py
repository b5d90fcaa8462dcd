"""Where each agent files its sessions, and the directory that each lot of them was held in."""

# The tests of os.path answer False where a folder may not be entered. Those of Path raise.
# ruff: noqa: PTH110, PTH112, PTH113

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from os.path import exists, isdir, isfile
from pathlib import Path

import platformdirs

from consolidation.memory.hosts.origin_cache import cached_origins, origin_of
from consolidation.transcripts.discovery import OPENCLAW_DATABASE, is_companion
from consolidation.transcripts.origins import database_directories
from consolidation.transcripts.values import json_file, record, string
from consolidation.workplaces import is_place

CLAUDE_CODE, CODEX, GEMINI, OPENCLAW, PI = "Claude Code", "Codex", "Gemini CLI", "OpenClaw", "pi"
COPILOT, OPENCODE, CURSOR, HERMES = "Copilot CLI", "OpenCode", "Cursor", "Hermes"
GOOSE, CLINE, ANTIGRAVITY = "Goose", "Cline", "Antigravity"
FILED_TOGETHER = {CODEX, COPILOT, OPENCODE, CURSOR, GOOSE, CLINE, ANTIGRAVITY}
"""The agents that keep all projects' sessions in one folder or database."""
FOLDER_VARIABLES = (
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_HOME"),
    *("PI_CODING_AGENT_DIR", "COPILOT_HOME", "CURSOR_CONFIG_DIR", "HERMES_HOME", "CLINE_DIR"),
    *("CLINE_DATA_DIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME"),
)
"""Those that move an agent's folder."""

_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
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

    data = named("XDG_DATA_HOME", home / ".local" / "share")
    return {
        CLAUDE_CODE: named("CLAUDE_CONFIG_DIR", home / ".claude"),
        CODEX: named("CODEX_HOME", home / ".codex"),
        GEMINI: named("GEMINI_CLI_HOME", home) / ".gemini",
        OPENCLAW: named("OPENCLAW_STATE_DIR", named("OPENCLAW_HOME", home) / ".openclaw"),
        PI: named("PI_CODING_AGENT_DIR", home / ".pi" / "agent"),
        COPILOT: named("COPILOT_HOME", home / ".copilot"),
        OPENCODE: data / "opencode",
        CURSOR: named("CURSOR_CONFIG_DIR", home / ".cursor"),
        HERMES: named("HERMES_HOME", home / ".hermes"),
        GOOSE: data / "goose",
        CLINE: named("CLINE_DATA_DIR", named("CLINE_DIR", home / ".cline") / "data"),
        ANTIGRAVITY: home / ".gemini" / "antigravity-cli",
    }


def sightings(*, keep: bool = True) -> list[Sighting]:
    """All agents' work on this machine. With `keep`, the next call opens only files that change."""
    with cached_origins(keep=keep):
        return _sightings()


def _sightings() -> list[Sighting]:
    folders = host_folders()
    found = [
        *_claude_code(folders[CLAUDE_CODE]),
        *_openclaw(folders[OPENCLAW]),
        *_hermes(folders[HERMES]),
        *_codex(folders[CODEX]),
        *_pi(folders[PI]),
        *_cursor(folders[CURSOR]),
        *_cline(folders[CLINE]),
        *_antigravity(folders[ANTIGRAVITY]),
        *_in_folders(COPILOT, [folders[COPILOT] / "session-state"], "*/events.jsonl", "*.jsonl"),
        *_in_database(OPENCODE, folders[OPENCODE] / "opencode.db"),
        *_in_database(GOOSE, folders[GOOSE] / "sessions" / "sessions.db"),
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
    return string(record(json_file(file)).get("autoMemoryDirectory")).replace("\0", "")


def _claude_code(home: Path) -> Iterator[Sighting]:
    for folder in _children(home / "projects"):
        files = [file for file in _files(folder, "*.jsonl*") if not file.name.startswith("agent-")]
        memory = folder / "memory" if isdir(folder / "memory") else None
        if files or memory:
            directory = _named_by(folder.name, files)
            yield Sighting(CLAUDE_CODE, directory, (folder,), _count(files), memory)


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


def _undashed(name: str, place: Path, spell: Callable[[Path], str] = _dashed) -> Path | None:
    """The name is lossy, so it is matched against the directories that exist."""
    for child in _children(place):
        spelled = spell(child)
        if spelled == name:
            return child
        if name.startswith(f"{spelled}-") and (found := _undashed(name, child, spell)):
            return found
    return None


def _codex(home: Path) -> Iterator[Sighting]:
    return _in_folders(CODEX, [home / "sessions", home / "archived_sessions"], "**/*.jsonl*")


def _cline(home: Path) -> Iterator[Sighting]:
    yield from _in_folders(CLINE, [home / "sessions"], "*/*.messages.json")
    extensions = [_editor_storage(editor) / "saoudrizwan.claude-dev" for editor in _EDITORS]
    for folder in (home, *extensions):
        yield from _in_folders(CLINE, [folder / "tasks"], "*/api_conversation_history.json")


def _antigravity(home: Path) -> Iterator[Sighting]:
    """The editor's folders stand beside the CLI's."""
    for folder in _children(home.parent):
        if folder.name.startswith("antigravity"):
            logs = "*/.system_generated/logs/transcript.jsonl"
            yield from _in_folders(ANTIGRAVITY, [folder / "brain"], logs)


def _cursor(home: Path) -> Iterator[Sighting]:
    def spell(directory: Path) -> str:
        return re.sub(r"-+", "-", _dashed(directory)).strip("-")

    for project in _children(home / "projects"):
        folder = project / "agent-transcripts"
        if files := _files(folder, "*.jsonl") + _files(folder, "*/*.jsonl"):
            directory = _undashed(spell(Path(project.name)), Path(Path.home().anchor), spell)
            yield Sighting(CURSOR, directory, (folder,), _count(files))
    yield from _in_database(CURSOR, _editor_storage("Cursor") / "state.vscdb")


def _hermes(home: Path) -> Iterator[Sighting]:
    """Each profile has one memory, whichever directory its sessions were held in."""
    for profile in (home, *_children(home / "profiles")):
        if isfile(database := profile / "state.db"):
            memory = profile / "memories" if isdir(profile / "memories") else None
            count = len(database_directories(database))
            yield Sighting(HERMES, profile, (database,), count, memory)


def _editor_storage(editor: str) -> Path:
    settings = platformdirs.user_config_path(editor, appauthor=False, roaming=True)
    return settings / "User" / "globalStorage"


def _in_folders(host: str, folders: list[Path], *patterns: str) -> Iterator[Sighting]:
    there = tuple(filter(isdir, folders))
    files = (file for folder in there for pattern in patterns for file in _files(folder, pattern))
    directories = [origin.cwd for origin in map(origin_of, files) if origin.is_session]
    return _by_directory(host, there, directories)


def _in_database(host: str, database: Path) -> Iterator[Sighting]:
    return _by_directory(host, (database,), database_directories(database))


def _by_directory(
    host: str, places: tuple[Path, ...], directories: list[str]
) -> Iterator[Sighting]:
    known = Counter(Path(directory) if is_place(directory) else None for directory in directories)
    return (Sighting(host, directory, places, count) for directory, count in known.items())


def _count(files: list[Path]) -> int:
    return sum(origin_of(file).is_session for file in files)


def _pi(home: Path) -> Iterator[Sighting]:
    for folder in _children(home / "sessions"):
        if files := _files(folder, "*.jsonl*"):
            yield Sighting(PI, next(_directories(files), None), (folder,), _count(files))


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
        database = sessions.parent / OPENCLAW_DATABASE
        count = _count(files) + len(database_directories(database))
        if count or workspace:
            transcripts = tuple(filter(exists, [sessions, database]))
            yield Sighting(OPENCLAW, workspace, transcripts, count, workspace)


def _gemini(home: Path, known: Iterable[Path]) -> Iterator[Sighting]:
    """Newer versions list their projects. Older ones name the folder by a hash of the path."""
    listed = record(record(json_file(home / "projects.json")).get("projects"))
    places = {string(name): Path(path) for path, name in listed.items() if is_place(path)}
    for directory in (*known, *places.values(), Path.cwd()):
        places[hashlib.sha256(os.fsencode(directory)).hexdigest()] = directory
    for folder in _children(home / "tmp"):
        if files := _files(folder / "chats", "*.json*"):
            marked = _text(folder / ".project_root").strip()
            found = Path(marked) if is_place(marked) else places.get(folder.name)
            found = found or next(_directories(files), None)
            memory = folder / "memory" if isdir(folder / "memory") else None
            yield Sighting(GEMINI, found, (folder / "chats",), _count(files), memory)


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
