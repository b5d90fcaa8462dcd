"""Run queries on a checkout, and tell on a later night whether their answers have changed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from consolidation.checkout.files import Checkout, Excerpt
from consolidation.checkout.lookups import Lookup, LookupResult, Tool, look_up
from consolidation.checkout.names import Resolution, State
from consolidation.checkout.references import Reference, ReferenceKind
from consolidation.checkout.resolver import Resolver
from consolidation.text.hashing import digest
from consolidation.text.sentences import one_line
from consolidation.text.tokens import words

Query = Reference | Lookup
SHORTEST_PART = 6
"""A quote of fewer characters must be a whole line."""
_PLACE = re.compile(r'^\s*(?:"?\S+?"?:)?\d+:?\s+')
"""The file and line number that a model may copy along with a line."""


@dataclass(frozen=True)
class Observation:
    """One thing that a verdict rests on, with a hash of what was found."""

    query: Query | None
    """None stands for the state of the branches, for a correction that waits for a merge."""
    found: str


class Inspector:
    """Runs queries on one checkout, each once."""

    def __init__(self, checkout: Checkout, *, brief: bool = False) -> None:
        self.checkout = checkout
        self.resolver = Resolver(checkout, brief=brief)
        self._results: dict[Lookup, LookupResult] = {}

    @cached_property
    def on_default_branch(self) -> "Inspector":
        default = self.checkout.on_default_branch
        return self if default is self.checkout else Inspector(default)

    def resolve(self, reference: Reference) -> Resolution:
        return self.resolver.resolve([reference])[reference]

    def run(self, query: Query) -> LookupResult:
        if isinstance(query, Lookup):
            if query not in self._results:
                self._results[query] = look_up(self.checkout, query)
            return self._results[query]
        found = self.resolve(query)
        excerpts = (*found.lines, *filter(None, [found.record]))
        is_unknown = found.state is State.UNKNOWN
        whole = self.checkout.is_whole and not is_unknown
        return LookupResult(str(found.state), excerpts, is_unknown and not excerpts, whole)

    def observe(self, queries: Iterable[Query | None]) -> list[Observation]:
        """Return a hash of what each query finds now."""
        asked = list(dict.fromkeys(queries))
        self.resolver.resolve(query for query in asked if isinstance(query, Reference))
        return [Observation(query, self._hash(query)) for query in asked]

    def stands(self, observation: Observation) -> bool:
        """Whether the same is found now. Lines that have only moved in their file are the same."""
        query = observation.query
        if self._hash(query) == observation.found:
            return True
        if not isinstance(query, Lookup) or query.tool is not Tool.READ:
            return False
        lines, length = self.checkout.current_lines(query.path), query.end - query.start + 1
        return any(digest(*lines[n : n + length]) == observation.found for n in range(len(lines)))

    def _hash(self, query: Query | None) -> str:
        if query is None:
            repositories = self.checkout.on_default_branch.repositories
            return digest(*((r.head.id, sorted(r.branches)) for r in repositories))
        if isinstance(query, Reference):
            found = self.resolve(query)
            state = State.EXISTS if found.state is State.CHANGED else found.state
            return digest(state, found.now, *(line.text for line in found.lines if line.line))
        if query.tool is Tool.READ:
            return digest(*self.checkout.current_lines(query.path)[query.start - 1 : query.end])
        result = self.run(query)
        return digest(result.summary, *sorted((line.file, line.text) for line in result.excerpts))


def commit_query(commit: str) -> Reference:
    return Reference(ReferenceKind.COMMIT, commit)


def locate(excerpts: Sequence[Excerpt], quoted: str) -> list[Excerpt]:
    """Return the excerpt that holds each quoted line, or nothing unless all are found."""
    found = [_holding(excerpts, line) for line in quoted.split("\n") if words(line)]
    return list(dict.fromkeys(filter(None, found))) if all(found) else []


def _holding(excerpts: Sequence[Excerpt], line: str) -> Excerpt | None:
    texts = [(one_line(excerpt.text), excerpt) for excerpt in excerpts]
    for spelling in (line, _PLACE.sub("", line).strip().strip('"')):
        part = one_line(spelling)
        holding = [e for text, e in texts if text == part] or [
            e for text, e in texts if part in text and len(part) >= SHORTEST_PART
        ]
        if holding:
            return holding[0]
    return None


def lines_around(checkout: Checkout, lines: Sequence[Excerpt], reach: int) -> Lookup:
    """Return the look-up that reads these lines of one file, and `reach` more on each side."""
    numbers, path = [line.line for line in lines], lines[0].file
    last = min(max(numbers) + reach, len(checkout.current_lines(path)))
    return Lookup(Tool.READ, path, start=max(min(numbers) - reach, 1), end=last)
