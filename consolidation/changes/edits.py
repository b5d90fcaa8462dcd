"""Build the edits of a change from the files as they were read."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from io import StringIO
from itertools import accumulate

from consolidation.changes.anchors import anchor
from consolidation.changes.model import Edit
from consolidation.memory.notes import Document


def create(path: str, text: str) -> Edit:
    return Edit(path=path, old=None, new=text)


def delete(document: Document) -> Edit:
    return Edit(path=document.path, old=document.text, new=None, checksum=document.checksum)


def replace_span(document: Document, start: int, end: int, new: str) -> Edit:
    """Replace a span of the file. With its own text as `new`, the span is only required."""
    return anchor(document.path, document.text, start, end, new)


def rewrite(document: Document, text: str) -> list[Edit]:
    """Turn the file into `text`, with an edit for each run of changed lines."""
    old, new = lines_of(document.text), lines_of(text)
    offsets = [0, *accumulate(map(len, old))]
    return [
        replace_span(document, offsets[first], offsets[last], "".join(new[start:end]))
        for tag, first, last, start, end in SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    ]


def lines_of(text: str) -> list[str]:
    """Split text after each `\\n`, and nowhere else."""
    return StringIO(text, newline="\n").readlines()


def paths_of(edits: Iterable[Edit]) -> list[str]:
    """List the files that the edits touch, each once."""
    return list(by_path(edits))


def by_path(edits: Iterable[Edit]) -> dict[str, list[Edit]]:
    groups: dict[str, list[Edit]] = {}
    for edit in edits:
        groups.setdefault(edit.path, []).append(edit)
    return groups
