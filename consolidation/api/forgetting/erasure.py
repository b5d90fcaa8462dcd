"""Carry out a plan to forget: in the notes, the wiki, the store, the caches and Prefect's forms."""

import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from consolidation.api.agent.recorder import recording_lock
from consolidation.api.discovery import discover
from consolidation.api.forgetting import journal, note_edits
from consolidation.api.forgetting.journal import Forgetting
from consolidation.api.locks import night_lock
from consolidation.api.views.form_fields import erase_from_forms
from consolidation.changes import edits, proposals, scrubbing, writer
from consolidation.changes.model import PERSON, REFRESH, Draft, Edit, Hold, Kind, Status
from consolidation.errors import ConflictError
from consolidation.memory import Memory, load_memory
from consolidation.memory.notes import Document
from consolidation.memory.parsing import BLOCK_END, BLOCK_START, PAGE_MARK, marked_block
from consolidation.night_context import NightContext
from consolidation.scope import Scope
from consolidation.stages.ingest import ingest
from consolidation.stages.promote import usage
from consolidation.stages.retention import purge
from consolidation.stages.wiki.facts import drop_unused_triples
from consolidation.stages.wiki.files import sealed, title_of, unsealed, was_edited
from consolidation.stages.wiki.stage import propose_pages
from consolidation.store import erasing, events, verdicts, wiki
from consolidation.store.answers import forget_answers
from consolidation.store.database import open_store, transaction
from consolidation.tally import Progress, Tally, no_progress
from consolidation.text.markdown import links
from consolidation.text.tokens import terms
from consolidation.transcripts import traces
from consolidation.transcripts.erasure import TextFilter

_ERASED = "\0"
"""Stands in for forgotten text while lines are compared. No page or list holds it."""


def forget(scope: Scope, found: Forgetting, progress: Progress = no_progress) -> None:
    """Erase what `plan_forgetting` found, for good. If it is interrupted, plan and do it again."""
    with night_lock(scope):
        with recording_lock(scope):
            journal.begin(scope, found)
            _carry_out(scope, found, progress)
        finish_forgetting(scope, progress)


def finish_forgetting(scope: Scope, progress: Progress = no_progress) -> None:
    """Finish each forgetting that was interrupted. The caller holds the night's lock."""
    for plan in journal.unfinished(scope):
        with recording_lock(scope):
            writer.recover(scope)
            left = _remaining_edits(load_memory(scope), plan)
            _carry_out(scope, replace(plan, edits=tuple(left)), progress)


def _carry_out(scope: Scope, plan: Forgetting, progress: Progress) -> None:
    # Unread events are stored first, so that their hashes keep them out of later ingests.
    ingest(discover(scope) if plan.everything else replace(scope, transcripts=()), Tally())
    with open_store(scope) as db:
        usage.collect(scope, db)
    _write(scope, plan.run, plan.edits)
    if plan.everything:
        _erase_scope(scope)
    else:
        _erase_events(scope, plan, progress)
        _erase_from_pages(scope, plan)
    scrubbing.erase_saved_rows(scope, plan.scrub.texts)
    purge(scope)
    erase_from_forms(scope.state, scope)
    journal.end(scope, plan)


def _remaining_edits(memory: Memory, plan: Forgetting) -> list[Edit]:
    if not memory.layout.writable:
        return []
    if plan.everything:
        return [edit for edit in note_edits.delete_all(memory) if edit.path in plan.paths]
    texts = TextFilter.of(plan.texts if plan.sweeps_notes else ())
    chosen = {memory.claims[key] for key in plan.claims if key in memory.claims}
    return note_edits.remove(memory, chosen | note_edits.matching_claims(memory, texts), texts)


def _write(scope: Scope, run: str, cuts: Sequence[Edit]) -> None:
    if cuts:
        draft = Draft(kind=Kind.RETIRE, slot=f"forget:{run}", reason="Forgotten.", edits=(*cuts,))
        change = writer.apply(scope, proposals.record(scope, run, PERSON, draft))
        if change.status is not Status.APPLIED:
            raise ConflictError(f"{change.remark} Run `dream forget` again.")


def _erase_scope(scope: Scope) -> None:
    shutil.rmtree(scope.recordings, ignore_errors=True)
    with open_store(scope) as db, transaction(db):
        for session in events.sessions(db):
            erasing.forget_session(db, session.id)
        forget_answers(db)
        erasing.drop_everything(db)


def _erase_events(scope: Scope, plan: Forgetting, progress: Progress) -> None:
    texts = TextFilter.of(plan.texts)
    for file in scope.recordings.glob("*.jsonl"):
        traces.scrub_recording(file, texts)
    for session in plan.sessions:
        scope.recording(session).unlink(missing_ok=True)
    with open_store(scope) as db, transaction(db):
        for text in plan.texts:
            erasing.forget_text(db, text)
        for session in plan.sessions:
            erasing.forget_session(db, session)
        erasing.erase_texts(db, texts, erasing.events_holding(db, texts, progress))
        erasing.drop_bookmarks(db, texts)
        erasing.drop_sessions(db, plan.sessions)
        erasing.drop_claims(db, plan.claims)
        erasing.drop_derived(db, plan.scrub.texts)
        verdicts.drop_searching_for(db, plan.texts)
        forget_answers(db)
        wiki.drop_wording(db)
        plan.scrub.apply(db)


