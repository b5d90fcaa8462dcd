"""Rules 1 and 3 for the checkout: run each cited query again, and find the quotes in its files."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from consolidation.changes.model import Evidence
from consolidation.checkout.files import Checkout, Excerpt
from consolidation.checkout.lookups import Lookup, Result, Tool
from consolidation.checkout.queries import Inspector, Query, locate
from consolidation.checkout.references import Kind, Reference, references_in
from consolidation.checkout.resolution import State
from consolidation.checkout.roles import Role, role
from consolidation.memory.layout import Layout
from consolidation.text.words import literals, normal, terms
from consolidation.transcripts.events import Source
from consolidation.verify.evidence import CitedEvent, VerifiedEvidence, subject
from consolidation.verify.findings import CheckoutQuote, ClaimDate, Finding
from consolidation.verify.quotes import Refused

REACH = 8
"""Lines on each side of a quoted one that show what it is about."""
LONGEST_FILE = 100_000
"""Characters of a quoted file whose words an edit may use."""
_CAMEL = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Za-z])(?=\d)")


class Unsettled(Refused):
    """Another branch, or work that is not committed, stands against a finding for now."""


def hear_checkout(inspector: Inspector, quotes: Sequence[CheckoutQuote]) -> VerifiedEvidence:
    """Raises `Refused` unless every quote is true."""
    heard = dict.fromkeys(pair for quote in quotes for pair in _heard(inspector, quote))
    return VerifiedEvidence(tuple(dict.fromkeys(e for e, _ in heard)), tuple(w for _, w in heard))


def bears_on(layout: Layout, finding: Finding) -> bool:
    """Whether the checkout is evidence for the claim. In a file that projects share, it is not.

    Raises `Refused` if it is not, and the finding quotes nothing else.
    """
    shared = finding.claim.path in layout.shared
    if shared and not finding.quotes:
        raise Refused("several projects share this file, so one checkout does not correct it")
    return not shared


def dropped_references(inspector: Inspector, old: str, new: str) -> list[CheckoutQuote]:
    """Git's own record of each thing that an edit takes out, and that a commit took out too."""
    gone = inspector.resolver.resolve(r for r in references_in(old) if r.text not in new)
    return [
        CheckoutQuote(reference, found.record.text)
        for reference, found in gone.items()
        if found.record and found.state in (State.MISSING, State.RENAMED)
    ]


def prove_absence(
    inspector: Inspector, claim: str, dated: ClaimDate, queries: Sequence[Query]
) -> bool:
    """Whether queries that found nothing show the claim to be false by themselves.

    Mere absence does not: the thing may be an example, another project's, or not pulled yet.
    Raises `Refused` if they are no reason even to doubt it.
    """
    if not (queries := [query for query in queries if _looks_for(query, claim)]):
        raise Refused("its look-up is not for anything that the claim says")
    if any(_was_there(inspector, claim, query) for query in queries):
        return True
    named = [str(reference) for reference in references_in(claim)]
    if not (queries := [q for q in queries if any(_looks_for(q, name) for name in named)]):
        raise Refused("it rests on the absence of something that the project never had")
    is_ahead = dated.firm and dated.time > inspector.checkout.head.time
    return not is_ahead and any(_is_nowhere(inspector, query) for query in queries)


def _was_there(inspector: Inspector, claim: str, query: Query) -> bool:
    """Whether history shows it in the file that the claim names, or in code that has it no more."""
    if isinstance(query, Reference):
        return inspector.resolve(query).commit is not None
    past = inspector.run(replace(query, tool=Tool.HISTORY))
    if query.tool is Tool.LIST:
        return not query.pattern and bool(past.excerpts)
    if query.path and normal(query.path.rstrip("/").rpartition("/")[2]) in normal(claim):
        return any(line.file for line in past.excerpts)
    in_code = any(line.file and role(line.file) is Role.CODE for line in past.excerpts)
    return in_code and _is_nowhere(inspector, query)


def _is_nowhere(inspector: Inspector, query: Query) -> bool:
    if isinstance(query, Reference) or query.tool is Tool.LIST:
        return inspector.run(query).whole
    anywhere = inspector.run(replace(query, tool=Tool.GREP, path=""))
    return anywhere.whole and all(role(line.file) > Role.CODE for line in anywhere.excerpts)


def require_default_branch(inspector: Inspector, witnesses: Sequence[CitedEvent]) -> None:
    """Raises `Unsettled` unless the default branch shows what HEAD does."""
    default = inspector.on_default_branch
    for witness in witnesses if default is not inspector else ():
        if witness.query and not _agrees(inspector, default, witness.query, witness.excerpt):
            raise Unsettled("the checkout is on a side branch, and the default branch differs")


