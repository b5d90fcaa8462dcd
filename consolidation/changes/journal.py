"""The writer's record of its progress, and how to tell after a crash which files it wrote."""

import os
from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel

from consolidation.changes import disk
from consolidation.changes.model import Edit, Status, StoredModel
from consolidation.changes.plan import Write, plan, read
from consolidation.errors import ConflictError
from consolidation.memory.encoding import checksum
from consolidation.memory.hosts.layout import Layout


class Checksums(StoredModel):
    """The checksums that a file has in the course of a write. An empty one means no file."""

    before: str
    after: str
    uncut: str
    """The checksum after it was overwritten in place, and before it is cut to `size`."""
    size: int

    @classmethod
    def of(cls, write: Write) -> Self:
        data, before, after = write.after or b"", _checksum(write.before), _checksum(write.after)
        uncut = checksum(data + (write.before or b"")[len(data) :])
        return cls(before=before, after=after, uncut=uncut, size=len(data))


class JournalEntry(BaseModel, hide_input_in_errors=True, defer_build=True):
    """How far one apply or undo has come. It is stored as JSON, so keep its fields."""

    change: str
    goal: Status
    run: str | None
    todo: tuple[Edit, ...]
    """The edits that are still to be written."""
    staged: tuple[Edit, ...] = ()
    """The inverse of `todo`, once all its files are staged."""
    versions: dict[str, Checksums] = {}
    """The checksums of the staged files, by path."""
    done: tuple[Edit, ...] = ()
    """The inverse of what is written."""
    diff: str = ""
    failure: str = ""
    """The conflict that turned up midway, if any. `todo` then takes the finished part back."""


def was_written(
    layout: Layout, edits: Sequence[Edit], inverse: Sequence[Edit], versions: Checksums | None
) -> bool | None:
    """Whether one file has had its edits, or None if a later edit has hidden the answer.

    That its staged copy is gone proves nothing, since `git clean` removes it too. A file that was
    overwritten in place and not yet cut to size is finished here.
    """
    try:
        file = layout.target(edits[0].path)
        data = read(file)
    except ConflictError:
        return False
    if edits[0].new is None:
        return data is None
    found = _checksum(data)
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


def _checksum(data: bytes | None) -> str:
    return "" if data is None else checksum(data)
