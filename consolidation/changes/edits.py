"""Build the edits of a change from the files as they were read."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from consolidation.changes.anchors import anchor
from consolidation.changes.model import Edit
from consolidation.memory.notes import Document


def create(path: str, text: str) -> Edit:
    return Edit(path=path, old=None, new=text)


def delete(document: Document) -> Edit:
    return Edit(path=document.path, old=document.text, new=None, checksum=document.checksum)


def replace_span(document: Document, start: int, end: int, new: str) -> Edit:
    """Pass the span's own text as `new` to require it without changing it."""
    return anchor(document.path, document.text, start, end, new)


def append(document: Document, lines: str) -> Edit:
    """Add whole lines at the end of a file."""
    text = document.text
    lead = "\n" if text and not text.endswith("\n") else ""
    return replace_span(document, len(text), len(text), lead + lines)


def rewrite(document: Document, text: str) -> list[Edit]:
    """Turn the file into `text`, with an edit for each run of changed lines."""
    old, new = lines_of(document.text), lines_of(text)
    offsets = [0]
    for line in old:
        offsets.append(offsets[-1] + len(line))
    return [
        replace_span(document, offsets[first], offsets[last], "".join(new[start:end]))
        for tag, first, last, start, end in SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    ]


def lines_of(text: str) -> list[str]:
    """Lines with their ends, cut at `\\n` alone."""
    *whole, rest = text.split("\n")
    return [f"{line}\n" for line in whole] + ([rest] if rest else [])


def paths_of(edits: Iterable[Edit]) -> list[str]:
    return list(dict.fromkeys(edit.path for edit in edits))
