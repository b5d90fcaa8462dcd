"""Lay the wiki out, and carry a decision on review into the pages that it concerns (rule 8)."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import groupby

from consolidation.changes import log
from consolidation.changes.model import CORRECTIONS, DOUBTS, Change, Kind, Status, Verdict
from consolidation.memory import Memory
from consolidation.memory.notes import Claim, Note, Part
from consolidation.scope import Scope
from consolidation.stages.wiki.files import (
    index_path,
    restamped,
    sealed,
    title_of,
    unstamped,
    was_edited,
)
from consolidation.stages.wiki.page import EMPTIED, PageEntry, PageLink, PastClaim, WikiPage, render
from consolidation.stages.wiki.passages import MaskedNotes, WikiPassage, passage_key
from consolidation.stages.wiki.subjects import SUBJECTS, WikiSubject
from consolidation.store import wiki as table
from consolidation.store.claims import confirmed_days, first_written
from consolidation.store.database import Database, open_store
from consolidation.text.hashing import normal
from consolidation.text.markdown import links
from consolidation.text.tokens import Terms, has_phrase, is_literal, key_terms

INDEX_TITLE = "Wiki"


class NoteHistory:
    """What the store knows of the notes: accepted doubts, corrected claims, and dates.

    With `deciding`, it is as it will be once that change is applied or, if it is applied, undone.
    """

    def __init__(self, db: Database, deciding: Change | None = None) -> None:
        by_id = {c.id: c for c in log.listed(db, [Status.APPLIED], [*DOUBTS, Kind.ADD])}
        if deciding and not by_id.pop(deciding.id, None):
            by_id[deciding.id] = deciding
        applied = sorted(by_id.values(), key=lambda change: change.number)
        self._doubted = {key for c in applied if c.kind is Kind.FLAG for key in c.claims}
        self._confirmed, self._written = confirmed_days(db), first_written(db)
        self._proved: dict[str, list[tuple[str, date]]] = defaultdict(list)
        """For each file, the texts that changes wrote there, with the day of their evidence."""
        for change in (c for c in applied if c.evidence and c.kind in (Kind.ADD, Kind.REWRITE)):
            day = max(evidence.time for evidence in change.evidence).date()
            for part in change.edits if change.kind is Kind.ADD else change.revisions:
                self._proved[part.path].append((normal(part.new or ""), day))
        past = {
            (revision.path, revision.old): PastClaim(
                path=revision.path,
                old=revision.old,
                new=revision.new or "",
                was_wrong=revision.verdict is Verdict.WRONG,
                until=revision.held_until.date() if revision.held_until else None,
            )
            for change in applied
            for revision in change.revisions
            if revision.old and change.kind in CORRECTIONS and not change.forgotten
        }
        self.past = sorted(past.values(), key=lambda item: item.until or date.min, reverse=True)
        """The claims that were corrected or withdrawn, newest first."""

    def is_doubted(self, note: Note) -> bool:
        """Whether a person accepted a flag on the note. One on its index line does not count."""
        own = (claim.key for claim in note.claims if claim.part is not Part.HOOK)
        return bool(self._doubted) and not self._doubted.isdisjoint(own)

    def stamp(self, notes: Sequence[Note]) -> str:
        """Say when the notes were last verified, or else written. "" if neither is known."""
        claims = [claim for note in notes for claim in note.body_claims]
        if days := [day for claim in claims if (day := self._verified_on(claim))]:
            is_whole = len(days) == len(claims)
            return f"verified {min(days)}" if is_whole else f"partly verified {max(days)}"
        days = [self._written[claim.key] for claim in claims if claim.key in self._written]
        return f"written {max(days)}" if days else ""

    def _verified_on(self, claim: Claim) -> date | None:
        days = [day for text, day in self._proved.get(claim.path, ()) if normal(claim.text) in text]
        return max(filter(None, (*days, self._confirmed.get(claim.key))), default=None)


class WikiOutline:
    """The pages that the notes and their subjects give."""

    def __init__(
        self, notes: MaskedNotes, subjects: Iterable[WikiSubject], history: NoteHistory
    ) -> None:
        self.notes, self.memory, self._history = notes, notes.memory, history
        self.index_path = index_path(notes.memory) or ""
        shown = (subject for subject in subjects if subject.has_page(notes))
        self._subjects = {s.path: s for s in sorted(shown, key=lambda s: s.title.casefold())}
        self._past = self._past_by_page()
        self.pages = {
            path: WikiPage(
                path,
                subject.title,
                entries=tuple(self._entries(subject.passages(notes))),
                past=tuple(self._past[path]),
                loaded=self._loaded_about(subject.name or subject.title),
            )
            for path, subject in self._subjects.items()
        }
        """Each subject's page, without its links to other pages."""
        self.paths = {*self.pages, self.index_path}
        self._pages_of: dict[str, list[str]] = defaultdict(list)
        for path, page in self.pages.items():
            for file in page.files:
                self._pages_of[file].append(path)
        self.others = tuple(file for file in notes.files if file not in self._pages_of)
        """The note files that are neither loaded nor on a page."""

    def page(self, path: str, existing: Collection[str]) -> WikiPage:
        """Return the page at one of `paths`, with links only to pages among `existing`."""
        if path == self.index_path:
            return self._index(existing)
        page = self.pages[path]
        notes = (note for entry in page.entries for note in entry.notes)
        homes = (self._pages_of.get(f, ()) for note in notes for f in self.notes.linked_files(note))
        related = sorted({pages[0] for pages in homes if len(pages) == 1} - {path})
        linked = (PageLink(self.pages[p].title, p) for p in related if p in existing)
        return replace(page, related=tuple(linked))

    def _index(self, existing: Collection[str]) -> WikiPage:
        """Return the index page. Where there is no subject, it shows the notes itself."""
        if not self.pages:
            entries = tuple(self._entries(self.notes.passages.values()))
            return WikiPage(self.index_path, INDEX_TITLE, entries=entries, past=(*self._past[""],))
        subjects, others = [], list(self.others)
        for path, page in self.pages.items():
            if path in existing:
                subjects.append(PageLink(page.title, path, page.files))
            text = self.memory.pages.get(path, "")
            if path not in existing or (text and was_edited(text)):  # It may not lead to its notes.
                shown = {link.target for link in links(text, path)}
                others += (file for file in page.files if file not in shown)
        distinct = tuple(dict.fromkeys(others))
        return WikiPage(self.index_path, INDEX_TITLE, subjects=tuple(subjects), others=distinct)

    def _entries(self, passages: Iterable[WikiPassage]) -> Iterator[PageEntry]:
        for passage in sorted(passages, key=lambda p: (p.path, p.notes[0].start)):
            for is_doubted, run in groupby(passage.notes, self._history.is_doubted):
                notes = tuple(run)
                stamp = "" if is_doubted else self._history.stamp(notes)
                yield PageEntry(notes, tuple(note.id for note in notes), is_doubted, stamp)

    def _loaded_about(self, name: str) -> tuple[PageLink, ...]:
        """Return the sections of loaded files that have the name in their heading, or as code."""
        terms, is_code = key_terms(name), is_literal(name) and not name.isalnum()
        return tuple(
            PageLink(heading, path)
            for path, heading, heading_terms, text in self._loaded_sections
            if has_phrase(heading_terms, terms) or (is_code and name in text)
        )

    @cached_property
    def _loaded_sections(self) -> list[tuple[str, str, Terms, str]]:
        """The path, heading, heading's terms and text of each section that sessions load.

        The overflow file counts as part of the list, so that moving a line changes no page.
        """
        layout, texts = self.memory.layout, defaultdict(list)
        for note in self.memory.notes:
            if note.path not in self.notes.files and note.path not in layout.shared:
                path = (layout.index or "") if note.path == layout.overflow else note.path
                is_title = path == layout.index and len(note.headings) < 2
                texts[path, "" if is_title else self.notes.label(note)].append(note.text)
        return sorted(
            (path, heading, key_terms(heading), "\n".join(parts))
            for (path, heading), parts in texts.items()
            if path in self.memory.documents
        )

    def _past_by_page(self) -> dict[str, list[PastClaim]]:
        """Put each past claim on the page of its note, or else on one whose name it mentions."""
        homes = {key: path for path, subject in self._subjects.items() for key in subject.members}
        placed: dict[str, list[tuple[Note, str]]] = defaultdict(list)
        for key in homes.keys() & self.notes.passages.keys():
            passage = self.notes.passages[key]
            placed[passage.path] += [(note, homes[key]) for note in passage.notes]
        names = {path: key_terms(subject.name) for path, subject in self._subjects.items()}
        found = defaultdict(list)
        for claim in self._history.past:
            if self.notes.is_loaded(claim.path):
                continue
            new, terms = normal(claim.new), key_terms(claim.old)
            holding = sorted(
                p for note, p in placed[claim.path] if new and new in normal(note.text)
            )
            naming = (path for path, name in names.items() if has_phrase(terms, name))
            home = homes.get(passage_key(claim.path)) or next(iter(holding or naming), "")
            found[home].append(claim)
        return found


