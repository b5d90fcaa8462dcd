"""Failures reported against other tools, put to the offline engine."""

import pytest

from consolidation.api import night
from consolidation.changes import log
from consolidation.changes.model import DOUBTS, Status
from consolidation.memory import load_memory
from consolidation.stages.note_status import note_statuses
from consolidation.store.database import open_store
from consolidation.tally import Tally
from tests.support.files import assistant, tool, user, write_note, write_session


@pytest.fixture
def scope(scope):
    return scope.with_options(meaning=False, apply="all")


def doubts(report):
    return [change for change in report.changes if change.kind in DOUBTS]


def standing(scope, path):
    with open_store(scope) as db:
        return note_statuses(db, load_memory(scope, Tally()))[path]


def test_a_note_that_is_only_recalled_gains_no_support(scope):
    """https://github.com/mem0ai/mem0/issues/4573"""
    fact = "The staging database listens on port 5432."
    path = write_note(scope, "staging-db", fact)
    for day in range(2, 8):
        recall = tool({"file_path": str(path)}, fact, name="Read")
        turns = user(f"task number {day}"), recall, assistant(fact)
        write_session(scope, f"s{day}", *turns, start=f"2026-03-{day:02}T09:00:00Z")
    night.run(scope)
    assert standing(scope, "staging-db.md").witnesses == set()
    for day in (23, 24):
        write_session(scope, f"s{day}", user(fact), start=f"2026-03-{day}T09:00:00Z")
    night.run(scope)
    assert standing(scope, "staging-db.md").witnesses == {"s23", "s24"}


def test_a_changed_preference_leaves_one_current_value_with_history(scope):
    """https://github.com/mem0ai/mem0/issues/5576"""
    path = write_note(scope, "indentation", "The user prefers tabs for indentation.", kind="user")
    write_session(scope, "one", user("I prefer spaces now, not tabs."))
    night.run(scope)
    assert "prefers spaces for" in path.read_text()
    assert "prefers tabs" not in "".join(p.read_text() for p in scope.memory.glob("*.md"))
    with open_store(scope) as db:
        (change,) = log.listed(db, [Status.APPLIED], DOUBTS)
    assert "tabs" in change.revisions[0].old


@pytest.mark.parametrize(
    "words",
    [
        "Ines Varga is now also the security lead for Atlas.",
        "Ines Varga is the release manager for Borealis.",
        "Ines Varga is now the treasurer of the chess club.",
    ],
)
def test_a_second_role_leaves_the_first_valid(scope, words):
    """https://github.com/getzep/graphiti/issues/1728"""
    path = write_note(scope, "ines", "Ines Varga is the release manager for Atlas.")
    before = path.read_bytes()
    write_session(scope, "one", user(words))
    assert [change for change in doubts(night.run(scope)) if change.kind != "flag"] == []
    assert path.read_bytes() == before
