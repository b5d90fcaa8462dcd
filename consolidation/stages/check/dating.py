"""Give each claim a date when it is first seen, so that only later evidence beats it (rule 3)."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from pathlib import PurePosixPath

from consolidation.changes import log
from consolidation.changes.model import AGENT, PERSON, Change, Kind, Status
from consolidation.checkout.repository import line_dates
from consolidation.memory import Memory
from consolidation.memory.notes import Claim
from consolidation.store import claims, events, verdicts
from consolidation.store.claims import ClaimRecord
from consolidation.store.database import Database, transaction
from consolidation.text.hashing import digest, normal
from consolidation.transcripts.events import WITNESSES, Event
from consolidation.verify.evidence import as_support
from consolidation.verify.findings import ClaimDate

WRITTEN_AFTER_SESSION = timedelta(hours=2)
"""A note dated this soon after a session's last event is taken to come from that session."""
CLOCK_SKEW = timedelta(hours=1)
ZONES_AHEAD = timedelta(days=1)
"""A local time with no zone is read as UTC, and may then lie this far ahead."""


def date_claims(db: Database, memory: Memory) -> dict[str, ClaimRecord]:
    """Date and store the claims that are new, and return the record of every claim ever seen."""
    known, present = claims.records(db), memory.claims
    new = [claim for key, claim in present.items() if key not in known]
    gone = [key for key, record in known.items() if record.present and key not in present]
    back = [key for key, record in known.items() if not record.present and key in present]
    with transaction(db):
        fresh = _NewClaims(db, memory, known).record(new) if new else []
        claims.set_present(db, gone, False)
        claims.set_present(db, back, True)
    return known | {record.key: record for record in fresh}


def record_claims(db: Database, memory: Memory) -> None:
    """Date and store the claims that are new. It reads no record if none has come or gone."""
    if claims.present_keys(db) != memory.claims.keys():
        date_claims(db, memory)


class ClaimDates:
    """Works out from a claim's record the time from which evidence counts against it."""

    def __init__(self, db: Database) -> None:
        self._sessions = sorted(events.sessions(db), key=lambda session: session.started)
        self._started = {session.id: session.started for session in self._sessions}

    def dated(self, record: ClaimRecord) -> ClaimDate:
        """Return the claim's date. Evidence counts from the start of the session that wrote it."""
        time = since = record.dated
        if record.basis == "evidence":  # That very evidence cannot overturn it.
            since = time + timedelta(microseconds=1)
        elif record.origin in self._started:
            since = min(time, self._started[record.origin])
        elif number := bisect_right(self._sessions, time, key=lambda session: session.started):
            session = self._sessions[number - 1]
            if time - session.ended <= WRITTEN_AFTER_SESSION:
                since = session.started
        return ClaimDate(time, record.basis != "mtime", since)


