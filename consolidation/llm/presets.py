"""Start known agent programs so that a transcript's text cannot make them do anything."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

_SAFE_ENVIRONMENT = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_SAFE_MODE": "1"}
"""Set for every program, since a script may start Claude Code."""
_CLAUDE_FLAGS = (
    ("--tools", ""),
    ("--strict-mcp-config",),
    ("--no-session-persistence",),
    ("--safe-mode",),
)
_CODEX_FLAGS = (
    ("--ephemeral",),
    ("--ignore-user-config",),
    ("--skip-git-repo-check",),
    ("--sandbox", "read-only"),
)
_CODEX_FEATURES = (
    "shell_tool unified_exec view_image image_generation browser_use computer_use "
    "apps plugins multi_agent hooks memories"
)
_CODEX_SETTINGS = (
    "web_search=disabled",
    *(f"features.{name}=false" for name in _CODEX_FEATURES.split()),
)
_MEDIA_SUFFIX = re.compile(r"\.(?=(?:jpe?g|png|webp|wav)\b)", re.IGNORECASE)
_SHORT_FLAGS = {"-p": "--print", "-s": "--sandbox"}


@dataclass(frozen=True)
class Launch:
    """How to start a program."""

    words: Sequence[str]
    withheld: Sequence[str] = ()
    """Variables that would have it bill an API key instead of the subscription."""
    attaches_media: bool = False
    """It reads any image or sound file whose path is in the prompt, and has no flag against it."""

    def environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        kept = {name: value for name, value in inherited.items() if name not in self.withheld}
        return kept | _SAFE_ENVIRONMENT

    def prompt(self, text: str) -> str:
        """Paths stand in JSON strings, where an escaped dot means the same to the model."""
        return _MEDIA_SUFFIX.sub(r"\\u002e", text) if self.attaches_media else text


def launch(words: Sequence[str]) -> Launch:
    """Expand a preset, or complete a line that starts one of its programs.

    Behind a launcher such as `npx`, a program is known by a flag that only it has.
    """
    if words[0] == "claude-code":
        words = ["claude", *words[1:]]
    program = PurePath(words[0]).stem
    if program == "claude" or "--no-session-persistence" in words:
        return _claude_code(words)
    if program == "codex" or "--skip-git-repo-check" in words:
        return _codex(words)
    if program == "ollama" and "run" in words:
        return Launch([*words, *_missing(words, [("--hidethinking",)])], attaches_media=True)
    return Launch(words)


def _claude_code(words: Sequence[str]) -> Launch:
    """With `--bare`, Claude Code ignores a subscription, so the key is meant."""
    printing = ["-p"] if _missing(words, [("--print",)]) else []
    keys = () if "--bare" in words else ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    return Launch([*words, *printing, *_missing(words, _CLAUDE_FLAGS)], keys)


def _codex(words: Sequence[str]) -> Launch:
    """A line with its own `exec` keeps its flags: the user's config may choose the server."""
    line = [word for word in words if word != "-"]
    if not {"exec", "e"} & set(line):
        line[1:1] = ["exec", *_missing(line, _CODEX_FLAGS)]
    line += [word for setting in _CODEX_SETTINGS if setting not in line for word in ("-c", setting)]
    return Launch([*line, "-"], ("CODEX_API_KEY", "OPENAI_API_KEY"))


def _missing(words: Sequence[str], flags: Sequence[Sequence[str]]) -> list[str]:
    """The words of those flags that the line lacks."""
    given = {_SHORT_FLAGS.get(word, word.partition("=")[0]) for word in words}
    return [word for flag in flags if flag[0] not in given for word in flag]
