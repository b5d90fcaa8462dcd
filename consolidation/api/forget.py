"""Erase for good: from the notes, the store, the caches and the bytes of each."""

import shutil
from collections.abc import Sequence
from dataclasses import replace

from consolidation.api import forget_journal as journal
from consolidation.api.discovery import discover
from consolidation.api.forget_forms import erase_from_forms
from consolidation.api.forget_journal import Forgetting
from consolidation.api.forget_plan import plan_forgetting
from consolidation.api.locks import night_lock
from consolidation.api.recording import recording_lock
from consolidation.changes import proposals, tables, writer
from consolidation.changes.model import PERSON, Draft, Edit, Kind, Status
from consolidation.errors import ConflictError
from consolidation.memory import Memory, load_memory
from consolidation.scope import Scope
from consolidation.stages import forgetting
from consolidation.stages.facts.timeline import drop_unused_triples
from consolidation.stages.forgetting_pages import page_edits
from consolidation.stages.ingest import ingest
from consolidation.stages.promote import usage
from consolidation.stages.refresh import refresh
from consolidation.stages.retention import purge
from consolidation.store import erasing, events, forgotten, verdicts, wiki
from consolidation.store.answers import forget_answers
from consolidation.store.database import open_store, transaction
from consolidation.tally import Progress, Tally, no_progress
from consolidation.transcripts import traces
from consolidation.transcripts.erasure import TextFilter

__all__ = ["Forgetting", "finish_forgetting", "forget", "plan_forgetting"]


def forget(scope: Scope, found: Forgetting, progress: Progress = no_progress) -> None:
    """Erase what `plan_forgetting` found, for good. If it is interrupted, plan and do it again."""
    with night_lock(scope):
        with recording_lock(scope):
            journal.begin(scope, found)
            _carry_out(scope, found, progress)
        finish_forgetting(scope, progress)


def finish_forgetting(scope: Scope, progress: Progress = no_progress) -> None:
    """Finish each forgetting that was interrupted. The caller holds the night's lock."""
    for found in journal.unfinished(scope):
        with recording_lock(scope):
            writer.recover(scope)
            edits = _note_edits(load_memory(scope), found)
            _carry_out(scope, replace(found, edits=tuple(edits)), progress)


def _carry_out(scope: Scope, found: Forgetting, progress: Progress) -> None:
    # What is on disk but unread is stored first, so that it is known by its hashes later.
    ingest(discover(scope) if found.everything else replace(scope, transcripts=()), Tally())
    with open_store(scope) as db:
        usage.collect(scope, db)
    _write(scope, found.run, found.edits)
    if found.everything:
        _erase_scope(scope)
    else:
        _erase_events(scope, found, progress)
        _erase_copies(scope, found)
    tables.erase_saved_rows(scope, found.scrub.texts)
    purge(scope)
    erase_from_forms(scope.state, scope)
    journal.end(scope, found)


def _note_edits(memory: Memory, found: Forgetting) -> list[Edit]:
    """What is left to do in the notes as they are now."""
    if not memory.layout.writable:
        return []
    if found.everything:
        return [edit for edit in forgetting.all_edits(memory) if edit.path in found.paths]
    texts = TextFilter.of(found.texts if found.sweeps_notes else ())
    chosen = {memory.claims[key] for key in found.claims if key in memory.claims}
    return forgetting.note_edits(memory, chosen | forgetting.matching_claims(memory, texts), texts)


def _write(scope: Scope, run: str, edits: Sequence[Edit]) -> None:
    if edits:
        draft = Draft(kind=Kind.RETIRE, slot=f"forget:{run}", reason="Forgotten.", edits=(*edits,))
        change = writer.apply(scope, proposals.record(scope, run, PERSON, draft))
        if change.status is not Status.APPLIED:
            raise ConflictError(f"{change.remark} Run `dream forget` again.")


def _erase_scope(scope: Scope) -> None:
    shutil.rmtree(scope.recordings, ignore_errors=True)
    with open_store(scope) as db, transaction(db):
        for session in events.sessions(db):
            forgotten.forget_session(db, session.id)
        forget_answers(db)
        erasing.drop_everything(db)


def _erase_events(scope: Scope, found: Forgetting, progress: Progress) -> None:
    texts = TextFilter.of(found.texts)
    for file in scope.recordings.glob("*.jsonl"):
        traces.scrub_recording(file, texts)
    for session in found.sessions:
        scope.recording(session).unlink(missing_ok=True)
    with open_store(scope) as db, transaction(db):
        for text in found.texts:
            forgotten.forget_text(db, text)
        for session in found.sessions:
            forgotten.forget_session(db, session)
        erasing.erase_texts(db, texts, erasing.events_holding(db, texts, progress))
        erasing.drop_bookmarks(db, texts)
        erasing.drop_sessions(db, found.sessions)
        erasing.drop_claims(db, found.claims)
        erasing.drop_derived(db, found.scrub.texts)
        verdicts.drop_searching_for(db, found.texts)
        forget_answers(db)
        wiki.drop_wording(db)
        found.scrub.apply(db)


def _erase_copies(scope: Scope, found: Forgetting) -> None:
    """Render the pages and the list again, then cut what that did not reach."""
    scrub, before = found.scrub, load_memory(scope)
    refresh(scope, found.run)
    _write(scope, found.run, _note_edits(load_memory(scope, known=before), found))
    memory = load_memory(scope, known=before)
    if memory.layout.writable:
        rendered = {path for path, text in memory.pages.items() if text != before.pages.get(path)}
        edits = page_edits(memory, scrub.texts, found.removed, found.paths, rendered)
        _write(scope, found.run, list(edits))
    with open_store(scope) as db, transaction(db):
        replace(scrub, run=found.run).apply(db)
        erasing.drop_derived(db, scrub.texts)
        drop_unused_triples(db, load_memory(scope, known=memory), scope.options.redact)
        wiki.drop_wording(db)
