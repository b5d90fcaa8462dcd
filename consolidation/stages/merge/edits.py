"""Build the edits of a merge: the survivor's text and front matter, the removals, and the links."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from consolidation.changes import edits
from consolidation.changes.model import Edit
from consolidation.memory import Memory
from consolidation.memory.blocks import blocks
from consolidation.memory.front_matter import read_front_matter
from consolidation.memory.notes import Document, IndexEntry, Note
from consolidation.memory.parsing import marked_block
from consolidation.memory.statements import analyse
from consolidation.stages.check.removals import cuts
from consolidation.stages.merge.backlinks import Backlinks
from consolidation.stages.merge.candidates import fills_file
from consolidation.text.tokens import senses
from consolidation.verify.refusals import Refused

_OWN_KEYS = frozenset(
    """name title description type node_type originsessionid pinned modified updated last_updated
    date created""".split()  # noqa: SIM905
)
"""Front matter that describes one file, and so does not pass to another."""
MOST_CUTS = 10
"""More removals are made as one edit, since each copy of a line needs a long anchor."""
_MARKER = re.compile(r"[ \t]*[-*+][ \t]+")


def merge_edits(
    backlinks: Backlinks, survivor: Note, gone: Sequence[Note], text: str
) -> list[Edit]:
    """Return the edits that give the survivor this text, and remove the other notes.

    The text is replaced even if it stays the same, so that apply and undo depend on it (rule 7).
    """
    memory = backlinks.memory
    document = memory.documents[survivor.path]
    if not fills_file(memory, survivor):
        return _item_edits(document, survivor, gone, text)
    if any(map(backlinks.must_stay, gone)):
        raise Refused("a link to the other note cannot be pointed at the survivor")
    return [
        edits.replace_span(document, survivor.start, survivor.end, text),
        *_front_matter(document, [memory.documents[note.path] for note in gone]),
        *_relinked(backlinks, survivor, gone),
        *(edits.delete(memory.documents[note.path]) for note in gone),
    ]


def _item_edits(document: Document, survivor: Note, gone: Sequence[Note], item: str) -> list[Edit]:
    text = document.text
    removed = cuts(text, [(note.start, note.end) for note in gone])
    spans = [(survivor.start, survivor.end, item), *((start, end, "") for start, end in removed)]
    if len(removed) <= MOST_CUTS:
        return [edits.replace_span(document, *span) for span in spans]
    first = done = min(spans)[0]
    pieces = []
    for start, end, new in sorted(spans):
        pieces += [text[done:start], new]
        done = end
    return [edits.replace_span(document, first, done, "".join(pieces))]


def with_summaries(memory: Memory, survivor: Note, gone: Sequence[Note], text: str) -> str:
    """Return the text, plus each description or index line whose detail would be lost."""
    staying = "\n\n".join(_summaries(memory, survivor))
    titles = senses(" ".join(note.title for note in (survivor, *gone)))
    bodies = senses(" ".join(note.text for note in gone))
    for summary in (said for note in gone for said in _summaries(memory, note)):
        ours, kept = analyse(summary), analyse(f"{text}\n\n{staying}")
        values = {v for v in kept.lacks(ours.values) if not senses(v.text) <= titles}
        if values or len(ours.terms - kept.terms - titles - bodies) > max(len(ours.terms) / 3, 1):
            text += f"\n\n{summary}"
    return text


def _summaries(memory: Memory, note: Note) -> list[str]:
    """Return what is said of a topic file outside its body: headings, description and hooks."""
    if not fills_file(memory, note):
        return []
    hooks = [entry.hook for entry in memory.entries_to.get(note.path, ()) if "[" not in entry.hook]
    return [said for said in dict.fromkeys([*note.headings, note.description, *hooks]) if said]


def as_item(survivor: Note, text: str) -> str:
    """Return the text as one bullet or paragraph like the survivor, or raise `Refused`."""
    marker, given = _MARKER.match(survivor.text), _MARKER.match(text)
    text = (marker[0] if marker else "") + text[given.end() if given else 0 :]
    if len(blocks(text)) != 1 or re.search(r"^#+ ", text, re.MULTILINE):
        raise Refused("the merged text does not fit in the place of one item")
    return text


def _front_matter(survivor: Document, gone: Sequence[Document]) -> Iterator[Edit]:
    """Yield the edits that move unknown keys to the survivor. Two values for one are refused."""
    fields, body = read_front_matter(survivor.text)
    values = {key: field.value for key, field in fields.items()}
    top, nested = "", ""
    for document in gone:
        for key, field in read_front_matter(document.text)[0].items():
            if key in _OWN_KEYS or values.get(key) == field.value:
                continue
            if key in values or not body:
                raise Refused("the notes differ in their front matter")
            values[key] = field.value
            line = document.text[document.text.rfind("\n", 0, field.start) + 1 : field.end] + "\n"
            top, nested = (top, nested + line) if line[0] in " \t" else (top + line, nested)
    if not top and not nested:
        return
    end = survivor.text.rfind("\n", 0, body - 1) + 1
    parent = re.search(r"^metadata:[ \t]*\n(?=([ \t]+))", survivor.text[:end], re.MULTILINE)
    if nested and parent:
        indent = nested[: len(nested) - len(nested.lstrip())]
        nested = re.sub(rf"(?m)^{indent}", parent[1], nested)
        yield edits.replace_span(survivor, parent.end(), parent.end(), nested)
    elif nested and re.search(r"^metadata:", survivor.text[:end], re.MULTILINE):
        raise Refused("the notes differ in their front matter")
    elif nested:
        top += f"metadata:\n{nested}"
    if top:
        yield edits.replace_span(survivor, end, end, top)


def _relinked(backlinks: Backlinks, survivor: Note, gone: Sequence[Note]) -> Iterator[Edit]:
    """Yield the edits that leave each index one line for the survivor, and move other links."""
    memory = backlinks.memory
    listed = {entry.path for entry in memory.entries_to.get(survivor.path, ())}
    leaving = {note.path for note in gone}
    dropped: dict[str, list[IndexEntry]] = defaultdict(list)
    for entry in (entry for note in gone for entry in memory.entries_to.get(note.path, ())):
        document = memory.documents[entry.path]
        if memory.layout.is_instructions(entry.path) or marked_block(document.text):
            continue
        if entry.path in listed and _stands_alone(document, entry):
            dropped[entry.path].append(entry)
            yield edits.replace_span(document, entry.start, entry.end, "")
        listed.add(entry.path)
    for note in gone:
        for link in backlinks.to(note):
            is_dropped = any(e.start <= link.start < e.end for e in dropped[link.source])
            if link.source not in leaving and not is_dropped:
                new = backlinks.retargeted(link, note.path, survivor.path)
                yield edits.replace_span(memory.documents[link.source], link.start, link.end, new)


def _stands_alone(document: Document, entry: IndexEntry) -> bool:
    """Whether the line has no other link, no comment and nothing nested under it."""
    line = document.text[entry.start : entry.end]
    indent = len(line) - len(line.lstrip())
    nested = re.compile(rf"[ \t]{{{indent + 1},}}\S").match(document.text, entry.end)
    return not nested and "[" not in entry.hook and "<!--" not in line
