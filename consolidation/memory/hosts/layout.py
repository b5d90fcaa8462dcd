"""Recognise which host keeps a memory folder, where its parts are, and what we may write there."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from consolidation.errors import ConflictError
from consolidation.memory.hosts import hermes
from consolidation.memory.hosts.instructions import is_prompt, loaded_files, shared_files
from consolidation.scope import Scope

NOT_NOTES = {"node_modules", "__pycache__"}
INDEX = "MEMORY.md"
OVERFLOW = "MEMORY-more.md"
"""A second index beside the first, for the lines that do not fit its budget."""

_INSTRUCTIONS = re.compile(r"(claude|agents|gemini)(\.[\w-]+)?\.md", re.IGNORECASE)
_OPENCLAW_INSTRUCTIONS = {"soul.md", "identity.md", "tools.md", "heartbeat.md", "bootstrap.md"}
_CODEX_FILES = ("memory_summary.md", "raw_memories.md", "rollout_summaries")


class Host(StrEnum):
    """The kind of memory folder, named for the program that keeps it."""

    CLAUDE_CODE = "claude-code"
    OPENCLAW = "openclaw"
    LETTA = "letta"
    CLINE = "cline"
    CODEX = "codex"
    GEMINI = "gemini"
    HERMES = "hermes"
    CURSOR = "cursor"
    """A folder of rules, all of which are instruction files."""
    FOLDER = "folder"
    """Anthropic's memory tool, or any other tree of notes."""
    FILE = "file"
    """A memory that is one file."""


@dataclass(frozen=True)
class Layout:
    """The parts of a memory. Paths held as text are relative to `root`, with forward slashes."""

    host: Host
    root: Path
    named: tuple[str, ...]
    """Files that the config names or that an agent loads, which may lie outside `root`."""
    instructions: tuple[str, ...]
    """Those of them that are instruction files, whatever they are called."""
    index: str | None
    """The file that holds the injected list. It may not exist yet."""
    block: bool
    """Whether the list is a marked block in that file, not the whole of it."""
    wiki: str | None
    discovered: tuple[str, ...] = ()
    """The instruction files that were found, and that the config does not name."""
    shared: tuple[str, ...] = ()
    """The instruction files that serve other projects too."""
    folder: str | None = None
    """A folder of notes beside a memory that is one file. It holds the index and the wiki."""
    folder_host: Host = Host.FOLDER

    @property
    def writable(self) -> bool:
        """Whether we may edit it. Codex regenerates its store, so an edit would be lost."""
        return self.host is not Host.CODEX

    @cached_property
    def overflow(self) -> str | None:
        if self.block or not self.index:
            return None
        return posixpath.join(posixpath.dirname(self.index), OVERFLOW)

    @property
    def max_lines(self) -> int | None:
        """How many lines of the index the host loads."""
        return None if self.block or self.host in (Host.OPENCLAW, Host.GEMINI) else 200

    @property
    def max_bytes(self) -> int:
        """How many bytes of the index the host loads."""
        return 32_768 if self.block else 12_000 if self.host is Host.OPENCLAW else 25_000

    def needs_proof(self, path: str) -> bool:
        """Whether the file is checked without a model, as skills and commands are.

        They are long, and state few facts.
        """
        return is_prompt(path) and path in self.discovered

    def most_characters(self, path: str) -> int | None:
        """Return the size beyond which the host refuses to add to a note file."""
        return hermes.MOST_CHARACTERS.get(path) if self.host is Host.HERMES else None

    def is_instructions(self, path: str) -> bool:
        """Whether it is an instruction file, which rule 12 covers."""
        name = path.rpartition("/")[2]
        own = self.host is Host.OPENCLAW and path.lower() in _OPENCLAW_INSTRUCTIONS
        is_rule = name.endswith(".mdc") or (self.host is Host.CURSOR and not self.in_wiki(path))
        listed = self.named if self.folder else self.instructions
        return own or is_rule or path in listed or bool(_INSTRUCTIONS.fullmatch(name))

    def relative(self, path: str) -> str:
        """Return the shortest spelling of a path."""
        return Path(os.path.relpath(self.root / path, self.root)).as_posix()

    def in_wiki(self, path: str) -> bool:
        return self.wiki is not None and path.startswith(f"{self.wiki}/")

    def in_folder(self, path: str) -> bool:
        return self.folder is not None and path.startswith(f"{self.folder}/")

    def top(self, file: Path) -> Path:
        """Return the folder of notes that holds the file, or else the root."""
        folder = Path(os.path.normpath(self.root / (self.folder or "")))
        return folder if Path(os.path.normpath(file)).is_relative_to(folder) else self.root

    def target(self, path: str) -> Path:
        """Return the real file that a change to `path` writes, or raise if we may not."""
        file = (self.root / path).resolve()
        folders = [] if self.host is Host.FILE else [self.root]
        if self.folder:
            folders.append((self.root / self.folder).resolve())
        if self.wiki and (self.host is Host.FILE or self.wiki.startswith("../")):
            folders.append((self.root / self.wiki).resolve())
        inside = any(file.is_relative_to(folder) for folder in folders)
        if not inside and path not in self.named:
            raise ConflictError(f"{path} leads out of the memory folder, so it is not written.")
        if not self.writable or is_codex_store(file.parent):
            raise ConflictError(f"{path} is in Codex's generated store, which is never edited.")
        return file


