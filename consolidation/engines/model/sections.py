"""Cut the notes that are due into sections, and track each through its rounds of look-ups."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import groupby
from operator import attrgetter

from consolidation.checkout.lookups import Lookup, Tool
from consolidation.engines.model.checkout import CheckoutRow, CheckoutView
from consolidation.engines.model.events import EventLine, total_size
from consolidation.engines.model.notes import claim_text, masked_span
from consolidation.engines.model.packing import fit, pack, size
from consolidation.engines.protocol import JudgedClaims, NoteToCheck
from consolidation.memory import Memory
from consolidation.memory.notes import Claim, Note, Part
from consolidation.night_context import NightContext
from consolidation.text.tokens import terms
from consolidation.verify.findings import ClaimDate, Finding

MOST_CLAIMS = 36
heading_of = attrgetter("path", "headings")
"""What the notes under one heading share."""
HEADING = 200
"""Bytes of a section's heading."""
MARGIN = 12
"""Lines that are read on each side of those that a verdict rested on, which may have moved."""


@dataclass(frozen=True, eq=False)
class CheckSection:
    """Claims that are judged together: a note, the notes under one heading, or a part of those."""

    notes: Sequence[NoteToCheck]
    shown: Sequence[Claim]
    claims: Sequence[Claim]
    """Those of `shown` that are to be judged. The rest is context."""

    @property
    def note(self) -> Note:
        """The first note, which gives the section its title."""
        return self.notes[0].note

    @property
    def seen(self) -> int:
        """The id of the last event that all its claims were judged against."""
        return min(due.seen for due in self.notes)

    @property
    def ties(self) -> list[str]:
        """The sessions that learn found to bear on it."""
        return [session for due in self.notes for session in due.ties]

    @property
    def is_new(self) -> bool:
        """Whether it has a claim that this model has never judged."""
        return any(claim.key in due.new for due in self.notes for claim in self.claims)

    @property
    def is_ours(self) -> bool:
        """Whether our own change wrote it, from evidence that has been weighed already."""
        return all(self.dates[claim.key].is_reviewed for claim in self.claims)

    @cached_property
    def dates(self) -> dict[str, ClaimDate]:
        return {key: date for due in self.notes for key, date in due.dates.items()}

    @cached_property
    def date(self) -> ClaimDate:
        """The date of its claim that the most evidence could overturn."""
        own = (self.dates[claim.key] for claim in self.claims)
        return min(own, key=lambda date: (date.firm, date.since))

    @property
    def since(self) -> datetime | None:
        """The time from which evidence can overturn it. None if evidence of any age can."""
        return self.date.since if self.date.firm else None

    @cached_property
    def terms(self) -> set[str]:
        return terms(" ".join([self.note.title, *(claim.text for claim in self.claims)]))

    @property
    def queries(self) -> list[str]:
        """What to search for: each claim, and the title, which a sentence may take for granted."""
        return [*(claim.text[:500] for claim in self.claims), self.note.title]


def by_note(notes: Sequence[NoteToCheck], room: int) -> Iterator[CheckSection]:
    """Yield each note by itself, which is the unit for deciding what needs judging."""
    for due in notes:
        yield from _cut([due], due.note.claims, {claim.key for claim in due.claims}, room)


def by_heading(
    memory: Memory, notes: Sequence[NoteToCheck], keys: Collection[str], room: int
) -> Iterator[CheckSection]:
    """Yield the claims with these keys, each among all the notes under its heading."""
    by_id = {due.note.id: due for due in notes}
    for _, group in groupby(memory.notes, heading_of):
        members = list(group)
        if due := [by_id[note.id] for note in members if note.id in by_id]:
            yield from _cut(due, [claim for note in members for claim in note.claims], keys, room)


def _cut(
    notes: Sequence[NoteToCheck], claims: Sequence[Claim], keys: Collection[str], room: int
) -> Iterator[CheckSection]:
    """Yield sections of at most `room` bytes, leaving out those with no claim to judge."""
    by_id = {due.note.id: due for due in notes}
    for shown in pack(claims, lambda claim: size(claim.text), room, MOST_CLAIMS):
        if judged := [claim for claim in shown if claim.key in keys and claim.note in by_id]:
            owners = dict.fromkeys(claim.note for claim in judged)
            yield CheckSection([by_id[note] for note in owners], shown, judged)


