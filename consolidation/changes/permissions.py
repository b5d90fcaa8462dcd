"""Keep text from a private file private, when a change copies it into another file."""

import re
import stat
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from consolidation.changes.plan import Write
from consolidation.memory.hosts.layout import Layout
from consolidation.memory.notes import checksum, file_text
from consolidation.memory.parsing import PAGE_MARK
from consolidation.text.markdown import links
from consolidation.text.tokens import terms

_WIKI_INDEX = re.compile(r"index(?:-\d+)?\.md")


def restricted(layout: Layout, writes: Sequence[Write], notes: Collection[str]) -> list[Write]:
    """Return the writes, each closed to those who cannot read the sources of its text.

    `notes` are the files that the change is about.
    """
    planned = {write.path: write for write in writes}
    # The wiki's index gets its permissions from the pages, so it comes last.
    for write in sorted(writes, key=lambda write: _is_wiki_index(layout, write)):
        if write.after not in (None, write.before) and not write.restores:
            denied = _denied_by_sources(layout, write, planned, notes)
            planned[write.path] = _with_denied(write, denied)
    return list(planned.values())


def _denied_by_sources(
    layout: Layout, write: Write, planned: Mapping[str, Write], notes: Collection[str]
) -> int:
    """Return the permission bits that the sources of the new text rule out."""
    denied = 0
    for path, is_certain in _possible_sources(layout, write, planned, notes):
        source = planned.get(path)
        bits = _denied((layout.root / path).resolve(), write.file)
        bits |= source.denied if source else 0
        if bits & ~denied and (is_certain or _takes_words(layout, write, path, source)):
            denied |= bits
    return denied


def _possible_sources(
    layout: Layout, write: Write, planned: Mapping[str, Write], notes: Collection[str]
) -> Iterator[tuple[str, bool]]:
    """Yield each file that the new text may come from, and whether it certainly does."""
    if _is_page(write):  # A page links to every note that it shows, and only names other pages.
        is_index = _is_wiki_index(layout, write)
        cited = _linked(write.after, write.path)
        yield from ((path, True) for path in cited if is_index or not layout.in_wiki(path))
        return
    linked: set[str] = set()
    if write.before is None or write.path in (layout.index, layout.overflow):
        linked = _linked(write.after, write.path) - _linked(write.before, write.path)
    named = notes if write.before is None and not linked else ()
    yield from ((path, write.before is None) for path in linked if not layout.in_wiki(path))
    yield from ((path, False) for path in named)
    yield from ((path, False) for path, other in planned.items() if not _is_page(other))


def _takes_words(layout: Layout, write: Write, path: str, source: Write | None) -> bool:
    """Whether the file gains words of the source, or words that an edited source loses."""
    if source:
        theirs = terms(_text(source.before)) - terms(_text(source.after))
    else:
        file = layout.root / path
        theirs = terms(_text(file.read_bytes())) if file.is_file() else set()
    before, after = _text(write.before), _text(write.after)
    names = " ".join(link.target for link in links(after, write.path))
    return bool(theirs & (terms(after) - terms(before) - terms(names)))


def _denied(source: Path, target: Path) -> int:
    """Return the permission bits of the group and of others, if they cannot read the source."""
    try:
        status = source.stat()
        folders = [up.stat().st_mode for up in source.parents if not target.is_relative_to(up)]
    except (OSError, ValueError):  # A link may name anything.
        return 0
    if status.st_mode & stat.S_IROTH and all(mode & stat.S_IXOTH for mode in folders):
        return 0
    group = next(path for path in (target, *target.parents) if path.exists()).stat().st_gid
    is_shared = status.st_mode & stat.S_IRGRP and all(mode & stat.S_IXGRP for mode in folders)
    return stat.S_IRWXO | (0 if is_shared and group == status.st_gid else stat.S_IRWXG)


def _with_denied(write: Write, denied: int) -> Write:
    """Take the bits from the write's mode. Its undo restores the mode with the bytes."""
    if write.mode is None or not write.mode & denied:
        return replace(write, denied=denied)
    earlier = {"mode": write.mode, "checksum": checksum(write.before or b"")}
    inverse = tuple(edit.model_copy(update=earlier) for edit in write.inverse)
    return replace(write, denied=denied, mode=write.mode & ~denied, inverse=inverse)


def _is_page(write: Write) -> bool:
    return PAGE_MARK.encode() in (write.after or write.before or b"")


def _is_wiki_index(layout: Layout, write: Write) -> bool:
    return layout.in_wiki(write.path) and bool(_WIKI_INDEX.fullmatch(write.file.name))


def _linked(data: bytes | None, path: str) -> set[str]:
    found = links(_text(data), path)
    return {f"{link.target}.md" if link.by_name else link.target for link in found}


def _text(data: bytes | None) -> str:
    return file_text(data or b"")
