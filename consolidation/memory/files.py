"""List a scope's note files and pages without opening them."""

import os
from collections.abc import Iterator
from pathlib import Path

from consolidation.memory.hosts.instructions import NOTE_SUFFIXES
from consolidation.memory.hosts.layout import Host, Layout, layout_of
from consolidation.scope import Scope
from consolidation.tally import Tally
from consolidation.text.hashing import digest

_NOT_NOTES = {"node_modules", "__pycache__"}

Version = tuple[int, ...]
"""A value that differs after every write to a file."""


def note_files(layout: Layout, tally: Tally) -> dict[str, Version]:
    """Return the version of each note file and page, in order of path."""
    found: dict[str, Version] = {}
    if not layout.named or layout.named == layout.instructions:
        found.update(_walk(layout, "", tally))
    if layout.folder:
        found.update(_walk(layout, f"{layout.folder}/", tally))
    if layout.wiki and (layout.host is Host.FILE or layout.wiki.startswith("../")):
        found.update(_walk(layout, f"{layout.wiki}/", tally))
    for path in layout.named:
        try:
            found[path] = version((layout.root / path).stat())
        except OSError as error:
            tally.problem(path, f"{error.strerror}. Correct `instructions` in dream.toml.")
    return dict(sorted(found.items()))


def all_files(folder: Path) -> Iterator[Path]:
    """Yield the files under a folder, notes or not, without hidden ones and links."""
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if not path.name.startswith(".") and path.name not in _NOT_NOTES and not path.is_symlink():
            yield from all_files(path) if path.is_dir() else filter(Path.is_file, [path])


def fingerprint(scope: Scope) -> str:
    """Return a hash that changes when any note file or page does."""
    found = note_files(layout_of(scope), Tally())
    return digest(*(f"{path} {status}" for path, status in found.items()))


def version(status: os.stat_result) -> Version:
    """Return a file's version. Even a write that keeps the size and mtime changes it."""
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _walk(layout: Layout, folder: str, tally: Tally) -> Iterator[tuple[str, Version]]:
    try:
        with os.scandir(layout.root / folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".")]
    except FileNotFoundError:
        return
    except OSError as error:
        tally.problem(folder or ".", f"{error.strerror}. Its notes were not read.")
        return
    for entry in entries:
        path = folder + entry.name
        if not entry.name.isprintable():
            tally.problem(
                ascii(path), "The name is not plain UTF-8 text. Rename it to have it read."
            )
        elif entry.is_symlink():
            if not Path(entry.path).resolve().is_relative_to(layout.top(Path(entry.path))):
                tally.problem(path, "This link leads out of the memory folder and is not followed.")
        elif entry.is_dir():
            if _holds_notes(layout, path):
                yield from _walk(layout, f"{path}/", tally)
        elif entry.is_file() and entry.name.lower().endswith(NOTE_SUFFIXES):
            try:
                yield path, version(entry.stat())
            except FileNotFoundError:
                continue


def _holds_notes(layout: Layout, folder: str) -> bool:
    """Whether a subfolder is searched for notes."""
    if layout.host is Host.OPENCLAW:  # The rest of a workspace is the agent's projects and skills.
        return folder.partition("/")[0] == "memory" or layout.in_wiki(f"{folder}/")
    host: Host = layout.host
    if layout.in_folder(folder):
        host, folder = layout.folder_host, folder.removeprefix(f"{layout.folder}/")
    hosts_own = (host, folder) in ((Host.CLAUDE_CODE, "logs"), (Host.GEMINI, "skills"))
    return not hosts_own and folder.rpartition("/")[2] not in _NOT_NOTES
