"""Work out what forgetting would remove, and which copies it cannot reach."""

import glob
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from consolidation.api.forgetting import note_edits
from consolidation.api.forgetting.journal import Forgetting, unfinished
from consolidation.api.scopes import state_copies
from consolidation.changes import log, writer
from consolidation.changes.diff import shown_diff
from consolidation.changes.edits import paths_of
from consolidation.changes.model import AGENT, PERSON, Change, Kind, Status
from consolidation.changes.plan import Write
from consolidation.changes.plan import plan as plan_writes
from consolidation.checkout.files import open_checkout
from consolidation.errors import UsageError
from consolidation.memory import Memory, load_memory
from consolidation.memory.notes import Claim, Part
from consolidation.memory.parsing import parse
from consolidation.scope import Scope
from consolidation.stages.note_status import note_statuses
from consolidation.store import erasing, events, learning
from consolidation.store.bookmarks import file_stamps
from consolidation.store.database import Database, open_store
from consolidation.tally import Progress, no_progress
from consolidation.text.hashing import digest, normal
from consolidation.text.tokens import words
from consolidation.transcripts import traces
from consolidation.transcripts.discovery import transcript_files
from consolidation.transcripts.erasure import TextFilter

_FEWEST_WORDS = 3
"""A shorter claim, such as `Why:`, says nothing by itself and stands in other text too."""
_NOT_SEARCHED = {".git", "node_modules", "__pycache__", ".venv"}


def plan_forgetting(
    scope: Scope,
    *,
    text: str | None = None,
    session: str | None = None,
    note: str | None = None,
    everything: bool = False,
    progress: Progress = no_progress,
) -> Forgetting:
    """Work out what forgetting one text, session or note, or everything, would remove."""
    if [text, session, note].count(None) != 2 + everything:
        raise UsageError("Give exactly one of --text, --session, --note and --all.")
    writer.recover(scope)
    memory, request = load_memory(scope), digest(text, session, note)
    earlier = next((one for one in unfinished(scope) if one.request == request), None)
    with open_store(scope) as db:
        try:
            plan = replace(_plan_for(db, memory, text, session, note), request=request)
        except UsageError:
            if not earlier:
                raise
            plan = earlier  # The interrupted attempt has already erased what was named.
        plan = _with_removed_texts(memory, plan)
        plan = plan.resuming(earlier) if earlier else plan
        sessions = [stored for stored in events.sessions(db) if stored.id in set(plan.sessions)]
        held = erasing.events_holding(db, TextFilter.of(plan.texts), progress)
        touched = log.listed(db) if everything else list(plan.scrub.touched(db))
        transcripts = sorted({*map(Path, file_stamps(db)), *transcript_files(scope)})
    writes = plan_writes(memory.layout, plan.edits)
    files = [Path(stored.path) for stored in sessions if stored.path]
    return replace(
        plan,
        diff=shown_diff(writes, scope.options.redact),
        events=len(held) + sum(stored.events for stored in sessions),
        changes=len(touched),
        remaining=_remaining_paths(scope, memory, plan, transcripts, files, progress),
        warnings=tuple(_warnings(scope, plan, writes)),
    )


def _plan_for(
    db: Database, memory: Memory, text: str | None, session: str | None, note: str | None
) -> Forgetting:
    if text is not None:
        return _for_text(memory, text)
    if session is not None:
        return _for_session(db, memory, _find_session(db, session))
    if note is not None:
        return _for_note(db, memory, note)
    sessions = tuple(stored.id for stored in events.sessions(db))
    return Forgetting(sessions=sessions, everything=True, edits=(*note_edits.delete_all(memory),))


def _for_text(memory: Memory, text: str) -> Forgetting:
    if not words(text):
        raise UsageError("The text to forget has no letter or digit. Give the words themselves.")
    claims = note_edits.matching_claims(memory, TextFilter.of([text]))
    return replace(_for_claims(memory, claims, text), texts=(text,), sweeps_notes=True, files=())


def _for_note(db: Database, memory: Memory, name: str) -> Forgetting:
    """Plan for a note, even a retired one, with its earlier versions and its source quotes."""
    history = [change for change in log.listed(db) if not change.derived]
    paths = {name, f"{name}.md"} - memory.documents.keys()
    retired = {path for change in history for path in change.notes if path in paths}
    notes = [] if retired else memory.named(name)
    plan = _for_claims(memory, {claim for note in notes for claim in note.claims})
    files = {*plan.files, *retired}
    about = [change for change in history if files.intersection(change.notes)]
    sources = [item.quote for c in about if c.kind is Kind.ADD for item in c.evidence]
    earlier = [r.old for change in about for r in change.revisions if r.path in files]
    texts = (*plan.echoes, *_unshared(memory, {*sources, *earlier}, {n.id for n in notes}))
    echoes = (*plan.echoes, *_unshared_names(memory, files))
    return replace(plan, texts=texts, echoes=echoes, files=tuple(files))


