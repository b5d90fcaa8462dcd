"""Changes as one patch that `git apply` takes. It holds their edits, and none of their quotes."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from consolidation.changes.diff import unified
from consolidation.changes.edits import paths_of
from consolidation.changes.model import Change
from consolidation.changes.plan import Write, plan, read, rehomed
from consolidation.checkout.repository import NoRepositoryError, Repository
from consolidation.errors import ConflictError
from consolidation.memory.layout import layout_of
from consolidation.scope import Scope
from consolidation.transcripts.redaction import redact

_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")


def patch_folder(scope: Scope, changes: Iterable[Change], here: Path) -> Path:
    """Where the patch applies: in the repository of an instruction file that is corrected.

    With no such change, or for someone who stands in the memory folder, it applies there.
    """
    stands_in_memory = scope.memory.is_dir() and here.resolve().is_relative_to(scope.memory)
    repository = None if stands_in_memory else _repository(scope, changes)
    return Path(repository.git.workdir).resolve() if repository else scope.root


def other_checkout(scope: Scope, changes: Iterable[Change], here: Path) -> Path | None:
    """The checkout whose instructions the changes edit, if `here` is another worktree of it."""
    with suppress(NoRepositoryError):
        if theirs := _repository(scope, changes):
            ours = Repository.open(here)
            if ours.common == theirs.common and ours.git.workdir != theirs.git.workdir:
                return Path(theirs.git.workdir)
    return None


def patch(
    scope: Scope, changes: Iterable[Change], folder: Path, *, secrets: bool = False
) -> tuple[bytes, list[Change]]:
    """The patch for `folder`, from the files' own bytes, and the changes that it cannot hold."""
    layout = layout_of(scope)
    files: dict[Path, Write] = {}
    left_out = []

    def patched(file: Path) -> bytes | None:
        return files[file].after if file in files else read(file)

    for change in changes:
        try:
            edits = change.edits if change.derived else rehomed(layout, change.edits, patched)
            writes = plan(layout, edits, patched)
            _require_fit(scope, writes, folder, secrets)
        except ConflictError as conflict:
            left_out.append(change.model_copy(update={"remark": str(conflict)}))
            continue
        for write in writes:
            files[write.file] = replace(files.get(write.file, write), after=write.after)
    text = "".join(_diff(write, folder) for write in files.values())
    return text.encode("utf-8", "surrogateescape"), left_out


def _repository(scope: Scope, changes: Iterable[Change]) -> Repository | None:
    layout = layout_of(scope)
    paths = paths_of(edit for change in changes for edit in change.edits)
    for path in filter(layout.is_instructions, paths):
        with suppress(NoRepositoryError):
            return Repository.open((layout.root / path).resolve().parent)
    return None


def _require_fit(scope: Scope, writes: Sequence[Write], folder: Path, secrets: bool) -> None:
    for write in writes:
        if not write.file.is_relative_to(folder):
            raise ConflictError(f"It edits {write.path}, which is outside {folder}.")
        if b"\0" in (write.after or write.before or b""):
            raise ConflictError("A patch cannot hold a UTF-16 file.")
        if _CONTROLS.search(_diff(write, folder)):
            raise ConflictError(
                f"It would print control characters of {write.path}. Use `dream apply` for it."
            )
        # Whole files are masked, since a hunk may show only the middle of a key.
        texts = [_text(data) or "" for data in (write.before, write.after)]
        masked = {line for text in texts for line in redact(text, scope.options.redact).split("\n")}
        hidden = {line for text in texts for line in text.split("\n")} - masked
        if not secrets and hidden & {line[1:] for line in _diff(write, folder).split("\n")}:
            raise ConflictError(f"It would show a secret of {write.path}. Give --with-secrets.")


def _diff(write: Write, folder: Path) -> str:
    name = write.file.relative_to(folder).as_posix()
    return unified(name, _text(write.before), _text(write.after))


def _text(data: bytes | None) -> str | None:
    return None if data is None else data.decode("utf-8", "surrogateescape")
