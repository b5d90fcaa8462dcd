"""Observe what each verdict rests on in the checkout, to judge it again when that changes."""

from collections.abc import Iterable, Iterator, Sequence

from consolidation.checkout.lookups import Lookup, Tool
from consolidation.checkout.queries import Inspector, Observation, Query, lines_around, locate
from consolidation.checkout.references import references_in
from consolidation.engines.protocol import JudgedClaims, NoteToCheck
from consolidation.memory.notes import Claim
from consolidation.verify.findings import CheckoutQuote

MARGIN = 2
"""Lines beside a quoted one that a verdict rests on too, so that a list which grows is seen."""


def observe_basis(
    inspector: Inspector, due: Sequence[NoteToCheck], answers: Sequence[JudgedClaims]
) -> dict[str, list[Observation]]:
    """Return the basis of each verdict by claim key. A verdict that stands keeps its old one."""
    new = {key for item in due for key in item.new}
    queries = {
        claim.key: _queries(inspector, claim, answer) if inspector.checkout else []
        for answer in answers
        for claim in answer.claims
        if answer.lookups is not None or claim.key in new
    }
    inspector.observe(query for own in queries.values() for query in own)  # In one pass.
    return {key: inspector.observe(own) for key, own in queries.items()}


def _queries(inspector: Inspector, claim: Claim, answer: JudgedClaims) -> list[Query]:
    """Return the claim's references, and what was cited or else looked up for it."""
    cited = [line for f in answer.findings if f.claim.key == claim.key for line in f.lines]
    looked_up = map(CheckoutQuote, (answer.lookups or {}).get(claim.key, ()))
    return [*references_in(claim.text), *_narrowed(inspector, cited or looked_up)]


def _narrowed(inspector: Inspector, quotes: Iterable[CheckoutQuote]) -> Iterator[Query]:
    """Yield each query, but of a file only the quoted lines. History never changes."""
    for quote in quotes:
        tool = quote.query.tool if isinstance(quote.query, Lookup) else None
        if tool is Tool.READ and (lines := inspector.run(quote.query).excerpts):
            yield lines_around(inspector.checkout, locate(lines, quote.text) or lines, MARGIN)
        elif tool not in (Tool.READ, Tool.HISTORY):
            yield quote.query
