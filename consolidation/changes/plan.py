"""Work out what edits would do to the bytes on disk. Preview, apply and undo all start here."""

import stat
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import pairwise
from os.path import commonprefix
from pathlib import Path
from typing import Self

from consolidation.changes import edits
from consolidation.changes.anchors import Location, anchor, locate, places_in
from consolidation.changes.edits import by_path
from consolidation.changes.model import Edit, EditPlace
from consolidation.errors import ConflictError
from consolidation.memory import Memory
from consolidation.memory.hosts.layout import Layout
from consolidation.memory.notes import checksum, file_text
from consolidation.memory.parsing import parse_in
from consolidation.text.decoding import Decoded, UndecodableError, decode

Reader = Callable[[Path], bytes | None]


@dataclass(frozen=True)
class Write:
    """One file's bytes before and after. None stands for no file."""

    path: str
    file: Path
    before: bytes | None
    after: bytes | None
    mode: int | None
    inverse: tuple[Edit, ...]
    """The edits that turn `after` back into `before`."""
    restores: bool = False
    """Whether it puts back what the file held earlier, as an undo does."""
    denied: int = 0
    """Permission bits that the file must not have."""


def read(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None
    except (IsADirectoryError, NotADirectoryError):
        raise ConflictError(f"{file} cannot be a file: something else has its name.") from None


def plan(layout: Layout, edits: Sequence[Edit], reader: Reader = read) -> list[Write]:
    """Return a write for each edited file, or raise `ConflictError`. Nothing is written.

    New files come first and deletions last, so that text which moves is always in some file.
    """
    writes = [_plan_file(layout.target(path), own, reader) for path, own in by_path(edits).items()]
    return sorted(writes, key=lambda write: (write.after is None, write.before is not None))


def follow_moved_lines(
    layout: Layout, edits: Sequence[Edit], reader: Reader = read
) -> tuple[Edit, ...]:
    """Redirect each edit whose line has moved between the index and its overflow file.

    A line keeps its bytes and headings when it moves, but either file may lack the outer headings.
    """
    if not layout.index or not layout.overflow:
        return tuple(edits)
    twins = {layout.index: layout.overflow, layout.overflow: layout.index}

    def text_of(path: str) -> str | None:
        with suppress(ConflictError):
            if (data := reader(layout.target(path))) is not None:
                return file_text(data)
        return None

    def fits(edit: Edit) -> bool:
        with suppress(ConflictError):
            return (text := text_of(edit.path)) is not None and bool(locate(text, edit))
        return False

    def followed(edit: Edit) -> Edit:
        if edit.path not in twins or edit.old is None or edit.new is None or fits(edit):
            return edit
        path = twins[edit.path]
        places = _similar_places(edit.place, text_of(path) or "") if edit.place else [None]
        moved = (edit.model_copy(update={"path": path, "place": place}) for place in places)
        fitting = list(filter(fits, moved))
        return fitting[0] if len(fitting) == 1 else edit

    return tuple(map(followed, edits))


def _similar_places(place: EditPlace, text: str) -> list[EditPlace]:
    """Return the places of another file whose innermost headings are this place's."""
    return [
        EditPlace(headings=headings, lead_in=place.lead_in)
        for headings in places_in(text).all_headings
        if all(a == b for a, b in zip(headings[::-1], place.headings[::-1], strict=False))
    ]


def _plan_file(file: Path, edits: list[Edit], reader: Reader) -> Write:
    before, first, path = reader(file), edits[0], edits[0].path
    if first.old is None:
        if before is not None:
            raise ConflictError(f"{path} exists already, and is not overwritten.")
        after = Decoded(first.new or "", first.encoding).encode()
        undo = Edit(path=path, old=first.new, new=None, checksum=checksum(after))
        return Write(path, file, None, after, first.mode, (undo,), restores=first.mode is not None)
    if before is None:
        raise ConflictError(f"{path} no longer exists.")
    saved = _decode(path, before)
    mode = stat.S_IMODE(file.stat().st_mode) if file.exists() else None
    if first.new is None:
        if checksum(before) != first.checksum:
            raise ConflictError(f"{path} has changed, so it is not deleted.")
        undo = Edit(path=path, old=None, new=saved.raw, encoding=saved.encoding, mode=mode)
        return Write(path, file, before, None, mode, (undo,))
    after, inverse = _splice(saved, edits)
    if _splice(_decode(path, after), inverse)[0] != before:
        raise ConflictError(f"{path} is saved in a way that this edit could not be undone in.")
    if first.mode is not None and first.checksum == checksum(after):
        mode = first.mode
    restores = all(edit.verbatim for edit in edits)
    return Write(path, file, before, after, mode, tuple(inverse), restores)


def _decode(path: str, data: bytes) -> Decoded:
    try:
        return decode(data, "surrogateescape")
    except UndecodableError as error:
        raise ConflictError(f"{path} is not edited. {error}") from None


def _splice(saved: Decoded, edits: Sequence[Edit]) -> tuple[bytes, list[Edit]]:
    """Return the edited bytes, and the edits that would bring the old ones back."""
    located = [(locate(saved.text, edit), edit) for edit in edits]
    located.sort(key=lambda pair: (pair[0].start, pair[0].end))
    if any(one.end > other.start for (one, _), (other, _) in pairwise(located)):
        raise ConflictError(f"{edits[0].path} has changed: two edits now meet in one place.")
    raw, done, shift, written = "", 0, 0, []
    for location, edit in located:
        start, end = saved.raw_offset(location.start), saved.raw_offset(location.end)
        new = _replacement(saved, location, edit)
        raw += saved.raw[done:start] + new
        length = len(new.replace("\r\n", "\n"))
        written.append((edit.path, location.start + shift, length, saved.raw[start:end]))
        done, shift = end, shift + length - (location.end - location.start)
    edited = Decoded(raw + saved.raw[done:], saved.encoding)
    inverse = [
        anchor(path, edited.text, start, start + length, old).model_copy(update={"verbatim": True})
        for path, start, length, old in written
    ]
    return edited.encode(), inverse


def _replacement(saved: Decoded, location: Location, edit: Edit) -> str:
    """Return the new text with the file's line ends. What stays keeps its own bytes."""
    old, new = edit.old or "", edit.new or ""
    if location.loose and edit.before.endswith("\n"):  # Whole lines must not run into another's.
        if saved.text[: location.start][-1:] not in ("", "\n"):
            new = (saved.newline if edit.verbatim else "\n") + new
        if saved.text[location.end :] and edit.after == "\n" and not new.endswith("\n"):
            new += saved.newline if edit.verbatim else "\n"
    if edit.verbatim:
        return new
    head = len(commonprefix([old, new]))  # noqa: RUF071
    tail = len(commonprefix([old[head:][::-1], new[head:][::-1]]))  # noqa: RUF071
    start, left, right, end = map(
        saved.raw_offset, (location.start, location.start + head, location.end - tail, location.end)
    )
    middle = new[head : len(new) - tail].replace("\n", saved.newline)
    return saved.raw[start:left] + middle + saved.raw[right:end]


@dataclass(frozen=True)
class Preview:
    """Files' new bytes, laid over those on disk, to show the memory with nothing written."""

    layout: Layout
    writes: dict[Path, Write] = field(default_factory=dict)

    def read(self, file: Path) -> bytes | None:
        return self.writes[file].after if file in self.writes else read(file)

    def edited(self, changed: Sequence[Edit], *, follow_moves: bool = True) -> Self:
        """Return the preview with these edits too, or raise `ConflictError`."""
        placed = follow_moved_lines(self.layout, changed, self.read) if follow_moves else changed
        planned = {write.file: write for write in plan(self.layout, placed, self.read)}
        return replace(self, writes=self.writes | planned)

    def holding(self, paths: Iterable[str]) -> Self:
        """Return the preview with these files as they are now, whatever is written later."""
        files = {self.layout.target(path): path for path in paths}
        kept = {f: Write(path, f, None, self.read(f), None, ()) for f, path in files.items()}
        return replace(self, writes=self.writes | kept)

    def over(self, memory: Memory) -> Memory:
        """Return the memory with the preview's files in place of its own."""
        documents, versions = dict(memory.documents), dict(memory.versions)
        for path, data in ((write.path, write.after) for write in self.writes.values()):
            if data is None:
                documents.pop(path, None)
                versions.pop(path, None)
            else:
                documents[path] = parse_in(self.layout, path, data, datetime.now(UTC))
                versions[path] = ()
        return replace(memory, documents=dict(sorted(documents.items())), versions=versions)


def edits_between(before: Memory, after: Memory, paths: Iterable[str]) -> list[Edit]:
    """Return the edits that turn these files of one memory into those of the other."""
    found = []
    for path in paths:
        old, new = before.documents.get(path), after.documents.get(path)
        if old and new:
            found += edits.rewrite(old, new.text)
        elif old:
            found.append(edits.delete(old))
        elif new:
            found.append(edits.create(path, new.text))
    return found