def outline_of(scope: Scope, memory: Memory, deciding: Change | None = None) -> WikiOutline:
    """Lay out the wiki for these notes with the last night's subjects, without grouping again."""
    with open_store(scope) as db:
        subjects, history = SUBJECTS.validate_python(table.subjects(db)), NoteHistory(db, deciding)
    return WikiOutline(MaskedNotes(memory, scope.options.redact), subjects, history)


def updated_pages(
    before: WikiOutline, after: WikiOutline, pages: Mapping[str, str]
) -> dict[str, str | None]:
    """Return the new text of each page that differs between the outlines. None removes a page.

    A page that is out of date for another reason gains only this difference, and a page that
    someone edited is left alone.
    """
    if before.index_path not in pages:
        return {}
    edited = {path for path, text in pages.items() if was_edited(text)}
    gone = ((before.paths - after.paths) & pages.keys()) - edited
    existing = (pages.keys() - gone) | (after.paths - before.paths - after.memory.unread)
    texts: dict[str, str | None] = dict.fromkeys(gone)
    for path in (existing & after.paths) - edited:
        new = after.page(path, existing)
        old = before.page(path, pages) if path in pages and path in before.paths else None
        if old and old.fingerprint(before.notes) != new.fingerprint(after.notes):
            texts[path] = _patched(pages[path], render(old, before.notes), render(new, after.notes))
        elif not old or (gone and gone.intersection(_targets(pages[path], path))):
            texts[path] = render(new, after.notes)
    # A page that only waits for its removal is emptied rather than left to mislead.
    for path in pages.keys() - before.paths - after.paths - edited:
        targets = _targets(pages[path], path)
        if gone.intersection(targets) or _shows_changed_note(before, after, pages[path], targets):
            others = tuple(target for target in targets if target in after.notes.files)
            emptied = WikiPage(path, title_of(pages[path]), EMPTIED, others=others)
            texts[path] = render(emptied, after.notes)
    return texts


