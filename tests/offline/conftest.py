"""Put notes and turns before the signals, with no store in between."""

from datetime import UTC, datetime, timedelta

import pytest

from consolidation.changes.model import Verdict
from consolidation.engines.offline.checking.beliefs import Topics
from consolidation.engines.offline.checking.reading import Reader
from consolidation.engines.protocol import Dated, Due
from consolidation.memory.parsing import parse
from consolidation.transcripts.events import Event, EventKind, Source

WRITTEN = datetime(2026, 3, 1, tzinfo=UTC)
SPEAKERS = {"assistant: ": Source.ASSISTANT, "web: ": Source.EXTERNAL}


def _events(turns, branch):
    """A string is the user's unless it names a speaker. A pair is a command and its output."""
    said = []
    for turn in turns:
        if isinstance(turn, str):
            label = next((label for label in SPEAKERS if turn.startswith(label)), "")
            source = SPEAKERS.get(label, Source.USER)
            said.append((source, EventKind.MESSAGE, turn.removeprefix(label), {}))
        else:
            command, output = turn
            result = {"call": command, "error": output.startswith("!")}
            said.append((Source.ASSISTANT, EventKind.CALL, command, {}))
            said.append((Source.TOOL, EventKind.RESULT, output.removeprefix("!"), result))
    start = WRITTEN + timedelta(days=9)
    return [
        Event(n + 1, "s", n, start + timedelta(seconds=n), *what, branch=branch, **more)
        for n, (*what, more) in enumerate(said)
    ]


@pytest.fixture
def verdict(scope):
    """What becomes of a note, given as `title: text`: its new text, `flag`, `support` or `same`."""

    def judge(titled, *turns, branch="main"):
        title, _, text = titled.partition(": ")
        file = f"---\nname: {title}\n---\n\n{text}\n".encode()
        (note,) = parse(f"{title}.md", file, WRITTEN).notes
        dates = {claim.key: Dated(WRITTEN, True, WRITTEN) for claim in note.claims}
        reader = Reader(scope, Topics([note], [Due(note, note.claims, 0, dates)]))
        reader.read(_events(turns, branch), 0)
        findings = list(reader.findings())
        if edits := [finding for finding in findings if finding.replacement is not None]:
            for edit in edits:
                text = text.replace(edit.claim.text, edit.replacement)
            return text.strip()
        if any(finding.verdict is not Verdict.SUPPORTED for finding in findings):
            return "flag"
        return "support" if findings else "same"

    return judge
