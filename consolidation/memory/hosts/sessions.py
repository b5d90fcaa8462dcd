"""Find every agent's sessions on this machine, and the directories that they were held in."""

# The tests of os.path answer False where a folder may not be entered. Those of Path raise.
# ruff: noqa: PTH110, PTH112, PTH113

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from os.path import exists, isdir, isfile
from pathlib import Path

import platformdirs

from consolidation import atomic
from consolidation.memory.hosts.agents import Agent, agent_folders
from consolidation.scope import dream_home
from consolidation.text.decoding import to_text
from consolidation.text.hashing import digest
from consolidation.transcripts.discovery import OPENCLAW_DATABASE, is_companion
from consolidation.transcripts.reader import Origin, database_directories, origin_of
from consolidation.transcripts.values import json_file, record, string
from consolidation.workplaces import is_place

_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_WORKSPACE_SIGNS = ("MEMORY.md", "SOUL.md", "memory")


@dataclass(frozen=True)
class SessionGroup:
    """One agent's sessions in one directory."""

    agent: Agent
    directory: Path | None
    """The directory that the agent worked in, or None if nothing tells."""
    transcripts: tuple[Path, ...]
    count: int
    memory: Path | None = None
    """The folder of notes that the agent keeps with these sessions, if there is one."""


class _Origins:
    """Where each transcript began. It is cached, so that only changed files are opened."""

    def __init__(self) -> None:
        self._file = dream_home() / "origins.json"
        self._earlier: dict[str, Origin] = {}
        self._asked: dict[str, Origin] = {}
        with suppress(OSError, ValueError, TypeError, AttributeError):
            saved = json.loads(self._file.read_bytes())
            self._earlier = {key: Origin(*fields) for key, fields in saved.items()}

    def get(self, path: Path) -> Origin:
        try:
            status = path.stat()
        except OSError:
            return origin_of(path)
        key = digest(ascii(path), status.st_size, status.st_ctime_ns)
        if key not in self._asked:
            self._asked[key] = self._earlier.get(key) or origin_of(path)
        return self._asked[key]

    def count(self, files: Iterable[Path]) -> int:
        return sum(self.get(file).is_session for file in files)

    def directories(self, files: Iterable[Path]) -> Iterator[Path]:
        """Yield the directory in which each file's session began, where it says."""
        return (Path(cwd) for file in files if is_place(cwd := self.get(file).cwd))

    def save(self) -> None:
        if self._asked != self._earlier:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            atomic.write_bytes(self._file, json.dumps(self._asked).encode())


def find_sessions(*, keep: bool = True) -> list[SessionGroup]:
    """Find all agents' sessions. With `keep`, the next call opens only the files that changed."""
    folders, origins = agent_folders(), _Origins()
    codex = [folders[Agent.CODEX] / "sessions", folders[Agent.CODEX] / "archived_sessions"]
    copilot = [folders[Agent.COPILOT] / "session-state"]
    found = [
        *_claude_code(origins, folders[Agent.CLAUDE_CODE]),
        *_openclaw(origins, folders[Agent.OPENCLAW]),
        *_hermes(folders[Agent.HERMES]),
        *_in_folders(origins, Agent.CODEX, codex, "**/*.jsonl*"),
        *_pi(origins, folders[Agent.PI]),
        *_cursor(origins, folders[Agent.CURSOR]),
        *_cline(origins, folders[Agent.CLINE]),
        *_antigravity(origins, folders[Agent.ANTIGRAVITY]),
        *_in_folders(origins, Agent.COPILOT, copilot, "*/events.jsonl", "*.jsonl"),
        *_in_database(Agent.OPENCODE, folders[Agent.OPENCODE] / "opencode.db"),
        *_in_database(Agent.GOOSE, folders[Agent.GOOSE] / "sessions" / "sessions.db"),
    ]
    found += _gemini(origins, folders[Agent.GEMINI], [g.directory for g in found if g.directory])
    if keep:
        origins.save()
    return found


def claude_memory(project: Path) -> Path:
    """Return the folder in which Claude Code keeps the project's notes. It may not exist."""
    usual = agent_folders()[Agent.CLAUDE_CODE] / "projects" / _dashed(project) / "memory"
    return moved_memory(project) or usual


def moved_memory(project: Path) -> Path | None:
    """Return the folder that Claude Code's settings name for the project's notes, if any."""
    own, users = project / ".claude", agent_folders()[Agent.CLAUDE_CODE]
    for file in (own / "settings.local.json", own / "settings.json", users / "settings.json"):
        setting = string(record(json_file(file)).get("autoMemoryDirectory")).replace("\0", "")
        if is_place(moved := os.path.expanduser(setting)):  # noqa: PTH111
            return Path(moved)
    return None


def _claude_code(origins: _Origins, home: Path) -> Iterator[SessionGroup]:
    for folder in _children(home / "projects"):
        files = [file for file in _files(folder, "*.jsonl*") if not file.name.startswith("agent-")]
        memory = folder / "memory" if isdir(folder / "memory") else None
        if files or memory:
            directory = _claude_directory(origins, folder.name, files)
            count = origins.count(files)
            yield SessionGroup(Agent.CLAUDE_CODE, directory, (folder,), count, memory)


def _claude_directory(origins: _Origins, name: str, files: list[Path]) -> Path | None:
    """Return the directory that a folder of Claude Code's sessions is named for.

    A session that was resumed elsewhere may be filed there too, so the name decides.
    """
    first = None
    for directory in origins.directories(files):
        if _dashed(directory) == name:
            return directory
        first = first or directory
    return _undashed(name, Path(Path.home().anchor)) or first


