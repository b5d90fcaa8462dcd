"""Which model answers, how much it can read, and what it charges."""

import math

from consolidation.llm.price_list import Price
from consolidation.llm.providers import provider_for
from consolidation.llm.request import Call, Tier
from consolidation.options import Options
from consolidation.store.usage import Usage

CHARACTERS_PER_TOKEN = 2.5
"""With Claude's current tokenizer."""


def price_of(options: Options, model: str) -> Price:
    return provider_for(options).price(model)


def model_for(options: Options, tier: Tier) -> str:
    return provider_for(options).model(tier)


def prompt_limit(options: Options, tier: Tier) -> int:
    """Characters of system text and prompt that leave room for the schema and the answer."""
    provider = provider_for(options)
    fitting = (provider.context - provider.reply_room - min(provider.context // 8, 1500)) * 3
    step = provider.price(provider.model(tier)).step
    return int(min(fitting, step * 1.8))


def is_batched(options: Options) -> bool:
    return options.batch and provider_for(options).has_batches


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