def _targets(page: str, path: str) -> list[str]:
    return list(dict.fromkeys(link.target for link in links(page, path)))


def _shows_changed_note(
    before: WikiOutline, after: WikiOutline, page: str, targets: list[str]
) -> bool:
    """Whether the page repeats a note that differs between the outlines."""
    shown, now = set(key_terms(page)), {(note.path, note.text) for note in after.memory.notes}
    return any(
        note.is_file or shown.issuperset(key_terms(before.notes.body(note))[:20])
        for note in before.memory.notes
        if note.path in targets and (note.path, note.text) not in now
    )


def _patched(page: str, old: str, new: str) -> str:
    """Return the page without the items that only `old` has, and with those that only `new` has.

    If the page lacks an item that must go, the result is `new`, so that no old claim stays on it.
    """
    (title, shown), (_, before), (_, after) = map(_items, (page, old, new))
    parts = [title]
    for heading in dict.fromkeys([*after, *shown, *before]):
        items, was, wanted = (sections.get(heading, []) for sections in (shown, before, after))
        removed, added = set(was) - set(wanted), set(wanted) - set(was) - set(items)
        if not removed <= set(items):
            return new
        items = [item for item in items if item not in removed]
        place = 0
        for item in wanted:
            if item in added:
                items.insert(place, item)
            if item in items:
                place = items.index(item) + 1
        parts += ["\n".join([heading, "", *items])] if items else []
    return sealed(restamped("\n\n".join(parts), new, page))


def _items(page: str) -> tuple[str, dict[str, list[str]]]:
    """Return what stands ahead of a page's sections, and the list items under each heading."""
    title, *sections = re.split(r"\n\n(?=## )", unstamped(page).strip())
    parts = (section.partition("\n\n") for section in sections)
    return title, {heading: re.split(r"\n(?=- |\d+\. )", body) for heading, _, body in parts}
