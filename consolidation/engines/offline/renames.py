"""Correct the paths that git's own record shows to be renamed, and flag those that it deleted."""

from collections.abc import Iterator, Sequence

from consolidation.changes.model import Verdict
from consolidation.checkout.queries import Inspector
from consolidation.checkout.references import Kind, references_in
from consolidation.checkout.resolution import State
from consolidation.engines.protocol import CheckoutQuote, Due, Finding


def findings(inspector: Inspector, due: Sequence[Due]) -> Iterator[Finding]:
    if not inspector.checkout:
        return
    named = {claim: references_in(claim.text) for item in due for claim in item.claims}
    dates = {key: dated for item in due for key, dated in item.dates.items()}
    table = inspector.resolver.resolve(r for own in named.values() for r in own)
    for claim, references in named.items():
        for reference in (r for r in references if r.kind is Kind.PATH):
            found = table[reference]
            if not (found.record and found.commit and dates[claim.key].yields_to(found.commit)):
                continue
            lines = (CheckoutQuote(reference, found.record.text),)
            if found.state is State.RENAMED:
                new = claim.text.replace(reference.text, found.now)
                reason = f"A commit renamed {reference} to {found.now}."
                yield Finding(claim, Verdict.OUTDATED, reason, replacement=new, lines=lines)
