"""Find the files that a scope's agents load as instructions, with the files that those import."""

# The tests of os.path answer False where a folder may not be entered. Those of Path raise.
# ruff: noqa: PTH111, PTH113

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from consolidation import atomic
from consolidation.checkout import roles
from consolidation.memory.hosts import agents
from consolidation.memory.notes import file_text
from consolidation.scope import Scope
from consolidation.text.hashing import digest

if TYPE_CHECKING:
    from consolidation.checkout.repository import Repository

NOTE_SUFFIXES = (".md", ".markdown", ".mdc", ".txt")
_MOST_HOPS = 4
"""How deep imports of imports are followed, as in Claude Code."""
_MOST_BYTES = 1_000_000
_PERSONAL = ("CLAUDE.local.md", "AGENTS.override.md")
"""Untracked files that may stand beside any tracked instruction file."""
_AT_ROOT = (
    *_PERSONAL,
    "CLAUDE.md",
    "AGENTS.md",
    "GEMINI.md",
    ".claude/CLAUDE.md",
    ".claude/rules/**/*.md",
    ".claude/agent-memory/**/*.md",
    ".claude/agent-memory-local/**/*.md",
    ".cursor/rules/**/*.mdc",
    ".cursorrules",
    ".github/copilot-instructions.md",
    ".github/instructions/**/*.instructions.md",
    ".clinerules",
    ".clinerules/**/*.md",
    ".windsurf/rules/**/*.md",
    ".windsurfrules",
    ".agents/rules/**/*.md",
    ".goosehints",
)
"""What agents load from a project's own folder, whether or not git tracks it."""
_PROMPT = re.compile(
    r"(?:^|/)(?:SKILL\.md|\.[a-z]+/(?:agents?|skills|commands?|prompts|workflows|chatmodes)/.+"
    r"|\.[a-z]+/[^/]+\.[^/]+\.local\.md)$"
)
_CODE = re.compile(r"^ *(```|~~~).*?^ *\1|`[^`\n]*`", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |\S)*[^\s.,;:)])")
_IMPORTS_ALONE = re.compile(r"(?:@(?:\\ |\S)+\.\w+(?:\s+|\Z))+")
_WORTH_SAVING = 1_000
"""Tracked files. Listing fewer costs too little to be cached between commands."""
_tracked_by_commit: dict[str, list[str]] = {}


def loaded_files(scope: Scope) -> list[Path]:
    """Return the real instruction files that the scope has and its settings do not name.

    A memory file that `instructions` names too gets no others.
    """
    named = [path.expanduser().resolve() for path in scope.options.instructions]
    if scope.memory in named:
        return []
    given = [*named, *([scope.memory] if roles.is_instructions(scope.memory.name) else [])]
    found = [imported for file in given for imported in with_imports(file.parent, [file])]
    if scope.projects:
        found += _of_projects(scope)
    return [f for f in dict.fromkeys(found) if f not in named and not _is_own_note(scope, f)]


def with_loaded(scope: Scope) -> Scope:
    """Return the scope with `loaded_files` in its `instructions`, so they are no evidence."""
    return scope.with_options(instructions=(*scope.options.instructions, *loaded_files(scope)))


def shared_files(scope: Scope, files: Iterable[Path]) -> Iterator[Path]:
    """Yield the files that serve other projects too: the user's, and those that lie above."""
    if not (projects := [project.resolve() for project in scope.projects]):
        return
    named = {scope.memory, *(path.expanduser().resolve() for path in scope.options.instructions)}
    folders = set(agents.instruction_folders().values())
    for file in files:
        if scope.memory in (parents := list(file.parents)):
            continue
        holding = [project for project in projects if project in parents]
        if users := folders.intersection(parents):  # An agent may keep worktrees in its folder.
            is_shared = all(users.isdisjoint(project.parents) for project in holding)
        else:
            owner = next((f.parent for f in parents[:2] if f.name == ".claude"), file.parent)
            is_above = any(owner in project.parents for project in projects)
            is_shared = not holding and (is_above or file not in named)
        if is_shared:
            yield file


def instruction_files(
    project: Path, tracked: Iterable[str], beyond: Sequence[Path] = ()
) -> list[Path]:
    """List a project's instruction files, each real file once.

    Links and imports are followed only into the project, and into the folders `beyond` it.
    """
    named = [project / path for path in sorted(filter(roles.is_instructions, tracked))]
    personal = (folder / n for folder in dict.fromkeys(f.parent for f in named) for n in _PERSONAL)
    return with_imports(project, [*named, *_matching(project, _AT_ROOT), *personal], beyond)


def _matching(folder: Path, patterns: Iterable[str]) -> Iterator[Path]:
    """Yield the folder's files at these paths, each of which may end in `/**/` and a glob."""
    for pattern in patterns:
        place, _, glob = pattern.partition("/**/")
        if glob and os.access(folder / place, os.X_OK):
            yield from sorted((folder / place).rglob(glob))
        elif os.path.isfile(folder / place):
            yield folder / place


