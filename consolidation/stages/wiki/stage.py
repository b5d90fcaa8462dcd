"""The wiki stage: find facts, group the notes by subject, and propose the pages as one change."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from consolidation import atomic
from consolidation.changes import log
from consolidation.changes.model import PAGE_SLOT, Change, Draft, Hold, Kind, Status
from consolidation.changes.plan import Preview
from consolidation.engines.protocol import Engine
from consolidation.errors import ConflictError
from consolidation.memory import Memory
from consolidation.memory.hosts.layout import Host
from consolidation.night_context import NightContext
from consolidation.scope import Scope
from consolidation.stages.check.dating import record_claims
from consolidation.stages.promote.injected_list import InjectedList
from consolidation.stages.promote.lines import topic_line, wiki_link_edits
from consolidation.stages.proposing import propose
from consolidation.stages.wiki import files
from consolidation.stages.wiki.contradictions import extract_triples, flag_contradictions
from consolidation.stages.wiki.outline import NoteHistory, WikiOutline
from consolidation.stages.wiki.page import EMPTIED, FORMAT, WikiPage, render
from consolidation.stages.wiki.passages import MaskedNotes
from consolidation.stages.wiki.subjects import (
    SUBJECTS,
    WikiSubject,
    group,
    recover_subject,
    unplaced,
)
from consolidation.stages.wiki.titles import ask_for_titles, rename_outdated
from consolidation.store import wiki as table
from consolidation.store.database import Database, open_store
from consolidation.text.dates import dates_in
from consolidation.text.hashing import digest
from consolidation.text.markdown import links

NAMED_IN_REASON = 5


def wiki(context: NightContext, engine: Engine) -> list[Change]:
    """Have a model read the claims as facts and check those that disagree, then render the wiki.

    Without a model there is only the wiki: dated facts are derived whenever they are read.
    """
    if not engine.has_model:
        return propose_pages(context, None)
    extract_triples(context, engine)
    flags = [] if context.focus.dry_run else flag_contradictions(context, engine)
    context.reload()  # The agent may have written notes while the model was answering.
    return [*flags, *propose_pages(context, engine)]


def propose_pages(context: NightContext, model: Engine | None) -> list[Change]:
    """Propose the wiki that the notes give. If there is a model, it writes the pages' titles."""
    scope, memory = context.scope, context.memory
    if memory.layout.wiki is None:
        return []
    if not (scope.options.render_wiki or memory.pages):
        return propose(context, [], replacing=PAGE_SLOT)
    with open_store(scope) as db:
        record_claims(db, memory)  # Pages also date what this night has just written.
        stored, history = table.subjects(db), NoteHistory(db)
        additions = log.pending(db, [Kind.ADD])
        declined = log.listed(db, [Status.REJECTED, Status.UNDONE], [Kind.PAGE])
        offered = [*log.pending(db, [Kind.PAGE]), *declined]
    notes, done = MaskedNotes(memory, scope.options.redact), _DoneWork(scope)
    subjects = SUBJECTS.validate_python(stored)
    on_disk = [path for path in memory.pages if posixpath.dirname(path) == memory.layout.wiki]

    if scope.options.render_wiki:
        known = {files.index_path(memory), *(subject.path for subject in subjects)}
        for path in sorted(set(on_disk) - known):
            subjects += filter(None, [recover_subject(notes, subjects, path)])
        # A proposed note gets its subject now, so that accepting it needs no grouping.
        foreseen = _with_additions(notes, additions)
        rename_outdated(foreseen, subjects)
        if not done.has(_grouping_inputs(foreseen, subjects)):
            group(foreseen, subjects)
            done.add(_grouping_inputs(foreseen, subjects))
        if model:
            ask_for_titles(context, model, foreseen, history, subjects)
        _assign_paths(memory, subjects)

    outline = WikiOutline(notes, subjects, history)
    is_wanted = scope.options.render_wiki and (outline.pages or _needs_index(scope, outline))
    wanted = outline.paths - memory.unread if is_wanted else set()
    edited = [path for path in on_disk if files.was_edited(memory.pages[path])]
    drafts: list[Draft] = []
    if on_disk or not _was_declined(declined, notes):
        texts: dict[str, str | None] = dict.fromkeys(set(on_disk) - wanted - set(edited))
        texts |= _changed_pages(outline, wanted, edited, offered, done)
        drafts += _wiki_draft(context, texts, wanted)
    if context.focus.dry_run:
        return []

    with open_store(scope) as db:
        drafts += _edited_page_drafts(db, outline, edited, wanted & set(on_disk))
        before = {row["path"]: row for row in stored}
        after = {row["path"]: row for row in SUBJECTS.dump_python(subjects) if row["path"]}
        if after != before:
            changed = {path: row for path, row in after.items() if row != before.get(path)}
            table.save(db, changed, before.keys() - after.keys())
        done.save()
        return propose(context, drafts, replacing=PAGE_SLOT)


