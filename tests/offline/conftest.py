"""Put notes and turns through a real night, so that the verifier sees each finding."""

from dataclasses import dataclass, replace
from itertools import count

import pytest

from consolidation.api import night, notes
from consolidation.focus import Focus
from consolidation.text.values import topic
from tests.support.files import assistant, tool, user, write_note, write_session


@dataclass(frozen=True)
class Case:
    """A note, given as `title: text`, and the turns of one session."""

    title: str
    text: str
    turns: tuple

    @property
    def terms(self):
        return topic(f"{self.title} {self.text}")


@pytest.fixture
def scope(scope):
    return scope.with_options(meaning=False)


@pytest.fixture
def outcomes(scope, tmp_path):
    """Tell what becomes of each row's note: its new text, `flag`, `support` or `same`.

    A row is a note and its turns. To save time, rows whose notes share no topic share a night.
    """
    numbers = count()

    def judge(rows, branch="main"):
        cases = {row: Case(*row[0].split(": ", 1), row[1:]) for row in rows}
        found = {}
        for together in _unrelated(cases.values()):
            folder = tmp_path / str(next(numbers))
            own = replace(scope, memory=folder / "memory", transcripts=(folder / "sessions",))
            found |= _one_night(own, together, branch)
        return {row: found[case] for row, case in cases.items()}

    return judge


def _unrelated(cases):
    nights = []
    for case in cases:
        fitting = (n for n in nights if all(case.terms.isdisjoint(other.terms) for other in n))
        if together := next(fitting, None):
            together.append(case)
        else:
            nights.append([case])
    return nights


def _one_night(scope, cases, branch):
    for folder in (scope.memory, *scope.transcripts):
        folder.mkdir(parents=True)
    for case in cases:
        write_note(scope, case.title, case.text)
        write_session(scope, case.title, *map(_turn, case.turns), branch=branch)
    report = night.run(scope, Focus(("ingest", "check")))
    supported = {note.path for note in notes.notes(scope) if note.verdict == "supported"}
    found = {}
    for case in cases:
        changes = [change for change in report.changes if f"{case.title}.md" in change.notes]
        quoted = {item.session for change in changes for item in change.evidence}
        assert quoted <= {case.title}, "The turns of one row reached the note of another."
        found[case] = _outcome(case.text, changes, f"{case.title}.md" in supported)
    return found


def _outcome(text, changes, is_supported):
    revisions = [revision for change in changes for revision in change.revisions]
    if edits := [revision for revision in revisions if revision.new is not None]:
        for edit in edits:
            text = text.replace(edit.old, edit.new)
        return text.strip()
    return "flag" if revisions else "support" if is_supported else "same"


def _turn(turn):
    """A string is the user's unless it says otherwise. A pair is a command and its output.

    An output that starts with `!` is an error.
    """
    if not isinstance(turn, str):
        return tool(turn[0], turn[1].removeprefix("!"), error=turn[1].startswith("!"))
    said = turn.removeprefix("assistant: ")
    return user(turn) if said == turn else assistant(said)
