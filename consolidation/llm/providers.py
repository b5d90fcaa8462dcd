"""What each provider of models can do. No other module tests an engine's name.

A provider's library is imported only when its transport is made.
"""

import os
import shlex
from dataclasses import dataclass
from pathlib import PurePath
from typing import ClassVar

from consolidation.errors import UsageError
from consolidation.llm.price_list import Price, listed_price
from consolidation.llm.request import Tier, Transport
from consolidation.options import Options

THINKING: dict[Tier, int] = {"learn": 2000, "judge": 6000}
"""Tokens for a model's reasoning, which counts against the cap on its reply."""


@dataclass(frozen=True)
class Provider:
    """The defaults of every provider. By itself, it stands for the engine that has no model."""

    options: Options

    has_model: ClassVar[bool] = False
    has_batches: ClassVar[bool] = False
    default_context: ClassVar[int] = 64_000
    request_suffix: ClassVar[str] = "json"
    """The kind of file to which a dry run writes a request."""

    def transport(self) -> Transport:
        message = f"The {self.options.engine} engine has no model. Choose another with --engine."
        raise UsageError(message)

    def model(self, tier: Tier) -> str:
        """The model's name. `model` alone sets both tiers."""
        named = (self.options.learn_model if tier == "learn" else None) or self.options.model
        return named or self.default_model(tier)

    def default_model(self, tier: Tier) -> str:
        return "default"

    def place(self, model: str) -> str | None:
        """What tells this model from others of its name."""
        return ""

    def price(self, model: str) -> Price:
        return Price(*self.options.prices) if self.options.prices else Price(2, 10, assumed=True)

    @property
    def context(self) -> int:
        return self.options.context_tokens or self.default_context

    @property
    def reply_room(self) -> int:
        """The tokens of the context that no prompt may take."""
        return min(self.context // 4, 12_000)

    def max_tokens(self, tier: Tier, answer: int, prompt: int) -> int:
        """The cap on a reply, from the most tokens that the answer and the prompt can have."""
        return self.fitted(answer, prompt) if self.options.context_tokens else answer

    def fitted(self, cap: int, prompt: int) -> int:
        """The cap, lowered to what the context has left."""
        return min(cap, max(self.reply_room, self.context - prompt))


class Anthropic(Provider):
    """Claude at Anthropic's own API."""

    has_model = True
    has_batches = True
    has_structured_output: ClassVar[bool] = True
    seller: ClassVar[str] = "anthropic"
    """Its name in the price list."""
    key: ClassVar[str] = "ANTHROPIC_API_KEY"
    settings: ClassVar[str] = key
    """What the SDK's client needs in order to start."""

    def transport(self) -> Transport:
        from consolidation.llm.claude import Claude

        return Claude(self)

    def client_name(self) -> str:
        """The SDK's class for this platform."""
        return "Anthropic"

    def default_model(self, tier: Tier) -> str:
        return "claude-haiku-5-5" if tier == "learn" else "claude-sonnet-5-5"

    def price(self, model: str) -> Price:
        """A model that nobody has priced is taken for the dearest."""
        if listed := listed_price(model, self.seller) or listed_price(model, Anthropic.seller):
            return listed
        return Price(*self.options.prices) if self.options.prices else Price(10, 50, assumed=True)

    def max_tokens(self, tier: Tier, answer: int, prompt: int) -> int:
        return min(answer + THINKING[tier], 21_333)  # A higher cap needs streaming.

    @property
    def headers(self) -> dict[str, str]:
        workspace = self.options.workspace or os.environ.get("ANTHROPIC_WORKSPACE_ID", "")
        return {"anthropic-workspace-id": workspace.strip()} if workspace.strip() else {}


class _Cloud(Anthropic):
    has_batches = False

    @property
    def headers(self) -> dict[str, str]:
        return {}


class Bedrock(_Cloud):
    has_structured_output = False
    seller = "aws"
    key = "AWS_BEARER_TOKEN_BEDROCK or your AWS credentials"
    settings = f"AWS_REGION, and {key}"

    def client_name(self) -> str:
        """Only the older endpoint serves inference profiles, ARNs and ids with a version."""
        model = self.model("judge")
        is_plain = model.startswith("anthropic.") and ":" not in model
        return "AnthropicBedrockMantle" if is_plain else "AnthropicBedrock"

    def model(self, tier: Tier) -> str:
        name = super().model(tier)
        return f"anthropic.{name}" if name.startswith("claude-") else name


class Vertex(_Cloud):
    seller = "google"
    key = "your Google application default credentials"
    settings = f"CLOUD_ML_REGION, ANTHROPIC_VERTEX_PROJECT_ID and {key}"

    def client_name(self) -> str:
        return "AnthropicVertex"


class Foundry(_Cloud):
    seller = "azure"
    key = "ANTHROPIC_FOUNDRY_API_KEY"
    settings = f"ANTHROPIC_FOUNDRY_RESOURCE and {key}"

    def client_name(self) -> str:
        return "AnthropicFoundry"


class OpenAICompatible(Provider):
    """A server with OpenAI's chat completions."""

    has_model = True
    default_context = 8192

    def transport(self) -> Transport:
        from consolidation.llm.openai import OpenAI

        return OpenAI(self)

    @property
    def url(self) -> str:
        return self.options.base_url or os.environ.get("OPENAI_BASE_URL", "")

    @property
    def is_local(self) -> bool:
        """A server that is reached without TLS is taken to be the user's own."""
        return not self.url.lower().startswith("https:")

    def place(self, model: str) -> str | None:
        return self.url if model == "default" else ""

    def price(self, model: str) -> Price:
        if self.options.prices:
            return Price(*self.options.prices)
        if self.is_local:  # No Claude model runs locally, so that server is a proxy.
            return (model.startswith("claude-") and listed_price(model)) or Price(0, 0)
        return listed_price(model, url=self.url) or listed_price(model) or super().price(model)

    @property
    def reply_room(self) -> int:
        """A context above the default gives a further share to reasoning."""
        return super().reply_room + min(max(self.context - 8192, 0) // 4, THINKING["judge"])

    def max_tokens(self, tier: Tier, answer: int, prompt: int) -> int:
        """A hosted model's context is far above the default, so only a set one bounds the cap."""
        cap = answer + THINKING[tier]
        return self.fitted(cap, prompt) if self.is_local or self.options.context_tokens else cap


class Program(Provider):
    """The program of the `command` engine."""

    has_model = True
    request_suffix = "txt"

    def transport(self) -> Transport:
        from consolidation.llm.command import Command

        return Command(self.options)

    def model(self, tier: Tier) -> str:
        try:
            return PurePath(shlex.split(self.options.command or "")[0]).name
        except (ValueError, IndexError):
            return "command"

    def place(self, model: str) -> str | None:
        return self.options.command


_PLATFORMS = {"anthropic": Anthropic, "bedrock": Bedrock, "vertex": Vertex, "foundry": Foundry}


def provider_for(options: Options) -> Provider:
    kinds: dict[str, type[Provider]] = {
        "offline": Provider,
        "claude": _PLATFORMS[options.platform],
        "openai": OpenAICompatible,
        "command": Program,
    }
    return kinds[options.engine](options)