class _NewClaims:
    """Finds where new claims came from: a change of ours, a call of the agent's, or elsewhere."""

    def __init__(self, db: Database, memory: Memory, known: dict[str, ClaimRecord]) -> None:
        self.db, self.memory = db, memory
        self.by_path: dict[str, list[ClaimRecord]] = defaultdict(list)
        for record in known.values():
            if record.present:
                self.by_path[record.path].append(record)
        self.line_dates = cache(lambda path: line_dates(memory.layout.root / path))

    def record(self, new: list[Claim]) -> list[ClaimRecord]:
        """Store the claims. One that moved, or that we wrote, inherits from those it came from."""
        records, moved, support = [], {}, []
        inherit_marks, inherit_verdicts = defaultdict(list), defaultdict(list)
        for claim in new:
            path, wording = self.memory.by_id[claim.note].path, digest(normal(claim.text))
            change = self._change_that_wrote(claim)
            parents = self._sources_of(change) if change else []
            twin = next((r for r in (*parents, *self.by_path[path]) if r.wording == wording), None)
            if twin:  # The same words have only moved, so no change wrote them.
                moved[claim.key], change, parents = twin.key, None, [twin]
            elif change and change.kind is Kind.ADD:  # Its evidence confirms a learned note.
                spoken = [item for item in change.evidence if item.source in WITNESSES]
                support += as_support(claim.key, spoken)
            dated = next(self._dates(claim, change, parents))
            records.append(ClaimRecord(claim.key, wording, path, *dated))
            if keys := frozenset(parent.key for parent in parents):
                inherit_marks[keys].append(claim.key)
                inherit_verdicts[frozenset((change and change.claims) or keys)].append(claim.key)
        claims.add_records(self.db, records)
        claims.add_support(self.db, support)
        claims.inherit_support(self.db, moved)
        for keys, heirs in inherit_marks.items():
            claims.inherit_marks(self.db, heirs, keys)
        for keys, heirs in inherit_verdicts.items():
            verdicts.inherit(self.db, heirs, keys)
        return records

    def _dates(
        self, claim: Claim, change: Change | None, parents: list[ClaimRecord]
    ) -> Iterator[tuple[datetime, str, str]]:
        """Yield each date that is known, with its basis and the session of origin, best first."""
        note = self.memory.by_id[claim.note]
        if change and change.engine == PERSON and change.decided_at:
            yield change.decided_at, "evidence", ""
        if change and change.evidence and change.kind is not Kind.MERGE:
            yield max(evidence.time for evidence in change.evidence), "evidence", ""
        if parents:
            newest = max(parents, key=lambda parent: parent.dated)
            yield newest.dated, newest.basis, newest.origin
        write = self._call_that_wrote(claim)
        # No evidence could be later than a date in the future, so such a date is passed over.
        now = datetime.now(UTC)
        latest = now + ZONES_AHEAD
        if note.written and note.written <= latest:
            yield note.written, "front-matter", write.session if write else note.origin
        document = self.memory.documents[claim.path]
        # Saving a whole file writes its old lines again, so a line may be older than such a call.
        if write and write.time <= (self._committed(claim) or document.modified) + CLOCK_SKEW:
            yield write.time, "transcript", write.session
        # Ahead of git, since a daily file is often committed long after its day.
        if note.dated and note.dated <= latest:
            yield note.dated, "name", ""
        if (committed := self._committed(claim)) and committed <= latest:
            yield committed, "git", note.origin
        yield min(document.modified, now), "mtime", note.origin

    def _committed(self, claim: Claim) -> datetime | None:
        """Return when git last saw the claim's line change."""
        text = self.memory.documents[claim.path].text
        opening = text.rfind("\n", 0, claim.start) + 1
        line = text[opening : text.find("\n", opening) + 1 or None]
        return self.line_dates(claim.path).get(line.strip())

    def _sources_of(self, change: Change) -> list[ClaimRecord]:
        """Return the claims that stood in the files which a change edited."""
        if change.kind is Kind.ADD:
            return []
        paths = {*change.notes, *(edit.path for edit in change.edits)}
        return [record for path in sorted(paths) for record in self.by_path[path]]

    def _change_that_wrote(self, claim: Claim) -> Change | None:
        said = _unescaped(claim.text)
        return next((change for text, change in self._our_writes[claim.path] if said in text), None)

    def _call_that_wrote(self, claim: Claim) -> Event | None:
        writes = self._agent_writes[PurePosixPath(claim.path).name]
        return next((event for text, event in writes if _unescaped(claim.text) in text), None)

    @cached_property
    def _our_writes(self) -> dict[str, list[tuple[str, Change]]]:
        """What our applied changes wrote to each file, newest first, apart from a live agent's."""
        written = defaultdict(list)
        kinds = [kind for kind in Kind if kind is not Kind.PAGE]
        for change in reversed(log.listed(self.db, [Status.APPLIED], kinds)):
            for edit in change.edits if change.engine != AGENT else ():
                written[edit.path].append((_unescaped(edit.new or ""), change))
        return written

    @cached_property
    def _agent_writes(self) -> dict[str, list[tuple[str, Event]]]:
        """What the agent's calls wrote to files of each name, oldest first."""
        written = defaultdict(list)
        for event in events.memory_events(self.db):
            if event.memory_use == "write":
                name = event.memory_path.replace("\\", "/").rpartition("/")[2]
                written[name].append((_unescaped(event.text), event))
        return written


def _unescaped(text: str) -> str:
    """Return the normal form of a text, without the escapes that YAML adds."""
    return normal(text).replace("\\", "").replace("''", "'")