def _for_session(db: Database, memory: Memory, session: str) -> Forgetting:
    """Plan for a session, with the claims that a night added from that session alone."""
    statuses = note_statuses(db, memory)
    claims = {
        claim
        for change in log.listed(db, [Status.APPLIED], [Kind.ADD])
        if change.engine not in (AGENT, PERSON)
        and {item.session for item in change.evidence} == {session}
        for claim in _added_claims(memory, change)
        if statuses[claim.note].witnesses <= {session}
    }
    plan, summary = _for_claims(memory, claims), learning.summaries(db).get(session, "")
    echoes = (*plan.echoes, *_unshared_names(memory, plan.files), summary)
    return replace(plan, sessions=(session,), echoes=echoes)


def _for_claims(memory: Memory, claims: set[Claim], *texts: str) -> Forgetting:
    edits = tuple(note_edits.remove(memory, claims, TextFilter.of(texts)))
    return Forgetting(
        echoes=_unshared(memory, {c.text for c in claims}, {c.note for c in claims}),
        claims=tuple(claim.key for claim in claims),
        files=tuple(edit.path for edit in edits if edit.new is None),
        edits=edits,
    )


def _find_session(db: Database, name: str) -> str:
    """Return the id of the one session that has this id, or whose id starts with it."""
    stored = {session.id for session in events.sessions(db)}
    stored.update(item.session for change in log.listed(db) for item in change.evidence)
    stored.discard("")  # A quote from the checkout has no session.
    matches = {name} & stored or {id_ for id_ in stored if name and id_.startswith(name)}
    if len(matches) == 1:
        return matches.pop()
    if not matches and erasing.is_forgotten(db, name):
        return name
    fault = "Several sessions have an id that starts with" if matches else "No session has the id"
    raise UsageError(f"{fault} {name!r}. `dream search` and `dream show` print sessions' ids.")


def _added_claims(memory: Memory, change: Change) -> Iterator[Claim]:
    """Yield the claims that the change wrote and that still stand, but none added since."""
    for edit in change.edits:
        written = parse(edit.path, (edit.new or "").encode(), datetime.now(UTC)).notes
        said = {normal(claim.text) for note in written for claim in note.claims}
        for note in (note for note in memory.notes if note.path == edit.path):
            yield from (claim for claim in note.claims if normal(claim.text) in said)


def _with_removed_texts(memory: Memory, plan: Forgetting) -> Forgetting:
    """Add the texts that the edits remove, so that their copies are found once they are gone."""
    keys, deleted = set(plan.claims), {edit.path for edit in plan.edits if edit.new is None}
    claims = [c for n in memory.notes for c in (*n.claims, *n.summaries) if c.key in keys]
    texts, own = {claim.text for claim in claims}, {claim.note for claim in claims}
    files = [note for note in memory.notes if note.is_file and note.id in own & deleted]
    edits = plan.edits if memory.layout.writable else ()
    said = {claim.text for claim in claims if claim.part is not Part.TITLE}
    return replace(
        plan,
        echoes=(*plan.echoes, *_unshared(memory, said, own, _FEWEST_WORDS - 1)),
        edits=edits,
        paths=tuple(paths_of(edits)),
        removed=(*sorted(texts), *(f"{note.path} {note.searchable}" for note in files)),
    )


def _unshared_names(memory: Memory, files: Collection[str]) -> list[str]:
    """Return the names that are no part of another file's name. A name tells what a file held."""
    others = " | ".join(memory.documents.keys() - set(files))
    return [file for file in files if not TextFilter.of([file]).spans(others)]


def _unshared(
    memory: Memory, texts: set[str], own: set[str], fewest_words: int = _FEWEST_WORDS
) -> tuple[str, ...]:
    """Return the texts that are long enough, and that only the notes in `own` hold."""
    others = normal(" | ".join(note.text for note in memory.notes if note.id not in own))
    long = (text.rstrip(".… ") for text in sorted(texts) if len(words(text)) >= fewest_words)
    return tuple(text for text in long if normal(text) not in others)


