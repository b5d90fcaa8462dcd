"""Show the checkout to a model under short ids, and map its quotes back to the checkout."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from consolidation.checkout.files import Excerpt
from consolidation.checkout.lookups import Lookup, Tool
from consolidation.checkout.names import MANIFESTS, State, is_named
from consolidation.checkout.queries import Inspector, Query, commit_query, locate
from consolidation.checkout.references import Reference, ReferenceKind, references_in
from consolidation.checkout.repository import Commit
from consolidation.engines.model.packing import size, with_ids
from consolidation.memory.notes import Claim
from consolidation.prompts.ahead import Wanted
from consolidation.prompts.check import Need, ShownLine, ShownResult
from consolidation.prompts.questions import Citation
from consolidation.text.shortening import CUT
from consolidation.text.tokens import idf, terms
from consolidation.verify.findings import CheckoutQuote

OUTLINE, RESULT, READING = 1500, 1800, 3600
"""The most bytes of the project's outline, of a look-up's result, and of lines that were read."""
COMMITS = 4
"""Commit subjects that are shown for each section."""


@dataclass(frozen=True)
class CheckoutRow:
    """A reference, a look-up or a commit, with as much of its result as is shown."""

    query: Query
    asked: str
    """The query in words. Empty for a commit."""
    summary: str
    excerpts: tuple[Excerpt, ...]
    cut: int = 0
    """How many excerpts were left out."""

    @cached_property
    def size(self) -> int:
        return size(self.asked + self.summary) + sum(_sizes(self.excerpts))


def to_lookup(asked: Need | Wanted) -> Lookup:
    return Lookup(Tool(asked.tool), asked.path[:300], asked.pattern, asked.start, asked.end)


class CheckoutView:
    """Queries the checkout, and cuts the results down to rows for a prompt."""

    def __init__(self, inspector: Inspector) -> None:
        self.inspector, self.checkout = inspector, inspector.checkout

    def references(self, claims: Iterable[Claim], since: datetime | None) -> list[CheckoutRow]:
        """Return a row for all that the claims name, with what is gone or has changed first."""
        named = (r for claim in claims if self.checkout for r in references_in(claim.text))
        rows = []
        for reference, whole in self.inspector.resolver.resolve(named).items():
            found = whole.since(since)
            if (asked := self.checkout.masked(str(reference))) != str(reference):
                continue
            summary = str(found.state)
            if found.state is State.UNKNOWN:
                summary = "is ignored, elsewhere or not merged"
            elif reference.kind is ReferenceKind.PATH and any(line.line for line in found.lines):
                summary = f"is no tracked path. As text: {summary}"
            elif found.state is State.MISSING and not found.record:
                summary += ", with no commit" + "; nearest" * bool(found.lines)
            lines = (line for line in found.lines if line.text != reference.text.rstrip("/"))
            excerpts = (*lines, *filter(None, [found.record]))
            rows.append(
                (found.state is State.EXISTS, CheckoutRow(reference, asked, summary, excerpts))
            )
        return [row for _, row in sorted(rows, key=lambda entry: entry[0])]

    def look_up(self, lookup: Lookup, room: int) -> CheckoutRow:
        """Run a look-up, and keep at most `room` bytes of its result."""
        result = self.inspector.run(lookup)
        left = min(room, READING if lookup.tool is Tool.READ else RESULT)
        kept = [
            excerpt
            for excerpt, taken in zip(result.excerpts, _sizes(result.excerpts), strict=True)
            if (left := left - taken) >= 0
        ]
        files = [*dict.fromkeys(excerpt.file for excerpt in kept)]
        if lookup.tool is Tool.GREP:
            kept.sort(key=lambda excerpt: (files.index(excerpt.file), excerpt.line))
        partly = "" if result.whole or kept else ", in the part that can be read"
        cut = len(result.excerpts) - len(kept)
        return CheckoutRow(lookup, str(lookup), result.summary + partly, tuple(kept), cut)

    def commits(self, wanted: set[str], since: datetime | None) -> list[CheckoutRow]:
        """Return the commits since then whose subjects share the rarest words with a section."""
        scores: dict[Commit, float] = defaultdict(float)
        for term in sorted(wanted & self._commits_by_term.keys()):
            holding = self._commits_by_term[term]
            for commit in (c for c in holding if not since or c.time > since):
                scores[commit] += idf(len(self.checkout.commits), len(holding))
        best = sorted(scores, key=lambda commit: (-scores[commit], commit.id))[:COMMITS]
        return [CheckoutRow(commit_query(c.id), "", "", (self.checkout.record(c),)) for c in best]

    @cached_property
    def outline(self) -> str:
        """The files at the top, the manifests, and the folders with their number of files."""
        paths = list(self.checkout.files)
        folders = Counter(folder for path in paths for folder in _folders(path))
        top = [path for path in paths if "/" not in path][:40]
        manifests = [path for path in paths if "/" in path and is_named(path, MANIFESTS)][:10]
        ranked = sorted(folders, key=lambda folder: (folder.startswith("."), -folders[folder]))
        left = OUTLINE
        entries = [*top, *manifests, *(f"{folder}/({folders[folder]})" for folder in ranked)]
        shown = " ".join(sorted(entry for entry in entries if (left := left - len(entry) - 1) >= 0))
        is_part = any(repository.inside for repository in self.checkout.repositories)
        return shown + " - a part of a larger repository, whose rest is not shown" * is_part

    @cached_property
    def _commits_by_term(self) -> dict[str, list[Commit]]:
        holding = defaultdict(list)
        for commit in self.checkout.commits:
            for term in terms(commit.subject):
                holding[term].append(commit)
        return dict(holding)


class CheckoutContext:
    """The rows of one request: references as `r1`, look-ups as `l1`, and all commits as `l0`."""

    def __init__(self, rows: Iterable[CheckoutRow]) -> None:
        unique = list({row.query: row for row in rows}.values())
        commits = [row for row in unique if not row.asked]
        self._commits = sorted(commits, key=lambda row: row.excerpts[0].text.partition(" ")[2])
        references = with_ids(
            "r", (r for r in unique if r.asked and isinstance(r.query, Reference))
        )
        lookups = with_ids("l", (row for row in unique if isinstance(row.query, Lookup)))
        self._rows = references | lookups
        self.commits = [row.excerpts[0].text for row in self._commits]
        self.references = [_shown(name, row) for name, row in references.items()]
        self.lookups = [_shown(name, row) for name, row in lookups.items()]

    def is_cited(self, citation: Citation) -> bool:
        name = citation.event.strip().lower()
        return name in self._rows or (name == "l0" and bool(self._commits))

    def quotes(self, citations: Iterable[Citation]) -> tuple[CheckoutQuote, ...]:
        """Turn the citations of these rows into quotes, and pass over any other."""
        return tuple(q for cited in filter(self.is_cited, citations) for q in self._quotes(cited))

    def _quotes(self, citation: Citation) -> Iterator[CheckoutQuote]:
        """Yield a quote for each line. A true line under the wrong id is given the right one."""
        named = self._rows.get(citation.event.strip().lower())
        rows = [*filter(None, [named]), *self._commits, *self._rows.values()]
        text = citation.text.replace(CUT, "\n").strip()
        if named and text in ("", named.summary, named.asked, f"{named.asked} {named.summary}"):
            yield CheckoutQuote(named.query)
            return
        for line in filter(str.strip, text.split("\n")) if text else ["-"]:
            holder = next((row for row in rows if locate(row.excerpts, line)), None)
            if not holder and any(line == e.file for row in rows for e in row.excerpts):
                yield CheckoutQuote(Reference(ReferenceKind.PATH, line), line)
            elif any(map(str.isalnum, line)) or not text:
                yield CheckoutQuote((holder or rows[0]).query, line)


def _sizes(excerpts: Sequence[Excerpt]) -> Iterator[int]:
    """Yield the bytes of each excerpt. A file's path is shown once for all its lines."""
    files = set()
    for excerpt in excerpts:
        is_first = excerpt.line and excerpt.file not in files
        files.add(excerpt.file)
        yield size(excerpt.text) - 10 + (size(excerpt.file) if is_first else 0)


def _shown(name: str, row: CheckoutRow) -> ShownResult:
    lines = [ShownLine(excerpt.file, excerpt.line, excerpt.text) for excerpt in row.excerpts]
    return ShownResult(name, row.asked, row.summary, lines, row.cut)


def _folders(path: str) -> Iterator[str]:
    while (path := posixpath.dirname(path)).strip("./"):
        yield path
