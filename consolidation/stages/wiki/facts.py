"""Dated facts: each claim, present or past, with the time in which it held.

They are derived from the notes and the change log whenever they are read.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from consolidation.changes import log
from consolidation.changes.model import CORRECTIONS, PERSON, Change, Kind, Revision, Status, Verdict
from consolidation.engines.masked_texts import fact_texts
from consolidation.memory import Memory
from consolidation.memory.blocks import sentences_of
from consolidation.memory.notes import Part
from consolidation.stages.check.corrections import part_of
from consolidation.stages.check.dating import date_claims
from consolidation.store import answers, claims
from consolidation.store.database import Database
from consolidation.text.hashing import digest, normal
from consolidation.verify.evidence import changed_on
from consolidation.verify.findings import Triple


class FactStatus(StrEnum):
    """What the evidence and the reviewers say of a fact."""

    SUPPORTED = "supported"
    UNVERIFIED = "unverified"
    """It was checked, and nothing confirms or contradicts it."""
    UNCHECKED = "unchecked"
    DISPUTED = "disputed"
    """A person accepted a flag on it."""
    OUTDATED = "outdated"
    WRONG = "wrong"


@dataclass(frozen=True)
class Fact:
    """A claim with secrets masked, and the time in which it held."""

    claim: str
    """The claim's key."""
    path: str
    note: str
    """The note's id, or for a claim that is gone, its file."""
    text: str
    status: FactStatus
    since: datetime | None
    """None if it never held, or had ended before it was written."""
    until: datetime | None = None
    change: str = ""
    """The applied change that ended it, or else the pending one that corrects it."""
    replacement: str | None = None
    """What that change puts in its place. Empty if it withdraws the claim."""
    triples: tuple[Triple, ...] = ()

    @property
    def texts(self) -> list[str]:
        """Its text, and then the claims that its correction writes."""
        return [self.text, *sentences_of(self.replacement or "")]

    @property
    def is_past(self) -> bool:
        return self.status in (FactStatus.OUTDATED, FactStatus.WRONG)

    def held_at(self, then: datetime) -> bool:
        return bool(self.since and self.since <= then and not (self.until and self.until <= then))


def facts(db: Database, memory: Memory, patterns: Sequence[str]) -> list[Fact]:
    """Return the notes' claims in order, and then the claims that corrections have ended.

    `patterns` are the scope's own kinds of secret. An unreviewed flag marks nothing (rule 16).
    """
    applied = log.listed(db, [Status.APPLIED], [*CORRECTIONS, Kind.ADD, Kind.FLAG])
    history = _FactHistory(sorted(applied, key=lambda change: change.applied_order or 0))
    spans = answers.triples(db)
    return [
        replace(fact, triples=tuple(_triple(fact.text, own) for own in found))
        if (found := spans.get(digest(fact.text)))
        else fact
        for fact in (*_present(db, memory, patterns, history), *history.ended)
    ]


def drop_unused_triples(db: Database, memory: Memory, patterns: Sequence[str]) -> None:
    """Delete what a model found in claims that are in neither the notes nor the log."""
    if answers.triples(db):
        used = {digest(text) for fact in facts(db, memory, patterns) for text in fact.texts}
        answers.keep_only_triples(db, used)


def _triple(text: str, spans: answers.Spans) -> Triple:
    return Triple(*(text[start:end].replace("**", "") for start, end in spans))


class _FactHistory:
    """What the applied changes began, ended and disputed."""

    def __init__(self, applied: Sequence[Change]) -> None:
        self.ended: list[Fact] = []
        self.disputed: set[str] = set()
        self.proved: set[tuple[str, str]] = set()
        """The file and text of each claim that was written on evidence, not typed on review."""
        self._began: dict[str, dict[str, datetime]] = {}
        for change in applied:
            if change.kind is Kind.FLAG:
                self.disputed |= change.claims
            elif change.kind is Kind.ADD:
                self._add(change)
            else:
                for revision in change.revisions:
                    self._correct(change, revision)

    def began(self, path: str, text: str, *, or_elsewhere: bool = False) -> datetime | None:
        """Return when the change that wrote this text took effect, if a change did."""
        by_path = self._began.get(normal(text), {})
        return by_path.get(path) or (max(by_path.values(), default=None) if or_elsewhere else None)

    def _add(self, change: Change) -> None:
        """Date the claims of a new note, where its evidence says when they became true."""
        for edit in (edit for edit in change.edits if edit.path in change.notes):
            for text in sentences_of(edit.new or "") if change.evidence else ():
                if day := changed_on(change.evidence, "", text):
                    self._began.setdefault(normal(text), {})[edit.path] = day

    def _correct(self, change: Change, revision: Revision) -> None:
        """End the claim that a correction replaces, and begin those that it writes."""
        if revision.new is None or part_of(revision) is not Part.BODY:  # A summary repeats it.
            return
        until = revision.held_until or change.decided_at or change.proposed_at
        written = {normal(text) for text in sentences_of(revision.new)}
        kept = {normal(text) for text in sentences_of(revision.old)}
        since = revision.held_from
        since = since and (self.began(revision.path, revision.old) or since)
        for text in written - kept:
            self._began.setdefault(text, {})[revision.path] = until
            if change.evidence and change.engine != PERSON:
                self.proved.add((revision.path, text))
        if written and kept <= written:  # A list has only grown.
            return
        is_wrong = revision.verdict is Verdict.WRONG
        fact = Fact(
            claim=revision.claim,
            path=revision.path,
            note=revision.path,
            text=revision.old,
            status=FactStatus.WRONG if is_wrong else FactStatus.OUTDATED,
            since=since if since and since <= until else None,
            until=until,
            change=change.id,
            replacement=revision.new,
        )
        self.ended.append(fact)


def _present(
    db: Database, memory: Memory, patterns: Sequence[str], history: _FactHistory
) -> Iterator[Fact]:
    """Yield a fact for each claim that is in the notes now."""
    records, support, checked = date_claims(db, memory), claims.support(db), claims.checked(db)
    pending = {
        revision.claim: (change.id, revision.new)
        for change in log.pending(db, CORRECTIONS)
        for revision in change.revisions
        if revision.new is not None
    }
    corrected = {(f.path, normal(text)) for f in history.ended for text in f.texts[1:]}
    for claim, text in fact_texts(memory, patterns).items():
        key, record, written = claim.key, records[claim.key], (claim.path, normal(text))
        if key in history.disputed:
            status = FactStatus.DISPUTED
        elif key not in pending and (key in support or written in history.proved):
            status = FactStatus.SUPPORTED
        elif key in checked or key in pending or written in corrected:
            status = FactStatus.UNVERIFIED
        else:
            status = FactStatus.UNCHECKED
        began = history.began(claim.path, text, or_elsewhere=record.basis == "evidence")
        change, replacement = pending.get(key, ("", None))
        since = began or record.dated
        yield Fact(key, claim.path, claim.note, text, status, since, None, change, replacement)
