"""Carry a decision on review into the pages that it concerns, without grouping again (rule 8)."""

import re
from collections.abc import Mapping

from consolidation.changes.model import Change
from consolidation.memory import Memory
from consolidation.scope import Scope
from consolidation.stages.wiki.files import restamped, sealed, title_of, unstamped, was_edited
from consolidation.stages.wiki.outline import NoteHistory, WikiOutline
from consolidation.stages.wiki.page import EMPTIED, WikiPage, render
from consolidation.stages.wiki.passages import MaskedNotes
from consolidation.stages.wiki.subjects import SUBJECTS
from consolidation.store import wiki as table
from consolidation.store.database import open_store
from consolidation.text.keyphrases import key_terms
from consolidation.text.links import links


def outline_of(scope: Scope, memory: Memory, deciding: Change | None = None) -> WikiOutline:
    """Lay out the wiki for these notes, with the subjects that the last night left."""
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