def with_imports(project: Path, files: Iterable[Path], beyond: Sequence[Path] = ()) -> list[Path]:
    """List the files and the text files they import, if in the project or `beyond`."""
    found: dict[Path, None] = {}
    for _ in range(_MOST_HOPS + 1):
        real = dict.fromkeys(Path(os.path.realpath(f)) for f in files if os.path.isfile(f))
        inside = (file for file in real if any(map(file.is_relative_to, (project, *beyond))))
        fresh = [file for file in inside if file not in found]
        found |= dict.fromkeys(fresh)
        files = [imported for file in fresh for imported in _imports(file)]
    return list(found)


def is_prompt(path: str) -> bool:
    """Whether the file is a skill, subagent, command or hook, loaded only when called."""
    return bool(_PROMPT.search(path))


def is_import(text: str) -> bool:
    """Whether the text only imports files, and so claims nothing."""
    return bool(_IMPORTS_ALONE.fullmatch(text))


def _of_projects(scope: Scope) -> Iterator[Path]:
    """Yield the projects' own instruction files, then those above them, then the user's."""
    used = _agents_in_use(scope)
    above = [pattern for agent in used for pattern in agents.PARENT_INSTRUCTIONS.get(agent, ())]
    for project, repository in _projects(scope):
        tracked = _tracked(scope, repository) if repository else []
        yield from instruction_files(project, tracked, list(used.values()))
        depth = len(Path(repository.inside).parts) if repository else 0
        for level, folder in enumerate(project.parents):
            yield from with_imports(folder, _matching(folder, _AT_ROOT if level < depth else above))
    for agent, folder in used.items():  # The user wrote these, so they may import from anywhere.
        files = _matching(folder, agents.USER_INSTRUCTIONS[agent])
        yield from with_imports(Path(folder.anchor), files)


def _agents_in_use(scope: Scope) -> dict[agents.Agent, Path]:
    """Return the instruction folder of each agent that holds the scope's notes or sessions."""
    places = [scope.memory, *(path.resolve() for path in scope.transcripts)]
    data = agents.agent_folders()
    return {
        agent: folder
        for agent, folder in agents.instruction_folders().items()
        if any(p.is_relative_to(own) for own in (folder, data[agent].resolve()) for p in places)
    }


def _projects(scope: Scope) -> Iterator[tuple[Path, "Repository | None"]]:
    """Yield each project with its repository. Of several worktrees, only the first counts."""
    # libgit2 is slow to import.
    from consolidation.checkout.repository import NoRepositoryError, Repository

    opened: list[Repository] = []
    for folder in scope.projects:
        try:
            repository = Repository.open(folder)
        except NoRepositoryError:
            yield folder.resolve(), None
            continue
        if not any(map(repository.is_part_of, opened)):
            opened.append(repository)
            yield repository.folder, repository


def _tracked(scope: Scope, repository: "Repository") -> list[str]:
    """List the committed instruction files. The tree is read once for each commit."""
    key = digest(repository.head.id, repository.inside, roles.INSTRUCTIONS.pattern)
    cache = scope.cache / f"instructions-{digest(repository.folder)}.json"
    if key not in _tracked_by_commit:
        with suppress(OSError, ValueError, KeyError, TypeError):
            _tracked_by_commit[key] = json.loads(cache.read_bytes())[key]
    if key not in _tracked_by_commit:
        _tracked_by_commit[key] = list(filter(roles.is_instructions, repository.files))
        if len(repository.files) >= _WORTH_SAVING:
            with suppress(OSError):  # A scope with no state yet is given none.
                scope.cache.mkdir(0o700, exist_ok=True)
                atomic.write_bytes(cache, json.dumps({key: _tracked_by_commit[key]}).encode())
    return _tracked_by_commit[key]


def _is_own_note(scope: Scope, file: Path) -> bool:
    """Whether the file is in the memory, where it stays a note even if it is imported."""
    if scope.folder and file.is_relative_to(scope.folder):
        return True
    if not file.is_relative_to(scope.memory):
        return False
    return not any(part.startswith(".") for part in file.relative_to(scope.memory).parts)


def _imports(file: Path) -> list[Path]:
    try:
        status = file.stat()
        return _read_imports(file, (status.st_size, status.st_ctime_ns))
    except OSError:  # Reading it as a note reports the cause.
        return []


@lru_cache(maxsize=10_000)
def _read_imports(file: Path, version: tuple[int, int]) -> list[Path]:
    """List the files that one imports. `version` is there to expire the cache."""
    with file.open("rb") as opened:
        text = file_text(opened.read(_MOST_BYTES))
    written = _IMPORT.findall(_CODE.sub(" ", text)) if "@" in text else []
    names = (name.replace("\\ ", " ") for name in written if name.isprintable())
    return [file.parent / os.path.expanduser(n) for n in names if n.lower().endswith(NOTE_SUFFIXES)]
