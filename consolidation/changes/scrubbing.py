"""Take forgotten text out of the change log."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from consolidation.changes import log
from consolidation.changes.model import Change, Edit, Kind, Status
from consolidation.scope import Scope
from consolidation.store.database import Database
from consolidation.transcripts.erasure import TextFilter

_GONE = "Its text was forgotten."
_UNCITED = "Its evidence was forgotten."


@dataclass(frozen=True)
class Scrub:
    """What the log must no longer hold (rule 13)."""

    texts: TextFilter
    sessions: Collection[str] = ()
    files: Collection[str] = ()
    """Forgotten topic files. Every earlier version of them goes too."""
    run: str | None = None
    """The run that removed it all from the files. None of that can be undone."""

    def touched(self, db: Database) -> Iterator[tuple[Change, dict[str, object]]]:
        """Yield each change that holds something forgotten, with its fields' new values."""
        for change in log.listed(db):
            fields = self._fields(change)
            if changed := {k: v for k, v in fields.items() if v != getattr(change, k)}:
                yield change, changed

    def apply(self, db: Database) -> None:
        for change, fields in list(self.touched(db)):
            if fields.get("forgotten") and change.status is Status.PROPOSED:
                change = log.withdraw(db, change, Status.SUPERSEDED, "")
            log.update(db, change, **fields)

    def _fields(self, change: Change) -> dict[str, object]:
        texts = self.texts
        evidence = tuple(
            item.model_copy(
                update={
                    "quote": texts(item.quote),
                    "file": texts(item.file),
                    "session": texts.session_id(item.session),
                }
            )
            for item in change.evidence
            if item.session not in self.sessions
        )
        uncited = len(evidence) < len(change.evidence)
        revisions = tuple(
            revision
            for revision in change.revisions
            if revision.path not in self.files
            and not texts.spans(f"{revision.path} | {revision.old} | {revision.new}")
        )
        fields: dict[str, object] = {
            "slot": texts(change.slot),
            "notes": tuple(map(texts, change.notes)),
            "remark": texts(change.remark),
            "revisions": revisions,
        }
        unapplied = change.status is not Status.APPLIED or change.kind is Kind.FLAG
        if revisions != change.revisions or self._wrote_it(change) or (uncited and unapplied):
            return fields | {
                "forgotten": True,
                "reason": _GONE,
                "diff": "",
                "evidence": (),
                "edits": (),
                "inverse": (),
                "revisions": () if unapplied else revisions,
            }
        return fields | {
            "reason": _UNCITED if uncited else texts(change.reason),
            "diff": self._without_context(change.diff),
            "evidence": evidence,
            "edits": tuple(map(self._unanchored, change.edits)),
            "inverse": tuple(map(self._unanchored, change.inverse)),
        }

    def _wrote_it(self, change: Change) -> bool:
        """Whether applying or undoing the change would write something forgotten."""
        return change.run == self.run or any(
            edit.path in self.files or self.texts.spans(f"{edit.path} | {edit.old} | {edit.new}")
            for edit in (*change.edits, *change.inverse)
        )

    def _unanchored(self, edit: Edit) -> Edit:
        """Drop forgotten text from an edit's anchor, since the file no longer has it."""
        if not self.texts.spans(f"{edit.before}{edit.old or ''}{edit.after}"):
            return edit
        held = [side for side in ("before", "after") if self.texts.spans(getattr(edit, side))]
        return edit.model_copy(update=dict.fromkeys(held or ("before", "after"), ""))

    def _without_context(self, diff: str) -> str:
        """Blank the lines of a diff that show forgotten text, which may wrap."""
        lines = diff.split("\n")
        bare = "\n".join(line[1:] for line in lines)
        for start, end in self.texts.spans(bare):
            for number in range(bare.count("\n", 0, start), bare.count("\n", 0, end) + 1):
                lines[number] = f"{lines[number][:1]}{_GONE}"
        return "\n".join(lines)


def erase_saved_rows(scope: Scope, texts: TextFilter) -> None:
    """Take the texts out of the table rows that are kept for undo, once the log is scrubbed."""
    if scope.rows:
        from consolidation.changes import write_back  # SQLAlchemy is slow to import.

        write_back.erase_saved_rows(scope, texts)
