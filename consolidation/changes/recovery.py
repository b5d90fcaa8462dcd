"""Tell from the disk which files an interrupted apply or undo had written."""

import os
from collections.abc import Sequence
from typing import Self

from consolidation.changes import disk
from consolidation.changes.model import Edit, Record
from consolidation.changes.plan import Write, plan, read
from consolidation.errors import ConflictError
from consolidation.memory.layout import Layout
from consolidation.memory.parsing import checksum


class Versions(Record):
    """The checksums that a file has in the course of a write. No file has an empty one."""

    before: str
    after: str
    uncut: str
    """Of a file that was overwritten in place, and still has to be cut to `size`."""
    size: int

    @classmethod
    def of(cls, write: Write) -> Self:
        (before, after), data = write.checksums, write.after or b""
        uncut = checksum(data + (write.before or b"")[len(data) :])
        return cls(before=before, after=after, uncut=uncut, size=len(data))


def was_written(
    layout: Layout, edits: Sequence[Edit], inverse: Sequence[Edit], versions: Versions | None
) -> bool | None:
    """Whether one file has had its edits. None if someone's later edit has left no trace.

    That its staged copy is gone proves nothing, since `git clean` removes it too.
    """
    try:
        file = layout.target(edits[0].path)
        data = read(file)
    except ConflictError:
        return False
    if edits[0].new is None:
        return data is None
    found = "" if data is None else checksum(data)
    if versions and found in (versions.after, versions.before):
        return found == versions.after
    if disk.staged_copy(file).exists():
        return False
    if versions and found == versions.uncut and disk.is_hard_linked(file):
        os.truncate(file, versions.size)
        return True
    can_apply, can_undo = _fits(layout, edits), _fits(layout, inverse)
    if can_apply and can_undo:  # One text holds the other, so the longer one tells.
        return sum(len(edit.new or "") - len(edit.old or "") for edit in edits) >= 0
    return can_undo if can_apply or can_undo else None


def _fits(layout: Layout, edits: Sequence[Edit]) -> bool:
    try:
        return bool(plan(layout, edits))
    except ConflictError:
        return False
