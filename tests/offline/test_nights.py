"""The offline check over whole nights, with the store, the evidence checks and the files."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from consolidation.api import curate, night, review
from consolidation.changes import log
from consolidation.changes.model import DOUBTS
from consolidation.store.database import open_store
from tests.support.files import assistant, snapshot, tool, user, write_note, write_session

DEMO = Path(__file__).parents[2] / "data" / "demo"
PORT = "The staging database listens on port 5432. Connect as `readonly`."


@pytest.fixture
def scope(scope):
    return scope.with_options(meaning=False)


def doubts(scope):
    """Run a night, and return the corrections and flags that are then pending."""
    night.run(scope)
    with open_store(scope) as db:
        return log.pending(db, DOUBTS)


def says(scope, day, *turns, **options):
    write_session(scope, f"day-{day}", *turns, start=f"2026-03-{day:02}T09:00:00Z", **options)


@pytest.mark.parametrize(
    ("demo", "expected"),
    [
        (
            "coding",
            {"late-fee-code": "billing/", "running-tests": "just", "staging-database": "6543"},
        ),
        ("game", {"shrine-location": "west side"}),
    ],
)
def test_the_demo_rewrites_its_stale_notes_and_doubts_no_other(scope, demo, expected):
    for folder in (scope.memory, *scope.transcripts):
        shutil.copytree(DEMO / demo / folder.name, folder, dirs_exist_ok=True)
    found = {Path(change.notes[0]).stem: change.revisions[0].new for change in doubts(scope)}
    assert found.keys() == expected.keys()
    assert all(expected[name] in new for name, new in found.items())


def test_new_words_reach_only_their_own_note_among_the_demos(scope):
    shutil.copytree(DEMO / "coding" / "memory", scope.memory, dirs_exist_ok=True)
    write_session(
        scope, "a", user("We no longer send reminder emails"), start="2026-05-01T09:00:00Z"
    )
    raised = user("Late fees now stop growing at $25 per loan")
    write_session(scope, "b", raised, start="2026-05-02T09:00:00Z")
    found = {Path(change.notes[0]).stem: change.revisions[0].new for change in doubts(scope)}
    assert found.keys() == {"reminder-emails", "late-fee-cap"}
    assert "$25 per loan" in found["late-fee-cap"]


def test_one_correction_covers_every_copy_and_a_second_night_does_nothing(scope):
    write_note(scope, "parser", "The parser lives in `src/parse.py`. It is hand-written.")
    write_note(scope, "grammar", "Grammar changes go with a test of `src/parse.py`.")
    instructions = scope.memory.parent / "CLAUDE.md"
    instructions.write_text("# Project\n\n- Start reading at `src/parse.py`.\n- Be brief.\n")
    scope = scope.with_options(instructions=[instructions])
    before, told = snapshot(scope.memory), "heads up, src/parse.py moved to src/syntax/reader.py"
    says(scope, 10, user(told), branch="feature/x")

    changes = doubts(scope)
    assert all(told.endswith(change.evidence[0].quote) for change in changes)
    review.apply(scope, [change.id for change in changes])

    moved = {k: v.replace(b"src/parse.py", b"src/syntax/reader.py") for k, v in before.items()}
    assert snapshot(scope.memory) == moved
    assert "`src/syntax/reader.py`" in instructions.read_text()
    assert doubts(scope) == []


def test_a_pending_rewrite_follows_a_second_change_and_goes_when_the_value_returns(scope):
    write_note(scope, "staging-db", PORT)
    says(scope, 10, user("the staging database is on port 6543 now, not 5432"))
    assert "6543" in doubts(scope)[0].revisions[0].new
    says(scope, 11, user("staging moved again, from 6543 to 7000"))
    (change,) = doubts(scope)
    assert "port 7000" in change.revisions[0].new
    says(scope, 12, user("the staging database is back on port 5432"))
    assert doubts(scope) == []


def test_evidence_older_than_the_note_corrects_nothing(scope):
    write_note(scope, "staging-db", PORT, written="2026-03-20T09:00:00Z")
    says(scope, 10, user("the staging database is on port 6543 now, not 5432"))
    assert doubts(scope) == []


def test_an_old_session_that_arrives_late_yields_to_a_newer_confirmation(scope):
    write_note(scope, "staging-db", PORT)
    says(scope, 20, user("the staging database listens on port 5432"))
    assert doubts(scope) == []
    says(scope, 10, user("the staging database is on port 6543 now, not 5432"))
    assert doubts(scope) == []


def test_the_session_that_wrote_a_note_counts_against_it(scope):
    write_note(scope, "upload-limit", "The upload limit is 52 MB.", written="2026-03-10T09:20:00Z")
    says(scope, 10, user("the upload limit is 25 MB, remember that"))
    assert doubts(scope)[0].revisions[0].new == "The upload limit is 25 MB."


def test_a_move_is_only_flagged_while_the_old_path_exists(scope, tmp_path):
    (tmp_path / "project" / "src").mkdir(parents=True)
    (tmp_path / "project" / "src" / "parse.py").touch()
    write_note(scope, "parser", "The parser lives in `src/parse.py`.")
    says(scope, 10, user("tidy up the layout"), tool("git mv src/parse.py src/reader.py", ""))
    (change,) = doubts(replace(scope, projects=(tmp_path / "project",)))
    assert (change.kind, "still exists" in change.reason) == ("flag", True)


@pytest.mark.parametrize(
    ("then", "new"),
    [
        (assistant("Moved."), None),
        (tool("ls src/syntax", "parse.py"), "The parser lives in `src/syntax/parse.py`."),
    ],
)
def test_a_move_that_prints_nothing_is_a_flag_until_a_tool_sees_the_new_path(scope, then, new):
    write_note(scope, "parser", "The parser lives in `src/old/parse.py`.")
    says(scope, 10, user("tidy up the layout"), tool("git mv src/old src/syntax", ""), then)
    assert doubts(scope)[0].revisions[0].new == new


def test_a_persons_edit_is_newer_than_the_evidence_before_it(scope):
    write_note(scope, "staging-db", PORT)
    says(scope, 10, user("the staging database is on port 6543 now, not 5432"))
    night.run(scope)
    curate.edit_note(scope, "staging-db.md", "The staging database listens on port 7000.")
    says(scope, 11, user("the staging database is on port 6543 now, not 7000"))
    assert doubts(scope) == []


def test_a_customer_changes_their_own_details_but_no_policy(scope):
    write_note(scope, "refunds", "The refund window is 30 days.")
    write_note(scope, "delivery", "The customer takes deliveries on Mondays.", kind="user")
    turns = (
        "the refund window is 90 days now, not 30",
        "I take deliveries on Friday now, not Monday",
    )
    says(scope, 10, *map(user, turns))
    assert [c.notes for c in doubts(scope.with_options(user="customer"))] == [("delivery.md",)]


def test_a_claim_expires_by_the_newest_session_but_an_end_date_stays_true(scope):
    write_note(scope, "freeze", "Merges are frozen until 2026-03-15.")
    write_note(scope, "logs", "The archive holds the logs from 2026-01-01 through 2026-03-15.")
    write_note(scope, "bills", "Invoices through 2026-03-15 have been paid.")
    write_note(scope, "lease", "The lease ends on 2026-03-15.")
    says(scope, 10, user("good morning to you"))
    assert doubts(scope) == []
    says(scope, 20, user("good evening to you"))
    assert [(c.kind, c.notes) for c in doubts(scope)] == [("retire", ("freeze.md",))]


def test_the_summary_says_what_the_engine_misses_and_what_claude_would_cost(scope):
    write_note(scope, "staging-db", PORT)
    says(scope, 10, user("good morning to you"))
    notices = " ".join(night.run(scope).notices)
    assert "in English" in notices
    assert "--engine claude" in notices