def is_codex_store(folder: Path) -> bool:
    return any((folder / name).exists() for name in _CODEX_FILES)


def layout_of(scope: Scope) -> Layout:
    """Work out the scope's layout from its settings and the files that its host leaves."""
    root, options, names = scope.root, scope.options, _names(scope.memory)
    host = _host(scope.memory, names)

    def relative(path: Path) -> str:
        return Path(os.path.relpath(path.expanduser().resolve(), root)).as_posix()

    instructions = tuple(map(relative, options.instructions))
    alone = (scope.memory.name,) if scope.memory.is_file() else ()
    block_files = (*filter(_INSTRUCTIONS.fullmatch, alone), *instructions)
    block = options.block and bool(block_files)
    if host is Host.CODEX:
        index = wiki = None
    else:
        index = block_files[0] if block else _index(scope.memory, host, names)
        usual = None if alone or host is Host.CURSOR else "wiki"
        wiki = relative(options.wiki) if options.wiki else usual
    discovered = tuple(Path(os.path.relpath(f, root)).as_posix() for f in loaded_files(scope))
    instructions += discovered
    named = (*alone, *instructions)
    files = {Path(os.path.normpath(root / p)): p for p in (*block_files, *discovered)}
    shared = tuple(files[file] for file in shared_files(scope, files))
    layout = Layout(host, root, named, instructions, index, block, wiki, discovered, shared)
    return _with_folder(layout, scope.folder) if scope.folder and host is Host.FILE else layout


def _with_folder(layout: Layout, folder: Path) -> Layout:
    """Add a folder of notes to the layout of a memory that is one file.

    The root stays, since the store knows every note and change by its path from there.
    """
    names, path = _names(folder), layout.relative(str(folder))
    host = _host(folder, names)
    index = _index(folder, host, names)
    return replace(
        layout,
        index=layout.index or (index and f"{path}/{index}"),
        wiki=layout.wiki or f"{path}/wiki",
        folder=path,
        folder_host=host,
    )


def _names(folder: Path) -> list[str]:
    return os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208


def _host(memory: Path, listed: list[str]) -> Host:
    if any(map(is_codex_store, (memory, memory.parent))):
        return Host.CODEX
    if memory.is_file():
        return Host.FILE
    names = set(map(str.lower, listed))
    if hermes.is_memory_folder(memory):
        return Host.HERMES
    has_rules = "memory.md" not in names and any(name.endswith(".mdc") for name in names)
    if has_rules or memory.parts[-2:] == (".cursor", "rules"):
        return Host.CURSOR
    if memory.match(".gemini/tmp/*/memory"):
        return Host.GEMINI
    daily = any((memory / "memory").glob("[12][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]*"))
    if "soul.md" in names or ".openclaw" in memory.parts or (daily and "memory.md" in names):
        return Host.OPENCLAW
    if names & {"activecontext.md", "projectbrief.md", "memory-bank"}:
        return Host.CLINE
    if ".letta" in memory.parts or {".git", "system"} <= names:
        return Host.LETTA
    return Host.CLAUDE_CODE if "memory.md" in names or ".claude" in memory.parts else Host.FOLDER


def _index(memory: Path, host: Host, names: list[str]) -> str | None:
    if host in (Host.FILE, Host.CLINE, Host.HERMES, Host.CURSOR):
        return None
    found = [name for name in names if name.lower() == "memory.md"]
    if host is Host.OPENCLAW and not found:
        inner = (memory / "memory").glob("[Mm][Ee][Mm][Oo][Rr][Yy].[Mm][Dd]")
        found = [f"memory/{path.name}" for path in inner]
    return min(found, default=INDEX)


def all_files(folder: Path) -> Iterator[Path]:
    """Yield the files under a folder, notes or not, without hidden ones and links."""
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if not path.name.startswith(".") and path.name not in NOT_NOTES and not path.is_symlink():
            yield from all_files(path) if path.is_dir() else filter(Path.is_file, [path])
