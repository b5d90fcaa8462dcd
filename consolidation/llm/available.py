"""Find the engines that this machine can use, from its variables and its path. Nothing is run."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass

_PLATFORMS = {
    "bedrock": ("Amazon Bedrock", "AWS_BEARER_TOKEN_BEDROCK"),
    "vertex": ("Google Vertex AI", "ANTHROPIC_VERTEX_PROJECT_ID"),
    "foundry": ("Microsoft Foundry", "ANTHROPIC_FOUNDRY_API_KEY"),
}
_PRESETS = {"claude-code": ("Claude Code", "claude"), "codex": ("Codex", "codex")}


@dataclass(frozen=True)
class AvailableEngine:
    """An engine that `dream init` can offer."""

    label: str
    settings: dict[str, str]
    """The keys of dream.toml that choose it."""
    needs_model: bool = False
    """It has no default model, so the user must name one."""
    is_subscription: bool = False


def available_engines() -> Iterator[AvailableEngine]:
    """Yield each engine with a model for which a key or a program is at hand."""
    if _is_set("ANTHROPIC_API_KEY"):
        yield AvailableEngine("Claude, with ANTHROPIC_API_KEY", {"engine": "claude"})
    for platform, (name, variable) in _PLATFORMS.items():
        if _is_set(variable):
            yield AvailableEngine(f"Claude on {name}", {"engine": "claude", "platform": platform})
    for preset, (name, program) in _PRESETS.items():
        if shutil.which(program):
            settings = {"engine": "command", "command": preset}
            yield AvailableEngine(f"{name}, with its own sign-in", settings, is_subscription=True)
    if _is_set("OPENAI_BASE_URL"):  # The address may hold a password, so it stays in the variable.
        yield AvailableEngine(
            "The server at OPENAI_BASE_URL", {"engine": "openai"}, needs_model=True
        )
    elif _is_set("OPENAI_API_KEY"):
        settings = {"engine": "openai", "base_url": "https://api.openai.com/v1"}
        yield AvailableEngine("OpenAI, with OPENAI_API_KEY", settings, needs_model=True)
    if shutil.which("ollama"):
        settings = {"engine": "openai", "base_url": "http://127.0.0.1:11434"}
        yield AvailableEngine("Ollama, on this machine", settings, needs_model=True)


def _is_set(variable: str) -> bool:
    return bool(os.environ.get(variable, "").strip())
