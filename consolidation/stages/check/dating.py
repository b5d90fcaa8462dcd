"""Give each claim its date at first sight (rule 3)."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from pathlib import PurePosixPath

from consolidation.changes import log
from consolidation.changes.model import AGENT, PERSON, Change, Kind, Status
from consolidation.checkout.blame import line_dates
from consolidation.memory import Memory
from consolidation.memory.notes import Claim
from consolidation.store import claims, events, verdicts
from consolidation.store.claims import ClaimRecord, Support
from consolidation.store.database import Database, transaction
from consolidation.text.words import digest, normal
from consolidation.transcripts.events import WITNESSES, Event
from consolidation.verify.findings import ClaimDate

WRITTEN_AFTER_SESSION = timedelta(hours=2)
"""A note dated this soon after a session's last event is taken to come from that session."""
CLOCK_SKEW = timedelta(hours=1)
ZONES_AHEAD = timedelta(days=1)
"""A local time with no zone is read as UTC, and may then lie this far ahead."""


def sight_claims(db: Database, memory: Memory) -> dict[str, ClaimRecord]:
    """Record the claims that are new, and return the sighting of every claim ever seen."""
    known = claims.sightings(db)
    here = memory.claims
    new = [claim for key, claim in here.items() if key not in known]
    with transaction(db):
        fresh = _FirstSight(db, memory, known).record(new) if new else []
        claims.set_present(db, [k for k, s in known.items() if s.present and k not in here], False)
        claims.set_present(db, [k for k, s in known.items() if not s.present and k in here], True)
    return known | {sighting.key: sighting for sighting in fresh}


def record_claims(db: Database, memory: Memory) -> None:
    """The same for a caller that needs no sighting."""
    if claims.present_keys(db) != memory.claims.keys():
        sight_claims(db, memory)


class Calendar:
    """Turns a sighting into the time from which evidence counts against the claim."""

    def __init__(self, db: Database) -> None:
        self._sessions = sorted(events.sessions(db), key=lambda session: session.started)
        self._starts = [session.started for session in self._sessions]
        self._started = {session.id: session.started for session in self._sessions}
        self._known: dict[tuple[datetime, str, str], ClaimDate] = {}

    def dated(self, sighting: ClaimRecord) -> ClaimDate:
        """The claims of a note mostly share one."""
        key = sighting.dated, sighting.basis, sighting.origin
        if key not in self._known:
            self._known[key] = self._work_out(sighting)
        return self._known[key]

    def _work_out(self, sighting: ClaimRecord) -> ClaimDate:
        time = since = sighting.dated
        if sighting.basis == "evidence":
            return ClaimDate(time, True, time + timedelta(microseconds=1))
        if sighting.origin in self._started:
            since = min(time, self._started[sighting.origin])
        elif number := bisect_right(self._starts, time):
            session = self._sessions[number - 1]
            if time - session.ended <= WRITTEN_AFTER_SESSION:
                since = session.started
        return ClaimDate(time, sighting.basis != "mtime", since)


class _FirstSight:
    def __init__(self, db: Database, memory: Memory, known: dict[str, ClaimRecord]) -> None:
        self.db, self.memory = db, memory
        self.present: dict[str, list[ClaimRecord]] = defaultdict(list)
        for sighting in known.values():
            if sighting.present:
                self.present[sighting.path].append(sighting)
        self.line_dates = cache(lambda path: line_dates(memory.layout.root / path))

    def record(self, new: list[Claim]) -> list[ClaimRecord]:
        fresh, heirs, moved, grounds = [], defaultdict(list), {}, []
        successors = defaultdict(list)
        for claim in new:
            path, wording = self.memory.by_id[claim.note].path, digest(normal(claim.text))
            change = self._change_that_wrote(claim)
            parents = self._sources_of(change) if change else []
            twin = next((s for s in (*parents, *self.present[path]) if s.wording == wording), None)
            if twin:
                moved[claim.key] = twin.key
            elif change and change.kind is Kind.ADD:
                grounds += _grounds(claim, change)
            dated = next(self._dates(claim, change, [twin] if twin else parents, bool(twin)))
            fresh.append(ClaimRecord(claim.key, wording, path, *dated))
            if parents := [twin] if twin else parents:
                heirs[frozenset(parent.key for parent in parents)].append(claim.key)
                replaced = change.claims if change and not twin else None
                successors[frozenset(replaced or (p.key for p in parents))].append(claim.key)
        claims.add_sightings(self.db, fresh)
        claims.add_support(self.db, grounds)
        claims.inherit_support(self.db, moved)
        for parent_keys, keys in heirs.items():
            claims.inherit_marks(self.db, keys, parent_keys)
        for parent_keys, keys in successors.items():
            verdicts.inherit(self.db, keys, parent_keys)
        return fresh

    def _dates(
        self, claim: Claim, change: Change | None, parents: list[ClaimRecord], moved: bool
    ) -> Iterator[tuple[datetime, str, str]]:
        """Each date that is known, with its basis and the session of origin, best first."""
        note = self.memory.by_id[claim.note]
        if change and change.engine == PERSON and change.decided_at and not moved:
            yield change.decided_at, "evidence", ""
        if change and change.evidence and not moved and change.kind is not Kind.MERGE:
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
        text = self.memory.documents[claim.path].text
        opening = text.rfind("\n", 0, claim.start) + 1
        line = text[opening : text.find("\n", opening) + 1 or None]
        return self.line_dates(claim.path).get(line.strip())

    def _sources_of(self, change: Change) -> list[ClaimRecord]:
        if change.kind is Kind.ADD:
            return []
        paths = {*change.notes, *(edit.path for edit in change.edits)}
        return [sighting for path in sorted(paths) for sighting in self.present[path]]

    def _change_that_wrote(self, claim: Claim) -> Change | None:
        said = _bare(claim.text)
        return next((change for text, change in self._ours[claim.path] if said in text), None)

    def _call_that_wrote(self, claim: Claim) -> Event | None:
        writes = self._writes[PurePosixPath(claim.path).name]
        return next((event for text, event in writes if _bare(claim.text) in text), None)

    @cached_property
    def _ours(self) -> dict[str, list[tuple[str, Change]]]:
        """What our applied changes wrote to each file, newest first. A live agent's are its own."""
        written = defaultdict(list)
        kinds = [kind for kind in Kind if kind is not Kind.PAGE]
        for change in reversed(log.listed(self.db, [Status.APPLIED], kinds)):
            for edit in change.edits if change.engine != AGENT else ():
                written[edit.path].append((_bare(edit.new or ""), change))
        return written

    @cached_property
    def _writes(self) -> dict[str, list[tuple[str, Event]]]:
        """What the agent's calls wrote to files of each name, oldest first."""
        written = defaultdict(list)
        for event in events.memory_events(self.db):
            if event.memory_use == "write":
                name = event.memory_path.replace("\\", "/").rpartition("/")[2]
                written[name].append((_bare(event.text), event))
        return written


def _grounds(claim: Claim, change: Change) -> list[Support]:
    """A learned note starts out confirmed by what it was learned from."""
    return [
        Support(claim.key, item.session, item.source, item.time, item.event, item.quote)
        for item in change.evidence
        if item.source in WITNESSES
    ]


def _bare(text: str) -> str:
    """Without the escapes that YAML adds."""
    return normal(text).replace("\\", "").replace("''", "'")
