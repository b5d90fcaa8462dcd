"""Hermes's memory files: entries joined by a line that holds only `§`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from consolidation.memory.notes import file_text

Span = tuple[int, int]

MOST_CHARACTERS = {"MEMORY.md": 2_200, "USER.md": 1_375}
_DELIMITER = "\n§\n"
_DELIMITER_LINE = re.compile(r"^§$", re.MULTILINE)


def is_memory_folder(folder: Path) -> bool:
    """Whether the folder is Hermes's, by its place or by a delimiter in its files."""
    is_home = ".hermes" in folder.parts or (folder.parent / "state.db").exists()
    if folder.name == "memories" and is_home:
        return True
    for name, size in MOST_CHARACTERS.items():
        with suppress(OSError):
            if (folder / name).is_file():
                with (folder / name).open("rb") as file:
                    if _DELIMITER in file_text(file.read(4 * size))[:size]:
                        return True
    return False


def as_paragraphs(text: str) -> str:
    """Turn each delimiter into a blank line, and keep every offset."""
    return _DELIMITER_LINE.sub(" ", text) if "§" in text else text


def entry_cuts(text: str, cuts: Sequence[Span]) -> list[Span]:
    """Widen deletions so that they leave no empty entry, and no white space around one.

    Hermes stops editing a file that splitting and joining again would change.
    """
    if _DELIMITER not in text:
        return list(cuts)
    gone = bytearray(len(text))
    for start, end in cuts:
        gone[start:end] = b"\1" * (end - start)
    follows_entry, start = False, 0
    for entry in text.split(_DELIMITER):
        end = start + len(entry)
        left = [place for place in range(start, end) if not gone[place] and text[place].strip()]
        if any(gone[start:end]):
            first, last = (left[0], left[-1] + 1) if left else (end, end)
            gone[start:first], gone[last:end] = b"\1" * (first - start), b"\1" * (end - last)
        if start:
            is_needed = follows_entry and bool(left)
            gone[start - len(_DELIMITER) : start] = [not is_needed] * len(_DELIMITER)
        follows_entry |= bool(left)
        start = end + len(_DELIMITER)
    return [run.span() for run in re.finditer(b"\1+", gone)]
