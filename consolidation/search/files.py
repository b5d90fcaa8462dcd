"""Find the notes that are about given files."""

import posixpath
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from consolidation.checkout.references import ReferenceKind, references_in
from consolidation.memory.notes import Note


def paths_in(text: str) -> list[str]:
    return [found.text for found in references_in(text) if found.kind is ReferenceKind.PATH]


def project_path(path: str, projects: Sequence[Path]) -> str:
    """Return the path as a note would spell it: relative to its project, and with `/`."""
    plain = PurePosixPath(posixpath.normpath(path.replace("\\", "/")))
    roots = [project.as_posix() for project in projects if plain.is_relative_to(project.as_posix())]
    return str(plain.relative_to(max(roots, key=len)) if roots else plain)


def notes_about(
    notes: Iterable[Note], files: Sequence[str], projects: Sequence[Path]
) -> list[Note]:
    """Return the notes that name one of the files, then those that name its folder or a pattern."""
    parts = {part for file in files for part in PurePosixPath(file).parts} - {"/"}
    ranked = []
    for note in notes if parts else ():
        texts = [*note.headings, *(claim.text for claim in note.claims)]
        likely = (text for text in texts if "*" in text or any(part in text for part in parts))
        named = {project_path(path, projects) for text in likely for path in paths_in(text)}
        if best := max((_nearness(path, file) for path in named for file in files), default=0):
            ranked.append((best, note))
    return [note for _, note in sorted(ranked, key=lambda pair: -pair[0])]


def _nearness(named: str, file: str) -> float:
    """Score a path: 1 for the file, less for what holds it or lies in it, and otherwise 0."""
    ours, theirs = f"/{file.strip('/')}/", f"/{named.strip('/')}/"
    if ours.endswith(theirs) or theirs.endswith(ours):
        return 1
    if theirs.startswith(ours):
        return 0.9
    if theirs in ours or ("*" in named and fnmatchcase(ours, f"*{theirs.replace('/**/', '/*')}")):
        return min(len(theirs) / len(ours), 0.8)
    return 0
