"""Changes as one patch that `git apply` takes, in the memory folder."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from consolidation.changes.diff import unified
from consolidation.changes.model import Change
from consolidation.changes.plan import Write, plan, read, rehomed
from consolidation.errors import ConflictError
from consolidation.memory.layout import layout_of
from consolidation.scope import Scope


def patch(scope: Scope, changes: Iterable[Change]) -> tuple[bytes, list[Change]]:
    """The patch, made from the files' own bytes, and the changes that do not fit into it."""
    layout = layout_of(scope)
    files: dict[Path, Write] = {}
    left_out = []

    def patched(file: Path) -> bytes | None:
        return files[file].after if file in files else read(file)

    for change in changes:
        try:
            edits = change.edits if change.derived else rehomed(layout, change.edits, patched)
            writes = plan(layout, edits, patched)
            if any(b"\0" in (w.after or w.before or b"") or w.path[:3] == "../" for w in writes):
                raise ConflictError("A patch cannot hold a UTF-16 file, or one outside the folder.")
        except ConflictError as conflict:
            left_out.append(change.model_copy(update={"remark": str(conflict)}))
            continue
        for write in writes:
            files[write.file] = replace(files.get(write.file, write), after=write.after)
    text = "".join(unified(w.path, _text(w.before), _text(w.after)) for w in files.values())
    return text.encode("utf-8", "surrogateescape"), left_out


def _text(data: bytes | None) -> str | None:
    return None if data is None else data.decode("utf-8", "surrogateescape")
