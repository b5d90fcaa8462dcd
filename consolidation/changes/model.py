"""The frozen records that make up a change. Their fields and values are stored, so keep them."""

from datetime import datetime
from enum import StrEnum
from typing import Any, Protocol

from pydantic import BaseModel, ConfigDict

from consolidation.transcripts.events import Source

PAGE_SLOT, LIST_SLOT = "page:", "list:"
"""The slots of the wiki and the list. `PAGE_SLOT` with a path is one page that someone edited."""
REFRESH = "refresh"
"""The `engine` of a change that renders the wiki again after something was forgotten."""
PERSON, AGENT = "person", "agent"
"""The `engine` of an edit made on review, and of a write made by a live agent."""


class Kind(StrEnum):
    """What a change does. The order is that of the inbox: riskiest first."""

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
    """What a check found about a claim, worst first."""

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
    """Only `--apply all` applies it. The first restructuring of an index has this hold."""
    ALWAYS = "always"
    """A person must review it. It edits an instruction file, or a page that someone edited."""


class StoredModel(BaseModel):
    """A frozen record that is saved as JSON."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, defer_build=True)


class EditPlace(StoredModel):
    """Where an edit stands in its file. It holds only hashes, so it has nothing to forget."""

    headings: tuple[str, ...]
    """The headings above it, outermost first."""
    labels: tuple[str, ...] = ()
    """Lines of one word that it is nested under, such as `Staging:`."""
    lead_in: tuple[str, ...] = ()
    """The phrases before it in its own paragraph or item, and in those that it is nested under."""


class Edit(StoredModel):
    """A replacement of `old` by `new` in one file. `changes.edits` builds these."""

    path: str
    old: str | None
    """None creates the file. If it equals `new`, the edit only requires the text to be there."""
    new: str | None
    """None deletes the file."""
    before: str = ""
    after: str = ""
    """Neighbouring text that tells this place from others like it."""
    place: EditPlace | None = None
    """With None, the text may stand anywhere in the file."""
    checksum: str = ""
    """The hash that a file must have to be deleted, or after the edit to get `mode` back."""
    verbatim: bool = False
    """Whether `new` keeps its own line ends, as the text that an undo puts back does."""
    encoding: str = "utf-8"
    mode: int | None = None
    """The encoding and permissions that an undo restores."""


class Evidence(StoredModel):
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
        """What identifies the quote's source: its event, or its line of a file at any commit."""
        return self.event, self.file, self.quote if self.commit else ""


class Revision(StoredModel):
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


class Draft(StoredModel):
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
        """The keys of the claims that it revises."""
        return {revision.claim for revision in self.revisions}

    @property
    def sources(self) -> set[Source]:
        return {evidence.source for evidence in self.evidence}


class Change(Draft):
    """A change in the log."""

    id: str
    number: int
    """Its position in the order of proposal."""
    run: str
    engine: str
    status: Status
    diff: str
    """A unified diff of the files, with secrets masked."""
    proposed_at: datetime
    decided_at: datetime | None = None
    remark: str = ""
    """Why it is in conflict or superseded."""
    applied_run: str | None = None
    """The run whose undo reverses it: the one that applied it, or else proposed it."""
    applied_order: int | None = None
    inverse: tuple[Edit, ...] = ()
    """The edits that undo it, once it is applied."""
    forgotten: bool = False
    """Its text was erased, so it can be neither applied nor undone."""

    def as_json(self) -> dict[str, Any]:
        """Return the fields that commands and routes publish."""
        keys = "id kind status reason diff notes evidence run engine proposed_at decided_at remark"
        return self.model_dump(mode="json", include=set(keys.split()))


class Quoted(Protocol):
    """Anything that quotes a session or a checkout, such as `Evidence`."""

    @property
    def session(self) -> str: ...
    @property
    def file(self) -> str: ...
    @property
    def line(self) -> int: ...
    @property
    def commit(self) -> str: ...


def citation(quoted: Quoted) -> str:
    """Name a quote's source, as in `session 9253fbcb` or `src/db.py:131 at commit 1a6f3aa`."""
    if not quoted.commit:
        return f"session {quoted.session}"
    file = f"{quoted.file}:{quoted.line}" if quoted.line else quoted.file
    return f"{file} at commit {quoted.commit[:7]}".removeprefix(" at ")