def _remaining_paths(
    scope: Scope,
    memory: Memory,
    plan: Forgetting,
    transcripts: Sequence[Path],
    session_files: Sequence[Path],
    progress: Progress,
) -> tuple[Path, ...]:
    """Return every file or folder that forgetting cannot erase, so that the user is told."""
    texts = TextFilter.of(plan.texts)
    found = {
        *session_files,
        *_in_transcripts(plan, transcripts, progress),
        *_in_memory(scope, memory, plan),
        *(_in_projects(scope, texts) if texts else ()),
        *_in_names([scope.memory, *scope.projects, *transcripts], texts),
        *state_copies(scope.state),
    }
    # The state is erased, except for the mirror of a table's row that could not be read as a note.
    kept = (p for p in found if p.is_relative_to(scope.memory) or not p.is_relative_to(scope.state))
    return tuple(sorted(filter(os.path.lexists, kept)))


def _warnings(scope: Scope, plan: Forgetting, writes: Sequence[Write]) -> Iterator[str]:
    """Warn of each git branch that is named after the text, and of each hard link to a note."""
    texts = TextFilter.of(plan.texts)
    for repository in open_checkout(scope).repositories if texts else ():
        for branch in filter(texts.spans, repository.branches):
            yield f"The git branch {branch} is named after it. Rename or delete the branch."
    for write in writes:
        if write.before is not None and (status := write.file.stat()).st_nlink > 1:
            yield (
                f"{write.file} has a hard link elsewhere, which may keep the text. "
                f"To find it, run: find FOLDER -inum {status.st_ino}"
            )


def _in_transcripts(plan: Forgetting, files: Sequence[Path], progress: Progress) -> Iterator[Path]:
    texts = TextFilter.of((*plan.texts, *plan.sessions))
    for done, file in enumerate(files):
        progress("Searching the agent's files", done, len(files))
        if plan.everything or (texts and traces.holds(file, texts)):
            yield file


def _in_memory(scope: Scope, memory: Memory, plan: Forgetting) -> Iterator[Path]:
    """Find hidden, linked and unread files, and instruction files, which are never deleted."""
    layout, texts = memory.layout, plan.scrub.texts
    documents = memory.documents if layout.writable else {}
    ours = {(layout.root / path).resolve(): path for path in documents}
    for file in _beside_notes(scope, memory):
        named = texts.spans(file.name)
        if (real := Path(os.path.realpath(file))) in ours or _can_be_listed(file):
            if named and (file.is_symlink() or not any(n.is_relative_to(real) for n in ours)):
                yield file
        elif named or plan.everything or traces.holds(file, texts) or file.is_dir():
            yield file
    if plan.everything:
        yield from (file for file, path in ours.items() if layout.is_instructions(path))


def _in_projects(scope: Scope, texts: TextFilter) -> Iterator[Path]:
    checkout = open_checkout(scope)
    for path in checkout.files:
        if texts.spans(path) or traces.in_bytes(checkout.contents.get(path, b""), texts):
            yield checkout.file_at(path)


def _in_names(paths: Sequence[Path], texts: TextFilter) -> Iterator[Path]:
    """For each path that spells one of the texts, yield the outermost folder or file that does."""
    for path in paths:
        if texts.spans(str(path)):
            yield next(p for p in (*reversed(path.parents), path) if texts.spans(str(p)))


def _beside_notes(scope: Scope, memory: Memory) -> Iterator[Path]:
    """Yield all that lies in the memory's folders, and the backups of files that lie elsewhere."""
    layout, seen = memory.layout, {scope.home.resolve()}
    folders = [scope.memory, *(layout.root / p for p in (layout.folder, layout.wiki) if p)]
    for folder in filter(_can_be_listed, folders):
        yield from _walk(folder, seen)
    for file in ((layout.root / path).resolve() for path in layout.named):
        yield from file.parent.glob(f"*{glob.escape(file.name)}*")


def _can_be_listed(path: Path) -> bool:
    return os.access(path, os.R_OK | os.X_OK) and path.is_dir()


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Walk a folder. Follow links, except to a folder that was seen or that holds one that was."""
    real = folder.resolve()
    if real in seen or (folder.is_symlink() and any(p.is_relative_to(real) for p in seen)):
        return
    seen.add(real)
    for path in sorted(folder.iterdir()):
        if path.name not in _NOT_SEARCHED:
            yield path
            if _can_be_listed(path):
                yield from _walk(path, seen)
