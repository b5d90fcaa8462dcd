"""What the store knows of the notes: doubts, claims that were corrected, and dates."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from consolidation.changes import log
from consolidation.changes.model import CORRECTIONS, DOUBTS, Change, Kind, Status, Verdict
from consolidation.memory.notes import Claim, Note, Part
from consolidation.store import wiki as table
from consolidation.store.database import Database
from consolidation.text.words import normal


@dataclass(frozen=True)
class Past:
    """A claim that an applied change corrected or withdrew."""

    path: str
    old: str
    new: str
    wrong: bool
    """It never held."""
    until: date | None
    """When the evidence says that it ended. Never the day of a run."""


class Record:
    def __init__(self, db: Database, deciding: Change | None = None) -> None:
        """With `deciding`, as it will be once that change is applied, or if it is, undone."""
        kinds = [*DOUBTS, Kind.ADD]
        applied = {change.id: change for change in log.listed(db, [Status.APPLIED], kinds)}
        if deciding and not applied.pop(deciding.id, None):
            applied[deciding.id] = deciding
        done = sorted(applied.values(), key=lambda change: change.number)
        self._doubted = {key for c in done if c.kind is Kind.FLAG for key in c.claims}
        self._confirmed, self._written = table.confirmed(db), table.first_written(db)
        self._proved: dict[str, list[tuple[str, date]]] = defaultdict(list)
        """By file, the words that a change wrote there, and the day of its evidence."""
        for change in (c for c in done if c.evidence and c.kind in (Kind.ADD, Kind.REWRITE)):
            day = max(evidence.time for evidence in change.evidence).date()
            texts = [(revision.path, revision.new) for revision in change.revisions]
            texts += [(edit.path, edit.new) for edit in change.edits if change.kind is Kind.ADD]
            for path, text in texts:
                self._proved[path].append((normal(text or ""), day))
        past = {
            (revision.path, revision.old): Past(
                path=revision.path,
                old=revision.old,
                new=revision.new or "",
                wrong=revision.verdict is Verdict.WRONG,
                until=revision.held_until.date() if revision.held_until else None,
            )
            for change in done
            for revision in change.revisions
            if revision.old and change.kind in CORRECTIONS and not change.forgotten
        }
        self.past = sorted(past.values(), key=lambda item: item.until or date.min, reverse=True)
        """Newest first."""

    def doubts(self, note: Note) -> bool:
        """A page does not show a note's index line, so a flag on that is no doubt here."""
        own = (claim.key for claim in note.claims if claim.part is not Part.HOOK)
        return bool(self._doubted) and not self._doubted.isdisjoint(own)

    def stamp(self, notes: Sequence[Note]) -> str:
        """When the notes were last verified, or else written. Empty if neither is known."""
        claims = [claim for note in notes for claim in note.body_claims]
        days = [day for claim in claims if (day := self._verified(claim))]
        if days:
            is_whole = len(days) == len(claims)
            return f"verified {min(days)}" if is_whole else f"partly verified {max(days)}"
        days = [self._written[claim.key] for claim in claims if claim.key in self._written]
        return f"written {max(days)}" if days else ""

    def _verified(self, claim: Claim) -> date | None:
        days = [day for text, day in self._proved.get(claim.path, ()) if normal(claim.text) in text]
        return max(filter(None, (*days, self._confirmed.get(claim.key))), default=None)
