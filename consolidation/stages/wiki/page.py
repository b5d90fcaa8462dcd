"""What a page holds, and its Markdown.

A host may recall a page as if it were a note, so a page has no `description`, and each line of its
history says that it no longer holds.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import PurePosixPath

from consolidation.memory.notes import Note
from consolidation.stages.wiki.files import sealed
from consolidation.stages.wiki.passages import MaskedNotes
from consolidation.stages.wiki.prose import bullet, inline, plain
from consolidation.text.cues import has_command, has_failure, has_reason
from consolidation.text.hashing import digest, normal
from consolidation.text.markdown import address
from consolidation.text.sentences import first_sentence

FORMAT = 3
"""Raise it when the same notes would be grouped or rendered differently."""
MOST_ENTRIES, MOST_PAST, MOST_NAMED = 30, 10, 6
EMPTIED = "The notes add nothing to this page."
COMMANDS, FAILED, DECISIONS = "Commands", "What failed, and what to avoid", "Decisions and reasons"
FACTS, DOUBTED = "Facts", "In doubt"


@dataclass(frozen=True)
class PageLink:
    """A link to another page, or to a section of a file that sessions load."""

    title: str
    path: str
    files: tuple[str, ...] = ()
    """The note files on that page."""


@dataclass(frozen=True)
class PageEntry:
    """One item of a page: a topic file, or the notes of one section."""

    notes: tuple[Note, ...] = field(repr=False)
    ids: tuple[str, ...]
    """Stands for the notes in `WikiPage.fingerprint`."""
    is_doubted: bool
    stamp: str


@dataclass(frozen=True)
class PastClaim:
    """A claim that an applied change corrected or withdrew."""

    path: str
    old: str
    new: str
    was_wrong: bool
    """It never held."""
    until: date | None
    """The day on which it ended, according to the evidence."""


@dataclass(frozen=True)
class WikiPage:
    path: str
    title: str
    remark: str = ""
    entries: tuple[PageEntry, ...] = ()
    past: tuple[PastClaim, ...] = ()
    loaded: tuple[PageLink, ...] = ()
    related: tuple[PageLink, ...] = ()
    subjects: tuple[PageLink, ...] = ()
    others: tuple[str, ...] = ()
    """Note files that are only linked."""

    @property
    def files(self) -> tuple[str, ...]:
        """The note files that have an entry."""
        return tuple(dict.fromkeys(entry.notes[0].path for entry in self.entries))

    def fingerprint(self, notes: MaskedNotes) -> str:
        """Return a hash of everything that `render` reads, at a fraction of its cost."""
        documents = notes.memory.documents
        quoted = (*self.files, *(claim.path for claim in self.past))
        named = (*self.others, *(file for page in self.subjects for file in page.files))
        checksums = [path in documents and documents[path].checksum for path in quoted]
        firsts = (note for path in named for note in documents[path].notes[:1])
        labels = [note.is_file and (note.title, note.type) for note in firsts]
        return digest(FORMAT, notes.secrets, self, checksums, labels)


def render(page: WikiPage, notes: MaskedNotes) -> str:
    return sealed("\n\n".join(filter(None, _PageWriter(page, notes).parts())))


class _PageWriter:
    def __init__(self, page: WikiPage, notes: MaskedNotes) -> None:
        self.page, self.notes = page, notes

    def parts(self) -> Iterator[str]:
        """Yield the title and the sections. A section with nothing in it is ""."""
        page = self.page
        yield f"# {plain(page.title)}"
        yield page.remark
        yield _section("Subjects", list(map(self._subject, page.subjects)))
        shown, items = page.entries[-MOST_ENTRIES:], defaultdict(list)
        for entry in shown:
            text = self.notes.markdown(entry.notes)
            items[DOUBTED if entry.is_doubted else _heading(text)].append(self._entry(entry, text))
        for heading in filter(items.get, (COMMANDS, FAILED, DECISIONS, FACTS, DOUBTED)):
            yield "\n".join([f"## {heading}", "", *items[heading]])
        cited = {entry.notes[0].path for entry in shown}
        others = [*page.others, *(file for file in page.files if file not in cited)]
        yield _section("Other notes", list(map(self._citation, others)))
        past, hidden = list(map(self._past, page.past[:MOST_PAST])), len(page.past[MOST_PAST:])
        yield _section("What changed", [*past, f"And {hidden} earlier."] if hidden else past)
        yield _section("Already loaded", list(self._loaded()))
        yield _section("Related pages", [self._link(p.title, p.path) for p in page.related])

    def _entry(self, entry: PageEntry, text: str) -> str:
        note = entry.notes[0]
        lead = ["**Doubted, check before use:**"] if entry.is_doubted else []
        # Without its headings, a part of a file might seem to say something else.
        if headings := self.notes.headings(note):
            lead.append(f"**{plain(' › '.join(headings))}:**")
        citation = ", ".join(filter(None, (self._citation(note.path), entry.stamp)))
        return bullet(text, citation, " ".join(lead))

    def _past(self, claim: PastClaim) -> str:
        when = f"{claim.until}: " if claim.until else ""
        old, new = (inline(self.notes.mask(text)) for text in (claim.old, claim.new))
        line = f"{when}“{old}” **no longer holds**{', as it was wrong' if claim.was_wrong else ''}."
        document = self.notes.memory.documents.get(claim.path)
        if not document or document.is_page:
            return f"{line} Its note was removed."
        if not claim.new:
            line += " It was withdrawn."
        elif normal(claim.new) in normal(document.text):
            line += f" Now: “{new}”"
        return f"{line} ({self._citation(claim.path)})"

    def _subject(self, link: PageLink) -> str:
        labels = [plain(self.notes.file_label(file)) for file in link.files[:MOST_NAMED]]
        if rest := link.files[MOST_NAMED:]:
            labels.append(f"and {len(rest)} more")
        return f"{self._link(link.title, link.path)}: {'; '.join(labels)}"

    def _loaded(self) -> Iterator[str]:
        for path in dict.fromkeys(link.path for link in self.page.loaded):
            titles = [f"“{plain(p.title)}”" for p in self.page.loaded if p.path == path and p.title]
            link = self._link(self.notes.mask(PurePosixPath(path).name), path)
            yield f"{link}, under {', '.join(titles[:MOST_NAMED])}" if titles else link

    def _citation(self, path: str) -> str:
        return self._link(self.notes.file_label(path), path)

    def _link(self, title: str, path: str) -> str:
        """Link to a file and not to a line, as GitHub and Obsidian spell anchors differently."""
        root = self.notes.memory.layout.root.as_posix()
        return f"[{plain(title) or 'note'}]({address(path, self.page.path, root)})"


def _heading(text: str) -> str:
    """Choose the section for a note. Its first sentence counts for more than the rest."""
    opening = first_sentence(text)
    if has_failure(opening):
        return FAILED
    if has_command(opening):
        return COMMANDS
    return DECISIONS if has_reason(text) else COMMANDS if has_command(text) else FACTS


def _section(heading: str, lines: Sequence[str]) -> str:
    return "\n".join([f"## {heading}", "", *(f"- {line}" for line in lines)]) if lines else ""
