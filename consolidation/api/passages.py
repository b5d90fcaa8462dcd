"""The texts that a person is offered for editing: one for each claim, however many copies."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from textwrap import shorten

from consolidation.changes.model import Change, Edit, Kind, Revision
from consolidation.memory.encoding import readable
from consolidation.memory.notes import Claim, Document, Note, Part
from consolidation.memory.parsing import parse
from consolidation.scope import Scope
from consolidation.stages.check.copies import substitutions, wording
from consolidation.stages.check.corrections import part_of
from consolidation.text.words import terms
from consolidation.transcripts.redaction import redact

_SUMMARIES = {
    Part.DESCRIPTION: "the description",
    Part.HOOK: "the index line",
    Part.TITLE: "the index title",
}


@dataclass(frozen=True)
class Passage:
    """Text that a person may reword, with secrets masked."""

    place: str
    """Such as `backups.md:10` or `the index line of backups.md`."""
    text: str
    key: str = ""
    """What names a description, or a part of an index line, in `summaries`."""


def passages(scope: Scope, change: Change) -> list[Passage]:
    """Each claim as a correction would leave it, or else each text that the change would write."""
    if change.revisions:
        return [
            Passage(" and ".join(dict.fromkeys(map(_place, copies))), proposed(copies[0]))
            for copies in claim_groups(change)
        ]
    written = filter(writes_text, change.edits) if not change.derived else ()
    return [_written(scope, change, edit) for edit in written]


def summary_passage(scope: Scope, summary: Claim, text: str) -> Passage:
    return Passage(
        f"{_SUMMARIES[summary.part]} of {summary.note}", masked(scope, text), summary.key
    )


def masked(scope: Scope, text: str) -> str:
    return redact(readable(text), scope.options.redact)


def proposed(revision: Revision) -> str:
    """The claim once the change is applied. A flag leaves it as it is."""
    return revision.old if revision.new is None else revision.new


def claim_groups(change: Change) -> list[list[Revision]]:
    """The revisions of each claim's copies. A summary that restates a claim is left to follow."""
    groups: dict[tuple[str, str], list[Revision]] = {}
    for revision in sorted(change.revisions, key=lambda r: list(Part).index(part_of(r))):
        offered = (other for group in groups.values() for other in group)
        if part_of(revision) is Part.BODY or not any(_restates(revision, r) for r in offered):
            key = wording(revision.old), wording(proposed(revision))
            groups.setdefault(key, []).append(revision)
    return list(groups.values())


def writes_text(edit: Edit) -> bool:
    return bool(edit.new) and edit.new != edit.old


def added_notes(change: Change, edit: Edit) -> Iterator[tuple[Document, Note]]:
    """The topic file that this edit of an addition creates, if it creates one."""
    if change.kind is Kind.ADD and edit.old is None:
        document = parse(edit.path, (edit.new or "").encode("utf-8", "replace"), datetime.now(UTC))
        yield from ((document, note) for note in document.notes if note.is_file)


def _written(scope: Scope, change: Change, edit: Edit) -> Passage:
    for _, note in added_notes(change, edit):
        return Passage(edit.path, masked(scope, note.text))
    old = shorten(masked(scope, edit.old or ""), 50, placeholder=" …")
    place = f"{edit.path}, in place of “{old}”," if old else edit.path
    return Passage(place, masked(scope, edit.new or ""))


def _restates(summary: Revision, other: Revision) -> bool:
    if summary.path != other.path:
        return False
    ours, theirs = (set(substitutions(r.old, proposed(r))) for r in (summary, other))
    own = terms(summary.old)
    return bool(ours & theirs) or 2 * len(own & terms(other.old)) >= len(own)


def _place(revision: Revision) -> str:
    if (part := part_of(revision)) is not Part.BODY:
        return f"{_SUMMARIES[part]} of {revision.path}"
    return f"{revision.path}:{revision.line}" if revision.line else revision.path