def _dashed(directory: Path) -> str:
    """Spell a directory as Claude Code does in a folder's name."""
    return re.sub(r"[^A-Za-z0-9]", "-", str(directory))


def _undashed(name: str, place: Path, spell: Callable[[Path], str] = _dashed) -> Path | None:
    """Find the existing directory under `place` that is spelled as `name`. The name is lossy."""
    for child in _children(place):
        spelled = spell(child)
        if spelled == name:
            return child
        if name.startswith(f"{spelled}-") and (found := _undashed(name, child, spell)):
            return found
    return None


def _cline(origins: _Origins, home: Path) -> Iterator[SessionGroup]:
    yield from _in_folders(origins, Agent.CLINE, [home / "sessions"], "*/*.messages.json")
    extensions = [_editor_storage(editor) / "saoudrizwan.claude-dev" for editor in _EDITORS]
    history = "*/api_conversation_history.json"
    for folder in (home, *extensions):
        yield from _in_folders(origins, Agent.CLINE, [folder / "tasks"], history)


def _antigravity(origins: _Origins, home: Path) -> Iterator[SessionGroup]:
    """Yield the sessions of the CLI, and of the editor, whose folders stand beside it."""
    for folder in _children(home.parent):
        if folder.name.startswith("antigravity"):
            logs = "*/.system_generated/logs/transcript.jsonl"
            yield from _in_folders(origins, Agent.ANTIGRAVITY, [folder / "brain"], logs)


def _cursor(origins: _Origins, home: Path) -> Iterator[SessionGroup]:
    def spell(directory: Path) -> str:
        return re.sub(r"-+", "-", _dashed(directory)).strip("-")

    for project in _children(home / "projects"):
        folder = project / "agent-transcripts"
        if files := _files(folder, "*.jsonl") + _files(folder, "*/*.jsonl"):
            directory = _undashed(spell(Path(project.name)), Path(Path.home().anchor), spell)
            yield SessionGroup(Agent.CURSOR, directory, (folder,), origins.count(files))
    yield from _in_database(Agent.CURSOR, _editor_storage("Cursor") / "state.vscdb")


def _hermes(home: Path) -> Iterator[SessionGroup]:
    """Yield a group for each profile, which has one memory wherever its sessions were held."""
    for profile in (home, *_children(home / "profiles")):
        if isfile(database := profile / "state.db"):
            memory = profile / "memories" if isdir(profile / "memories") else None
            count = len(database_directories(database))
            yield SessionGroup(Agent.HERMES, profile, (database,), count, memory)


def _editor_storage(editor: str) -> Path:
    settings = platformdirs.user_config_path(editor, appauthor=False, roaming=True)
    return settings / "User" / "globalStorage"


def _in_folders(
    origins: _Origins, agent: Agent, folders: list[Path], *patterns: str
) -> Iterator[SessionGroup]:
    """Group the sessions of an agent that files all projects together."""
    there = tuple(filter(isdir, folders))
    files = (file for folder in there for pattern in patterns for file in _files(folder, pattern))
    directories = [origin.cwd for origin in map(origins.get, files) if origin.is_session]
    return _by_directory(agent, there, directories)


def _in_database(agent: Agent, database: Path) -> Iterator[SessionGroup]:
    return _by_directory(agent, (database,), database_directories(database))


def _by_directory(
    agent: Agent, places: tuple[Path, ...], directories: list[str]
) -> Iterator[SessionGroup]:
    known = Counter(Path(directory) if is_place(directory) else None for directory in directories)
    return (SessionGroup(agent, directory, places, count) for directory, count in known.items())


def _pi(origins: _Origins, home: Path) -> Iterator[SessionGroup]:
    for folder in _children(home / "sessions"):
        if files := _files(folder, "*.jsonl*"):
            directory = next(origins.directories(files), None)
            yield SessionGroup(Agent.PI, directory, (folder,), origins.count(files))


def _openclaw(origins: _Origins, home: Path) -> Iterator[SessionGroup]:
    for name in sorted({"main", *(folder.name for folder in _children(home / "agents"))}):
        sessions = home / "agents" / name / "sessions"
        files = _files(sessions, "*.jsonl*")
        usual = home / ("workspace" if name == "main" else f"workspace-{name}")
        moved = (
            directory
            for directory in origins.directories(files)
            if any(exists(directory / sign) for sign in _WORKSPACE_SIGNS)
        )
        workspace = usual if isdir(usual) else next(moved, None)
        database = sessions.parent / OPENCLAW_DATABASE
        count = origins.count(files) + len(database_directories(database))
        if count or workspace:
            transcripts = tuple(filter(exists, [sessions, database]))
            yield SessionGroup(Agent.OPENCLAW, workspace, transcripts, count, workspace)


def _gemini(origins: _Origins, home: Path, known: Iterable[Path]) -> Iterator[SessionGroup]:
    """Yield a group for each project. Older versions name its folder by a hash of the path."""
    listed = record(record(json_file(home / "projects.json")).get("projects"))
    places = {string(name): Path(path) for path, name in listed.items() if is_place(path)}
    for directory in (*known, *places.values(), Path.cwd()):
        places[hashlib.sha256(os.fsencode(directory)).hexdigest()] = directory
    for folder in _children(home / "tmp"):
        if files := _files(chats := folder / "chats", "*.json*"):
            marked = ""
            with suppress(OSError):
                marked = to_text((folder / ".project_root").read_bytes(), "replace").strip()
            found = Path(marked) if is_place(marked) else places.get(folder.name)
            found = found or next(origins.directories(files), None)
            memory = folder / "memory" if isdir(folder / "memory") else None
            yield SessionGroup(Agent.GEMINI, found, (chats,), origins.count(files), memory)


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
