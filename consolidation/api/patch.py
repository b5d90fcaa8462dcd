"""Turn changes into one patch for `git apply`. It holds their edits, and none of their quotes."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from consolidation.api.review import with_remark
from consolidation.changes.diff import unified
from consolidation.changes.edits import paths_of
from consolidation.changes.model import Change, Edit
from consolidation.changes.plan import Write, follow_moved_lines, plan, read
from consolidation.checkout.repository import NoRepositoryError, Repository
from consolidation.errors import ConflictError
from consolidation.memory.hosts.layout import layout_of
from consolidation.scope import Scope
from consolidation.transcripts.redaction import redact

_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")


def patch(
    scope: Scope, changes: Iterable[Change], folder: Path, *, secrets: bool = False
) -> tuple[bytes, list[Change]]:
    """Return the patch for `folder`, and the changes that it cannot hold, each with the reason."""
    layout = layout_of(scope)
    files: dict[Path, Write] = {}
    left_out = []

    def patched(file: Path) -> bytes | None:
        return files[file].after if file in files else read(file)

    for change in changes:
        try:
            edits: Sequence[Edit] = change.edits
            if not change.derived:
                edits = follow_moved_lines(layout, edits, patched)
            writes = plan(layout, edits, patched)
            for write in writes:
                _require_printable(scope, write, folder, secrets)
        except ConflictError as conflict:
            left_out.append(with_remark(change, str(conflict)))
            continue
        for write in writes:
            files[write.file] = replace(files.get(write.file, write), after=write.after)
    text = "".join(_diff(write, folder) for write in files.values())
    return text.encode("utf-8", "surrogateescape"), left_out


def patch_folder(scope: Scope, changes: Iterable[Change], here: Path) -> Path:
    """Return the folder in which the patch applies.

    That is the repository of an instruction file that is edited. If there is none, or if `here`
    is inside the memory folder, it is the memory folder.
    """
    is_in_memory = scope.memory.is_dir() and here.resolve().is_relative_to(scope.memory)
    repository = None if is_in_memory else _edited_repository(scope, changes)
    return Path(repository.git.workdir).resolve() if repository else scope.root


def other_checkout(scope: Scope, changes: Iterable[Change], here: Path) -> Path | None:
    """Return the checkout whose instructions are edited, if `here` is another worktree of it."""
    with suppress(NoRepositoryError):
        if theirs := _edited_repository(scope, changes):
            ours = Repository.open(here)
            if ours.common == theirs.common and ours.git.workdir != theirs.git.workdir:
                return Path(theirs.git.workdir)
    return None


def _edited_repository(scope: Scope, changes: Iterable[Change]) -> Repository | None:
    layout = layout_of(scope)
    paths = paths_of(edit for change in changes for edit in change.edits)
    for path in filter(layout.is_instructions, paths):
        with suppress(NoRepositoryError):
            return Repository.open((layout.root / path).resolve().parent)
    return None


def _require_printable(scope: Scope, write: Write, folder: Path, secrets: bool) -> None:
    """Raise `ConflictError` if the write cannot or must not appear in the patch."""
    if not write.file.is_relative_to(folder):
        raise ConflictError(f"It edits {write.path}, which is outside {folder}.")
    if b"\0" in (write.after or write.before or b""):
        raise ConflictError("A patch cannot hold a UTF-16 file.")
    if _CONTROLS.search(diff := _diff(write, folder)):
        remedy = "Use `dream apply` for it."
        raise ConflictError(f"It would print control characters of {write.path}. {remedy}")
    # Whole files are masked, since a hunk may show only the middle of a key.
    texts = [_text(data) or "" for data in (write.before, write.after)]
    masked = {line for text in texts for line in redact(text, scope.options.redact).split("\n")}
    hidden = {line for text in texts for line in text.split("\n")} - masked
    if not secrets and hidden & {line[1:] for line in diff.split("\n")}:
        raise ConflictError(f"It would show a secret of {write.path}. Give --with-secrets.")


def _diff(write: Write, folder: Path) -> str:
    name = write.file.relative_to(folder).as_posix()
    return unified(name, _text(write.before), _text(write.after))


def _text(data: bytes | None) -> str | None:
    """Decode without loss, since the patch must hold the file's own bytes."""
    return None if data is None else data.decode("utf-8", "surrogateescape")
