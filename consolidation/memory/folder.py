"""A scope's memory as it is on disk now."""

import os
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import cached_property

from consolidation.errors import UsageError
from consolidation.memory import limits, parsed
from consolidation.memory.files import note_files, version
from consolidation.memory.front_matter import front_matter_fault
from consolidation.memory.layout import Layout, layout_of
from consolidation.memory.notes import Claim, Document, Entry, Note, Part
from consolidation.memory.parsing import claim_of, parse, with_summaries
from consolidation.memory.set_aside import is_set_aside
from consolidation.scope import Scope
from consolidation.tally import Tally
from consolidation.transcripts.redaction import secret_line

MAX_FILE_BYTES = limits.FILE_BYTES


@dataclass(frozen=True)
class Memory:
    """Every note file and page of a scope, by path."""

    layout: Layout
    documents: dict[str, Document]
    versions: dict[str, tuple[int, ...]]
    unread: frozenset[str] = frozenset()
    """Files that are there, but could not be read."""
    joined: parsed.Joined = field(default_factory=dict, compare=False, repr=False)
    """Handed from one reading to the next, so that a note meets its index lines only once."""

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        return tuple(entry for document in self.documents.values() for entry in document.entries)

    @cached_property
    def entries_to(self) -> dict[str, list[Entry]]:
        """The index lines that link to each path."""
        linked = defaultdict(list)
        for entry in self.entries:
            linked[entry.target].append(entry)
        return dict(linked)

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """An index line that leads to a note belongs to that note. A dead one is a note itself."""
        pointers = {
            (entry.path, entry.start): entry for entry in self.entries if self.is_live(entry)
        }
        found = []
        for document in self.documents.values():
            for note in document.notes:
                if pointer := pointers.get((note.path, note.start)):
                    found += _without_pointers(note, pointer, pointers)
                else:
                    found.append(self._with_entries(note))
        return tuple(found)

    @cached_property
    def by_id(self) -> dict[str, Note]:
        return {note.id: note for note in self.notes}

    @cached_property
    def claims(self) -> dict[str, Claim]:
        """By key."""
        return {claim.key: claim for note in self.notes for claim in note.claims}

    @cached_property
    def pages(self) -> dict[str, str]:
        """The text of each wiki page."""
        return {path: page.text for path, page in self.documents.items() if page.is_page}

    def is_live(self, entry: Entry) -> bool:
        """Whether the line points to a file that we know, or into the wiki."""
        known = entry.target in self.documents or entry.target in self.unread
        return known or self.layout.in_wiki(entry.target)

    def named(self, name: str) -> list[Note]:
        """The notes that a person means by an id, a file's path or a front matter name."""
        if name in self.by_id:
            return [self.by_id[name]]
        path = os.path.relpath(name, self.layout.root) if os.path.isabs(name) else name  # noqa: PTH117
        paths = (os.path.normpath(path), f"{path}.md")
        found = [note for note in self.notes if note.path in paths or name == note.name != ""]
        if not found:  # An instruction file lies elsewhere, and is known by its name alone.
            outside = [p for p in self.layout.named if p.endswith(f"/{name}")]
            first = min(outside, key=lambda p: (p in self.layout.shared, len(p)), default=None)
            found = [note for note in self.notes if note.path == first]
        if not found:
            close = get_close_matches(f"{name}.md", {note.path for note in self.notes}, cutoff=0.7)
            hint = f"Did you mean {' or '.join(close)}?" if close else "`dream notes` lists them."
            raise UsageError(f"{self.layout.root} has no note {name!r}. {hint}")
        return found

    def _with_entries(self, note: Note) -> Note:
        entries = self.entries_to.get(note.path) if note.is_file else None
        if not entries:
            return note
        if (known := self.joined.get(note.path)) and known[:2] == (note, entries):
            return known[2]
        summaries = [
            claim_of(note, entry.path, (start, start + len(text)), text, part)
            for entry in entries
            for start, text, part in (
                (entry.title_start, entry.title, Part.TITLE),
                (entry.hook_start, entry.hook, Part.HOOK),
            )
            if text
        ]
        self.joined[note.path] = note, entries, (whole := with_summaries(note, summaries))
        return whole


