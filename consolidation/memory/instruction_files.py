"""Find the files of a project that agents load as instructions, with what those import."""

import re
from collections.abc import Iterable
from pathlib import Path

from consolidation.checkout.roles import is_instructions
from consolidation.memory.encoding import decode
from consolidation.memory.layout import NOTE_SUFFIXES

MOST_HOPS = 5
"""Imports of imports that are followed, as in Claude Code."""
_UNTRACKED = ("CLAUDE.local.md", "AGENTS.override.md", "CLAUDE.md", "AGENTS.md", "GEMINI.md")
_CODE = re.compile(r"^ *(```|~~~).*?^ *\1|`[^`\n]*`", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |\S)*[^\s.,;:)])")


def instruction_files(project: Path, tracked: Iterable[str]) -> list[Path]:
    """Each real file once. Nothing outside the project is followed."""
    named = [path for path in tracked if is_instructions(path)]
    return with_imports(project, [project / path for path in (*sorted(named), *_UNTRACKED)])


def with_imports(project: Path, files: Iterable[Path]) -> list[Path]:
    """Those of the files that are in the project, and the text files that they import."""
    found: list[Path] = []
    for _ in range(MOST_HOPS + 1):
        real = dict.fromkeys(file.resolve() for file in files)
        fresh = [f for f in real if f not in found and f.is_relative_to(project) and f.is_file()]
        found += fresh
        files = [imported for file in fresh for imported in _imports(file)]
    return found


def _imports(file: Path) -> list[Path]:
    prose = _CODE.sub(" ", decode(file.read_bytes()).text)
    names = (name.replace("\\ ", " ") for name in _IMPORT.findall(prose))
    return [file.parent / n for n in names if n.lower().endswith(NOTE_SUFFIXES) and len(n) < 250]
