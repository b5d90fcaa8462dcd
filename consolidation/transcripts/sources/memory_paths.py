"""Recognise the paths of notes and instruction files, however an agent spells them.

What an agent reads there is never evidence, or a note could confirm itself (rule 2).
"""

import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

_ANY_MEMORY = re.compile(
    r"""(?:^|/) (?: (?:MEMORY(?:-more)?|CLAUDE(?:\.local)?|AGENTS(?:\.override)?|GEMINI)\.md$
                  | (?: \.claude[^/]*/projects/[^/]+/memory | projects/(?:[A-Z]-)?-[^/]*/memory
                      | \.claude/(?:agent-memory[^/]*|rules) | \.codex/memories | memory-bank
                      | \.openclaw/workspace[^/]*/(?:memory|USER\.md) | \.letta/.*/memory
                    )(?:/|$) )
        | ^/memories(?:/|$) | (?:^|/)memory/\d{4}-\d\d-\d\d[^/]*\.md$""",
    re.VERBOSE,
)
_HINTS = ("memor", "MEMORY", "CLAUDE", "AGENTS", "GEMINI", ".claude", ".openclaw")
_QUOTED = re.compile(
    r"^(?:(?P<found>[^\s:]+\.md)(?::|-\d+-).*\n?"
    r"|diff --git a/(?P<changed>\S+\.md) .*\n(?:(?:[-+ @\\]|index |new |deleted ).*\n?|\n)*)",
    re.MULTILINE,
)
_HOME = re.compile(r"^(?:~|\$HOME|\$\{HOME\})(?=/|$)")


def is_memory(path: str) -> bool:
    """Return whether some agent keeps its notes or instructions at this path."""
    return bool(_ANY_MEMORY.search(path))


class MemoryPaths:
    """The files and folders of one scope's memory, and those that any agent keeps."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        known = {path.expanduser().absolute() for path in paths}
        known |= {path.resolve() for path in known}
        self._prefixes = tuple(f"{path.as_posix()}/" for path in known)
        hints = (*_HINTS, *(path.name for path in known))
        self._hint = re.compile("|".join(map(re.escape, hints))).search
        self._home = Path("~").expanduser().as_posix()

    def may_occur_in(self, command: str, cwd: str) -> bool:
        """Return False if the command cannot name memory. It quickly rules out most commands."""
        return bool(self._hint(command) or self._hint(cwd))

    def first(self, paths: Iterable[str], cwd: str) -> str:
        """Return the first of the paths that is memory, as it was spelled, or ""."""
        for path in paths:
            if self.may_occur_in(path, cwd) and self._holds(path, cwd):
                return path
        return ""

    def split_matches(self, output: str, cwd: str) -> tuple[str, str]:
        """Return the output without the lines of memory that grep or diff showed, and those."""
        if ".md" not in output or not (".md:" in output or ".md-" in output or ".md b/" in output):
            return output, ""
        recalled = []

        def take(match: re.Match[str]) -> str:
            if not self._holds(match["found"] or match["changed"], cwd):
                return match[0]
            recalled.append(match[0])
            return ""

        return _QUOTED.sub(take, output), "".join(recalled)

    def _holds(self, spelled: str, cwd: str) -> bool:
        if len(spelled) > 4096 or "://" in spelled:
            return False
        path, cwd = spelled.replace("\\", "/"), cwd.replace("\\", "/")
        if path.startswith(("~", "$")):
            path = _HOME.sub(lambda _: self._home, path)
        if not path.startswith("/") and not re.search(r"/|\.(?:md|txt|markdown)$|^\.$", path):
            # A bare word is a path only if it names the memory itself.
            return f"{cwd}/{path}/" in self._prefixes
        path = posixpath.normpath(posixpath.join(cwd, path))
        if f"{cwd}/".startswith(self._prefixes) and path.startswith(f"{cwd}/"):
            # The agent works inside the folder, so its code and data are there too.
            return path.lower().endswith((".md", ".txt", ".markdown"))
        return f"{path}/".startswith(self._prefixes) or is_memory(path)
