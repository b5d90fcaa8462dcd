"""Group the notes into subjects, and propose the wiki as one change."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress

from consolidation.changes import edits, log
from consolidation.changes.model import PAGE_SLOT, Change, Draft, Hold, Kind, Status
from consolidation.changes.preview import Preview
from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Engine
from consolidation.errors import ConflictError
from consolidation.memory import Memory
from consolidation.memory.links import links
from consolidation.stages.dating import record_claims
from consolidation.stages.promote.following import wiki_link
from consolidation.stages.wiki import files
from consolidation.stages.wiki.following import page_edits
from consolidation.stages.wiki.grouping import Grouping
from consolidation.stages.wiki.naming import Naming
from consolidation.stages.wiki.outline import Outline
from consolidation.stages.wiki.page import Page, render
from consolidation.stages.wiki.passages import Library
from consolidation.stages.wiki.record import Record
from consolidation.stages.wiki.subjects import SUBJECTS, Subject, taken_up
from consolidation.store import wiki as table
from consolidation.store.database import open_store


def wiki(desk: Desk, engine: Engine) -> list[Change]:
    memory, index = desk.memory, files.index_path(desk.memory)
    if index is None:
        return []
    with open_store(desk.scope) as db:
        record_claims(db, memory)  # A page names the sessions behind what was just written, too.
        stored, record, additions = table.subjects(db), Record(db), log.pending(db, [Kind.ADD])
        declined = log.listed(db, [Status.REJECTED, Status.UNDONE], [Kind.PAGE])
    subjects = SUBJECTS.validate_python(stored)
    on_disk = [path for path in memory.pages if posixpath.dirname(path) == memory.layout.wiki]
    library = Library(memory, desk.scope.options.redact)
    unknown = set(on_disk) - {index, *(subject.path for subject in subjects)}
    subjects += list(taken_up(library, subjects, sorted(unknown)))

    # A proposed note gets its subject now, so that accepting it needs no grouping.
    foreseen = Library(_with(additions, memory), library.secrets) if additions else library
    grouping = Grouping(desk, foreseen, subjects, record.past)
    grouping.settle()
    Naming(desk, engine, grouping, record).settle()
    grouping.relate()
    outline = Outline(Grouping(desk, library, subjects, record.past), record, index)
    drafts = list(_edited_pages(desk, outline, on_disk))
    if on_disk or not _was_declined(declined, memory):
        drafts += _whole_wiki(desk, outline, on_disk)

    before = {row["path"]: row for row in stored}
    after = {row["path"]: row for row in SUBJECTS.dump_python(subjects) if row["path"]}
    if after != before and not desk.focus.dry_run:
        changed = {path: row for path, row in after.items() if row != before.get(path)}
        with open_store(desk.scope) as db:
            table.save(db, changed, before.keys() - after.keys())
    return desk.propose(drafts, replacing=PAGE_SLOT)


def _with(additions: list[Change], memory: Memory) -> Memory:
    preview = Preview(memory.layout)
    for change in additions:
        with suppress(ConflictError):
            preview = preview.edited(change.edits)
    return preview.over(memory)


def _was_declined(declined: list[Change], memory: Memory) -> bool:
    """Whether a person declined to have a wiki, when it led to all the notes that it would now."""
    created = [edit for change in declined for edit in change.edits if edit.old is None]
    linked = {link.target for edit in created for link in links(edit.new or "", edit.path)}
    rendered = {note.path for note in memory.notes}.difference(memory.layout.discovered)
    return bool(created) and linked >= rendered


def _whole_wiki(desk: Desk, outline: Outline, on_disk: list[str]) -> Iterator[Draft]:
    memory = desk.memory
    edited = {path for path in on_disk if files.was_edited(memory.pages[path])}
    wanted = outline.paths - memory.unread
    texts: dict[str, str | None] = dict.fromkeys(set(on_disk) - wanted - edited)
    for path in wanted - edited:
        if text := _rendered(outline, outline.page(path, wanted), outline.subjects.get(path)):
            texts[path] = text
    if changed := page_edits(memory, texts):
        yield Draft(
            kind=Kind.PAGE,
            slot=PAGE_SLOT,
            reason=_reason(memory, texts),
            edits=(*changed, *wiki_link(desk.scope, memory, outline.index_path in wanted)),
        )


def _rendered(outline: Outline, page: Page, subject: Subject | None) -> str | None:
    """None if the page on disk was rendered from the same, and so need not be again."""
    seal = files.seal_of(outline.library.memory.pages.get(page.path, ""))
    inputs = page.inputs(outline.library)
    if subject and seal and (subject.rendered_for, subject.seal) == (inputs, seal):
        return None
    text = render(page, outline.library)
    if subject:
        subject.rendered_for, subject.seal = inputs, files.seal_of(text)
    return None if files.seal_of(text) == seal else text


def _reason(memory: Memory, texts: Mapping[str, str | None]) -> str:
    if not memory.pages:
        return "Adds the wiki: a page for each subject, rendered from the notes."
    names = sorted(files.title_of(text or memory.pages[path]) for path, text in texts.items())
    more = f" and {len(names) - 5} more" if names[5:] else ""
    return f"Brings the wiki up to date with the notes: {', '.join(names[:5])}{more}."


def _edited_pages(desk: Desk, outline: Outline, on_disk: list[str]) -> Iterator[Draft]:
    """A page that someone edited is a change of its own, which always waits for review."""
    library, there = outline.library, outline.paths & set(on_disk)
    for path in (path for path in on_disk if files.was_edited(desk.memory.pages[path])):
        document = desk.memory.documents[path]
        title = library.mask(files.title_of(document.text))
        emptied = Page(path, title, "No note is left on this subject.")
        page = outline.page(path, there) if path in there else emptied
        if files.seal_of(text := render(page, library)) == (seal := files.seal_of(document.text)):
            continue
        with open_store(desk.scope) as db:
            own = files.handwritten(document.text, table.written(db, seal) or text)
        new = files.with_handwritten(text, own)
        yield Draft(
            kind=Kind.PAGE,
            slot=PAGE_SLOT + path,
            reason=f"Brings the wiki page “{page.title}” up to date with the notes. Someone edited "
            "the page. The lines that they wrote move to its end.",
            notes=page.files,
            edits=(edits.replace_span(document, 0, len(document.text), new),),
            hold=Hold.ALWAYS,
        )