def _erase_from_pages(scope: Scope, plan: Forgetting) -> None:
    """Render the wiki again without a model, and cut the text from whatever that did not reach."""
    scrub, before = plan.scrub, load_memory(scope)
    context = NightContext(scope, plan.run, author=REFRESH)
    for change in propose_pages(context, None) if context.memory.pages else ():
        if change.hold is Hold.NONE:
            writer.apply(scope, change, plan.run)
    _write(scope, plan.run, _remaining_edits(load_memory(scope, known=before), plan))
    memory = load_memory(scope, known=before)
    if memory.layout.writable:
        rendered = {path for path, text in memory.pages.items() if text != before.pages.get(path)}
        _write(scope, plan.run, list(_page_edits(memory, plan, rendered)))
    with open_store(scope) as db, transaction(db):
        replace(scrub, run=plan.run).apply(db)
        erasing.drop_derived(db, scrub.texts)
        drop_unused_triples(db, load_memory(scope, known=memory), scope.options.redact)
        wiki.drop_wording(db)


def _page_edits(memory: Memory, plan: Forgetting, rendered: Collection[str]) -> Iterator[Edit]:
    """Yield the edits that cut what is left of forgotten claims from pages and lists.

    The pages in `rendered` are up to date. Pages and list lines add no fact, so a word that only
    the forgotten claims had marks a line that came from them, however it was shortened. The next
    night renders the rest of such a line again.
    """
    texts, paths = plan.scrub.texts, plan.paths
    remaining = " ".join(f"{note.path} {note.searchable}" for note in memory.notes)
    lost = terms(" ".join(plan.removed)) - terms(remaining)
    stale, gone = set(), {path for path in paths if path not in memory.versions}
    for path, page in memory.pages.items():
        if texts.spans(page) or (path not in rendered and _links_to(page, path, paths)):
            stale.add(path)
        name = f"{path.rpartition('/')[2].removesuffix('.md')} {title_of(page)}"
        if texts.spans(path) or (path in stale and lost & terms(name) and not was_edited(page)):
            gone.add(path)
    traces = _Traces(texts, lost, stale, gone)
    for document in memory.documents.values():
        if document.path in gone:
            yield edits.delete(document)
        elif document.is_page:
            yield from traces.cut_from_page(document)
        elif document.entries or marked_block(document.text):
            yield from traces.cut_from_list(document)


@dataclass(frozen=True)
class _Traces:
    """The signs by which a line is known to come from a forgotten claim."""

    texts: TextFilter
    lost: set[str]
    """The terms that only the forgotten claims had."""
    stale: set[str]
    """The pages that may still show such a claim."""
    gone: set[str]
    """The deleted notes, and the pages that are named after what was forgotten."""

    def cut_from_page(self, page: Document) -> list[Edit]:
        is_edited, is_stale = was_edited(page.text), page.path in self.stale
        enough = 2 if is_edited else 1  # In a person's own lines, one shared word may be chance.
        lines = [
            line
            for line in edits.lines_of(self.texts(page.text, _ERASED))
            if line.startswith(PAGE_MARK) or not self._is_trace(line, page.path, is_stale, enough)
        ]
        if "".join(lines) == page.text:
            return []
        seal = next(line for line in edits.lines_of(page.text) if line.startswith(PAGE_MARK))
        left = "".join(seal if line.startswith(PAGE_MARK) else line for line in lines)
        return edits.rewrite(page, left if is_edited else sealed(unsealed(left)))

    def cut_from_list(self, document: Document) -> list[Edit]:
        """Return the edits that remove those lines from the marked block and the links to pages."""
        path, (first, last) = document.path, marked_block(document.text) or (0, 0)
        entries = {entry.start for entry in document.entries}
        start, left = 0, []
        for line in edits.lines_of(document.text):
            in_block = first <= start < last and not line.startswith((BLOCK_START, BLOCK_END))
            is_ours = in_block or (
                start in entries and _links_to(line, path, self.stale | self.gone)
            )
            if not (is_ours and self._is_trace(self.texts(line, _ERASED), path, in_block, 1)):
                left.append(line)
            start += len(line)
        return edits.rewrite(document, "".join(left))

    def _is_trace(self, line: str, path: str, is_stale: bool, enough: int) -> bool:
        if _ERASED in line or _links_to(line, path, self.gone):
            return True
        is_suspect = is_stale or _links_to(line, path, self.stale)
        return is_suspect and len(self.lost & terms(line)) >= enough


def _links_to(text: str, path: str, targets: Collection[str]) -> bool:
    return any(link.target in targets for link in links(text, path))
