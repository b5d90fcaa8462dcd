"""Choose the texts that a reviewer may edit: one for each claim, however many copies it has."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from textwrap import shorten

from consolidation.api.display import file_and_line, masked
from consolidation.changes.model import Change, Edit, Kind, Revision
from consolidation.errors import UsageError
from consolidation.memory.notes import Claim, Document, Note, Part
from consolidation.memory.parsing import parse
from consolidation.scope import Scope
from consolidation.stages.check.corrections import part_of
from consolidation.text.phrases import substitutions, wording
from consolidation.text.tokens import terms
from consolidation.transcripts.redaction import MASK

_PART_NAMES = {
    Part.DESCRIPTION: "the description",
    Part.HOOK: "the index line",
    Part.TITLE: "the index title",
}


@dataclass(frozen=True)
class EditableText:
    """Text that a person may reword, with secrets masked."""

    place: str
    """Such as `backups.md:10` or `the index line of backups.md`."""
    text: str
    key: str = ""
    """For a description or a part of an index line, its key in the `summaries` of an edit."""


def editable_texts(scope: Scope, change: Change) -> list[EditableText]:
    """Return each claim as a correction would leave it, or each text that another change writes."""
    if change.revisions:
        return [
            EditableText(" and ".join(dict.fromkeys(map(_place, copies))), proposed(copies[0]))
            for copies in claim_groups(change)
        ]
    written = filter(writes_text, change.edits) if not change.derived else ()
    return [_written_text(scope, change, edit) for edit in written]


def editable_summary(scope: Scope, summary: Claim, text: str) -> EditableText:
    place = f"{_PART_NAMES[summary.part]} of {summary.note}"
    return EditableText(place, masked(scope, text), summary.key)


def unmasked(scope: Scope, actual: str, typed: str) -> str:
    """Put back the real words wherever the person left a masked word as it was shown."""
    shown, real = masked(scope, actual).split(), actual.split()
    originals = dict(zip(shown, real, strict=False))
    if len(shown) == len(real) and len(set(real)) == len(originals):
        typed = re.sub(r"\S+", lambda word: originals.get(word[0], word[0]), typed)
    if typed.count(MASK) > actual.count(MASK):
        remedy = "Remove it, or edit the file itself."
        raise UsageError(f"The text has a secret shown as {MASK}. {remedy}")
    return typed


def proposed(revision: Revision) -> str:
    """Return the claim as the change would leave it. A flag leaves it as it is."""
    return revision.old if revision.new is None else revision.new


def claim_groups(change: Change) -> list[list[Revision]]:
    """Group the revisions that are copies of one claim. Summaries that restate one are left out."""
    groups: dict[tuple[str, str], list[Revision]] = {}
    for revision in sorted(change.revisions, key=lambda r: list(Part).index(part_of(r))):
        offered = (other for group in groups.values() for other in group)
        if part_of(revision) is Part.BODY or not any(_restates(revision, r) for r in offered):
            key = wording(revision.old), wording(proposed(revision))
            groups.setdefault(key, []).append(revision)
    return list(groups.values())


def writes_text(edit: Edit) -> bool:
    return bool(edit.new) and edit.new != edit.old


def added_note(change: Change, edit: Edit) -> tuple[Document, Note] | None:
    """Parse the topic file that this edit of an addition creates, if it creates one."""
    if change.kind is not Kind.ADD or edit.old is not None:
        return None
    document = parse(edit.path, (edit.new or "").encode("utf-8", "replace"), datetime.now(UTC))
    return next(((document, note) for note in document.notes if note.is_file), None)


def _written_text(scope: Scope, change: Change, edit: Edit) -> EditableText:
    if added := added_note(change, edit):
        return EditableText(edit.path, masked(scope, added[1].text))
    old = shorten(masked(scope, edit.old or ""), 50, placeholder=" …")
    place = f"{edit.path}, in place of “{old}”," if old else edit.path
    return EditableText(place, masked(scope, edit.new or ""))


def _restates(summary: Revision, other: Revision) -> bool:
    """Whether a summary makes the same substitution as the other, or has half of its terms."""
    if summary.path != other.path:
        return False
    ours, theirs = (set(substitutions(r.old, proposed(r))) for r in (summary, other))
    own = terms(summary.old)
    return bool(ours & theirs) or 2 * len(own & terms(other.old)) >= len(own)


def _place(revision: Revision) -> str:
    name = _PART_NAMES.get(part_of(revision))
    return f"{name} of {revision.path}" if name else file_and_line(revision)
