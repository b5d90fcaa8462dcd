"""Carry a decision into the pages that it concerns, without grouping anything again (rule 8)."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from consolidation.changes import edits
from consolidation.changes.anchors import locate
from consolidation.changes.model import Change, Edit
from consolidation.engines.desk import Desk
from consolidation.errors import ConflictError
from consolidation.memory import Memory
from consolidation.memory.notes import Document
from consolidation.stages.wiki.files import index_path, sealed, unsealed, was_edited
from consolidation.stages.wiki.grouping import Grouping
from consolidation.stages.wiki.outline import Outline
from consolidation.stages.wiki.page import render
from consolidation.stages.wiki.passages import Library
from consolidation.stages.wiki.record import Record
from consolidation.stages.wiki.subjects import SUBJECTS
from consolidation.store import wiki as table
from consolidation.store.database import open_store


def outline_of(desk: Desk, memory: Memory, deciding: Change | None = None) -> Outline:
    """The wiki for these notes, with the subjects that the last night left."""
    with open_store(desk.scope) as db:
        subjects, record = SUBJECTS.validate_python(table.subjects(db)), Record(db, deciding)
    grouping = Grouping(desk, Library(memory, desk.scope.options.redact), subjects, record.past)
    return Outline(grouping, record, index_path(memory) or "")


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
            texts[path] = _patched(
                pages[path], render(old, before.library), render(new, after.library)
            )
    return texts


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


def _patched(page: str, old: str, new: str) -> str:
    """The page with those lines changed that differ between `old` and `new`, where it has them."""
    if old in (page, new):
        return new if old == page else page
    text = unsealed(page)
    for edit in edits.rewrite(Document("", unsealed(old), "", datetime.now(UTC)), unsealed(new)):
        with suppress(ConflictError):
            spot = locate(text, edit)
            text = text[: spot.start] + (edit.new or "") + text[spot.end :]
    return sealed(text)
