"""Price tokens, from the price list that the genai-prices package ships."""

import math
from dataclasses import dataclass
from functools import cache

from consolidation.store.usage import Usage

CACHE_WRITE, CACHE_READ, BATCH = 1.25, 0.1, 0.5
"""Shares of the usual price. A listed model has its own for the cache."""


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
    """Look up a model's price at this seller or address, or with neither, at its maker."""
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
