"""Carry a decision into the pages that it concerns, without grouping anything again (rule 8)."""

from collections.abc import Mapping

from consolidation.changes import edits
from consolidation.changes.model import Change, Edit
from consolidation.memory import Memory
from consolidation.memory.links import links
from consolidation.night_context import NightContext
from consolidation.stages.wiki.files import index_path, title_of, was_edited
from consolidation.stages.wiki.outline import Outline
from consolidation.stages.wiki.page import EMPTIED, Page, render
from consolidation.stages.wiki.passages import MaskedNotes
from consolidation.stages.wiki.patching import patched
from consolidation.stages.wiki.record import Record
from consolidation.stages.wiki.subjects import SUBJECTS
from consolidation.stages.wiki.vocabulary import telling
from consolidation.store import wiki as table
from consolidation.store.database import open_store


def outline_of(context: NightContext, memory: Memory, deciding: Change | None = None) -> Outline:
    """The wiki for these notes, with the subjects that the last night left."""
    with open_store(context.scope) as db:
        subjects, record = SUBJECTS.validate_python(table.subjects(db)), Record(db, deciding)
    library = MaskedNotes(memory, context.scope.options.redact)
    return Outline(library, subjects, record, index_path(memory) or "")


def followed(before: Outline, after: Outline, pages: Mapping[str, str]) -> dict[str, str | None]:
    """The new text of each of the pages that differs between the outlines. None removes one.

    A page that is behind for another reason gains only this difference.
    """
    if before.index_path not in pages:
        return {}
    kept = {path for path, text in pages.items() if was_edited(text)}
    gone = (before.paths - after.paths) & pages.keys() - kept
    there = pages.keys() - gone | (after.paths - before.paths - after.library.memory.unread)
    texts: dict[str, str | None] = dict.fromkeys(gone)
    for path in there & after.paths - kept:
        new = after.page(path, there)
        if path not in pages or path not in before.paths:
            texts[path] = render(new, after.library)
        elif (old := before.page(path, pages)).inputs(before.library) != new.inputs(after.library):
            texts[path] = patched(
                pages[path], render(old, before.library), render(new, after.library)
            )
        elif gone and gone.intersection(_targets(pages, path)):
            texts[path] = render(new, after.library)
    for path in pages.keys() - before.paths - after.paths - kept:
        if gone.intersection(_targets(pages, path)) or _is_overtaken(before, after, pages, path):
            notes = [to for to in _targets(pages, path) if to in after.library.files]
            page = Page(path, title_of(pages[path]), EMPTIED, others=tuple(notes))
            texts[path] = render(page, after.library)
    return texts


def _is_overtaken(before: Outline, after: Outline, pages: Mapping[str, str], path: str) -> bool:
    """Whether a page that only awaits its removal repeats a note that has now changed."""
    targets, shown = _targets(pages, path), set(telling(pages[path]))
    now = {(note.path, note.text) for note in after.library.memory.notes}
    return any(
        note.is_file or shown.issuperset(telling(before.library.body(note))[:20])
        for note in before.library.memory.notes
        if note.path in targets and (note.path, note.text) not in now
    )


def _targets(pages: Mapping[str, str], path: str) -> dict[str, None]:
    return dict.fromkeys(link.target for link in links(pages[path], path))


def page_edits(memory: Memory, texts: Mapping[str, str | None]) -> list[Edit]:
    """Each page is replaced whole, so that an edit fits only the page that it was made for."""
    found = []
    for path, text in sorted(texts.items()):
        if not (document := memory.documents.get(path)):
            found += [edits.create(path, text)] if text else []
        elif text is None:
            found.append(edits.delete(document))
        elif text != document.text:
            found.append(edits.replace_span(document, 0, len(document.text), text))
    return found
