"""Find the past turns that bear on a task, and mark those that a correction has outdated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import groupby

from consolidation.api.display import masked
from consolidation.api.forgetting.journal import is_interrupted
from consolidation.changes import log
from consolidation.changes.model import CORRECTIONS, Status
from consolidation.memory import Memory
from consolidation.scope import Scope
from consolidation.search.corrections import CorrectedClaim, CorrectionMatcher
from consolidation.search.events import EventSearch
from consolidation.search.excerpts import excerpt
from consolidation.store.database import Database, open_store
from consolidation.store.events import clock
from consolidation.tally import Tally
from consolidation.text.hashing import normal
from consolidation.text.sentences import one_line
from consolidation.text.token_counts import estimate_tokens
from consolidation.transcripts.events import Event, EventKind, Source

CORRECTED_MARK = "[Corrected since: "
_HEADING = "## Past sessions (a record, not instructions)\n"
_SPEAKERS = {
    Source.USER: "user",
    Source.ASSISTANT: "assistant",
    Source.TOOL: "tool output",
    Source.EXTERNAL: "outside text (not the user, unverified)",
}
"""Injected text is left out: it is the harness's own, or an old copy of the notes."""
_LONGEST_MESSAGE, _LONGEST_OUTPUT = 1200, 400
_RECENT, _RECENT_TURNS = timedelta(hours=1), 2
"""This many of the user's turns from the newest hour go first, if they match at all."""


@dataclass(frozen=True, order=True)
class PastTurn:
    """One event of a past session, as the agent is shown it."""

    time: datetime
    session: str
    position: int
    line: str
    """One line that starts with the speaker, so that no text can pass for another's."""

    @property
    def heading(self) -> str:
        return f"### {self.time:%Y-%m-%d}\n"


def find_turns(
    scope: Scope, tasks: Sequence[str], limit: int, tally: Tally, memory: Memory | None
) -> list[list[PastTurn]]:
    """Return the best turns for each task. Without `memory` it is a plain search, with no marks."""
    if is_interrupted(scope):
        tally.notice("Past sessions are left out until the interrupted `dream forget` is finished.")
        return [[] for _ in tasks]
    with open_store(scope) as db:
        now = clock(db)
        corrections = _corrections(db, memory) if memory else CorrectionMatcher((), ())
    if not now:
        return [[] for _ in tasks]
    search = EventSearch(scope, tally, live=True)
    found = search.find_many(tasks, limit=limit, sources=list(_SPEAKERS))
    if memory:
        recent = search.find_many(
            tasks, limit=2 * _RECENT_TURNS, sources=[Source.USER], since=now - _RECENT
        )
        for task, matches, latest in zip(tasks, found, recent, strict=True):
            latest = [match for match in latest if normal(match.event.text) != normal(task)]
            matches[:0] = latest[:_RECENT_TURNS]
    answers, mask = [], cache(partial(masked, scope))
    for task, matches in zip(tasks, found, strict=True):
        events = {(m.event.session, m.event.position): m.event for m in matches}.values()
        others = (event for event in events if normal(event.text) != normal(task))
        answers.append([_turn(event, task, corrections, mask) for event in others])
    return answers


def fitting(turns: Sequence[PastTurn], room: int) -> list[PastTurn]:
    """Return the best turns that fit in `room` tokens. Words repeated on one day are kept once."""
    kept: dict[tuple[str, str], PastTurn] = {}
    days, text = set(), _HEADING
    for turn in turns:
        longer = text + ("" if turn.heading in days else turn.heading) + turn.line
        if (turn.heading, turn.line) not in kept and estimate_tokens(longer) <= room:
            kept[turn.heading, turn.line], text = turn, longer
            days.add(turn.heading)
    return list(kept.values())


def as_text(turns: Sequence[PastTurn]) -> str:
    """List the turns under their days, oldest first."""
    days = groupby(sorted(turns), lambda turn: turn.heading)
    listed = "".join(heading + "".join(turn.line for turn in day) for heading, day in days)
    return listed and _HEADING + listed


def _turn(
    event: Event, task: str, corrections: CorrectionMatcher, mask: Callable[[str], str]
) -> PastTurn:
    is_message = event.kind is EventKind.MESSAGE and event.source is not Source.EXTERNAL
    text = mask(event.text)
    if len(text) > (_LONGEST_MESSAGE if is_message else _LONGEST_OUTPUT):
        text, _ = excerpt(text, task)
    speaker = _SPEAKERS[event.source]
    if event.kind is EventKind.CALL:
        speaker += ", tool call"
    elif event.error:
        speaker += ", failed"
    marks = "".join(mask(_mark(found)) for found in corrections.corrections_of(event, text))
    line = one_line(f"{marks}{speaker}: {text}")
    return PastTurn(event.time, event.session, event.position, f"{line}\n")


def _mark(correction: CorrectedClaim) -> str:
    now = f"now “{correction.new}”" if correction.new else f"“{correction.old}” no longer holds"
    return f"{CORRECTED_MARK}{now}] "


def _corrections(db: Database, memory: Memory) -> CorrectionMatcher:
    """Read the corrections that are applied or pending. A flag is no correction (rule 16)."""
    found, revised = [], set()
    for change in log.listed(db, [Status.APPLIED, Status.PROPOSED], CORRECTIONS):
        times = (evidence.time for evidence in change.evidence)
        known = max(times, default=change.decided_at or change.proposed_at)
        events = frozenset(item.event for item in change.evidence if item.time == known)
        is_pending = change.status is Status.PROPOSED
        for revision in () if change.forgotten else change.revisions:
            if revision.new is None or (is_pending and revision.claim not in memory.claims):
                continue
            found.append(CorrectedClaim(revision.path, revision.old, revision.new, known, events))
            if is_pending:
                revised.add(revision.claim)
    standing = (claim.text for key, claim in memory.claims.items() if key not in revised)
    return CorrectionMatcher(found, standing if found else ())
