"""Find the engines that this machine can use, and check that the chosen one is set up."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from pydantic import BaseModel

from consolidation.llm.client import transport_for
from consolidation.llm.faults import LATER, ModelFault
from consolidation.llm.providers import provider_for
from consolidation.llm.replies import read_answer
from consolidation.llm.request import Request
from consolidation.options import Options

_PLATFORMS = {
    "bedrock": ("Amazon Bedrock", "AWS_BEARER_TOKEN_BEDROCK"),
    "vertex": ("Google Vertex AI", "ANTHROPIC_VERTEX_PROJECT_ID"),
    "foundry": ("Microsoft Foundry", "ANTHROPIC_FOUNDRY_API_KEY"),
}
_PRESETS = {"claude-code": ("Claude Code", "claude"), "codex": ("Codex", "codex")}


@dataclass(frozen=True)
class AvailableEngine:
    label: str
    settings: dict[str, str]
    """The keys of dream.toml that choose it."""
    needs_model: bool = False
    """It has no default model, so the user must name one."""
    is_subscription: bool = False


def available_engines() -> Iterator[AvailableEngine]:
    """Yield each engine with a model for which a key or a program is at hand. Nothing is run."""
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


class Greeting(BaseModel):
    word: str


def check_engine(options: Options, *, ask: bool) -> str:
    """Say what is set up, or raise the `ModelFault` that a night would meet.

    With `ask`, each of the engine's models must give a valid answer to one tiny request.
    """
    provider = provider_for(options)
    if not provider.has_model:
        return "The offline engine needs none."
    requests = {
        provider.model(tier): Request("greeting", "Be brief.", "Say hello.", Greeting, tier, 1000)
        for tier in provider.default_models
    }
    transport = transport_for(provider)
    try:
        transport.open()
        with closing(transport):
            for request in requests.values() if ask else ():
                answer = read_answer(transport.send(provider.prepare(request)), Greeting)
                if isinstance(answer, ModelFault):
                    raise answer
    except ModelFault as fault:
        message = fault.message.replace(f" {LATER}", "") + fault.detail
        raise ModelFault(fault.reason, message) from None
    tried = "It answers." if ask else "Give --ask to send it one tiny request."
    return f"The {options.engine} engine is set up for {' and '.join(requests)}. {tried}"
