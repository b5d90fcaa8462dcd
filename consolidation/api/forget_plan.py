"""Work out what forgetting a text, a session, a note or a whole scope would remove."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from consolidation.changes import log
from consolidation.changes.diff import shown_diff
from consolidation.changes.edits import paths_of
from consolidation.changes.model import AGENT, PERSON, Change, Edit, Kind, Status
from consolidation.changes.plan import plan
from consolidation.changes.scrubbing import Scrub
from consolidation.checkout.files import open_checkout
from consolidation.errors import UsageError
from consolidation.language import normal, words
from consolidation.memory import Memory, load_memory
from consolidation.memory.files import all_files
from consolidation.memory.layout import Host
from consolidation.memory.notes import Claim, Note
from consolidation.memory.parsing import parse
from consolidation.scope import Scope
from consolidation.stages import forgetting
from consolidation.stages.standing import standings
from consolidation.store import erasing, events, forgotten, lessons
from consolidation.store.bookmarks import file_stamps
from consolidation.store.database import Database, open_store
from consolidation.tally import Progress, no_progress
from consolidation.transcripts import traces
from consolidation.transcripts.discovery import transcript_files
from consolidation.transcripts.erasure import TextFilter

_NOTHING = TextFilter(())
_DISTINCT_WORDS = 3
"""A shorter claim, such as `Why:`, says nothing by itself and stands in other text too."""


@dataclass(frozen=True)
class Forgetting:
    """What will go. `forget` carries it out."""

    texts: tuple[str, ...] = ()
    """Cut from stored events, and from all that is ingested later."""
    echoes: tuple[str, ...] = ()
    """The claims and summaries that go with them, which pages and old diffs repeat."""
    sessions: tuple[str, ...] = ()
    everything: bool = False
    sweeps_notes: bool = False
    """Any claim that holds one of the texts goes, not only the chosen ones."""
    claims: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Topic files that go whole."""
    edits: tuple[Edit, ...] = ()
    diff: str = ""
    events: int = 0
    changes: int = 0
    """Logged changes that are scrubbed."""
    remaining: tuple[Path, ...] = ()
    """Files that are not ours to change, and that still hold it."""

    @property
    def scrub(self) -> Scrub:
        return Scrub(TextFilter.of((*self.texts, *self.echoes)), self.sessions, self.files)

    def as_json(self) -> dict[str, Any]:
        return {
            "notes": paths_of(self.edits),
            "diff": self.diff,
            "sessions": list(self.sessions),
            "events": self.events,
            "changes": self.changes,
            "remaining": list(map(str, self.remaining)),
        }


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
    memory = load_memory(scope)
    with open_store(scope) as db:
        if text is not None:
            found = _of_text(memory, text)
        elif session is not None:
            found = _of_session(db, memory, session)
        elif note is not None:
            found = _of_note(db, memory, note)
        else:
            sessions = tuple(stored.id for stored in events.sessions(db))
            edits = tuple(forgetting.all_edits(memory))
            found = Forgetting(sessions=sessions, everything=True, edits=edits)
        whole = [stored for stored in events.sessions(db) if stored.id in set(found.sessions)]
        held = erasing.events_holding(db, TextFilter.of(found.texts), progress)
        touched = log.listed(db) if everything else list(found.scrub.touched(db))
        known = {*map(Path, file_stamps(db)), *transcript_files(scope)}
    edits = found.edits if memory.layout.writable else ()
    remaining = {Path(stored.path) for stored in whole if stored.path}
    remaining.update(_holding(found, sorted(known) + _left_alone(memory, found), progress))
    remaining.update(_committed(scope, found))
    return replace(
        found,
        edits=edits,
        diff=shown_diff(plan(memory.layout, edits), scope.options.redact),
        events=len(held) + sum(stored.events for stored in whole),
        changes=len(touched),
        remaining=tuple(
            sorted(f for f in remaining if f.exists() and not f.is_relative_to(scope.state))
        ),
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


def _unshared(memory: Memory, texts: set[str], own: set[str]) -> tuple[str, ...]:
    """The texts that say something by themselves, and that no other note holds."""
    others = normal(" | ".join(note.text for note in memory.notes if note.id not in own))
    long = (text.rstrip(".… ") for text in sorted(texts) if len(words(text)) >= _DISTINCT_WORDS)
    return tuple(text for text in long if normal(text) not in others)


def _left_alone(memory: Memory, found: Forgetting) -> list[Path]:
    """The memory folder's files that no edit reaches: those that are not read as notes."""
    layout = memory.layout
    if not layout.writable:
        return [layout.root / path for path in memory.versions]
    kept = filter(layout.is_instructions, memory.documents) if found.everything else ()
    others = () if layout.host in (Host.FILE, Host.OPENCLAW) else all_files(layout.root)
    unread = {
        file for file in others if file.relative_to(layout.root).as_posix() not in memory.documents
    }
    return sorted(unread.union(layout.root / path for path in (*memory.unread, *kept)))


def _committed(scope: Scope, found: Forgetting) -> Iterator[Path]:
    """The projects' files that hold it. They are never written, and are read with it masked."""
    if texts := TextFilter.of(found.texts):
        checkout = open_checkout(scope)
        for path, data in checkout.contents.items():
            if texts.spans(data.decode(errors="replace")):
                yield checkout.file_at(path)


def _holding(found: Forgetting, files: list[Path], progress: Progress) -> Iterator[Path]:
    texts = _NOTHING if found.everything else TextFilter.of((*found.texts, *found.sessions))
    for done, file in enumerate(files):
        progress("Searching the agent's files", done, len(files))
        if found.everything or (texts and traces.holds(file, texts)):
            yield file
