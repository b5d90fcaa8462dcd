"""What each provider offers: its models, how much they can read and write, and their prices."""

import hashlib
import json
import math
import os
import shlex
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePath
from typing import Any, ClassVar

from consolidation.llm.request import ModelCall, Request, Tier
from consolidation.options import Options
from consolidation.tally import Usage
from consolidation.text.shortening import most_tokens
from consolidation.transcripts.redaction import redact

CACHE_WRITE, CACHE_READ, BATCH = 1.25, 0.1, 0.5
"""Shares of the usual price. A listed model has its own for the cache."""
THINKING: dict[Tier, int] = {"learn": 2000, "judge": 6000}
"""Tokens for a model's reasoning, which counts against the cap on its reply."""
_SELLERS = {"anthropic": "anthropic", "bedrock": "aws", "vertex": "google", "foundry": "azure"}
"""The name of each of Claude's platforms in the price list."""


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens in and out."""

    input: float
    output: float
    step: float = math.inf
    """A prompt of more tokens than this is charged at a higher rate."""
    assumed: bool = False
    """The real price is unknown, and this one stands in so that the cost limit still holds."""
    listing: tuple[str, str] | None = None
    """The seller and the model, as the price list knows them."""

    def usage(
        self,
        read: int,
        output: int,
        *,
        cache_write: int = 0,
        cache_read: int = 0,
        batch: bool = False,
    ) -> Usage:
        """Price one call. `read` counts the prompt's tokens that no cache touched."""
        tokens = read + cache_write + cache_read
        if self.listing:
            import genai_prices

            seller, model = self.listing
            counts = genai_prices.Usage(
                input_tokens=tokens,
                output_tokens=output,
                cache_write_tokens=cache_write,
                cache_read_tokens=cache_read,
            )
            cost = float(genai_prices.calc_price(counts, model, provider_id=seller).total_price)
        else:
            weighted = read + cache_write * CACHE_WRITE + cache_read * CACHE_READ
            cost = (weighted * self.input + output * self.output) / 1e6
        return Usage(1, tokens, output, cost * (BATCH if batch else 1))


@cache
def listed_price(model: str, seller: str | None = None, url: str | None = None) -> Price | None:
    """Look a model up in genai-prices: at this seller or address, or else at its maker."""
    import genai_prices
    from genai_prices.types import TieredPrices

    counts = genai_prices.Usage(input_tokens=1000, output_tokens=1000)
    try:
        if url:
            found = genai_prices.calc_price(counts, model, provider_api_url=url)
        else:
            found = genai_prices.calc_price(counts, model, provider_id=seller)
    except LookupError:
        return None
    rate = found.model_price.input_mtok
    steps = [tier.start for tier in rate.tiers] if isinstance(rate, TieredPrices) else []
    return Price(
        float(found.input_price * 1000),
        float(found.output_price * 1000),
        step=min(steps, default=math.inf),
        listing=(found.provider.id, model),
    )