class _DoneWork:
    """Hashes of the inputs that the last night grouped and rendered, which this one can skip.

    Without its file, all the work is done again, with the same result.
    """

    def __init__(self, scope: Scope) -> None:
        self._file = scope.cache / "wiki-inputs"
        self._earlier = set(self._file.read_bytes().split()) if self._file.exists() else set()
        self._current: set[bytes] = set()

    def has(self, inputs: str) -> bool:
        """Whether the last night had these inputs. If it did, they are kept for the next."""
        self._current |= (found := self._earlier & {inputs.encode()})
        return bool(found)

    def add(self, inputs: str) -> None:
        self._current.add(inputs.encode())

    def save(self) -> None:
        if self._current != self._earlier:
            self._file.parent.mkdir(mode=0o700, exist_ok=True)
            atomic.write_bytes(self._file, b"\n".join(self._current))


def _with_additions(notes: MaskedNotes, additions: Sequence[Change]) -> MaskedNotes:
    """Return the notes as they would be if the pending additions were accepted."""
    preview = Preview(notes.memory.layout)
    for change in additions:
        with suppress(ConflictError):
            preview = preview.edited(change.edits)
    return MaskedNotes(preview.over(notes.memory), notes.secrets) if additions else notes


def _grouping_inputs(notes: MaskedNotes, subjects: Sequence[WikiSubject]) -> str:
    """Return a hash of everything that `group` reads."""
    documents, names = notes.memory.documents, sorted(subject.name for subject in subjects)
    loose = [
        passage.key + documents[passage.path].checksum for passage in unplaced(notes, subjects)
    ]
    return digest(FORMAT, notes.secrets, len(notes.passages), names, loose)


def _needs_index(scope: Scope, outline: WikiOutline) -> bool:
    """Whether a wiki with no subject is needed, for notes that the list has no room for.

    Promote runs later in the night, so the answer must not change when it moves a line.
    """
    if not outline.others:
        return False
    listed = InjectedList(scope, memory := outline.memory)
    unreached = [path for path in outline.others if not listed.leads_to(path)]
    if not unreached and outline.index_path not in memory.pages:
        return False
    # A daily note gets no line until it has proved its worth.
    has_daily = any(dates_in(posixpath.basename(path)) for path in outline.others)
    if has_daily or memory.layout.host is Host.OPENCLAW or not listed.paths:
        return True
    if listed.overflow and listed.overflow.document:
        return True
    lines = (topic_line(listed, path) or f"- [{path}]({path})\n" for path in unreached)
    return not listed.size(listed.text + "".join(lines)).within(listed.own_target)


def _was_declined(declined: Sequence[Change], notes: MaskedNotes) -> bool:
    """Whether a person declined a wiki that led to all the notes that it would now (rule 9)."""
    created = [edit for change in declined for edit in change.edits if edit.old is None]
    linked = {link.target for edit in created for link in links(edit.new or "", edit.path)}
    return bool(created) and linked >= notes.files.keys()