@dataclass(eq=False)
class SectionState:
    """What is known of a section while it is judged. Each answer updates it."""

    section: CheckSection
    texts: list[tuple[Claim | None, str]]
    """Its claims, and the words between them, such as headings."""
    evidence: list[EventLine]
    others: dict[Note, str]
    """Notes elsewhere that it may contradict. Only the first round shows them."""
    open: list[Claim] = field(init=False)
    """The claims that have no finding yet."""
    lookups: dict[Lookup, set[str]] = field(default_factory=dict)
    """In the order asked, each with the keys of the claims that it is for."""
    searches: dict[str, list[EventLine]] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    size: int = 0
    """The bytes of its own texts in the next request."""
    lines: list[EventLine] = field(default_factory=list)
    rows: list[CheckoutRow] = field(default_factory=list)
    """These and `lines` are what the next request shows. Sections may share them."""

    def __post_init__(self) -> None:
        """Open every claim, and begin with the look-ups that its last verdict rested on."""
        self.open = list(self.section.claims)
        earlier = {key: found for due in self.section.notes for key, found in due.lookups.items()}
        for claim in self.open:
            for lookup in earlier.get(claim.key, ()):
                self.lookups.setdefault(_widened(lookup), set()).add(claim.key)

    @property
    def result(self) -> JudgedClaims:
        lookups = {
            claim.key: tuple(lookup for lookup, keys in self.lookups.items() if claim.key in keys)
            for claim in self.section.claims
        }
        return JudgedClaims(tuple(self.section.claims), tuple(self.findings), lookups)


def section_texts(
    context: NightContext, section: CheckSection, room: int
) -> Iterator[tuple[Claim | None, str]]:
    """Yield each claim in at most `room` bytes, and the words between the claims of a note."""
    ends: dict[str, int] = {}
    for claim in section.shown:
        note = context.memory.by_id[claim.note]
        if claim.part is Part.BODY:
            position = ends.get(note.id, note.start if claim == note.claims[0] else claim.start)
            if any(map(str.isalpha, note.text[position - note.start : claim.start - note.start])):
                between = masked_span(context, note.path, position, claim.start)
                yield None, fit(between.strip(), 120)
            ends[note.id] = claim.end
        yield claim, fit(claim_text(context, claim), room)


def choose_shown(state: SectionState, view: CheckoutView, room: int) -> None:
    """Choose the events and rows that the next request shows, in at most `room` bytes.

    The latest searches and look-ups are served first, since the answer waits for them.
    """
    texts = (*(text for _, text in state.texts), *state.others.values())
    state.size = HEADING + sum(map(size, texts))
    section, left = state.section, room - state.size
    found = [line for lines in reversed(state.searches.values()) for line in lines]
    lines = list(dict.fromkeys([*found, *state.evidence]))
    while lines and total_size(lines) > (left // 3 if view.checkout else left):
        lines.pop()
    left -= total_size(lines)

    keys = {claim.key for claim in state.open}
    lookups = [lookup for lookup, asked in state.lookups.items() if asked & keys]
    table = view.references(state.open, section.since)
    if section.is_new and not lookups:
        table += view.commits(section.terms, section.since)
    share = left // 3 if lookups else left
    rows = [row for row in table if (share := share - row.size) >= 0]
    left -= sum(row.size for row in rows)

    results = []
    for done, lookup in enumerate(reversed(lookups)):
        row = view.look_up(lookup, 2 * left // (len(lookups) - done + 1) - size(str(lookup)) - 60)
        if row.size <= left:
            results.append(row)
            left -= row.size
    state.lines, state.rows = lines, rows + results[::-1]


def _widened(lookup: Lookup) -> Lookup:
    if lookup.tool is not Tool.READ:
        return lookup
    return replace(lookup, start=max(lookup.start - MARGIN, 1), end=lookup.end + MARGIN)