@dataclass(frozen=True)
class Provider:
    """What all providers share. By itself, it stands for the engine that has no model."""

    options: Options

    default_models: ClassVar[dict[Tier, str]] = {"learn": "default", "judge": "default"}
    default_context: ClassVar[int] = 64_000
    request_suffix: ClassVar[str] = "json"
    """The kind of file to which a dry run writes a request."""

    @property
    def has_model(self) -> bool:
        return self.options.engine != "offline"

    @property
    def has_batches(self) -> bool:
        return False

    @property
    def is_batched(self) -> bool:
        return self.options.batch and self.has_batches

    def prepare(self, request: Request[Any]) -> ModelCall:
        """Redact a request, and give it a model, a token cap and a cache key."""
        system, prompt = (
            redact(text.encode("utf-8", "replace").decode(), self.options.redact)
            for text in (request.system, request.prompt)
        )
        schema = json.dumps(request.answer.model_json_schema(), separators=(",", ":"))
        model, read = self.model(request.tier), most_tokens(system + schema + prompt)
        hashed = json.dumps([model, self.location(model), system, prompt, schema])
        cap = self.max_tokens(request.tier, request.max_output, read)
        return ModelCall(
            **vars(replace(request, system=system, prompt=prompt)),
            key=hashlib.sha256(hashed.encode()).hexdigest()[:40],
            model=model,
            schema=schema,
            max_tokens=cap,
            worst=self.price(model).usage(0, cap, cache_write=read, batch=self.is_batched),
        )

    def model(self, tier: Tier) -> str:
        """Return the name of a tier's model. The option `model` alone sets both tiers."""
        named = (self.options.learn_model if tier == "learn" else None) or self.options.model
        return named or self.default_models[tier]

    def location(self, model: str) -> str | None:
        """Return where the model runs, if its name alone does not tell it from others."""
        return ""

    @property
    def judge(self) -> str:
        """A name for the judging model that no other model has."""
        return f"{self.model('judge')} {self.location(self.model('judge'))}"

    def price(self, model: str) -> Price:
        return Price(*self.options.prices) if self.options.prices else Price(2, 10, assumed=True)

    @property
    def context(self) -> int:
        return self.options.context_tokens or self.default_context

    @property
    def reply_room(self) -> int:
        """The tokens of the context that no prompt may take."""
        return min(self.context // 4, 12_000)

    def prompt_limit(self, tier: Tier) -> int:
        """Return the characters that a request's `system` and `prompt` may have together.

        That leaves room for the schema and the answer, and stays below any step up in the price.
        """
        fitting = (self.context - self.reply_room - min(self.context // 8, 1500)) * 3
        return int(min(fitting, self.price(self.model(tier)).step * 1.8))

    def max_tokens(self, tier: Tier, answer: int, prompt: int) -> int:
        """Return the cap on a reply, from the most tokens that the answer and prompt can have."""
        return self.fit_to_context(answer, prompt) if self.options.context_tokens else answer

    def fit_to_context(self, cap: int, prompt: int) -> int:
        """Lower the cap on a reply to what the prompt leaves of the context."""
        return min(cap, max(self.reply_room, self.context - prompt))


class ClaudeProvider(Provider):
    default_models: ClassVar = {"learn": "claude-haiku-5-5", "judge": "claude-sonnet-5-5"}

    @property
    def has_batches(self) -> bool:
        return self.options.platform == "anthropic"

    def model(self, tier: Tier) -> str:
        name = super().model(tier)
        needs_prefix = self.options.platform == "bedrock" and name.startswith("claude-")
        return f"anthropic.{name}" if needs_prefix else name

    def price(self, model: str) -> Price:
        """Return the listed price. A model that nobody has priced is taken for the dearest."""
        seller = _SELLERS[self.options.platform]
        if listed := listed_price(model, seller) or listed_price(model, "anthropic"):
            return listed
        return Price(*self.options.prices) if self.options.prices else Price(10, 50, assumed=True)

    def max_tokens(self, tier: Tier, answer: int, prompt: int) -> int:
        return min(answer + THINKING[tier], 21_333)  # A higher cap needs streaming.


class OpenAIProvider(Provider):
    default_context = 8192

    @property
    def url(self) -> str:
        return self.options.base_url or os.environ.get("OPENAI_BASE_URL", "")

    @property
    def is_local(self) -> bool:
        """Whether the server is taken to be the user's own, because it is reached without TLS."""
        return not self.url.lower().startswith("https:")

    def location(self, model: str) -> str | None:
        return self.url if model == "default" else ""

    def price(self, model: str) -> Price:
        if self.options.prices:
            return Price(*self.options.prices)
        if self.is_local:  # No Claude model runs locally, so that server is a proxy.
            return (model.startswith("claude-") and listed_price(model)) or Price(0, 0)
        return listed_price(model, url=self.url) or listed_price(model) or super().price(model)

    @property
    def reply_room(self) -> int:
        """The usual room, and for reasoning a share of any context above the default."""
        return super().reply_room + min(max(self.context - 8192, 0) // 4, THINKING["judge"])

    def max_tokens(self, tier: Tier, answer: int, prompt: int) -> int:
        cap = answer + THINKING[tier]
        # A hosted model's context is far above the default, so only a set one bounds its cap.
        is_bounded = self.is_local or self.options.context_tokens
        return self.fit_to_context(cap, prompt) if is_bounded else cap


class CommandProvider(Provider):
    request_suffix = "txt"

    @property
    def words(self) -> list[str]:
        """The program and its arguments. Empty if the line is missing or cannot be split."""
        try:
            return shlex.split(self.options.command or "")
        except ValueError:
            return []

    def model(self, tier: Tier) -> str:
        return PurePath(self.words[0]).name if self.words else "command"

    def location(self, model: str) -> str | None:
        return self.options.command


def provider_for(options: Options) -> Provider:
    kinds = {"claude": ClaudeProvider, "openai": OpenAIProvider, "command": CommandProvider}
    return kinds.get(options.engine, Provider)(options)
