"""Rule 1 for the checkout: run each cited query again, and find the quote in what it gives."""

from collections.abc import Sequence

from consolidation.changes.model import Evidence
from consolidation.checkout.files import Checkout, Excerpt
from consolidation.checkout.lookups import Lookup, LookupResult
from consolidation.checkout.queries import Inspector, Query, locate
from consolidation.checkout.references import Reference, ReferenceKind, references_in
from consolidation.checkout.resolution import State
from consolidation.text.tokens import split_identifiers
from consolidation.transcripts.events import Source
from consolidation.verify.evidence import VerifiedEvidence, Witness
from consolidation.verify.findings import CheckoutQuote
from consolidation.verify.refusals import Refused

NEAR_LINES = 8
"""The lines on each side of a quoted one that show what it is about."""
LONGEST_FILE = 100_000
"""The characters of a quoted file whose words an edit may use."""


def verify_checkout_quotes(
    inspector: Inspector, quotes: Sequence[CheckoutQuote]
) -> VerifiedEvidence:
    """Return the quoted lines as they really stand. Raises `Refused` unless each quote is true."""
    found: list[tuple[Evidence, Witness]] = []
    for quote in quotes:
        result = inspector.run(quote.query)
        if result.failed:
            raise Refused(
                "it cites a look-up that failed, or something that the checkout cannot show"
            )
        if not quote.text:
            found.append(_cite_outcome(inspector.checkout, quote.query, result))
        elif lines := locate(result.excerpts, quote.text):
            found += (_cite_line(inspector.checkout, quote.query, line) for line in lines)
        else:
            raise Refused("a quote is not in the file or look-up that it names")
    evidence = dict.fromkeys(item for item, _ in found)
    return VerifiedEvidence(tuple(evidence), tuple(witness for _, witness in dict.fromkeys(found)))


def removal_records(inspector: Inspector, old: str, new: str) -> list[CheckoutQuote]:
    """Quote git's own record of each thing that an edit takes out, if a commit took it out too."""
    dropped = inspector.resolver.resolve(r for r in references_in(old) if r.text not in new)
    return [
        CheckoutQuote(reference, found.record.text)
        for reference, found in dropped.items()
        if found.record and found.state in (State.MISSING, State.RENAMED)
    ]


def _cite_line(checkout: Checkout, query: Query, line: Excerpt) -> tuple[Evidence, Witness]:
    commit, lines = (
        line.commit or checkout.last_commit(line.file),
        checkout.current_lines(line.file),
    )
    near = lines[max(line.line - 1 - NEAR_LINES, 0) : line.line + NEAR_LINES]
    said = _with_words(f"{line.file} {line.text}")
    around = _with_words(" ".join(text[:300] for text in near)) if line.line else ""
    is_history = line.commit and (isinstance(query, Lookup) or query.kind is ReferenceKind.COMMIT)
    evidence = Evidence(
        source=Source.PROJECT,
        quote=line.text,
        time=commit.time,
        file=checkout.masked(line.file),
        line=line.line,
        commit=commit.id,
    )
    return evidence, Witness(
        Source.PROJECT,
        commit.time,
        quoted=line.text,
        said=said,
        around=f"{said} {around}",
        query=query,
        excerpt=line,
        file_text="\n".join(lines)[:LONGEST_FILE],
        is_present=not is_history,
    )


def _cite_outcome(
    checkout: Checkout, query: Query, result: LookupResult
) -> tuple[Evidence, Witness]:
    """Cite that a query found nothing, or how much. Its own pattern vouches for no value."""
    is_absence = result.summary == State.MISSING or not result.excerpts
    if isinstance(query, Reference):
        quote = f"{query} is {'not ' if is_absence else ''}in the project"
    else:
        quote = f"{query}: {result.summary}"
    head, quote = checkout.head, checkout.masked(quote)
    found = " ".join(f"{line.file} {line.text}" for line in result.excerpts)
    return Evidence(source=Source.PROJECT, quote=quote, time=head.time, commit=head.id), Witness(
        Source.PROJECT,
        head.time,
        quoted=result.summary,
        said=result.summary,
        around=_with_words(f"{quote} {found}" if is_absence else found),
        query=query,
        is_present=True,
        is_absence=is_absence,
    )


def _with_words(code: str) -> str:
    """Return the code, followed by the words that its identifiers are made of."""
    return f"{code} {split_identifiers(code)}"
