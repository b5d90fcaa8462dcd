"""The edits of a merge: the survivor's text and front matter, the removals, and the links."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from consolidation.changes import edits
from consolidation.changes.model import Edit
from consolidation.engines.statements import read, senses
from consolidation.memory import Memory
from consolidation.memory.blocks import blocks
from consolidation.memory.front_matter import read_front_matter
from consolidation.memory.links import Link, address, links
from consolidation.memory.notes import Document, Entry, Note
from consolidation.memory.parsing import marked_block
from consolidation.stages.corrections import cuts
from consolidation.stages.merge.candidates import is_whole
from consolidation.verify.quotes import Refused

_OWN_KEYS = frozenset(
    """name title description type node_type originsessionid pinned modified updated last_updated
    date created""".split()  # noqa: SIM905
)
"""Front matter that describes one file, and so does not pass to another."""
_MARKER = re.compile(r"[ \t]*[-*+][ \t]+")


class Links:
    """The links between notes. Pages and our marked block follow the notes by themselves."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    @cached_property
    def _by_target(self) -> dict[str, list[tuple[Document, Link]]]:
        found = defaultdict(list)
        for document in self.memory.documents.values():
            if not document.is_page and "[" in document.text:
                start, end = marked_block(document.text) or (0, 0)
                for link in links(document.text, document.path):
                    if not start <= link.start < end:
                        name = link.target.casefold().removesuffix(".md")
                        found[f"[[{name}" if link.by_name else link.target].append((document, link))
        return found

    def to(self, note: Note) -> list[tuple[Document, Link]]:
        if not is_whole(self.memory, note):
            return []
        path = posixpath.splitext(note.path)[0]
        names = {f"[[{n.casefold()}" for n in (note.name, path, posixpath.basename(path)) if n}
        return [hit for target in sorted({note.path, *names}) for hit in self._by_target[target]]

    def between(self, one: Note, other: Note) -> bool:
        sides = ((one, other), (other, one))
        return any(document.path == a.path for a, b in sides for document, _ in self.to(b))

    def from_instructions(self, note: Note) -> bool:
        return any(self.memory.layout.is_instructions(doc.path) for doc, _ in self.to(note))


def merge_edits(inbound: Links, survivor: Note, gone: Sequence[Note], text: str) -> list[Edit]:
    """The survivor's text is always among them, so that apply and undo depend on it (rule 7)."""
    memory = inbound.memory
    document = memory.documents[survivor.path]
    if not is_whole(memory, survivor):
        removed = cuts(document.text, [(note.start, note.end) for note in gone])
        return [
            edits.replace_span(document, survivor.start, survivor.end, _as_item(survivor, text)),
            *(edits.replace_span(document, start, end, "") for start, end in removed),
        ]
    if any(map(inbound.from_instructions, gone)):
        raise Refused("an instruction file links to both notes")
    return [
        edits.replace_span(document, survivor.start, survivor.end, text),
        *_front_matter(document, [memory.documents[note.path] for note in gone]),
        *_relinked(inbound, survivor, gone),
        *(edits.delete(memory.documents[note.path]) for note in gone),
    ]


def with_summaries(memory: Memory, survivor: Note, gone: Sequence[Note], text: str) -> str:
    """The text, and any description or index line that would take a detail of its own with it."""
    staying = "\n\n".join(_summaries(memory, survivor))
    for summary in (said for note in gone for said in _summaries(memory, note)):
        ours, kept = read(summary), read(f"{text}\n\n{staying}")
        titles = senses(" ".join(note.title for note in (survivor, *gone)))
        bodies = senses(" ".join(note.text for note in gone))
        values = {v for v in kept.lacks(ours.values) if not senses(v.text) <= titles}
        if values or len(ours.terms - kept.terms - titles - bodies) > max(len(ours.terms) / 3, 1):
            text += f"\n\n{summary}"
    return text


def _summaries(memory: Memory, note: Note) -> list[str]:
    if not is_whole(memory, note):
        return []
    hooks = [entry.hook for entry in memory.entries_to.get(note.path, ()) if "[" not in entry.hook]
    return [said for said in dict.fromkeys([*note.headings, note.description, *hooks]) if said]


def _as_item(survivor: Note, text: str) -> str:
    """The text as one bullet or paragraph, whatever marker the engine gave it."""
    marker, given = _MARKER.match(survivor.text), _MARKER.match(text)
    text = (marker[0] if marker else "") + text[given.end() if given else 0 :]
    if len(blocks(text)) != 1 or re.search(r"^#+ ", text, re.MULTILINE):
        raise Refused("the merged text does not fit in the place of one item")
    return text


def _front_matter(survivor: Document, gone: Sequence[Document]) -> Iterator[Edit]:
    """Keys that we do not know move to the survivor. Two values for one key stop the merge."""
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


def _relinked(inbound: Links, survivor: Note, gone: Sequence[Note]) -> Iterator[Edit]:
    """An index keeps one line for the survivor. Every other link is pointed at it."""
    memory = inbound.memory
    listed = {entry.path for entry in memory.entries_to.get(survivor.path, ())}
    leaving = {note.path for note in gone}
    for note in gone:
        for document, link in inbound.to(note):
            if document.path in leaving:
                continue
            entry = next(
                (
                    entry
                    for entry in memory.entries_to.get(note.path, ())
                    if entry.path == document.path and entry.start <= link.start < entry.end
                ),
                None,
            )
            if entry and entry.path in listed and _stands_alone(document, entry):
                yield edits.replace_span(document, entry.start, entry.end, "")
                continue
            if entry:
                listed.add(entry.path)
            name = posixpath.splitext(posixpath.basename(survivor.path))[0]
            target = name if link.by_name else address(survivor.path, document.path)
            start, end = link.target_span
            whole = document.text[link.start : start] + target + document.text[end : link.end]
            yield edits.replace_span(document, link.start, link.end, whole)


def _stands_alone(document: Document, entry: Entry) -> bool:
    """Whether the line has no other link, no comment and nothing nested under it."""
    line = document.text[entry.start : entry.end]
    indent = len(line) - len(line.lstrip())
    nested = re.compile(rf"[ \t]{{{indent + 1},}}\S").match(document.text, entry.end)
    return not nested and "[" not in entry.hook and "<!--" not in line
