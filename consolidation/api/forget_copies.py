"""Find the copies that forgetting cannot erase, so that each is named."""

import glob
import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from consolidation.api.forget_journal import Forgetting
from consolidation.changes.plan import Write
from consolidation.checkout.files import open_checkout
from consolidation.memory import Memory
from consolidation.memory.encoding import readable
from consolidation.scope import Scope
from consolidation.tally import Progress
from consolidation.transcripts import traces
from consolidation.transcripts.erasure import TextFilter

_NOT_SEARCHED = {".git", "node_modules", "__pycache__", ".venv"}


def in_transcripts(found: Forgetting, files: Sequence[Path], progress: Progress) -> Iterator[Path]:
    texts = TextFilter.of((*found.texts, *found.sessions))
    for done, file in enumerate(files):
        progress("Searching the agent's files", done, len(files))
        if found.everything or (texts and traces.holds(file, texts)):
            yield file


def in_memory(
    scope: Scope, memory: Memory, found: Forgetting, writes: Sequence[Write]
) -> Iterator[Path]:
    """Hidden, linked and unread files, and notes in an encoding that hides the text from edits."""
    layout, texts = memory.layout, found.scrub.texts
    documents = memory.documents if layout.writable else {}
    ours = {(layout.root / path).resolve(): path for path in documents}
    for file in _beside_notes(scope, memory):
        named = texts.spans(file.name)
        if (real := Path(os.path.realpath(file))) in ours or _can_be_listed(file):
            if named and (file.is_symlink() or not any(n.is_relative_to(real) for n in ours)):
                yield file
        elif named or found.everything or traces.holds(file, texts) or file.is_dir():
            yield file
    after, asked = {write.file: write.after for write in writes}, TextFilter.of(found.texts)
    for file, path in ours.items():
        if found.everything and layout.is_instructions(path):
            yield file
        elif asked and readable(documents[path].text) != documents[path].text:
            data = after[file] if file in after else file.read_bytes()
            if traces.in_bytes(data or b"", asked):
                yield file


def in_projects(scope: Scope, texts: TextFilter) -> Iterator[Path]:
    """The projects' files that hold it. They are never written, and are read with it masked."""
    checkout = open_checkout(scope)
    for path in checkout.files:
        if texts.spans(path) or traces.in_bytes(checkout.contents.get(path, b""), texts):
            yield checkout.file_at(path)


def in_names(paths: Collection[Path], texts: TextFilter) -> Iterator[Path]:
    """For each path that spells one of the texts, the outermost folder or file that does."""
    for path in paths:
        if texts.spans(str(path)):
            yield next(p for p in (*reversed(path.parents), path) if texts.spans(str(p)))


def without_path(scope: Scope, texts: TextFilter, writes: Sequence[Write]) -> Iterator[str]:
    """A sentence for each branch that is named after it, and for each file with another name."""
    for repository in open_checkout(scope).repositories if texts else ():
        for branch in filter(texts.spans, repository.branches):
            yield f"The git branch {branch} is named after it. Rename or delete the branch."
    for write in writes:
        if write.before is not None and (status := write.file.stat()).st_nlink > 1:
            yield (
                f"{write.file} has a hard link elsewhere, which may keep the text. "
                f"To find it, run: find FOLDER -inum {status.st_ino}"
            )


def _beside_notes(scope: Scope, memory: Memory) -> Iterator[Path]:
    """All that lies in the memory's folders, and the backups of files that lie elsewhere."""
    layout, seen = memory.layout, {scope.home.resolve()}
    folders = [scope.memory, *(layout.root / p for p in (layout.folder, layout.wiki) if p)]
    for folder in filter(_can_be_listed, folders):
        yield from _walk(folder, seen)
    for file in ((layout.root / path).resolve() for path in layout.named):
        yield from file.parent.glob(f"*{glob.escape(file.name)}*")


def _can_be_listed(path: Path) -> bool:
    return os.access(path, os.R_OK | os.X_OK) and path.is_dir()


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Links are followed, except to a folder that was seen or that holds this one."""
    real = folder.resolve()
    if real in seen or (folder.is_symlink() and any(p.is_relative_to(real) for p in seen)):
        return
    seen.add(real)
    for path in sorted(folder.iterdir()):
        if path.name not in _NOT_SEARCHED:
            yield path
            if _can_be_listed(path):
                yield from _walk(path, seen)
