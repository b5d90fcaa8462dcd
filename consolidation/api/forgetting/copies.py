"""Find the copies that forgetting cannot erase, so that the user is told of each."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from consolidation.api.forgetting.journal import Forgetting
from consolidation.api.scopes import state_copies
from consolidation.changes.plan import Write
from consolidation.checkout.files import open_checkout
from consolidation.memory import Memory
from consolidation.scope import Scope
from consolidation.tally import Progress
from consolidation.transcripts import traces
from consolidation.transcripts.erasure import TextFilter

_NOT_SEARCHED = {".git", "node_modules", "__pycache__", ".venv"}


def remaining_paths(
    scope: Scope,
    memory: Memory,
    plan: Forgetting,
    transcripts: Sequence[Path],
    session_files: Sequence[Path],
    progress: Progress,
) -> tuple[Path, ...]:
    """Return every file or folder that would still hold what the plan forgets."""
    texts = TextFilter.of(plan.texts)
    found = {
        *session_files,
        *_in_transcripts(plan, transcripts, progress),
        *_in_memory(scope, memory, plan),
        *(_in_projects(scope, texts) if texts else ()),
        *_in_names([scope.memory, *scope.projects, *transcripts], texts),
        *state_copies(scope.state),
    }
    # The state is erased, except for the mirror of a table's row that could not be read as a note.
    kept = (p for p in found if p.is_relative_to(scope.memory) or not p.is_relative_to(scope.state))
    return tuple(sorted(filter(os.path.lexists, kept)))


def warnings(scope: Scope, plan: Forgetting, writes: Sequence[Write]) -> Iterator[str]:
    """Warn of each git branch that is named after the text, and of each hard link to a note."""
    texts = TextFilter.of(plan.texts)
    for repository in open_checkout(scope).repositories if texts else ():
        for branch in filter(texts.spans, repository.branches):
            yield f"The git branch {branch} is named after it. Rename or delete the branch."
    for write in writes:
        if write.before is not None and (status := write.file.stat()).st_nlink > 1:
            yield (
                f"{write.file} has a hard link elsewhere, which may keep the text. "
                f"To find it, run: find FOLDER -inum {status.st_ino}"
            )


def _in_transcripts(plan: Forgetting, files: Sequence[Path], progress: Progress) -> Iterator[Path]:
    texts = TextFilter.of((*plan.texts, *plan.sessions))
    for done, file in enumerate(files):
        progress("Searching the agent's files", done, len(files))
        if plan.everything or (texts and traces.holds(file, texts)):
            yield file


def _in_memory(scope: Scope, memory: Memory, plan: Forgetting) -> Iterator[Path]:
    """Find hidden, linked and unread files, and instruction files, which are never deleted."""
    layout, texts = memory.layout, plan.scrub.texts
    documents = memory.documents if layout.writable else {}
    ours = {(layout.root / path).resolve(): path for path in documents}
    for file in _beside_notes(scope, memory):
        named = texts.spans(file.name)
        if (real := Path(os.path.realpath(file))) in ours or _can_be_listed(file):
            if named and (file.is_symlink() or not any(n.is_relative_to(real) for n in ours)):
                yield file
        elif named or plan.everything or traces.holds(file, texts) or file.is_dir():
            yield file
    if plan.everything:
        yield from (file for file, path in ours.items() if layout.is_instructions(path))


def _in_projects(scope: Scope, texts: TextFilter) -> Iterator[Path]:
    checkout = open_checkout(scope)
    for path in checkout.files:
        if texts.spans(path) or traces.in_bytes(checkout.contents.get(path, b""), texts):
            yield checkout.file_at(path)


def _in_names(paths: Sequence[Path], texts: TextFilter) -> Iterator[Path]:
    """For each path that spells one of the texts, yield the outermost folder or file that does."""
    for path in paths:
        if texts.spans(str(path)):
            yield next(p for p in (*reversed(path.parents), path) if texts.spans(str(p)))


def _beside_notes(scope: Scope, memory: Memory) -> Iterator[Path]:
    """Yield all that lies in the memory's folders, and the backups of files that lie elsewhere."""
    layout, seen = memory.layout, {scope.home.resolve()}
    folders = [scope.memory, *(layout.root / p for p in (layout.folder, layout.wiki) if p)]
    for folder in filter(_can_be_listed, folders):
        yield from _walk(folder, seen)
    for file in ((layout.root / path).resolve() for path in layout.named):
        yield from file.parent.glob(f"*{glob.escape(file.name)}*")


def _can_be_listed(path: Path) -> bool:
    return os.access(path, os.R_OK | os.X_OK) and path.is_dir()


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Walk a folder. Follow links, except to a folder that was seen or that holds one that was."""
    real = folder.resolve()
    if real in seen or (folder.is_symlink() and any(p.is_relative_to(real) for p in seen)):
        return
    seen.add(real)
    for path in sorted(folder.iterdir()):
        if path.name not in _NOT_SEARCHED:
            yield path
            if _can_be_listed(path):
                yield from _walk(path, seen)
