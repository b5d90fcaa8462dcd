"""Rule 1: find each quote in the event or file that it names."""

import re
from collections.abc import Container, Mapping, Sequence
from itertools import islice, pairwise

from consolidation.changes.model import Evidence
from consolidation.checkout.files import Checkout, Excerpt
from consolidation.checkout.lookups import Lookup, LookupResult
from consolidation.checkout.names import State
from consolidation.checkout.queries import Inspector, Query, locate
from consolidation.checkout.references import Reference, ReferenceKind, references_in
from consolidation.store import events
from consolidation.store.database import Database
from consolidation.text.cues import ASSENT
from consolidation.text.phrases import phrase_pattern
from consolidation.text.sentences import QUOTE_BREAK
from consolidation.text.tokens import split_identifiers, words
from consolidation.transcripts.events import Event, EventKind, Source
from consolidation.verify.evidence import VerifiedEvidence, Witness, evidence_of
from consolidation.verify.findings import CheckoutQuote, Quote
from consolidation.verify.refusals import Refused

# Quotes from sessions

NEAR_EVENTS = 2
"""The events on each side of a quoted one that show what it is about."""
NEAR_CHARACTERS = 800
"""The same for the characters on each side of a quote."""
FARTHEST_RESULT = 8
"""How many events may lie between a call and its result."""
WORDS_OF_A_CLAUSE = 6
"""So many words count as a clause, wherever they were cut from."""
_MOST_WIDENING, _MOST_MATCHES = 200, 20
_LINE_NUMBER = re.compile(r"^\s*(?:\S+:)?\d+[\t→:|]")
"""What a file's listing, or grep, puts before a line."""


def verify_quotes(db: Database, quotes: Sequence[Quote]) -> VerifiedEvidence:
    """Return the quotes as they really stand. Raises `Refused` unless each of them is true.

    A call is the assistant's, and no witness. Quoting one brings its result along.
    """
    stored = events.events_by_id(db, [quote.event for quote in quotes])
    evidence = _find_quotes(quotes, stored)
    cited = {item.event: stored[item.event] for item in evidence}
    witnesses = {
        event.id: (event, events.neighbours(db, event, FARTHEST_RESULT))
        for event in cited.values()
        if event.is_evidence
    }
    for call in (event for event in cited.values() if event.kind is EventKind.CALL):
        near = events.neighbours(db, call, FARTHEST_RESULT)
        result = next((event for event in near if _is_result_of(event, call)), None)
        if result and result.is_evidence and result.id not in witnesses:
            witnesses[result.id] = result, near
            if opening := result.text.strip().partition("\n")[0][:NEAR_CHARACTERS]:
                evidence.append(evidence_of(result, opening))
    return VerifiedEvidence(
        tuple(sorted(evidence, key=lambda item: (item.time, item.event))),
        tuple(_witness(event, near, evidence, cited) for event, near in witnesses.values()),
    )


def _find_quotes(quotes: Sequence[Quote], stored: Mapping[int, Event]) -> list[Evidence]:
    found = set()
    for quote in quotes:
        if (event := stored.get(quote.event)) is None:
            raise Refused("it cites an event that does not exist")
        if event.source is Source.INJECTED or event.rewound:
            raise Refused("it cites injected text or a turn that was taken back")
        widened = (_widen(match) for match in _matches(event.text, quote.text))
        if clauses := next(filter(None, widened), None):
            found.add(evidence_of(event, clauses))
    if quotes and not found:
        raise Refused("a quote is less than a clause")
    return sorted(found, key=lambda item: (item.time, item.event, item.quote))


def _matches(text: str, quote: str) -> list[re.Match[str]]:
    """Find a quote in a text. Engines often add an ellipsis or a sentence's stop to one."""
    quote = quote.strip()
    for spelling in (quote.removeprefix("…").removesuffix("…"), quote.rstrip(".!,;")):
        matches = list(islice(phrase_pattern(spelling).finditer(text), _MOST_MATCHES))
        if matches and words(quote):
            return matches
    raise Refused("a quote is not in the event that it names")


def _widen(match: re.Match[str]) -> str | None:
    """Return the clauses that a match touches, so that no "not" is cut off.

    It is None if the match is too little to count: no whole clause or line, and only a few words.
    """
    text, (start, end) = match.string, match.span()
    low, high = max(start - _MOST_WIDENING, 0), min(end + _MOST_WIDENING, len(text))
    breaks = QUOTE_BREAK.finditer(text, low, high)
    edges = sorted({low, high, *(edge for found in breaks for edge in found.span())})
    touched = [(a, b) for a, b in pairwise(edges) if a < end and b > start]
    count = len(words(match[0]))
    has_whole_clause = count > 1 and any(
        words(text[a:b]) and not words(text[a:start]) and not words(text[end:b]) for a, b in touched
    )
    line_before = _LINE_NUMBER.sub("", text[low:start].rpartition("\n")[2])
    is_whole_line = not words(line_before + text[end:high].partition("\n")[0])
    if has_whole_clause or is_whole_line or count >= WORDS_OF_A_CLAUSE:
        return text[touched[0][0] : touched[-1][1]].strip()
    return None


def _is_result_of(result: Event, call: Event) -> bool:
    is_later = result.kind is EventKind.RESULT and result.position > call.position
    return is_later and bool(result.call) and call.text.startswith(result.call)


def _witness(
    event: Event, near: Sequence[Event], evidence: Sequence[Evidence], cited: Container[int]
) -> Witness:
    """Describe a quoted event. It vouches for the call it answers, or the proposal it accepts."""
    near = [e for e in near if e.source is not Source.INJECTED and not e.rewound]
    vouched = [e for e in near if e.kind is EventKind.CALL and _is_result_of(event, e)][-1:]
    if event.source is Source.USER and ASSENT.match(event.text):
        previous = [e for e in near if e.position < event.position][-1:]
        vouched += [e for e in previous if e.id in cited and e.source is Source.ASSISTANT]
    quotes = [item.quote for item in evidence if item.event == event.id]
    places = [max(event.text.find(quote), 0) for quote in quotes] or [0]
    around = [event.text[max(at - NEAR_CHARACTERS, 0) : at + NEAR_CHARACTERS] for at in places]
    around += [
        f"{e.call} {e.text[:NEAR_CHARACTERS]} {e.text[NEAR_CHARACTERS:][-NEAR_CHARACTERS:]}"
        for e in near
        if 0 < abs(e.position - event.position) <= NEAR_EVENTS
    ]
    around += [item.quote for item in evidence if any(item.event == e.id for e in vouched)]
    return Witness(
        event.source,
        event.time,
        quoted=" ".join(quotes),
        said="\n".join([event.text, event.call, *(e.text for e in vouched)]),
        around=" ".join([event.call, *quotes, *around]),
        event=event.id,
        call=event.call,
        failed=event.error,
    )


# Quotes from the checkout. Each cited query is run again.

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
    commit = line.commit or checkout.last_commit(line.file)
    lines = checkout.current_lines(line.file)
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
