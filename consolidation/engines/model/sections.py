"""A section while it is judged: its open claims, its evidence, and what was looked up for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from consolidation.checkout.lookups import Lookup
from consolidation.engines.model.cases import Case
from consolidation.engines.model.evidence import weight
from consolidation.engines.model.project import Project, Row
from consolidation.engines.model.requests import size
from consolidation.engines.model.shrinking import Line, claim_text, fitted, masked_span
from consolidation.engines.protocol import Checked
from consolidation.memory.notes import Claim, Note, Part
from consolidation.night_context import NightContext
from consolidation.verify.findings import Finding

HEADING = 200
"""Bytes of a section's heading."""


@dataclass(eq=False)
class Section:
    case: Case
    texts: list[tuple[Claim | None, str]]
    """Its claims, and the words between them, such as headings."""
    evidence: list[Line]
    others: dict[Note, str]
    open: list[Claim]
    """The claims that have no finding yet."""
    lookups: dict[Lookup, set[str]] = field(default_factory=dict)
    """In the order asked, each with the keys of the claims that it is for."""
    searches: dict[str, list[Line]] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    @property
    def checked(self) -> Checked:
        lookups = {
            claim.key: tuple(lookup for lookup, keys in self.lookups.items() if claim.key in keys)
            for claim in self.case.claims
        }
        return Checked(tuple(self.case.claims), tuple(self.findings), lookups)


@dataclass(frozen=True)
class CheckInput:
    """All that one request shows for a section."""

    section: Section
    lines: list[Line]
    rows: list[Row]
    size: int
    """Without the events and rows, which sections share."""


def texts_of(context: NightContext, case: Case, room: int) -> Iterator[tuple[Claim | None, str]]:
    """Each claim in at most `room` bytes, and the words between the claims of a note."""
    ends: dict[str, int] = {}
    for claim in case.shown:
        note = context.memory.by_id[claim.note]
        if claim.part is Part.BODY:
            position = ends.get(note.id, note.start if claim == note.claims[0] else claim.start)
            if any(map(str.isalpha, note.text[position - note.start : claim.start - note.start])):
                between = masked_span(context, note.path, position, claim.start)
                yield None, fitted(between.strip(), 120)
            ends[note.id] = claim.end
        yield claim, fitted(claim_text(context, claim), room)


def brief_of(section: Section, project: Project, room: int) -> CheckInput:
    """In at most `room` bytes. The latest look-ups come first, as the answer waits for them."""
    texts = (*(text for _, text in section.texts), *section.others.values())
    own = HEADING + sum(map(size, texts))
    left = room - own
    found = [line for lines in reversed(section.searches.values()) for line in lines]
    lines = _fitting([*found, *section.evidence], left // 3 if project.checkout else left)
    left -= weight(lines)
    table = project.references(section.open, section.case.since)
    keys = {claim.key for claim in section.open}
    lookups = [lookup for lookup, asked in section.lookups.items() if asked & keys]
    if section.case.is_new and not lookups:
        table += project.commits(section.case.terms, section.case.since)
    share = left // 3 if lookups else left
    rows = [row for row in table if (share := share - row.size) >= 0]
    left -= sum(row.size for row in rows)
    results = []
    for done, lookup in enumerate(reversed(lookups)):
        row = project.result(lookup, 2 * left // (len(lookups) - done + 1) - size(str(lookup)) - 60)
        if row.size <= left:
            results.append(row)
            left -= row.size
    return CheckInput(section, lines, rows + results[::-1], own)


def _fitting(lines: Sequence[Line], room: int) -> list[Line]:
    kept = list(dict.fromkeys(lines))
    while kept and weight(kept) > room:
        kept.pop()
    return kept
