"""A reviewer's own words: what they reach, what they leave alone, and what the terminal shows."""

import io
import shlex
import sys
from datetime import UTC, datetime

import pytest

from consolidation import SummaryError, amend
from consolidation.api import notes, review
from consolidation.api.editing.editable import editable_texts
from consolidation.api.editing.edits import delete_note, edit_note
from consolidation.changes import edits, proposals
from consolidation.changes.model import Draft, Evidence, Kind, Status, Verdict
from consolidation.errors import UsageError
from consolidation.memory import load_memory
from consolidation.memory.compose import note_file
from consolidation.stages.check import corrections
from consolidation.verify.verdicts import VerifiedFinding
from tests.support.files import snapshot, write_note
from tests.support.project import configure

THEN = datetime(2026, 3, 10, tzinfo=UTC)
BACKUPS = "Database backups run nightly and are kept for 30 days."


def propose(scope, old, new, quotes=("They are kept for 90 days now.",)):
    """One change to every claim that holds `old`. None doubts them."""
    memory = load_memory(scope)
    evidence = tuple(
        Evidence(session="talk", source="user", quote=quote, time=THEN, event=number)
        for number, quote in enumerate(quotes)
    )
    verdict = Verdict.DISPUTED if new is None else Verdict.OUTDATED
    findings = [
        VerifiedFinding(claim, verdict, "So.", evidence, new and claim.text.replace(old, new), THEN)
        for claim in memory.claims.values()
        if old in claim.text
    ]
    (change,) = proposals.propose(scope, "night", "offline", corrections.drafts(memory, findings))
    return change


def copies(scope, name="backups"):
    """The body, description, index title and index line."""
    note = load_memory(scope).by_id[f"{name}.md"]
    return [note.text, *(summary.text for summary in note.summaries)]


@pytest.fixture
def backups(scope, home):
    configure(scope, home)
    write_note(scope, "backups", BACKUPS, hook="Database backups are kept for 30 days")
    (scope.memory / "MEMORY.md").write_text("- [Backups](backups.md) — nightly, kept for 30 days\n")
    return scope


@pytest.fixture
def review_with(dream, monkeypatch):
    """Run `dream review` with these keys, and an editor that makes one replacement each time."""

    def run(keys, old, new):
        script = "import sys, pathlib; f = pathlib.Path(sys.argv[3]); "
        script += "f.write_text(f.read_text().replace(*sys.argv[1:3], 1))"
        monkeypatch.delenv("VISUAL", raising=False)
        monkeypatch.setenv("EDITOR", shlex.join([sys.executable, "-c", script, old, new]))
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(keys) + "\n"))
        return dream("review")

    return run


def test_a_claim_has_one_box_and_its_words_reach_every_copy(backups, review_with):
    before, change = snapshot(backups.memory), propose(backups, "30", "90")
    assert len(change.revisions) == 3
    assert [passage.place for passage in editable_texts(backups, change)] == ["backups.md:9"]
    review_with("e", "90", "60")
    assert snapshot(backups.memory) == {p: b.replace(b"30", b"60") for p, b in before.items()}
    (applied,) = review.list_changes(backups, [Status.APPLIED])
    review.undo(backups, [applied.id])
    assert snapshot(backups.memory) == before


@pytest.mark.parametrize("new", ["loguru", None, ""])
def test_a_shortened_claim_is_not_garbled_in_the_index(scope, new):
    write_note(scope, "logs", "Log with `structlog`, never `print()`. Keep names out.")
    (scope.memory / "MEMORY.md").write_text("- [Logging](logs.md) — `structlog`, never `print()`\n")
    amend(scope, propose(scope, "structlog", new).id, ["Log with `loguru`."])
    assert copies(scope, "logs") == [
        *("Log with `loguru`. Keep names out.", "Log with `loguru`."),
        *("Logging", "Log with `loguru`"),
    ]


def test_a_claim_in_two_files_has_one_box_and_keeps_typed_breaks_in_its_list_item(scope):
    write_note(scope, "backups", BACKUPS)
    (scope.memory / "ops.md").write_text(f"# Backups\n\n- {BACKUPS}\n- Restores are tested.\n")
    change = propose(scope, "30", "90")
    (passage,) = editable_texts(scope, change)
    assert set(passage.place.split(" and ")) == {"backups.md:9", "ops.md:3"}
    amend(scope, change.id, ["Backups are kept for 60 days.\r\nAsk Ana first."])
    assert copies(scope)[:2] == [
        "Backups are kept for 60 days.\nAsk Ana first.",
        "Backups are kept for 60 days.",
    ]
    assert "days.\n  Ask Ana first.\n- Restores" in (scope.memory / "ops.md").read_text()


def test_the_terminal_asks_about_an_index_line_that_cannot_follow(backups, review_with):
    (backups.memory / "MEMORY.md").write_text("- [Backups](backups.md) — 30 days, off site\n")
    before, change = snapshot(backups.memory), propose(backups, "30", "90")
    with pytest.raises(SummaryError, match=r"the index line of backups\.md"):
        amend(backups, change.id, [BACKUPS.replace("30 days", "good")])
    assert snapshot(backups.memory) == before
    review_with("e", "90 days", "good")
    body = BACKUPS.replace("30 days", "good")
    assert copies(backups) == [body, body[:-1], "Backups", "good, off site"]


