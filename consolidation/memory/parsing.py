"""Read one file into notes, claims and index entries, and find the comments that mark its parts."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath

from consolidation.memory.blocks import Block, blocks
from consolidation.memory.front_matter import FrontMatterValue, read_front_matter
from consolidation.memory.hosts.hermes import as_paragraphs
from consolidation.memory.hosts.instructions import is_import
from consolidation.memory.hosts.layout import INDEX, OVERFLOW, Layout
from consolidation.memory.notes import (
    Claim,
    Document,
    IndexEntry,
    Note,
    Part,
    checksum,
    claim_of,
    file_text,
    with_summaries,
)
from consolidation.text.dates import dates_in, parse_time
from consolidation.text.hashing import digest, normal
from consolidation.text.markdown import links

_HOST_NAMES = ("claude", "agents", "gemini")
"""A file of such a name, in lower case and with front matter, is a note about that subject."""
_DATE_KEYS = ("modified", "updated", "last_updated", "date", "created")
_ENTRY_LINE = re.compile(
    r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]+\**(?=\[|`?[\w./-]+\.md\b)(.*)\n?", re.MULTILINE
)
_NAMED_FILE = re.compile(r"`?([\w./-]+\.md)[`*]*(?::| +[-—–]+|$) *(.*?)\s*$")
"""An index line with no link: `deploys.md: how we ship`."""
_AFTER_LINK = re.compile(r"\**[ \t]*[-—–:]*[ \t]*(.*?)\s*(?:<!--.*)?$")
PAGE_MARK = "<!-- dream:page"
"""Every wiki page holds this. A file that does is never read as a note."""
BLOCK_START, BLOCK_END = "<!-- dream:begin -->", "<!-- dream:end -->"
"""Our list in an instruction file lies between these lines."""

_BLOCK = re.compile(rf"^{BLOCK_START}[ \t]*$.*?^{BLOCK_END}[ \t]*$", re.DOTALL | re.MULTILINE)
_IGNORE_LINE = re.compile(r"(?:<!--|#|//) ?dream:ignore(?![\w-])")
_IGNORE_FILE = re.compile(r"^<!-- ?dream:ignore-file\b", re.MULTILINE)
_SCRATCH_BLOCK = re.compile(
    r"^<!-- (openclaw:dreaming:[\w-]+):start -->[ \t]*$"
    r"(?:(?:(?!^<!-- \1:start).)*?^<!-- \1:end -->|.*?(?=^##? |\Z))",
    re.DOTALL | re.MULTILINE,
)


def parse(path: str, data: bytes, modified: datetime, *, instructions: bool = False) -> Document:
    """Parse a file's bytes.

    A file with a name or description in its front matter, or with a single line, is one note. In
    any other, each bullet, paragraph, table row and code block is a note.
    """
    text = file_text(data)
    document = Document(path, text, checksum(data), modified)
    if re.search(f"^{PAGE_MARK}", text, re.MULTILINE):
        return replace(document, is_page=True)
    fields, body = read_front_matter(text)
    found = blocks(as_paragraphs(text), body)
    is_index = PurePosixPath(path).name.lower() in (INDEX.lower(), OVERFLOW.lower())
    listed = marked_block(text)
    for start, end in filter(None, [listed, *scratch_spans(text)]):
        found = [block for block in found if not start <= block.start < end]
    if is_index or listed:
        start, end = listed or (body, len(text))
        document = replace(document, entries=tuple(_index_entries(path, text, start, end)))
    base = _blank_note(path, fields)
    named = "name" in fields or "description" in fields
    if instructions and not ("name" in fields and PurePosixPath(path).stem in _HOST_NAMES):
        base = replace(base, instruction=True)
        found = [b for b in found if not all(is_import(text[slice(*s)]) for s in b.claims)]
    elif not is_index and (named or (len(found) == 1 and "\n" not in text[body:].strip())):
        return replace(document, notes=(_topic_note(base, text, body, fields, found),))
    return replace(document, notes=tuple(_block_notes(base, text, found)))


def parse_in(layout: Layout, path: str, data: bytes, modified: datetime) -> Document:
    """Parse a file of a memory, whose layout says whether it is an instruction file."""
    document = parse(path, data, modified, instructions=layout.is_instructions(path))
    if not path.startswith("../"):
        return document
    # The links of a file outside the folder lead back into it by the folder's own name.
    entries = (replace(entry, target=layout.relative(entry.target)) for entry in document.entries)
    return replace(document, entries=tuple(entries))


def _blank_note(path: str, fields: dict[str, FrontMatterValue]) -> Note:
    """Return a note with no text, and with what all notes of the file share."""
    value = {key: field.value for key, field in fields.items()}
    name = value.get("name", "")
    title = value.get("title") or name or PurePosixPath(path).stem
    times = (parse_time(value[key]) for key in _DATE_KEYS if key in value)
    return Note(
        id=path,
        path=path,
        start=0,
        end=0,
        text="",
        title=title if " " in title else re.sub(r"[-_]+", " ", title),
        claims=(),
        name=name,
        type=value.get("type", "").lower(),
        pinned=value.get("pinned", "").lower() in ("true", "yes"),
        written=next(filter(None, times), None),
        dated=next(iter(dates_in(path)), None),
        origin=value.get("originsessionid", ""),
    )


def _topic_note(
    base: Note, text: str, body: int, fields: dict[str, FrontMatterValue], found: list[Block]
) -> Note:
    start = len(text) - len(text[body:].lstrip())
    end = max(start, len(text.rstrip()))
    claims = [
        claim_of(
            replace(base, headings=block.headings), base.path, span, text[slice(*span)], Part.BODY
        )
        for block in found
        for span in block.claims
    ]
    note = replace(base, start=start, end=end, text=text[start:end], claims=tuple(claims))
    if (field := fields.get("description")) and field.value:
        said = claim_of(note, note.path, (field.start, field.end), field.value, Part.DESCRIPTION)
        note = with_summaries(replace(note, description=field.value), [said])
    return note


def _block_notes(base: Note, text: str, found: list[Block]) -> Iterator[Note]:
    """Yield a note for each block. Its id is a hash of its words, hashed again if taken."""
    taken: set[str] = set()
    latest: dict[str, str] = {}
    for block in found:
        body = text[block.start : block.end]
        first = digest(normal(" ".join(block.headings)), normal(body))[:8]
        mark = latest.get(first, first)
        while mark in taken:
            mark = digest(mark)[:8]
        taken.add(mark)
        latest[first] = mark
        note = replace(
            base,
            id=f"{base.path}#{mark}",
            start=block.start,
            end=block.end,
            text=body,
            title=block.headings[-1] if block.headings else base.title,
            headings=block.headings,
            dated=next(reversed(dates_in("\n".join(block.headings))), base.dated),
        )
        claims = (claim_of(note, note.path, s, text[slice(*s)], Part.BODY) for s in block.claims)
        yield replace(note, claims=tuple(claims))


def _index_entries(path: str, text: str, start: int, end: int) -> Iterator[IndexEntry]:
    """Yield the list items in the span that begin with a link or a file's name."""
    real = {link.start: link for link in links(text, path)}
    for line in _ENTRY_LINE.finditer(text, start, end):
        link = real.get(line.start(1))
        rest = _AFTER_LINK.match(text, link.end, line.end(1)) if link else None
        if link and rest:
            target = f"{link.target.removesuffix('.md')}.md" if link.by_name else link.target
            title_start = link.target_span[0] if link.by_name else link.start + 1
            yield IndexEntry(
                path, *line.span(), target, link.title, title_start, rest[1], rest.start(1)
            )
        elif named := _NAMED_FILE.match(text, line.start(1), line.end(1)):
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), named[1]))
            yield IndexEntry(
                path, *line.span(), target, "", named.start(1), named[2], named.start(2)
            )


def marked_block(text: str) -> tuple[int, int] | None:
    """Return the span of our list in an instruction file, with its two marker lines."""
    marked = _BLOCK.search(text) if BLOCK_START in text else None
    return marked.span() if marked else None


def scratch_spans(text: str) -> list[tuple[int, int]]:
    """Return the spans of OpenClaw's scratch blocks. An unclosed one ends at a heading."""
    found = _SCRATCH_BLOCK.finditer(text) if "openclaw:dreaming" in text else ()
    return [block.span() for block in found]


def is_ignored(claim: Claim, text: str) -> bool:
    """Whether `dream:ignore` covers the claim. `text` is that of the claim's file.

    The comment stands on the claim's line or alone above it, or covers the whole file.
    """
    if "dream:ignore" not in text:
        return False
    start = text.rfind("\n", 0, claim.start) + 1
    own = text[start : text.find("\n", claim.end) + 1 or None]
    above = text[:start].rstrip("\n").rpartition("\n")[2].lstrip()
    return bool(_IGNORE_LINE.search(own) or _IGNORE_LINE.match(above) or _IGNORE_FILE.search(text))
