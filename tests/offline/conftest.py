"""Put a note and some turns through a real night's ingest and check."""

from dataclasses import replace
from itertools import count

import pytest

from consolidation.api import night, notes
from consolidation.focus import Focus
from tests.support.files import assistant, tool, user, write_note, write_session


def _turn(turn):
    """A string is the user's unless it says otherwise. A pair is a command and its output."""
    if not isinstance(turn, str):
        return tool(turn[0], turn[1].removeprefix("!"), error=turn[1].startswith("!"))
    return assistant(turn[11:]) if turn.startswith("assistant: ") else user(turn)


@pytest.fixture
def scope(scope):
    return scope.with_options(meaning=False)


@pytest.fixture
def verdict(scope, tmp_path):
    """What becomes of a note, given as `title: text`: its new text, `flag`, `support` or `same`."""
    numbers = count()

    def judge(titled, *turns, branch="main"):
        title, _, text = titled.partition(": ")
        folder = tmp_path / str(next(numbers))
        own = replace(scope, memory=folder / "memory", transcripts=(folder / "sessions",))
        for path in (own.memory, *own.transcripts):
            path.mkdir(parents=True)
        write_note(own, title, text)
        write_session(own, "s", *map(_turn, turns), branch=branch)
        report = night.run(own, Focus(("ingest", "check")))
        revisions = [revision for change in report.changes for revision in change.revisions]
        if edits := [revision for revision in revisions if revision.new is not None]:
            for edit in edits:
                text = text.replace(edit.old, edit.new)
            return text.strip()
        supported = notes.notes(own)[0].verdict == "supported"
        return "flag" if revisions else "support" if supported else "same"

    return judge
