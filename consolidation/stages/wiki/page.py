"""What a page holds, and its Markdown."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import PurePosixPath

from consolidation.language import digest, normal
from consolidation.memory.links import address
from consolidation.memory.notes import Note
from consolidation.stages.wiki.files import sealed
from consolidation.stages.wiki.passages import Library
from consolidation.stages.wiki.prose import bullet, code, inline, paragraph, plain
from consolidation.stages.wiki.record import Past, Visit

FORMAT = 2
"""Raise it when the same notes would be rendered otherwise."""
MOST_PAST, MOST_VISITS, MOST_NAMED = 20, 8, 4
FACTS, RULES, DOUBTED = "Current facts", "Rules and traps", "In doubt"

_RULE = re.compile(
    r"(?:^|[.;:!] )[\W\d]*(?:never|always|do not|don['’]t|avoid|beware|careful|warning|gotcha)\b"
    r"|\bmust\b",
    re.IGNORECASE,
)
_RULE_HEADING = re.compile(
    r"\b(?:rules?|gotchas?|pitfalls?|traps?|caveats?|conventions?|preferences|known issues)\b", re.I
)


@dataclass(frozen=True)
class Pointer:
    """A subject as another page names it."""

    title: str
    path: str
    """Empty if its page is not there to link to."""
    about: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """Files that its page does not lead to, and that the index links itself."""


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    overview: str = ""
    notes: tuple[Note, ...] = ()
    doubted: tuple[str, ...] = ()
    """Ids of notes."""
    past: tuple[Past, ...] = ()
    visits: tuple[Visit, ...] = ()
    subjects: tuple[Pointer, ...] = ()
    related: tuple[Pointer, ...] = ()
    backlinks: tuple[Pointer, ...] = ()
    index: str = ""

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(note.path for note in self.notes))

    def inputs(self, library: Library) -> str:
        """A hash of everything that `render` reads."""
        documents = library.memory.documents
        paths = (*self.files, *(item.path for item in self.past))
        return digest(
            FORMAT,
            *library.secrets,
            *(value for name, value in vars(self).items() if name != "notes"),
            *(note.id for note in self.notes),
            *(path in documents and documents[path].checksum for path in paths),
        )


def render(page: Page, library: Library) -> str:
    return sealed("\n\n".join(filter(None, _Writer(page, library).parts())))


class _Writer:
    def __init__(self, page: Page, library: Library) -> None:
        self.page, self.library, self.memory = page, library, library.memory

    def parts(self) -> Iterator[str]:
        page, shelves = self.page, self._shelves()
        yield f"# {plain(page.title)}"
        yield inline(page.overview)
        yield _section("Subjects", list(map(self._subject, page.subjects)))
        for heading in (FACTS, RULES, DOUBTED):
            if shelves[heading]:
                yield f"## {heading}"
                yield from self._notes(shelves[heading], heading == DOUBTED)
        history = list(map(self._past, page.past[:MOST_PAST]))
        yield _section("What changed", history, len(page.past) - MOST_PAST)
        visits = list(map(self._visit, page.visits[:MOST_VISITS]))
        yield _section("Sessions", visits, len(page.visits) - MOST_VISITS)
        yield _section("Related pages", [self._link(p.title, p.path) for p in page.related])
        yield _section("Linked from", [self._link(p.title, p.path) for p in page.backlinks])
        yield page.index and self._link("All subjects", page.index)

    def _shelves(self) -> dict[str, list[Note]]:
        # A line that ends in a colon leads into the next, so its section is not taken apart.
        whole = {(n.path, n.headings) for n in self.page.notes if n.text.rstrip("*").endswith(":")}
        shelves = defaultdict(list)
        for note in self.page.notes:
            is_rule = note.type == "feedback" or (
                not note.is_file
                and _RULE_HEADING.search(" ".join(self.library.context(note) or [note.title]))
            )
            if (note.path, note.headings) not in whole and not re.match(r"\d+[.)] ", note.text):
                is_rule = is_rule or _RULE.search(note.gist if note.is_file else note.text)
            doubted = note.id in self.page.doubted
            shelves[DOUBTED if doubted else RULES if is_rule else FACTS].append(note)
        return shelves

    def _notes(self, notes: Sequence[Note], doubted: bool) -> Iterator[str]:
        lead = "**Doubted, check before use:**" if doubted else ""
        ordered = sorted(notes, key=lambda note: (bool(note.headings), note.path, note.start))
        for heading, group in groupby(ordered, self._heading):
            yield heading and f"### {inline(heading)}"
            yield "\n".join(self._bullet(note, lead) for note in group).strip("\n")

    def _heading(self, note: Note) -> str:
        """Where a part of a file stands. Without that, it might seem to say something else."""
        context, subject = self.library.context(note), self.library.subject(note)
        return " › ".join(context if not context or subject in context else (subject, *context))

    def _bullet(self, note: Note, lead: str) -> str:
        library = self.library
        text = library.table_head(note) + library.body(note)
        if summary := library.description(note):
            text = f"{inline(summary).rstrip('.')}.\n\n{text}"
        if not note.headings:
            return bullet(text, self._cite(note.path), lead)
        citation = self._link("note", note.path)
        return bullet(text, citation, lead) if lead or "|" in text else paragraph(text, citation)

    def _past(self, item: Past) -> str:
        when = f"{item.until}: " if item.until else ""
        old, new = (inline(self.library.mask(text)) for text in (item.old, item.new))
        line = f"{when}“{old}” **no longer holds**" + (", as it was wrong." if item.wrong else ".")
        document = self.memory.documents.get(item.path)
        if not document or document.is_page:
            return f"{line} Its note was removed."
        if not item.new:
            line += " It was withdrawn."
        elif normal(item.new) in normal(document.text):
            line += f" Now: “{new}”"
        return f"{line} ({self._cite(item.path)})"

    def _visit(self, visit: Visit) -> str:
        by_id = self.memory.by_id
        paths = (by_id[name].path if name in by_id else name for name in visit.notes)
        here = [path for path in dict.fromkeys(paths) if path in self.page.files]
        names = ", ".join(map(self._cite, here[:MOST_NAMED])) or "a note"
        more = f" and {len(here) - MOST_NAMED} more" if len(here) > MOST_NAMED else ""
        return f"{visit.day}: {code(visit.session)} {visit.verb} {names}{more}"

    def _subject(self, pointer: Pointer) -> str:
        line = self._link(pointer.title, pointer.path) if pointer.path else inline(pointer.title)
        about = ", ".join([*map(plain, pointer.about), *map(self._cite, pointer.notes)])
        return f"{line}: {about}" if about else line

    def _cite(self, path: str) -> str:
        notes = self.memory.documents[path].notes
        if notes and notes[0].is_file:
            return self._link(self.library.label(notes[0]), path)
        return self._link(self.library.mask(PurePosixPath(path).name), path)

    def _link(self, title: str, path: str) -> str:
        root = self.memory.layout.root.as_posix()
        return f"[{plain(title) or 'note'}]({address(path, self.page.path, root)})"


def _section(heading: str, lines: Sequence[str], hidden: int = 0) -> str:
    lines = [*lines, f"And {hidden} earlier."] if hidden > 0 else lines
    return "\n".join([f"## {heading}", "", *(f"- {line}" for line in lines)]) if lines else ""