def _changed_pages(
    outline: WikiOutline,
    wanted: set[str],
    edited: Sequence[str],
    offered: Sequence[Change],
    done: _DoneWork,
) -> Iterator[tuple[str, str]]:
    """Yield the path and text of each wanted page that is not on disk as it should be.

    A text on disk, or in a change that was `offered`, is kept if only its stamps lag a little.
    """
    earlier = defaultdict(list, {path: [text] for path, text in outline.memory.pages.items()})
    for edit in (edit for change in offered for edit in change.edits):
        if edit.new and not files.was_edited(edit.new):
            earlier[edit.path].append(edit.new)
    for path in wanted.difference(edited):
        page = outline.page(path, wanted)
        inputs = page.fingerprint(outline.notes)
        unchanged = (text for text in earlier[path] if done.has(inputs + files.seal_of(text)))
        if not (text := next(unchanged, None)):
            text = render(page, outline.notes)
            text = files.equivalent(text, earlier[path]) or text
            done.add(inputs + files.seal_of(text))
        if files.seal_of(text) != files.seal_of(outline.memory.pages.get(path, "")):
            yield path, text


def _wiki_draft(
    context: NightContext, texts: Mapping[str, str | None], wanted: set[str]
) -> Iterator[Draft]:
    """Yield the one change that writes these pages and the list's link, if any page changes."""
    scope, memory = context.scope, context.memory
    if not (edits := files.page_edits(memory, texts)):
        return
    if not scope.options.render_wiki:
        reason = "Removes the wiki, since `render_wiki` is false. The notes stay as they are."
    elif not wanted:
        reason = "Removes the wiki, which adds nothing to the notes and the files that are loaded."
    elif not memory.pages:
        reason = "Adds the wiki: what the notes that are not loaded say, by subject."
    else:
        titles = sorted(files.title_of(text or memory.pages[path]) for path, text in texts.items())
        shown, rest = ", ".join(titles[:NAMED_IN_REASON]), titles[NAMED_IN_REASON:]
        more = f" and {len(rest)} more" if rest else ""
        reason = f"Brings the wiki up to date with the notes: {shown}{more}."
    edits += wiki_link_edits(scope, memory, files.index_path(memory) in wanted)
    yield Draft(kind=Kind.PAGE, slot=PAGE_SLOT, reason=reason, edits=tuple(edits))


def _edited_page_drafts(
    db: Database, outline: WikiOutline, edited: Sequence[str], existing: set[str]
) -> Iterator[Draft]:
    """Yield a change for each outdated page that someone edited. It always waits for review."""
    for path in edited:
        current = outline.memory.pages[path]
        emptied = WikiPage(path, outline.notes.mask(files.title_of(current)), EMPTIED)
        page = outline.page(path, existing) if path in existing else emptied
        if files.seal_of(text := render(page, outline.notes)) == files.seal_of(current):
            continue
        original = table.written(db, files.seal_of(current))
        if files.unstamped(files.above_seal(original)).strip() == files.unstamped(text).strip():
            continue  # New dates alone are not worth a person's time.
        new = files.with_handwritten(text, current, original or text)
        yield Draft(
            kind=Kind.PAGE,
            slot=PAGE_SLOT + path,
            reason=f"Brings the wiki page “{page.title}” up to date with the notes. Someone edited "
            "the page. The lines that they wrote move to its end.",
            notes=page.files,
            edits=tuple(files.page_edits(outline.memory, {path: new})),
            hold=Hold.ALWAYS,
        )


def _assign_paths(memory: Memory, subjects: Sequence[WikiSubject]) -> None:
    """Choose a file for each new subject, and for one whose file the user has taken over."""
    theirs = {path.casefold() for path in memory.versions.keys() - memory.pages.keys()}
    theirs -= {path.casefold() for path in memory.unread}
    theirs.add((files.index_path(memory) or "").casefold())
    taken = theirs | {path.casefold() for path in (*memory.versions, *(s.path for s in subjects))}
    for subject in subjects:
        if not memory.layout.in_wiki(subject.path) or subject.path.casefold() in theirs:
            subject.path = files.new_page_path(memory, subject.title, taken)
            taken.add(subject.path.casefold())
