"""Find the errors, searches and questions that independent sessions keep rediscovering."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

from consolidation.changes import log
from consolidation.changes.model import Status
from consolidation.engines.protocol import Recurrence, SubjectKind
from consolidation.night_context import NightContext
from consolidation.store import events, learning
from consolidation.store.database import Database, open_store, transaction
from consolidation.text.cues import REQUEST
from consolidation.text.hashing import digest
from consolidation.text.sentences import sentences
from consolidation.text.tokens import GENERIC_TERMS, terms
from consolidation.transcripts.events import Event, EventKind, Source

MOST_ANSWERS = 3
"""The recurrences that one night answers."""
SLOT = "add:ahead:"
"""This and a subject's key make the slot of the change that answers it."""
_IDS_PER_READ = 20_000
SETTLED = (Status.PROPOSED, Status.REJECTED, Status.UNDONE)
LONGEST_OUTPUT, LONGEST_LINE, LONGEST_CALL, LONGEST_TURN = 20_000, 200, 500, 1000
_CAUSE = re.compile(
    r"error|fatal|fail|denied|refused|invalid|unknown|unrecogni[sz]ed|missing|ignored|cannot|can't"
    r"|could not|unable to|not (?:found|allowed|permitted|supported|installed|set)|no (?:such|rule)"
    r"|no \w+ (?:found|named)|does(?: not|n't) exist|requires?\b|timed out",
    re.IGNORECASE,
)
_NO_CAUSE = re.compile(r"\W*(?:warn|hint|note|traceback)|\s", re.IGNORECASE)
_WORK_IN_PROGRESS = re.compile(
    r"^\S+\.\w+(?::\d+:|\(\d+,\d+\))|^\W*(?:FAIL(?:ED)?\b|CONFLICT\b|AssertionError)"
    r"|<tool_use_error>",
    re.MULTILINE,
)
"""A compiler's, linter's or test's complaint, a merge conflict, or the harness's own error."""
_ARGUMENTS = re.compile(r"[\w-]+:\s")
"""How a call starts that is no shell command."""
_PROGRAM = re.compile(r"(?:^|&&|[;\n])\s*(?:\w+=\S*\s+)*(?!(?:cd|echo|export)\b)([\w./-]+)")
_VARYING = re.compile(r"(?<!\w)'[^']*/[^']*'|(?<![\w.])~?/\S+|\b[0-9a-f]{7,}\b|\d+")
"""What differs between occurrences of one error: paths, hashes and numbers."""
_SEARCH_TOOL = re.compile(r"grep|search_?(?:file|code|dir)", re.IGNORECASE)
_PATTERN_FIELD = re.compile(r"^(?:pattern|query|regex): (.+)", re.MULTILINE | re.IGNORECASE)
_SHELL_PATTERN = re.compile(
    r"""(?:^|&&|;)\s*(?:git )?(?:grep|rg)\s+(?:(?:-\S+|\d+)\s+)*("[^"]+"|'[^']+'|\S+)"""
)
_NAME = re.compile(r"(?<![\w/])[A-Za-z]\w{5,60}(?![\w/])")
_COMPOUND = re.compile(r"[a-z][A-Z]|[^\W_]_[^\W_]")


def due(context: NightContext, engine: str) -> list[Recurrence]:
    """Return what has recurred since the engine last looked: errors first, the commonest first.

    A subject whose answer waits for review, or was declined, is left out.
    """
    with open_store(context.scope) as db:
        if not (subjects := _subjects(context, db, engine)):
            return []
        settled = {change.slot for change in log.in_slots(db, SETTLED, [], SLOT)}
        found = sorted(_recurrences(db, subjects), key=_rank)
    joined: list[Recurrence] = []
    for one in found:
        if same := next((other for other in joined if _overlap(one, other)), None):
            joined[joined.index(same)] = replace(same, keys=(*same.keys, *one.keys))
        else:
            joined.append(one)
    return [one for one in joined if settled.isdisjoint(SLOT + key for key in one.keys)]


def count(context: NightContext, engine: str) -> int:
    """Return how many recurrences are due at most, without reading their events."""
    with open_store(context.scope) as db:
        return len(_subjects(context, db, engine))


def _subjects(context: NightContext, db: Database, engine: str) -> dict[str, list[int]]:
    """Return the event ids of each subject that has recurred, by its key."""
    _index(db)
    return learning.recurring(
        db, None if context.focus.again else engine, context.scope.options.since
    )


