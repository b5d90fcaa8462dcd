"""Group the notes that are not loaded into subjects, and propose the wiki as one change."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress

from consolidation.changes import edits, log
from consolidation.changes.model import PAGE_SLOT, Change, Draft, Hold, Kind, Status
from consolidation.changes.preview import Preview
from consolidation.engines.protocol import Engine
from consolidation.errors import ConflictError
from consolidation.memory import Memory
from consolidation.memory.links import links
from consolidation.night_context import NightContext
from consolidation.stages.check.dating import record_claims
from consolidation.stages.promote.following import wiki_link
from consolidation.stages.proposing import propose
from consolidation.stages.wiki import files
from consolidation.stages.wiki.following import page_edits
from consolidation.stages.wiki.grouping import group
from consolidation.stages.wiki.naming import give_paths, mend_titles, word_titles
from consolidation.stages.wiki.need import needs_index
from consolidation.stages.wiki.outline import Outline
from consolidation.stages.wiki.page import EMPTIED, Page, render
from consolidation.stages.wiki.passages import MaskedNotes
from consolidation.stages.wiki.record import Record
from consolidation.stages.wiki.stamps import settled, unstamped
from consolidation.stages.wiki.subjects import SUBJECTS, taken_up
from consolidation.store import wiki as table
from consolidation.store.database import open_store


def wiki(context: NightContext, engine: Engine) -> list[Change]:
    memory, index = context.memory, files.index_path(context.memory)
    is_on = context.scope.options.render_wiki
    if index is None or not (is_on or memory.pages):
        return propose(context, [], replacing=PAGE_SLOT) if index else []
    with open_store(context.scope) as db:
        record_claims(db, memory)  # A page dates what was just written, too.
        stored, record, additions = table.subjects(db), Record(db), log.pending(db, [Kind.ADD])
        declined = log.listed(db, [Status.REJECTED, Status.UNDONE], [Kind.PAGE])
        offered = [*log.pending(db, [Kind.PAGE]), *declined]
    subjects = SUBJECTS.validate_python(stored)
    on_disk = [path for path in memory.pages if posixpath.dirname(path) == memory.layout.wiki]
    library = MaskedNotes(memory, context.scope.options.redact)
    if is_on:
        unknown = set(on_disk) - {index, *(subject.path for subject in subjects)}
        subjects += list(taken_up(library, subjects, sorted(unknown)))
        # A proposed note gets its subject now, so that accepting it needs no grouping.
        foreseen = MaskedNotes(_with(additions, memory), library.secrets) if additions else library
        mend_titles(foreseen, subjects)
        group(foreseen, subjects)
        word_titles(context, engine, foreseen, record, subjects)
        give_paths(memory, subjects)
    outline = Outline(library, subjects, record, index)
    is_wanted = is_on and (outline.pages or needs_index(context.scope, outline))
    wanted = outline.paths - memory.unread if is_wanted else set()
    drafts: list[Draft] = []
    if on_disk or not _was_declined(declined, library):
        drafts += _whole_wiki(context, outline, wanted, on_disk, offered)
    drafts += _edited_pages(context, outline, wanted, on_disk)  # The index follows these in turn.

    before = {row["path"]: row for row in stored}
    after = {row["path"]: row for row in SUBJECTS.dump_python(subjects) if row["path"]}
    if after != before and not context.focus.dry_run:
        changed = {path: row for path, row in after.items() if row != before.get(path)}
        with open_store(context.scope) as db:
            table.save(db, changed, before.keys() - after.keys())
    return propose(context, drafts, replacing=PAGE_SLOT)


def _with(additions: list[Change], memory: Memory) -> Memory:
    preview = Preview(memory.layout)
    for change in additions:
        with suppress(ConflictError):
            preview = preview.edited(change.edits)
    return preview.over(memory)


def _was_declined(declined: list[Change], library: MaskedNotes) -> bool:
    """Whether a person declined to have a wiki, when it led to all the notes that it would now."""
    created = [edit for change in declined for edit in change.edits if edit.old is None]
    linked = {link.target for edit in created for link in links(edit.new or "", edit.path)}
    return bool(created) and linked >= library.files.keys()


def _whole_wiki(
    context: NightContext,
    outline: Outline,
    wanted: set[str],
    on_disk: list[str],
    offered: list[Change],
) -> Iterator[Draft]:
    """`offered` are the changes that wait or were declined, which new dates do not replace."""
    memory = context.memory
    earlier = defaultdict(list, {path: [text] for path, text in memory.pages.items()})
    for edit in (edit for change in offered for edit in change.edits):
        if edit.new and not files.was_edited(edit.new):
            earlier[edit.path].append(edit.new)
    edited = {path for path in on_disk if files.was_edited(memory.pages[path])}
    texts: dict[str, str | None] = dict.fromkeys(set(on_disk) - wanted - edited)
    for path in wanted - edited:
        if text := _rendered(outline, outline.page(path, wanted), earlier[path]):
            texts[path] = text
    if changed := page_edits(memory, texts):
        yield Draft(
            kind=Kind.PAGE,
            slot=PAGE_SLOT,
            reason=_reason(context, texts, wanted),
            edits=(*changed, *wiki_link(context.scope, memory, outline.index_path in wanted)),
        )


def _rendered(outline: Outline, page: Page, earlier: list[str]) -> str | None:
    """None if the page on disk says the same. What was rendered from the same is not again."""
    inputs, subject = page.inputs(outline.library), outline.subjects.get(page.path)
    known = subject.seal if subject and subject.rendered_for == inputs else None
    text = next((text for text in earlier if files.seal_of(text) == known), None)
    text = text or settled(render(page, outline.library), earlier)
    if subject:
        subject.rendered_for, subject.seal = inputs, files.seal_of(text)
    on_disk = outline.library.memory.pages.get(page.path, "")
    return None if files.seal_of(text) == files.seal_of(on_disk) else text


def _reason(context: NightContext, texts: Mapping[str, str | None], wanted: set[str]) -> str:
    memory = context.memory
    if not context.scope.options.render_wiki:
        return "Removes the wiki, since `render_wiki` is false. The notes stay as they are."
    if not wanted:
        return "Removes the wiki, which adds nothing to the notes and the files that are loaded."
    if not memory.pages:
        return "Adds the wiki: what the notes that are not loaded say, by subject."
    names = sorted(files.title_of(text or memory.pages[path]) for path, text in texts.items())
    more = f" and {len(names) - 5} more" if names[5:] else ""
    return f"Brings the wiki up to date with the notes: {', '.join(names[:5])}{more}."


def _edited_pages(
    context: NightContext, outline: Outline, wanted: set[str], on_disk: list[str]
) -> Iterator[Draft]:
    """A page that someone edited is a change of its own, which always waits for review."""
    library, there = outline.library, wanted & set(on_disk)
    for path in (path for path in on_disk if files.was_edited(context.memory.pages[path])):
        document = context.memory.documents[path]
        title = library.mask(files.title_of(document.text))
        emptied = Page(path, title, EMPTIED)
        page = outline.page(path, there) if path in there else emptied
        if files.seal_of(text := render(page, library)) == (seal := files.seal_of(document.text)):
            continue
        with open_store(context.scope) as db:
            written = table.written(db, seal)
        if unstamped(files.rendered_part(written)).strip() == unstamped(text).strip():
            continue  # New dates alone are not worth a person's time.
        own = files.handwritten(document.text, written or text)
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
