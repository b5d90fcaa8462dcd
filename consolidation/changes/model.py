"""A change: frozen data that preview, apply and undo all consume."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, ConfigDict

from consolidation.transcripts.events import Source

PAGE_SLOT, LIST_SLOT = "page:", "list:"
"""`PAGE_SLOT` alone is the whole wiki. With a path after it, it is a page that someone edited."""
REFRESH = "refresh"
"""The `engine` of a change that renders the wiki again after something was forgotten."""
PERSON, AGENT = "person", "agent"
"""The `engine` of an edit made on review, and of a write made by a live agent."""


class Kind(StrEnum):
    """In the order in which a person should see them: riskiest first."""

    RETIRE = "retire"
    REWRITE = "rewrite"
    MERGE = "merge"
    ADD = "add"
    FLAG = "flag"
    REPAIR = "repair"
    INJECT = "inject"
    PAGE = "page"


CORRECTIONS = (Kind.REWRITE, Kind.RETIRE)
DOUBTS = (*CORRECTIONS, Kind.FLAG)


class Status(StrEnum):
    PROPOSED = "proposed"
    APPLIED = "applied"
    REJECTED = "rejected"
    UNDONE = "undone"
    CONFLICT = "conflict"
    SUPERSEDED = "superseded"


class Verdict(StrEnum):
    """Worst first."""

    WRONG = "wrong"
    """It never held."""
    OUTDATED = "outdated"
    """It held once."""
    DISPUTED = "disputed"
    SUPPORTED = "supported"
    UNVERIFIED = "unverified"


class Hold(StrEnum):
    """What keeps a night from applying a change by itself."""

    NONE = "none"
    UNLESS_ALL = "unless-all"
    """Only `--apply all` does: the first restructuring of an index."""
    ALWAYS = "always"
    """A person must: an instruction file, or a page that someone edited."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, defer_build=True)


class Place(Record):
    """Where an edit stands in its file. It holds hashes, so there is nothing in it to forget."""

    headings: tuple[str, ...]
    labels: tuple[str, ...] = ()
    """Lines of one word that it is nested under, such as `Staging:`."""
    lead_in: tuple[str, ...] = ()
    """The phrases before it in its own paragraph or item, and in those that it is nested under."""


class Edit(Record):
    """Replace `old` by `new` in one file. `changes.edits` builds these."""

    path: str
    old: str | None
    """None creates the file. If it equals `new`, the edit only requires the text to be there."""
    new: str | None
    """None deletes the file."""
    before: str = ""
    after: str = ""
    """Neighbouring text that tells this place from others like it."""
    place: Place | None = None
    """With None, the text may stand anywhere in the file."""
    checksum: str = ""
    """To delete a file, its bytes must have this hash. An edited one with it gets `mode` back."""
    verbatim: bool = False
    """`new` has its own line ends: it is what an undo puts back."""
    encoding: str = "utf-8"
    mode: int | None = None
    """How a file was saved before it was deleted, or was closed to other users."""


class Evidence(Record):
    """A quote from a session or the checkout. It is kept with the change, and outlives both."""

    session: str = ""
    source: Source
    quote: str
    time: datetime
    event: int = 0
    position: int = 0
    file: str = ""
    line: int = 0
    """Where the quote stands at `commit`. 0 for git's own record, or the result of a look-up."""
    commit: str = ""

    @property
    def origin(self) -> tuple[int, str, str]:
        """The same for quotes from one event, and for one line of a file at any commit."""
        return self.event, self.file, self.quote if self.commit else ""


class Revision(Record):
    """What a correction or flag says of one claim. Applied ones are the notes' history."""

    path: str
    claim: str
    old: str
    new: str | None
    """Empty if the claim is withdrawn, None if it is only doubted."""
    verdict: Verdict
    held_from: datetime | None = None
    held_until: datetime | None = None
    line: int = 0
    """Where the claim stood in its file when this was proposed."""


class Draft(Record):
    """A change as a stage proposes it."""

    kind: Kind
    slot: str
    """What it is about. A newer proposal supersedes a pending one in its slot, and a rejection
    is remembered by slot. Changes that share a claim count as sharing their slot."""
    reason: str
    notes: tuple[str, ...] = ()
    """The files of the notes that it is about."""
    edits: tuple[Edit, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    revisions: tuple[Revision, ...] = ()
    hold: Hold = Hold.NONE

    @property
    def derived(self) -> bool:
        """Whether it renders a page or the list, which follow the notes."""
        return self.slot.startswith((PAGE_SLOT, LIST_SLOT))

    @property
    def claims(self) -> set[str]:
        return {revision.claim for revision in self.revisions}

    @property
    def sources(self) -> set[Source]:
        return {evidence.source for evidence in self.evidence}


class Change(Draft):
    """A change in the log."""

    id: str
    number: int
    """Its place in the order of proposal."""
    run: str
    engine: str
    status: Status
    diff: str
    """Computed from the files' bytes, with secrets masked."""
    proposed_at: datetime
    decided_at: datetime | None = None
    remark: str = ""
    """Why it is in conflict or superseded."""
    applied_run: str | None = None
    """The run whose undo reverses it: the one that applied it, or else proposed it."""
    applied_order: int | None = None
    inverse: tuple[Edit, ...] = ()
    forgotten: bool = False
    """Its text was erased, so it can be neither applied nor undone."""

    def as_json(self) -> dict[str, Any]:
        keys = "id kind status reason diff notes evidence run engine proposed_at decided_at remark"
        return self.model_dump(mode="json", include=set(keys.split()))