def _without_pointers(
    note: Note, first: Entry, pointers: dict[tuple[str, int], Entry]
) -> list[Note]:
    """What is left of a list item that starts as an index line: the text nested under it."""
    end = first.end
    while end < note.end and (nested := pointers.get((note.path, end))):
        end = nested.end
    if not (claims := tuple(claim for claim in note.claims if claim.start >= end)):
        return []
    return [replace(note, start=end, text=note.text[end - note.start :], claims=claims)]


def refresh_mirror(scope: Scope, tally: Tally) -> None:
    """If the scope's notes are rows of a table, bring its folder level with them."""
    if scope.rows:
        from consolidation.memory import mirror  # Only such a scope pays for SQLAlchemy.

        mirror.refresh(scope, tally)


def load_memory(
    scope: Scope, tally: Tally | None = None, known: Memory | None = None, *, keep: bool = True
) -> Memory:
    """Read the folder. Files that have not changed since `known` are not read again.

    A caller whose `known` holds stand-ins for files must not `keep` the result for other commands.
    """
    reports, tally = tally is not None, tally or Tally()
    refresh_mirror(scope, tally)
    layout = layout_of(scope)
    listed = note_files(layout, tally)
    versions = {path: version(status) for path, status in listed.items()}
    if known and (known.versions, known.layout) == (versions, layout):
        return known
    earlier, joined = (_by_version(known), known.joined) if known else parsed.recall(scope, layout)
    documents, fresh, room = {}, 0, limits.NOTES
    for number, (path, status) in enumerate(listed.items()):
        if path in earlier and earlier[path][0] == versions[path]:
            documents[path] = earlier[path][1]
        elif document := _read(layout, path, status, tally):
            secret = secret_line(document.text, scope.options.redact)
            documents[path] = replace(document, secret_line=secret)
            fresh += 0 if secret else status.st_size
        if read := documents.get(path):
            room -= max(len(read.notes) - len(read.entries), 0)
        if room < 0:
            del documents[path]
            tally.problem(
                path,
                f"A scope may have {limits.NOTES:,} notes. This file and the "
                f"{len(listed) - number - 1:,} after it are not read. Split the scope.",
            )
            break
    if reports:
        _report_front_matter(documents, tally)
    unread = frozenset(listed.keys() - documents.keys())
    memory = Memory(layout, documents, versions, unread, joined)
    if keep and fresh >= parsed.WORTH_KEEPING:
        parsed.keep(scope, layout, _by_version(memory), _in_use(memory))
    return memory


def _report_front_matter(documents: dict[str, Document], tally: Tally) -> None:
    for path, document in documents.items():
        if not path.endswith(".mdc") and (fault := front_matter_fault(document.text)):
            tally.problem(path, f"The agent cannot parse its front matter: {fault}. Mend it.")


def _by_version(memory: Memory) -> parsed.Parsed:
    return {path: (memory.versions[path], read) for path, read in memory.documents.items()}


def _in_use(memory: Memory) -> parsed.Joined:
    """Without the notes and lines that have since been edited or deleted."""
    pairs = ((note, memory.joined.get(note.path)) for note in memory.notes)
    return {note.path: joint for note, joint in pairs if joint and joint[2] is note}


def _read(layout: Layout, path: str, status: os.stat_result, tally: Tally) -> Document | None:
    if status.st_size > MAX_FILE_BYTES:
        tally.problem(path, f"A note file may have {MAX_FILE_BYTES:,} bytes. Split or move it.")
        return None
    try:
        data = (layout.root / path).read_bytes()
    except OSError as error:
        tally.problem(path, f"{error.strerror}. It is left alone until it can be read.")
        return None
    if max(data.count(b"\n"), data.count(b"\r")) > limits.FILE_LINES:
        tally.problem(path, f"A note file may have {limits.FILE_LINES:,} lines. Split or move it.")
        return None
    modified = datetime.fromtimestamp(status.st_mtime, UTC)
    if is_set_aside(layout, path, data, tally):
        return None
    document = parse(path, data, modified, instructions=layout.is_instructions(path))
    if "\0" in document.text:
        tally.problem(path, "This is not a text file. It is left alone; save it as UTF-8.")
        return None
    if fault := limits.long_claim(document):
        tally.problem(path, fault)
        return None
    if path.startswith("../"):  # Its links lead back into the folder by the folder's own name.
        entries = (replace(e, target=layout.relative(e.target)) for e in document.entries)
        return replace(document, entries=tuple(entries))
    return document