def test_refused_text_is_printed_and_is_there_for_the_next_edit(backups, review_with):
    propose(backups, "30", "90")
    (backups.memory / "backups.md").write_text("The agent wrote something else.\n")
    refusals = review_with("eeq", "kept", "kept safe").err
    assert "are kept safe for 90" in refusals
    assert "are kept safe safe for 90" in refusals


def test_the_notes_own_words_reject_a_rewrite_and_decide_no_flag(backups):
    before, flag = snapshot(backups.memory), propose(backups, "30", None)
    with pytest.raises(UsageError, match="as it was"):
        amend(backups, flag.id, [BACKUPS])
    change = propose(backups, "30", "90")
    (done,) = amend(backups, change.id, [BACKUPS]).done
    assert (done.id, done.status) == (change.id, Status.REJECTED)
    assert snapshot(backups.memory) == before


def test_an_addition_is_offered_once_and_adds_nothing_when_emptied(scope):
    def addition():
        text = note_file(load_memory(scope).layout, "backups", BACKUPS, BACKUPS)
        draft = Draft(kind=Kind.ADD, slot="a", reason="", edits=(edits.create("backups.md", text),))
        return proposals.record(scope, "night", "offline", draft)

    assert [passage.text for passage in editable_texts(scope, addition())] == [BACKUPS]
    assert amend(scope, addition().id, [" \n"]).done[0].status is Status.REJECTED
    assert snapshot(scope.memory) == {}
    amend(scope, addition().id, ["Backups: 60 days.\n\nAsk Ana."])
    assert copies(scope) == ["Backups: 60 days.\n\nAsk Ana.", "Backups: 60 days."]


def test_an_accepted_rewrite_is_the_notes_evidence_until_it_is_undone(backups, dream):
    change = propose(backups, "30", "90")
    dream("apply", change.id)
    shown = dream("why", "backups").out.partition("History:")[0]
    assert shown.startswith("supported")
    assert shown.count("> They are kept for 90 days now.") == 1
    dream("undo", change.id)
    assert notes.notes(backups)[0].support == ()


def test_evidence_does_not_confirm_other_words_that_the_reviewer_typed(backups, dream):
    amend(backups, propose(backups, "30", "90").id, [BACKUPS.replace("30", "60")])
    shown = dream("why", "backups").out
    assert "Confirmed" not in shown
    assert "worded on review" in shown
    assert "> They are kept for 90 days now." in shown


@pytest.mark.parametrize("text", [None, "Backups are kept for 45 days."])
def test_deleting_or_rewording_a_note_takes_its_rewrite_out_of_the_inbox(backups, text):
    write_note(backups, "port", "Staging is on port 5432.")
    other = propose(backups, "5432", "6543")
    propose(backups, "30", "90")
    if text:
        edit_note(backups, "backups.md", text)
    else:
        delete_note(backups, "backups.md")
    assert [change.id for change in review.inbox(backups)] == [other.id]


def test_a_change_gives_file_and_line_and_only_the_evidence_that_matters(backups, dream):
    noise = [f"compiling unit {number}" for number in range(100, 140)]
    log = "\n".join([*noise, f"{'x ' * 900}backups kept: 7 days {'y ' * 900}", *noise])
    flag = propose(backups, "nightly and", None, [log, *noise])
    shown = dream("show", flag.id).out
    assert "\nbackups.md:9\n? Database backups" in shown
    assert "backups kept: 7 days" in shown
    assert "120 more quoted lines" in shown
    assert len(shown) < 800
    assert len(dream("show", flag.id, "--json").json[0]["evidence"]) == 41
    shown = dream("show", propose(backups, "30", "90").id).out
    assert {"backups.md:3", "backups.md:9", "MEMORY.md:1"} <= set(shown.splitlines())


def test_why_takes_a_file_and_a_line(backups, dream, home):
    (home / "CLAUDE.md").write_text("# Rules\n\n- Be brief.\n- Use port 5432\n  for staging.")
    configure(backups, home, instructions="['CLAUDE.md']")

    def texts(place):
        return [note["text"] for note in dream("why", place, "--json").json["notes"]]

    assert texts("backups.md:3") == texts("MEMORY.md:1") == [BACKUPS]
    assert texts("CLAUDE.md:3") == ["- Be brief."]
    assert texts(f"{home}/CLAUDE.md:5") == ["- Use port 5432\n  for staging."]
    for place, said in (("CLAUDE.md:1", "holds no note"), ("CLAUDE.md:6", "ends at line 5")):
        done = dream("why", place)
        assert (done.status, said in done.err) == (2, True)


def test_why_at_a_line_leaves_out_the_changes_to_other_lines(scope):
    (scope.memory / "ops.md").write_text(f"- {BACKUPS}\n- Restores are tested.\n")
    change = propose(scope, "30", "90")
    review.apply(scope, [change.id])
    assert [[c.id for c in notes.why(scope, f"ops.md:{n}").history] for n in (1, 2)] == [
        [change.id],
        [],
    ]
