"""Which model answers, how much it can read, and what it charges."""

import math
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import PurePath

from consolidation.engines.transports.request import Call, Tier
from consolidation.options import Options
from consolidation.store.usage import Usage

DEFAULT_MODELS: dict[Tier, str] = {"learn": "claude-haiku-5-5", "judge": "claude-sonnet-5-5"}
CACHE_WRITE, CACHE_READ, BATCH = 1.25, 0.1, 0.5
"""Shares of the usual price."""
CHARACTERS_PER_TOKEN = 2.5
"""With Claude's current tokenizer."""


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens in and out."""

    input: float
    output: float
    step: float = math.inf
    """A prompt of more tokens than this costs five times as much."""
    assumed: bool = False
    """The real price is unknown, and this one stands in so that the cost limit still bites."""

    def usage(
        self,
        read: int,
        output: int,
        *,
        cache_write: int = 0,
        cache_read: int = 0,
        batch: bool = False,
    ) -> Usage:
        """The usage of one call. `read` counts the prompt's tokens that no cache touched."""
        tokens = read + cache_write + cache_read
        weighted = read + cache_write * CACHE_WRITE + cache_read * CACHE_READ
        cost = (weighted * self.input + output * self.output) / 1e6
        return Usage(
            1, tokens, output, cost * (5 if tokens > self.step else 1) * (BATCH if batch else 1)
        )


PRICES = {
    "claude-haiku-5-5": Price(0.10, 0.50, step=100_000),
    "claude-sonnet-5-5": Price(2, 10),
    "claude-opus-5-5": Price(4, 20),
}


def built_in(model: str) -> Price | None:
    """The price of a model that we know, with or without a date after its name."""
    return PRICES.get(re.sub(r"-\d{8}$", "", model))


def openai_url(options: Options) -> str:
    return options.base_url or os.environ.get("OPENAI_BASE_URL", "")


def price_of(options: Options, model: str) -> Price:
    """A server of the `openai` engine that is reached without TLS is the user's own, and free."""
    if known := built_in(model):
        return known
    if options.prices:
        return Price(*options.prices)
    if options.engine == "claude":
        return Price(5, 25, assumed=True)
    if options.engine == "openai" and not openai_url(options).lower().startswith("https:"):
        return Price(0, 0)
    return Price(2, 10, assumed=True)


def model_for(options: Options, tier: Tier) -> str:
    """The model's name. `model` alone sets both tiers."""
    if options.engine == "command":
        try:
            return PurePath(shlex.split(options.command or "")[0]).name
        except (ValueError, IndexError):
            return "command"
    named = (options.learn_model if tier == "learn" else None) or options.model
    return named or (DEFAULT_MODELS[tier] if options.engine == "claude" else "default")


def max_tokens(options: Options, tier: Tier, max_output: int, text: str) -> int:
    """The cap on a reply to `text`."""
    if options.engine == "claude":
        # Thinking counts against the cap, and a higher cap than this needs streaming.
        return min(max_output + (2000 if tier == "learn" else 6000), 21_333)
    if context := options.context_tokens:
        return min(max_output, max(context // 4, context - most_tokens(text)))
    return max_output


def prompt_limit(options: Options, tier: Tier) -> int:
    """Characters of system text and prompt that leave room for the schema and the answer."""
    context = options.context_tokens or (8192 if options.engine == "openai" else 64_000)
    fitting = (context - min(context // 4, 12_000) - min(context // 8, 1500)) * 3
    step = price_of(options, model_for(options, tier)).step
    return int(min(fitting, step * 1.8))


def is_batched(options: Options) -> bool:
    return options.batch and options.engine == "claude"


def estimate_tokens(text: str) -> int:
    """A typical count, with a token for each character that is not ASCII."""
    plain = len(text.encode("ascii", "ignore"))
    return math.ceil(plain / CHARACTERS_PER_TOKEN) + len(text) - plain


def most_tokens(text: str) -> int:
    """A count that even dense code stays below, with room for the server's own framing."""
    return len(text.encode("utf-8", "replace")) // 2 + 300


def worst_usage(options: Options, call: Call, *, batch: bool = False) -> Usage:
    price = price_of(options, call.model)
    return price.usage(0, call.max_tokens, cache_write=most_tokens(call.text), batch=batch)
