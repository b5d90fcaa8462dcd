"""Take claims or whole notes out of their files, and leave no empty bullet or stray space."""

import re
from collections.abc import Iterator, Sequence

from consolidation.changes import edits
from consolidation.changes.model import Edit
from consolidation.memory import Memory
from consolidation.memory.hosts.hermes import entry_cuts
from consolidation.memory.notes import Document, Note

_ONLY_MARKERS = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)])\s+)*")


def remove_note(memory: Memory, note: Note) -> Iterator[Edit]:
    """Yield the edits that take a whole note away, with its index lines."""
    document = memory.documents[note.path]
    if note.is_file:
        yield edits.delete(document)
        for entry in memory.entries_to.get(note.path, ()):
            yield edits.replace_span(memory.documents[entry.path], entry.start, entry.end, "")
    else:
        yield from remove_spans(document, [(note.start, note.end)])


def remove_spans(document: Document, spans: Sequence[tuple[int, int]]) -> list[Edit]:
    return [edits.replace_span(document, *span, "") for span in cuts(document.text, spans)]


def cuts(text: str, spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return what to delete to remove these spans, with the markers and spaces around them."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and _ONLY_MARKERS.fullmatch(text, joined[-1][1], max(start, joined[-1][1])):
            start = joined.pop()[0]
        joined.append((start, end))
    return entry_cuts(text, [_cut(text, start, end) for start, end in joined])


def _cut(text: str, start: int, end: int) -> tuple[int, int]:
    line_start = text.rfind("\n", 0, start) + 1
    line_end = text.find("\n", end) + 1 or len(text)
    if text[end:line_end].strip():  # More follows on the line, so the space after it goes.
        return start, line_end - len(text[end:line_end].lstrip())
    if not _ONLY_MARKERS.fullmatch(text, line_start, start):  # It ends a line that stays.
        return len(text[:start].rstrip()), end
    if text[:line_start].endswith("\n\n") and text[line_end : line_end + 1] in ("", "\n"):
        return line_start - 1, line_end  # It is a paragraph, so one blank line goes too.
    return line_start, line_end
