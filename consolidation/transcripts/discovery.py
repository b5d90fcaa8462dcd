"""Find the files that may be transcripts, and tell whether one has changed since it was read."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from consolidation.scope import Scope

OPENCLAW_DATABASE = "agent/openclaw-agent.sqlite"
"""Where newer versions of OpenClaw keep the sessions, beside the old `sessions/` folder."""

_HOST_FOLDERS = {"tool-results", "tool-outputs", "session-memory", "node_modules", "__macosx"}
_HOST_FOLDERS |= {".git", ".venv", "__pycache__"}
_COMPANION = re.compile(
    r"""(?: .*\.(?: meta\.json | lock | tmp | swp | (?:db|sqlite3?|vscdb)-(?:shm|wal|journal)
                  | jsonl\.deleted\..* )
          | \._.* | \.ds_store | thumbs\.db | \.project_root | \.gitkeep | \.gitignore
          | dream\.toml | sessions-index\.json | (?:memory|claude|agents)\.md )""",
    re.VERBOSE | re.DOTALL,
)
_HOST_DATA = re.compile(
    r"""(?: (?: users? | projects | memories | message_feedback | model_comparisons | logs
              | shared_conversations | user_settings | export_manifest | group_chats | shopping
              | sora | sessions | bridge-pointer )\.json
          | chat\.html | shell_history | file[-_].*\.(?:png|jpe?g|webp|gif|wav|pdf|dat) )""",
    re.VERBOSE | re.DOTALL,
)

_SEALED_BYTES = 1 << 16


@dataclass
class Bookmark:
    """A row of the table `transcript_files`, whose migration explains each column."""

    path: str
    size: int
    modified: int
    offset: int = 0
    lines: int = 0
    seal: str = ""
    state: bytes = b""
    elsewhere: str | None = None
    """The working directories, a line each, of other projects' sessions, which were not read."""


def is_companion(name: str) -> bool:
    """Return whether a file of this name is never a transcript, or is one that was deleted."""
    return bool(_COMPANION.fullmatch(name.lower()))


def is_host_data(name: str) -> bool:
    """Return whether agents keep such a file beside transcripts, so that it is not reported."""
    return bool(_HOST_DATA.fullmatch(name.lower()))


def transcript_files(
    scope: Scope, unreadable: Callable[[OSError], None] = lambda error: None
) -> list[Path]:
    """Return the files that ingest considers, with each database's write-ahead log.

    `unreadable` is called for each path that cannot be listed.
    """
    ours = {scope.memory, scope.home.resolve()}
    ours.update(path.expanduser().resolve() for path in scope.options.instructions)
    if scope.options.wiki:
        ours.add(scope.options.wiki.expanduser().resolve())
    found: dict[Path, None] = {}
    for root in (*scope.transcripts, *filter(Path.exists, [scope.recordings])):
        if not root.is_file():
            found.update(dict.fromkeys(_walk(root.resolve(), ours, unreadable)))
        elif not is_companion(root.name):
            found[root.resolve()] = None
        if root.name == "sessions" and os.path.isfile(moved := root.parent / OPENCLAW_DATABASE):  # noqa: PTH113
            found[moved.resolve()] = None
    databases = filter(is_database, found)
    return [*found, *(log for log in map(write_ahead_log, databases) if log.exists())]


def write_ahead_log(database: Path) -> Path:
    """Return the file in which SQLite keeps the newest rows of a database."""
    return database.with_name(f"{database.name}-wal")


def is_database(file: Path) -> bool:
    return file.name.endswith((".db", ".sqlite", ".sqlite3", ".vscdb"))


def size_and_mtime(path: Path) -> tuple[int, int]:
    """Return a file's size and mtime. Those of a database include its write-ahead log."""
    status = path.stat()
    size, modified = status.st_size, status.st_mtime_ns
    if ".json" not in path.name:
        with suppress(OSError):
            log = write_ahead_log(path).stat()
            return size + log.st_size, max(modified, log.st_mtime_ns)
    return size, modified


def seal(file: IO[bytes], size: int) -> str:
    """Hash both ends of the first `size` bytes, to tell a grown file from a rewritten one."""
    length = min(size, _SEALED_BYTES)
    ends = (os.pread(file.fileno(), length, start) for start in (0, size - length))
    return hashlib.sha256(b"".join(ends)).hexdigest()[:32]


def printable(path: object) -> str:
    """Return a path as text that can be stored, even if its bytes are not UTF-8."""
    return os.fsencode(str(path)).decode(errors="backslashreplace")


def _walk(folder: Path, done: set[Path], unreadable: Callable[[OSError], None]) -> Iterator[Path]:
    """Yield the files under a folder. `done` has the paths to skip, and grows to stop loops."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        unreadable(error)
        return
    if own := _session_files(folder, {entry.name for entry in entries}):
        yield from (file for file in own if os.path.isfile(file))  # noqa: PTH113
        return
    for entry in entries:
        path = Path(os.path.realpath(entry) if entry.is_symlink() else entry)
        if path in done or is_companion(entry.name):
            continue
        try:
            if entry.is_file():
                yield path
            elif entry.is_dir() and not _holds_no_transcripts(path) and path not in folder.parents:
                done.add(path)
                yield from _walk(path, done, unreadable)
        except OSError as error:
            unreadable(error)


def _session_files(folder: Path, names: set[str]) -> list[Path]:
    """Return the transcripts if this is one session's folder, which holds many other files."""
    if ".system_generated" in names:  # Antigravity
        full = folder / ".system_generated/logs/transcript_full.jsonl"
        return [full if os.path.exists(full) else full.with_name("transcript.jsonl")]  # noqa: PTH110
    if folder.parent.name == "session-state":  # Copilot CLI
        return [folder / "events.jsonl"]
    if "api_conversation_history.json" in names:  # Cline's extension
        return [folder / "api_conversation_history.json"]
    if f"{folder.name}.messages.json" in names:  # Cline's CLI
        return [folder / name for name in sorted(names) if name.endswith(".messages.json")]
    return []


def _holds_no_transcripts(folder: Path) -> bool:
    name = folder.name.lower()
    if name == "memory":
        return folder.parent.parent.name == "projects" or any(folder.glob("*.[mM][dD]"))
    return name in _HOST_FOLDERS
