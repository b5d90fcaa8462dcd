"""Find the files that agents load as instructions, with what those import."""

# The tests of os.path answer False where a folder may not be entered. Those of Path raise.
# ruff: noqa: PTH111, PTH113

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from consolidation.checkout.roles import is_instructions
from consolidation.memory.encoding import decode

NOTE_SUFFIXES = (".md", ".markdown", ".mdc", ".txt")
MOST_HOPS = 4
"""Imports of imports that are followed, as in Claude Code."""
_MOST_BYTES = 1_000_000
_PERSONAL = ("CLAUDE.local.md", "AGENTS.override.md")
"""Untracked files that may stand beside any tracked instruction file."""
AT_ROOT = (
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


def instruction_files(
    project: Path, tracked: Iterable[str], beyond: Sequence[Path] = ()
) -> list[Path]:
    """Each real file once. Links and imports lead only into the project, and into `beyond`."""
    named = [project / path for path in sorted(filter(is_instructions, tracked))]
    personal = (folder / n for folder in dict.fromkeys(f.parent for f in named) for n in _PERSONAL)
    return with_imports(project, [*named, *matching(project, AT_ROOT), *personal], beyond)


def matching(folder: Path, patterns: Iterable[str]) -> Iterator[Path]:
    """The files at these paths of the folder, each of which may end in `/**/` and a glob."""
    for pattern in patterns:
        place, _, glob = pattern.partition("/**/")
        if glob and os.access(folder / place, os.X_OK):
            yield from sorted((folder / place).rglob(glob))
        elif os.path.isfile(folder / place):
            yield folder / place


def with_imports(project: Path, files: Iterable[Path], beyond: Sequence[Path] = ()) -> list[Path]:
    """Those of the files that are in the project or `beyond`, and the text files they import."""
    found: dict[Path, None] = {}
    for _ in range(MOST_HOPS + 1):
        real = dict.fromkeys(Path(os.path.realpath(f)) for f in files if os.path.isfile(f))
        inside = (file for file in real if any(map(file.is_relative_to, (project, *beyond))))
        fresh = [file for file in inside if file not in found]
        found |= dict.fromkeys(fresh)
        files = [imported for file in fresh for imported in _imports(file)]
    return list(found)


def is_prompt(path: str) -> bool:
    """Whether it defines a skill, subagent, command or hook, which is loaded only when called."""
    return bool(_PROMPT.search(path))


def is_import(text: str) -> bool:
    """Whether the text only imports files, and so claims nothing."""
    return bool(_IMPORTS_ALONE.fullmatch(text))


def _imports(file: Path) -> list[Path]:
    try:
        status = file.stat()
        return _read_imports(file, (status.st_size, status.st_ctime_ns))
    except OSError:  # Reading it as a note reports the cause.
        return []


@lru_cache(maxsize=10_000)
def _read_imports(file: Path, version: tuple[int, int]) -> list[Path]:
    with file.open("rb") as opened:
        text = decode(opened.read(_MOST_BYTES)).text
    written = _IMPORT.findall(_CODE.sub(" ", text)) if "@" in text else []
    names = (name.replace("\\ ", " ") for name in written if name.isprintable())
    return [file.parent / os.path.expanduser(n) for n in names if n.lower().endswith(NOTE_SUFFIXES)]