def require_merged(
    inspector: Inspector, old: str, new: str, witnesses: Sequence[CitedEvent]
) -> None:
    """Raises `Unsettled` if work that is not merged yet says what the edit would take out."""
    dropped = subject(_spaced(old)) - subject(_spaced(new))
    for witness in witnesses:
        for work in inspector.resolver.unmerged:
            if not witness.query or not work.is_open_at(witness.time):
                continue
            if not (line := witness.excerpt):
                holds = witness.is_absence and _looks_for(
                    witness.query, f"{work.path}\n{work.added}"
                )
            elif line.file == work.path:
                now = "\n".join(inspector.checkout.current_lines(line.file))
                kept = line.text if line.text in work.removed else now
                holds = bool(dropped & terms(_spaced(work.added)) - terms(_spaced(kept)))
            else:
                holds = False
            if holds:
                raise Unsettled("work that is not merged or pulled yet agrees with the note")


def shows_another_value(claim: str, witnesses: Sequence[CitedEvent]) -> bool:
    """Whether quoted lines that are meant to confirm the claim have only other numbers."""
    theirs = _numbers(" ".join(witness.quoted for witness in witnesses))
    return bool(theirs and (own := _numbers(claim)) and not own & theirs)


def _heard(inspector: Inspector, quote: CheckoutQuote) -> Iterator[tuple[Evidence, CitedEvent]]:
    checkout, query = inspector.checkout, quote.query
    result = inspector.run(query)
    if result.failed:
        raise Refused("it cites a look-up that failed, or something that the checkout cannot show")
    if not quote.text:
        yield _outcome(checkout, query, result)
        return
    if not (lines := locate(result.excerpts, quote.text)):
        raise Refused("a quote is not in the file or look-up that it names")
    for line in lines:
        yield _line(checkout, query, line)


def _line(checkout: Checkout, query: Query, line: Excerpt) -> tuple[Evidence, CitedEvent]:
    commit = line.commit or checkout.last_commit(line.file)
    near = checkout.current_lines(line.file)[max(line.line - 1 - REACH, 0) : line.line + REACH]
    said = _with_words(f"{line.file} {line.text}")
    around = _with_words(" ".join(text[:300] for text in near)) if line.line else ""
    evidence = Evidence(
        source=Source.PROJECT,
        quote=line.text,
        time=commit.time,
        file=checkout.masked(line.file),
        line=line.line,
        commit=commit.id,
    )
    is_past = isinstance(query, Lookup) or query.kind is Kind.COMMIT
    return evidence, CitedEvent(
        Source.PROJECT,
        commit.time,
        line.text,
        said,
        f"{said} {around}",
        query=query,
        excerpt=line,
        is_present=not (line.commit and is_past),
        file_text="\n".join(checkout.current_lines(line.file))[:LONGEST_FILE],
    )


def _outcome(checkout: Checkout, query: Query, result: Result) -> tuple[Evidence, CitedEvent]:
    """That a query found nothing, or how much it found. Its own pattern vouches for no value."""
    is_absence = result.summary == State.MISSING or not result.excerpts
    if isinstance(query, Reference):
        quote = f"{query} is {'not ' * is_absence}in the project"
    else:
        quote = f"{query}: {result.summary}"
    head, quote = checkout.head, checkout.masked(quote)
    evidence = Evidence(source=Source.PROJECT, quote=quote, time=head.time, commit=head.id)
    found = " ".join(f"{line.file} {line.text}" for line in result.excerpts)
    return evidence, CitedEvent(
        Source.PROJECT,
        head.time,
        result.summary,
        result.summary,
        _with_words(f"{quote} {found}" if is_absence else found),
        query=query,
        is_present=True,
        is_absence=is_absence,
    )


def _looks_for(query: Query, text: str) -> bool:
    if isinstance(query, Reference):
        return query.text in text
    if query.pattern:
        return query.matches(text)
    return query.path.rstrip("/*").rpartition("/")[2] in text


def _agrees(here: Inspector, default: Inspector, query: Query, line: Excerpt | None) -> bool:
    if line and line.line:
        return any(line.text in text for text in default.checkout.current_lines(line.file))
    if line and line.commit:
        return line.commit in default.checkout.commits
    if line:
        return line in default.run(query).excerpts
    return here.run(query).summary == default.run(query).summary


def _numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+", " ".join(literals(text))))


def _spaced(text: str) -> str:
    return _CAMEL.sub(" ", text)


def _with_words(code: str) -> str:
    """The code, followed by the words that its names are made of."""
    return f"{code} {_spaced(code)}"
