"""The offline check over whole nights, with the store, the evidence checks and the files."""

import shutil
from pathlib import Path

import pytest

from consolidation.api import night, review
from consolidation.api.editing import edits
from consolidation.changes.model import DOUBTS
from consolidation.focus import Focus
from tests.support.files import snapshot, user, write_note, write_session

DEMO = Path(__file__).parents[2] / "data" / "demo"
PORT = "The staging database listens on port 5432. Connect as `readonly`."


def doubts(scope):
    """Run a night's check, and return the corrections and flags that are then pending."""
    night.run(scope, Focus(("ingest", "check")))
    return [change for change in review.inbox(scope) if change.kind in DOUBTS]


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
    scope = scope.with_options(trusted_tools=["mcp__game__*"])
    found = {Path(change.notes[0]).stem: change.revisions[0].new for change in doubts(scope)}
    assert found.keys() == expected.keys()
    assert all(expected[name] in new for name, new in found.items())


def test_new_words_reach_only_their_own_note_among_the_demos(scope):
    shutil.copytree(DEMO / "coding" / "memory", scope.memory, dirs_exist_ok=True)
    write_session(
        scope,
        "a",
        user("Reminder emails go out 3 days before the due date now, not 2"),
        start="2026-05-01T09:00:00Z",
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
    says(scope, 11, user("the staging database moved from 6543 to 7000"))
    (change,) = doubts(scope)
    assert "port 7000" in change.revisions[0].new
    says(scope, 12, user("the staging database listens on port 5432 again"))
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
    says(scope, 10, user("the upload limit is 25 MB, not 52 MB"))
    assert doubts(scope)[0].revisions[0].new == "The upload limit is 25 MB."


def test_a_later_night_reads_the_sessions_that_since_skipped(scope):
    write_note(scope, "staging-db", PORT)
    says(scope, 10, user("the staging database is on port 6543 now, not 5432"))
    says(scope, 20, user("good morning to you"))
    assert doubts(scope.with_options(since="2026-03-15")) == []
    assert "6543" in doubts(scope)[0].revisions[0].new


def test_a_rejected_value_does_not_hide_another(scope):
    write_note(scope, "standup", "The standup is at 09:30.")
    says(scope, 10, user("The standup is now at 10:15, not 09:30."))
    review.reject(scope, [doubts(scope)[0].id])
    says(scope, 11, user("The standup is now at 11:15, not 09:30."))
    assert doubts(scope)[0].revisions[0].new == "The standup is at 11:15."


def test_a_corrected_claim_that_comes_back_is_corrected_again_unless_it_was_undone(scope):
    path = write_note(scope, "staging-db", PORT)
    stale = path.read_bytes()
    says(scope, 10, user("the staging database is on port 6543 now, not 5432"))
    review.apply(scope, [doubts(scope)[0].id])
    assert doubts(scope) == []
    path.write_bytes(stale)
    (again,) = doubts(scope)
    assert "has come back" in again.reason and "6543" in again.revisions[0].new
    review.apply(scope, [again.id])
    review.undo(scope, [again.id])
    assert doubts(scope) == []


def test_two_notes_with_different_values_for_one_thing_are_flagged_together(scope):
    write_note(scope, "upload-limit", "Production uploads are capped at 20 MB.")
    write_note(scope, "attachments", "Production uploads are capped at 50 MB.")
    write_note(scope, "staging", "Staging uploads are capped at 5 MB.")
    (scope.memory / "hosts.md").write_text("# A\n\n- The port is 81.\n\n# B\n\n- The port is 82.\n")
    (flag,) = doubts(scope)
    assert set(flag.notes) == {"upload-limit.md", "attachments.md"}
    assert "20" in flag.reason and "50" in flag.reason


def test_a_relative_date_is_flagged_once_its_note_is_weeks_old(scope):
    write_note(scope, "demo", "The board demo is tomorrow.")
    write_note(scope, "report", "The daily report covers yesterday's orders.")
    says(scope, 3, user("good morning to you"))
    assert doubts(scope) == []
    says(scope, 25, user("good evening to you"))
    (flag,) = doubts(scope)
    assert flag.notes == ("demo.md",) and "“tomorrow”" in flag.reason


def test_a_line_that_its_owner_ignores_is_not_checked(scope):
    write_note(scope, "staging-db", f"{PORT} <!-- dream:ignore -->", hook="Staging")
    says(scope, 10, user("the staging database is on port 6543 now, not 5432"))
    assert doubts(scope) == []


def test_pasted_data_is_not_compared_value_by_value(scope):
    hosts = ",".join(f'{{"host":"node{n}","port":{3000 + n}}}' for n in range(1300))
    (scope.memory / "hosts.md").write_text(f"[{hosts}]\n")
    says(scope, 10, user("node7 is on port 6543 now, not 3007"))
    assert doubts(scope) == []


def test_a_persons_edit_is_newer_than_the_evidence_before_it(scope):
    write_note(scope, "staging-db", PORT)
    says(scope, 10, user("the staging database is on port 6543 now, not 5432"))
    night.run(scope)
    edits.edit_note(scope, "staging-db.md", "The staging database listens on port 7000.")
    says(scope, 11, user("the staging database is on port 6543 now, not 7000"))
    assert doubts(scope) == []


def test_a_customer_changes_their_own_details_but_no_policy(scope):
    write_note(scope, "refunds", "The refund window is 30 days.")
    (scope.memory / "profile.md").write_text("# Jo\n- Phone number is 555-0101.\n- Has a dog.\n")
    says(scope, 10, user("the refund window is 90 days now, not 30"))
    says(scope, 11, user("My phone number is now 555-0199, not 555-0101."))
    found = doubts(scope.with_options(user="customer"))
    assert [(c.kind, c.notes) for c in found] == [("rewrite", ("profile.md",))]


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
    assert "plain English" in notices
    assert "--engine claude" in notices


def test_a_statement_that_fits_notes_on_two_subjects_edits_neither(scope):
    write_note(scope, "uploads", "The timeout is 30 seconds.")
    write_note(scope, "search", "The timeout is 30 seconds, with retries.")
    says(scope, 10, user("The timeout is 60 seconds now, not 30."))
    assert {change.kind for change in doubts(scope)} == {"flag"}


def test_a_plain_correction_of_one_service_doubts_no_other(scope):
    write_note(scope, "staging", PORT)
    write_note(scope, "mailer", "The mail relay listens on port 2525.")
    write_session(scope, "a", user("The mail relay now listens on port 2626, not 2525."))
    assert [change.notes for change in doubts(scope)] == [("mailer.md",)]
