"""Work out what forgetting a text, a session, a note or a whole scope would remove."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from os.path import lexists
from pathlib import Path

from consolidation.api import forget_copies as copies
from consolidation.api.forget_journal import Forgetting, unfinished
from consolidation.api.scopes import set_aside
from consolidation.changes import log, writer
from consolidation.changes.diff import shown_diff
from consolidation.changes.edits import paths_of
from consolidation.changes.model import AGENT, PERSON, Change, Kind, Status
from consolidation.changes.plan import plan
from consolidation.errors import UsageError
from consolidation.memory import Memory, load_memory
from consolidation.memory.notes import Claim, Note, Part
from consolidation.memory.parsing import parse
from consolidation.scope import Scope
from consolidation.stages import forgetting
from consolidation.stages.note_status import standings
from consolidation.store import erasing, events, forgotten, lessons
from consolidation.store.bookmarks import file_stamps
from consolidation.store.database import Database, open_store
from consolidation.tally import Progress, no_progress
from consolidation.text.words import digest, normal, words
from consolidation.transcripts.discovery import transcript_files
from consolidation.transcripts.erasure import TextFilter

_NOTHING = TextFilter(())
_DISTINCT_WORDS = 3
"""A shorter claim, such as `Why:`, says nothing by itself and stands in other text too."""


def plan_forgetting(
    scope: Scope,
    *,
    text: str | None = None,
    session: str | None = None,
    note: str | None = None,
    everything: bool = False,
    progress: Progress = no_progress,
) -> Forgetting:
    """What forgetting one text, session or note, or everything, would remove."""
    if [text, session, note].count(None) != 2 + everything:
        raise UsageError("Give exactly one of --text, --session, --note and --all.")
    writer.recover(scope)
    memory, request = load_memory(scope), digest(text, session, note)
    earlier = next((one for one in unfinished(scope) if one.request == request), None)
    with open_store(scope) as db:
        try:
            found = replace(_chosen(db, memory, text, session, note), request=request)
        except UsageError:
            if not earlier:
                raise
            found = earlier  # The interrupted attempt has already erased what was named.
        found = _with_removed(memory, found)
        found = found.resuming(earlier) if earlier else found
        whole = [stored for stored in events.sessions(db) if stored.id in set(found.sessions)]
        held = erasing.events_holding(db, TextFilter.of(found.texts), progress)
        touched = log.listed(db) if everything else list(found.scrub.touched(db))
        known = sorted({*map(Path, file_stamps(db)), *transcript_files(scope)})
    writes, texts = plan(memory.layout, found.edits), TextFilter.of(found.texts)
    remaining = {
        *(Path(stored.path) for stored in whole if stored.path),
        *copies.in_transcripts(found, known, progress),
        *copies.in_memory(scope, memory, found, writes),
        *(copies.in_projects(scope, texts) if texts else ()),
        *copies.in_names([scope.memory, *scope.projects, *known], texts),
        *set_aside(scope.state),
    }
    return replace(
        found,
        diff=shown_diff(writes, scope.options.redact),
        events=len(held) + sum(stored.events for stored in whole),
        changes=len(touched),
        remaining=tuple(sorted(f for f in remaining if lexists(f) and not _is_erased(scope, f))),
        warnings=tuple(copies.without_path(scope, texts, writes)),
    )


def _is_erased(scope: Scope, file: Path) -> bool:
    """The state is, except for the mirror of a row that could not be read as a note."""
    return file.is_relative_to(scope.state) and not file.is_relative_to(scope.memory)


def _chosen(
    db: Database, memory: Memory, text: str | None, session: str | None, note: str | None
) -> Forgetting:
    if text is not None:
        return _of_text(memory, text)
    if session is not None:
        return _of_session(db, memory, session)
    if note is not None:
        return _of_note(db, memory, note)
    sessions = tuple(stored.id for stored in events.sessions(db))
    return Forgetting(sessions=sessions, everything=True, edits=tuple(forgetting.all_edits(memory)))


def _with_removed(memory: Memory, found: Forgetting) -> Forgetting:
    """Add what the edits take away, by which its copies are known once the notes are gone."""
    keys, deleted = set(found.claims), {edit.path for edit in found.edits if edit.new is None}
    claims = [c for n in memory.notes for c in (*n.claims, *n.summaries) if c.key in keys]
    texts, own = {claim.text for claim in claims}, {claim.note for claim in claims}
    files = [note for note in memory.notes if note.is_file and note.id in own & deleted]
    edits = found.edits if memory.layout.writable else ()
    said = {claim.text for claim in claims if claim.part is not Part.TITLE}
    return replace(
        found,
        echoes=(*found.echoes, *_unshared(memory, said, own, _DISTINCT_WORDS - 1)),
        edits=edits,
        paths=tuple(paths_of(edits)),
        removed=(*sorted(texts), *(f"{note.path} {note.searchable}" for note in files)),
    )


def _of_text(memory: Memory, text: str) -> Forgetting:
    if not words(text):
        raise UsageError("The text to forget has no letter or digit. Give the words themselves.")
    texts = TextFilter.of([text])
    claims = forgetting.matching_claims(memory, texts)
    edits = tuple(forgetting.note_edits(memory, claims, texts))
    keys = tuple(claim.key for claim in claims)
    return Forgetting(
        (text,), _distinct(memory, claims), sweeps_notes=True, claims=keys, edits=edits
    )


def _of_note(db: Database, memory: Memory, name: str) -> Forgetting:
    history = [change for change in log.listed(db) if not change.derived]
    paths = {name, f"{name}.md"} - memory.documents.keys()
    retired = {path for change in history for path in change.notes if path in paths}
    notes = [] if retired else memory.named(name)
    found = _of_claims(memory, {claim for note in notes for claim in note.claims})
    files = {*found.files, *retired}
    about = [change for change in history if files.intersection(change.notes)]
    sources = [item.quote for c in about if c.kind is Kind.ADD for item in c.evidence]
    earlier = [r.old for change in about for r in change.revisions if r.path in files]
    texts = (*found.echoes, *_unshared(memory, {*sources, *earlier}, {n.id for n in notes}))
    echoes = (*found.echoes, *_names(memory, files))
    return replace(found, texts=texts, echoes=echoes, files=tuple(files))


def _of_session(db: Database, memory: Memory, name: str) -> Forgetting:
    stored = {session.id for session in events.sessions(db)}
    stored.update(item.session for change in log.listed(db) for item in change.evidence)
    stored.discard("")  # A quote from the checkout has no session.
    matches = {name} & stored or {id_ for id_ in stored if name and id_.startswith(name)}
    if not matches and forgotten.is_forgotten(db, name):
        matches = {name}
    if len(matches) != 1:
        fault = (
            "Several sessions have an id that starts with" if matches else "No session has the id"
        )
        raise UsageError(f"{fault} {name!r}. `dream search` and `dream show` print sessions' ids.")
    (session,) = matches
    standing = standings(db, memory)
    claims = {
        claim
        for change in log.listed(db, [Status.APPLIED], [Kind.ADD])
        if change.engine not in (AGENT, PERSON) and {e.session for e in change.evidence} == matches
        for note, claim in _as_added(memory, change)
        if standing[note.id].witnesses <= matches
    }
    found = _of_claims(memory, claims)
    summary = lessons.summaries(db).get(session, "")
    return replace(
        found, sessions=(session,), echoes=(*found.echoes, *_names(memory, found.files), summary)
    )


def _as_added(memory: Memory, change: Change) -> Iterator[tuple[Note, Claim]]:
    """The claims that the change wrote and that still stand. What others added since is theirs."""
    for edit in change.edits:
        written = parse(edit.path, (edit.new or "").encode(), datetime.now(UTC)).notes
        said = {normal(claim.text) for note in written for claim in note.claims}
        for note in (note for note in memory.notes if note.path == edit.path):
            yield from ((note, claim) for claim in note.claims if normal(claim.text) in said)


def _of_claims(memory: Memory, claims: set[Claim]) -> Forgetting:
    edits = tuple(forgetting.note_edits(memory, claims, _NOTHING))
    return Forgetting(
        echoes=_distinct(memory, claims),
        claims=tuple(claim.key for claim in claims),
        files=tuple(edit.path for edit in edits if edit.new is None),
        edits=edits,
    )


def _names(memory: Memory, files: Collection[str]) -> list[str]:
    """A file's name tells what it held. One that is part of another file's name has to stay."""
    others = " | ".join(memory.documents.keys() - set(files))
    return [file for file in files if not TextFilter.of([file]).spans(others)]


def _distinct(memory: Memory, claims: Collection[Claim]) -> tuple[str, ...]:
    return _unshared(memory, {claim.text for claim in claims}, {claim.note for claim in claims})


def _unshared(
    memory: Memory, texts: set[str], own: set[str], least: int = _DISTINCT_WORDS
) -> tuple[str, ...]:
    """The texts that say something by themselves, and that no other note holds."""
    others = normal(" | ".join(note.text for note in memory.notes if note.id not in own))
    long = (text.rstrip(".… ") for text in sorted(texts) if len(words(text)) >= least)
    return tuple(text for text in long if normal(text) not in others)
