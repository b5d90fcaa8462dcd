"""The events of one request under small ids, and the way back from an answer's quotes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from consolidation.engines.model.shrinking import Line
from consolidation.prompts.questions import CUT, Citation, Passage, ShownEvent
from consolidation.text.words import words
from consolidation.transcripts.events import Event, EventKind, Source, is_side_branch
from consolidation.verify.findings import Quote

HEADING = 60
"""Bytes that a passage's heading typically takes."""
_NO_EVENT = -1


def weight(lines: Iterable[Line]) -> int:
    """The bytes that these lines take, with their headings."""
    lines = list(lines)
    headings = {_place(line.event) for line in lines}
    return sum(line.size for line in lines) + sum(HEADING + len(place[2]) for place in headings)


def tidy_id(given: str, letter: str) -> str:
    """An id as the prompt spelled it. Models drop the letter, or change its case."""
    given = given.strip().lower()
    return letter + given if given.isdigit() else given


class EvidenceContext:
    """Lines are shown in the order given."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.events: dict[str, Event] = {}
        self.sessions: dict[str, str] = {}
        """The small id of each session."""
        self.passages: list[Passage] = []
        for (session, _, branch), run in groupby(lines, lambda line: _place(line.event)):
            name = self.sessions.setdefault(session, f"s{len(self.sessions) + 1}")
            members = list(run)
            when = f"{members[0].event.time:%A %Y-%m-%d %H:%M}"
            self.passages.append(Passage(name, when, branch, list(self._shown(members))))

    def _shown(self, lines: list[Line]) -> Iterator[ShownEvent]:
        position = lines[0].event.position
        for event, cuts in groupby(lines, lambda line: line.event):
            name = f"e{len(self.events) + 1}"
            self.events[name] = event
            text = f" {CUT} ".join(line.text for line in cuts)
            yield ShownEvent(name, _speaker(event), text, event.position > position + 1)
            position = event.position

    def event(self, given: str) -> Event | None:
        return self.events.get(tidy_id(given, "e"))

    def quotes(self, citations: Iterable[Citation]) -> tuple[Quote, ...]:
        """Nothing is verified here: an unknown id becomes an event that does not exist."""
        quotes = []
        for citation in citations:
            event = self.event(citation.event)
            quotes += [Quote(event.id if event else _NO_EVENT, p) for p in _pieces(citation.text)]
        return tuple(dict.fromkeys(quotes))


def _pieces(quoted: str) -> list[str]:
    return [piece.strip() for piece in quoted.split(CUT) if words(piece)] or [quoted]


def _place(event: Event) -> tuple[str, object, str]:
    branch = event.branch[:60] if is_side_branch(event.branch) else ""
    return event.session, event.time.date(), branch


def _speaker(event: Event) -> str:
    if event.kind is EventKind.CALL and event.source is Source.ASSISTANT:
        tool = re.sub(r"[^\w.-]", "", event.tool, flags=re.ASCII)[:40]
        return f"call({tool})"
    return f"{event.source}(failed)" if event.error else str(event.source)
