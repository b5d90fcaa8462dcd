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
class SafeCommand:
    """A command line, with the precautions that its program needs."""

    words: Sequence[str]
    withheld: Sequence[str] = ()
    """Variables that would have it bill an API key instead of the subscription."""
    attaches_media: bool = False
    """It reads any image or sound file whose path is in the prompt, and has no flag against it."""

    def environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        kept = {name: value for name, value in inherited.items() if name not in self.withheld}
        return kept | _SAFE_ENVIRONMENT

    def prompt(self, text: str) -> str:
        """Escape the paths of media files, so that the program attaches none.

        They stand in JSON strings, where an escaped dot means the same to the model.
        """
        return _MEDIA_SUFFIX.sub(r"\\u002e", text) if self.attaches_media else text


def safe_command(words: Sequence[str]) -> SafeCommand:
    """Expand a preset, or add the missing safety flags to a line that starts a known program.

    Behind a launcher such as `npx`, a program is known by a flag that only it has.
    """
    if not words:
        return SafeCommand(words)
    if words[0] == "claude-code":
        words = ["claude", *words[1:]]
    program = PurePath(words[0]).stem
    if program == "claude" or "--no-session-persistence" in words:
        return _claude_code(words)
    if program == "codex" or "--skip-git-repo-check" in words:
        return _codex(words)
    if program == "ollama" and "run" in words:
        return SafeCommand([*words, *_missing(words, [("--hidethinking",)])], attaches_media=True)
    return SafeCommand(words)


def _claude_code(words: Sequence[str]) -> SafeCommand:
    printing = ["-p"] if _missing(words, [("--print",)]) else []
    # With `--bare`, Claude Code ignores a subscription, so the user means to pay by key.
    keys = () if "--bare" in words else ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    return SafeCommand([*words, *printing, *_missing(words, _CLAUDE_FLAGS)], keys)


def _codex(words: Sequence[str]) -> SafeCommand:
    line = [word for word in words if word != "-"]
    # A line with its own `exec` keeps its flags, since the user's config may choose the server.
    if not {"exec", "e"} & set(line):
        line[1:1] = ["exec", *_missing(line, _CODEX_FLAGS)]
    line += [word for setting in _CODEX_SETTINGS if setting not in line for word in ("-c", setting)]
    return SafeCommand([*line, "-"], ("CODEX_API_KEY", "OPENAI_API_KEY"))


def _missing(words: Sequence[str], flags: Sequence[Sequence[str]]) -> list[str]:
    """Return the words of those flags that the line lacks."""
    given = {_SHORT_FLAGS.get(word, word.partition("=")[0]) for word in words}
    return [word for flag in flags if flag[0] not in given for word in flag]
