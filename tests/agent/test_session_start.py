"""What a session is given as it starts: its context, and the hook's word."""

import io
import json
import sys

from consolidation.text.shortening import estimate_tokens
from tests.support.files import user, write_note, write_session
from tests.support.project import configure


def test_context_is_the_list_then_the_best_notes_within_the_budget(project, dream, home):
    configure(project, home)
    listed = (project.memory / "MEMORY.md").read_text()
    text = dream("context", "connect to staging", "--budget", 130).out
    assert text.startswith(listed)
    assert "ro_user" in text
    assert estimate_tokens(text) <= 130
    assert dream("context").out == listed


def test_a_list_that_would_not_fit_leaves_room_for_the_task(project, dream, home):
    configure(project, home)
    for number in range(30):
        write_note(project, f"filler-{number}", f"Shelf {number} holds the spare cables.")
    found = dream("context", "connect to staging", "--budget", 150, "--json").json
    assert found["paths"] == ["staging.md"]
    assert estimate_tokens(found["text"]) <= 150


def test_the_hook_speaks_only_when_corrections_wait(project, dream, home, monkeypatch, tmp_path):
    def hook():
        monkeypatch.setattr(sys, "stdin", io.StringIO(json.dumps({"cwd": str(home)})))
        with monkeypatch.context() as elsewhere:
            elsewhere.chdir(tmp_path)
            return dream("hook")

    configure(project, home)
    assert hook().out == ""
    dream("run")
    said = hook().json
    assert "2 corrections are pending" in said["systemMessage"]
    assert "dream review --scope shop" in said["systemMessage"]
    assert "staging.md" in said["hookSpecificOutput"]["additionalContext"]
    dream("apply", "--all")
    assert hook().out == ""


def test_the_hook_says_when_nights_fail(project, dream, home):
    configure(project, home, engine="'command'", command="'no-such-program'")
    assert [dream("run").status for _ in range(2)] == [1, 1]
    assert "The last 2 nights failed" in dream("hook").json["systemMessage"]


def test_the_hook_never_fails_a_session(dream):
    done = dream("hook")
    assert (done.status, done.out) == (0, "")


def test_pruning_tells_no_session_that_a_note_may_be_wrong(scope, dream, home, monkeypatch):
    configure(scope, home)
    write_note(scope, "reviews", "Pull requests need two approvals.")
    write_note(scope, "review-days", "Reviews are done on Mondays.")
    write_session(scope, "later", user("Hello."), start="2027-03-10T09:00:00Z")
    dream("run", "--apply", "all")
    assert "dream:page" not in (text := dream("context", "approvals").out)
    assert "## wiki/reviews.md" in text
    assert "dream reject --run" in dream("prune", "--unused-days", 30).out
    monkeypatch.setattr(sys, "stdin", io.StringIO("{}"))
    assert dream("hook").out == ""