def _index(db: Database) -> None:
    """Record the subjects of the events that are new."""
    mark, newest = learning.occurrence_mark(db, learning.INDEXER), events.newest_event_id(db)
    if mark >= newest:
        return
    with transaction(db):
        learning.drop_expired_occurrences(db)
        for after in range(mark, newest, _IDS_PER_READ):
            new = learning.occurrence_candidates(db, after, after + _IDS_PER_READ)
            learning.add_occurrences(
                db, [(s.key, e, s.kind.needed) for e in new for s in subjects_of(e)]
            )
        learning.set_occurrence_mark(db, learning.INDEXER, newest)


def _recurrences(db: Database, subjects: dict[str, list[int]]) -> Iterator[Recurrence]:
    """Yield the subjects that still recur without the events since forgotten or taken back."""
    stored = events.events_by_id(db, {number for ids in subjects.values() for number in ids})
    for key, ids in subjects.items():
        found = [
            (subject, event)
            for event in filter(None, map(stored.get, ids))
            for subject in subjects_of(event)
            if subject.key == key
        ]
        if found and len(found) >= (newest := found[0][0]).kind.needed:
            yield Recurrence(newest.kind, newest.text, (key,), tuple(event for _, event in found))


def _rank(one: Recurrence) -> tuple[int, int, int]:
    days = {event.time.date() for event in one.events}
    return [*SubjectKind].index(one.kind), -len(one.events), -len(days)


def _overlap(one: Recurrence, other: Recurrence) -> bool:
    """Whether half of the first's events are the other's, as with names searched for together."""
    return 2 * len({*one.events} & {*other.events}) >= len(one.events)


@dataclass(frozen=True)
class EventSubject:
    kind: SubjectKind
    key: str
    """A hash that is the same in each occurrence."""
    text: str
    """The error's line, the name or the question, as this event has it."""


def subjects_of(event: Event) -> list[EventSubject]:
    """Return what the event is an occurrence of. Most events have no subject."""
    if event.rewound:
        return []
    if event.kind is EventKind.CALL:
        return _searches(event) if event.source is Source.ASSISTANT else []
    if event.source is Source.USER:
        return _questions(event)
    return _errors(event) if event.source is Source.TOOL and event.error else []


def _errors(result: Event) -> list[EventSubject]:
    """Identify a failed shell command by its program and the first line that gives a cause."""
    output = result.text[:LONGEST_OUTPUT]
    program = _PROGRAM.search(result.call)
    if not program or _ARGUMENTS.match(result.call) or _WORK_IN_PROGRESS.search(output):
        return []
    for line in output.splitlines():
        is_cause = len(line) <= LONGEST_LINE and _CAUSE.search(line) and not _NO_CAUSE.match(line)
        if is_cause and len(terms(plain := _VARYING.sub("", line))) > 2:
            key = digest("error", program[1], plain.strip())
            return [EventSubject(SubjectKind.ERROR, key, line.strip())]
    return []


def _searches(call: Event) -> list[EventSubject]:
    """Return the identifiers in a search's pattern. Plain words too often mean other things."""
    patterns = _PATTERN_FIELD if _SEARCH_TOOL.search(call.tool) else _SHELL_PATTERN
    searched = re.sub(r"\\.", " ", " ".join(patterns.findall(call.text[:LONGEST_CALL])))
    names = dict.fromkeys(filter(_COMPOUND.search, _NAME.findall(searched)))
    return [EventSubject(SubjectKind.SEARCH, digest("search", name), name) for name in names]


def _questions(turn: Event) -> list[EventSubject]:
    """Return a turn's questions, with keys such that two which differ by a word share one."""
    found: dict[str, str] = {}
    for start, end in sentences(turn.text) if len(turn.text) <= LONGEST_TURN else ():
        text = turn.text[start:end]
        said = sorted(terms(text) - GENERIC_TERMS)
        if text.endswith(("?", "？", "؟")) and 1 < len(said) < 20 and not REQUEST.search(text):
            shorter = combinations(said, len(said) - 1) if len(said) > 3 else ()
            found |= {digest("question", *chosen): text for chosen in (said, *shorter)}
    return [EventSubject(SubjectKind.QUESTION, key, text) for key, text in found.items()]
