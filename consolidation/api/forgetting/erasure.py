"""Carry out a plan to forget: in the notes, the wiki, the store, the caches and Prefect's forms."""

import shutil
from collections.abc import Sequence
from dataclasses import replace

from consolidation.api.agent.recorder import recording_lock
from consolidation.api.discovery import discover
from consolidation.api.forgetting import journal, note_edits
from consolidation.api.forgetting.forms import erase_from_forms
from consolidation.api.forgetting.journal import Forgetting
from consolidation.api.locks import night_lock
from consolidation.changes import proposals, scrubbing, writer
from consolidation.changes.model import PERSON, Draft, Edit, Kind, Status
from consolidation.errors import ConflictError
from consolidation.memory import Memory, load_memory
from consolidation.scope import Scope
from consolidation.stages.forgetting_pages import page_edits, refresh
from consolidation.stages.ingest import ingest
from consolidation.stages.promote import usage
from consolidation.stages.retention import purge
from consolidation.stages.wiki.facts import drop_unused_triples
from consolidation.store import erasing, events, verdicts, wiki
from consolidation.store.answers import forget_answers
from consolidation.store.database import open_store, transaction
from consolidation.tally import Progress, Tally, no_progress
from consolidation.transcripts import traces
from consolidation.transcripts.erasure import TextFilter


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
            edits = _remaining_edits(load_memory(scope), plan)
            _carry_out(scope, replace(plan, edits=tuple(edits)), progress)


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
    """Return the edits that are still to be made in the notes as they are now."""
    if not memory.layout.writable:
        return []
    if plan.everything:
        return [edit for edit in note_edits.delete_all(memory) if edit.path in plan.paths]
    texts = TextFilter.of(plan.texts if plan.sweeps_notes else ())
    chosen = {memory.claims[key] for key in plan.claims if key in memory.claims}
    return note_edits.remove(memory, chosen | note_edits.matching_claims(memory, texts), texts)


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
    """Render the wiki again, and cut the text from whatever that did not reach."""
    scrub, before = plan.scrub, load_memory(scope)
    refresh(scope, plan.run)
    _write(scope, plan.run, _remaining_edits(load_memory(scope, known=before), plan))
    memory = load_memory(scope, known=before)
    if memory.layout.writable:
        rendered = {path for path, text in memory.pages.items() if text != before.pages.get(path)}
        edits = page_edits(memory, scrub.texts, plan.removed, plan.paths, rendered)
        _write(scope, plan.run, list(edits))
    with open_store(scope) as db, transaction(db):
        replace(scrub, run=plan.run).apply(db)
        erasing.drop_derived(db, scrub.texts)
        drop_unused_triples(db, load_memory(scope, known=memory), scope.options.redact)
        wiki.drop_wording(db)
