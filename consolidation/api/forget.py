"""Erase for good: from the notes, the store, the caches and the bytes of each (rule 13)."""

import shutil
from collections.abc import Sequence
from dataclasses import replace

from consolidation.api.forget_plan import Forgetting, plan_forgetting
from consolidation.api.night import night_lock
from consolidation.api.recording import recording_lock
from consolidation.changes import proposals, writer
from consolidation.changes.model import PERSON, Draft, Edit, Kind, Status
from consolidation.errors import ConflictError
from consolidation.focus import new_run_id
from consolidation.memory import load_memory
from consolidation.scope import Scope
from consolidation.stages import forgetting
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

__all__ = ["Forgetting", "forget", "plan_forgetting"]


def forget(scope: Scope, found: Forgetting, progress: Progress = no_progress) -> None:
    """Erase what `plan_forgetting` found, for good. If it is interrupted, plan and do it again."""
    with night_lock(scope), recording_lock(scope):
        # What is on disk but unread is stored first, so that it is known by its hashes later.
        ingest(scope if found.everything else replace(scope, transcripts=()), Tally())
        with open_store(scope) as db:
            usage.collect(scope, db)
        run = new_run_id()
        _write(scope, run, found.edits)
        if found.everything:
            _erase_scope(scope)
        else:
            _erase_events(scope, found, progress)
            _erase_copies(scope, run, found)
        purge(scope)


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
        erasing.drop_sessions(db, found.sessions)
        erasing.drop_claims(db, found.claims)
        erasing.drop_derived(db, found.scrub.texts)
        verdicts.drop_searching_for(db, found.texts)
        forget_answers(db)
        wiki.drop_wording(db)
        found.scrub.apply(db)


def _erase_copies(scope: Scope, run: str, found: Forgetting) -> None:
    """Render the pages and the list again, then cut what that did not reach."""
    scrub = found.scrub
    refresh(scope, run)
    memory = load_memory(scope)
    if memory.layout.writable:
        texts = TextFilter.of(found.texts if found.sweeps_notes else ())
        late = forgetting.note_edits(memory, forgetting.matching_claims(memory, texts), texts)
        _write(scope, run, late + forgetting.page_edits(memory, scrub.texts))
    with open_store(scope) as db, transaction(db):
        replace(scrub, run=run).apply(db)
        erasing.drop_derived(db, scrub.texts)
