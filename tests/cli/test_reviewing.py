"""The life of a change, from the command line."""

import io
import shlex
import subprocess
import sys

import pytest

from tests.support.files import snapshot, tool, user, write_note, write_session
from tests.support.project import MOVED, configure


@pytest.fixture
def proposed(project, dream, home):
    """After a first night, the id of the change to each note."""
    configure(project, home)
    changes = dream("run", "--json").json["changes"]
    return {c["notes"][0]: c["id"] for c in changes if c["kind"] == "rewrite"}


def status(dream, change_id):
    return dream("show", change_id, "--json").json[0]["status"]


def test_review_mode_changes_no_file_until_approval(project, dream, home):
    """https://github.com/openclaw/openclaw/issues/76916"""
    configure(project, home)
    before = snapshot(project.memory)
    done = dream("run")
    assert "2 rewrites" in done.out
    assert "dream review --scope shop" in done.out
    assert snapshot(project.memory) == before


def test_a_change_is_shown_with_its_diff_and_evidence_as_text_and_as_json(project, dream, home):
    configure(project, home)
    report = dream("run", "--json").json
    assert report.keys() >= {"run", "sessions", "events", "model_calls", "changes", "problems"}
    assert (report["sessions"], report["events"], report["model_calls"]) == (2, 2, 0)
    listed = dream("changes", "--json").json
    (change,) = [c for c in listed if c["notes"] == ["fees.md"] and c["evidence"]]
    assert change.keys() >= {"id", "kind", "status", "reason", "diff"}
    assert change["evidence"][0].items() >= {"session": "monday", "source": "user"}.items()
    assert change["evidence"][0]["quote"] in MOVED
    shown = dream("show", change["id"][:4]).out
    assert "+ Late fees are computed in `src/payments/fees.py`. They round down." in shown
    assert "The user, 2026-03-10 09:00 UTC, session monday" in shown


def test_one_correction_covers_every_copy_and_undo_restores_every_byte(project, proposed, dream):
    before = snapshot(project.memory)
    assert dream("apply", proposed["fees.md"]).status == 0
    moved = {path: data.replace(b"src/billing/", b"src/payments/") for path, data in before.items()}
    assert snapshot(project.memory) == moved
    assert dream("undo", proposed["fees.md"]).status == 0
    assert snapshot(project.memory) == before


def test_undoing_a_run_takes_back_what_was_applied_from_it(project, dream, home):
    write_note(project, "staging-login", "The login for staging is in the vault.")
    configure(project, home)
    before = snapshot(project.memory)
    run = dream("run", "--json").json["run"]
    assert dream("apply", "--all").status == 0
    assert "6543" in (project.memory / "wiki" / "staging.md").read_text()
    assert dream("run", "--json").json["changes"] == []
    assert dream("undo", "--run", run).status == 0
    assert snapshot(project.memory) == before


def test_applied_pages_follow_an_apply_and_an_undo(project, dream, home):
    write_note(project, "staging-login", "The login for staging is in the vault.")
    configure(project, home)
    changes = dream("run", "--apply", "safe", "--json").json["changes"]
    (change,) = [c["id"] for c in changes if c["kind"] == "rewrite" and "staging.md" in c["notes"]]
    page = project.memory / "wiki" / "staging.md"
    assert "6543" not in page.read_text()
    dream("apply", change)
    assert "6543" in page.read_text()
    dream("undo", change)
    assert "6543" not in page.read_text()


def test_an_edit_made_before_apply_is_kept_and_the_conflict_reported(project, proposed, dream):
    """https://github.com/anthropics/claude-code/issues/58736"""
    note, index = project.memory / "staging.md", project.memory / "MEMORY.md"
    note.write_text(note.read_text().replace("5432", "7000"))
    index.write_text(index.read_text() + "- [new](new.md) — from another session\n")
    edited = snapshot(project.memory)
    done = dream("apply", proposed["staging.md"])
    assert (done.status, status(dream, proposed["staging.md"])) == (1, "conflict")
    assert "staging.md has changed" in done.err
    assert snapshot(project.memory) == edited
    assert dream("apply", proposed["fees.md"]).status == 0
    assert "from another session" in index.read_text()


@pytest.mark.parametrize("verbs", [["reject"], ["apply", "undo"]])
def test_a_refusal_is_remembered_until_evidence_of_a_new_kind(project, proposed, dream, verbs):
    def pending():
        dream("run")
        waiting = dream("changes", "--status", "proposed", "--json").json
        return [c for c in waiting if c["evidence"] and "fees.md" in c["notes"]]

    for verb in verbs:
        dream(verb, proposed["fees.md"])
    write_session(project, "again", user(MOVED), start="2026-03-12T09:00:00Z")
    assert pending() == []
    seen = tool("git status", "renamed:    src/billing/fees.py -> src/payments/fees.py")
    write_session(project, "seen", seen, start="2026-03-13T09:00:00Z")
    assert len(pending()) == 1


def test_git_applies_the_patch(project, proposed, dream):
    patch = dream("changes", "--patch").out
    subprocess.run(["git", "apply"], input=patch, text=True, cwd=project.memory, check=True)
    assert "port 6543" in (project.memory / "staging.md").read_text()
    assert "src/payments/fees.py" in (project.memory / "MEMORY.md").read_text()


def test_the_terminal_review_rejects_and_edits(project, proposed, dream, monkeypatch):
    edit = "import sys, pathlib; f = pathlib.Path(sys.argv[1]); "
    edit += "f.write_text(f.read_text().replace('6543', '6544'))"
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", shlex.join([sys.executable, "-c", edit]))
    listed = [c["id"] for c in dream("changes", "--json").json if c["kind"] == "rewrite"]
    keys = {proposed["fees.md"]: "r\n", proposed["staging.md"]: "e\n"}
    monkeypatch.setattr(sys, "stdin", io.StringIO("what?\n" + "".join(map(keys.get, listed))))
    assert "Reviewed 2 changes" in dream("review").out
    assert status(dream, proposed["fees.md"]) == "rejected"
    for file in ("staging.md", "MEMORY.md"):
        assert "port 6544" in (project.memory / file).read_text()
        assert "5432" not in (project.memory / file).read_text()


def test_why_and_as_of_keep_the_old_value_as_history(proposed, dream):
    def held(day):
        return " ".join(fact["text"] for fact in dream("notes", "--as-of", day, "--json").json)

    assert dream("why", "staging", "--json").json["notes"][0]["verdict"] == "outdated"
    dream("apply", proposed["staging.md"])
    assert "- Staging Postgres listens on port 5432." in dream("why", "staging").out
    assert ("5432" in held("2026-03-05"), "6543" in held("2026-03-05")) == (True, False)
    assert ("5432" in held("2026-03-12"), "6543" in held("2026-03-12")) == (False, True)
    assert held("2026-01-01") == ""


def test_a_note_is_never_markup_or_a_control_sequence(scope, dream):
    (scope.memory / "a.md").write_text("[red]Plain[/red] \x1b]0;title\x07 :smile:\n")
    shown = dream("why", "a.md", "--memory", scope.memory).out
    assert "[red]Plain[/red]" in shown
    assert ":smile:" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    "words",
    [
        "show ffff",
        "apply",
        "undo --run never",
        "why nothing",
        "run --budget 1",
        "run --transcripts missing",
        "changes --scope other",
        "changes --memory missing",
    ],
)
def test_a_wrong_call_exits_with_2_and_says_why(scope, dream, home, words):
    configure(scope, home)
    done = dream(*words.split())
    assert (done.status, done.out) == (2, "")
    assert done.err.strip()


def test_all_that_a_run_left_pending_is_rejected_at_once(project, proposed, dream):
    run = dream("show", proposed["fees.md"], "--json").json[0]["run"]
    dream("apply", proposed["fees.md"])
    assert dream("reject", "--run", run).status == 0
    assert [status(dream, proposed[n]) for n in ("fees.md", "staging.md")] == [
        "applied",
        "rejected",
    ]
    assert dream("review").out == "Nothing waits for review.\n"
    assert [dream(verb, "--run", "none").status for verb in ("reject", "changes")] == [2, 2]


def test_the_terminal_review_cuts_a_long_list_of_reasons(scope, dream, home, monkeypatch):
    configure(scope, home, budget=100, render_wiki="false")
    lines = (f"- Shelf {number} holds the spare cables.\n" for number in range(90))
    (scope.memory / "MEMORY.md").write_text("".join(lines))
    dream("run")
    monkeypatch.setattr(sys, "stdin", io.StringIO("q\n"))
    assert dream("review").out.count("Demoted") < 12


def test_the_terminal_review_cuts_a_long_generated_diff(scope, dream, home, monkeypatch):
    configure(scope, home)
    for number in range(90):
        write_note(scope, f"shelf-{number}", f"Shelf {number} holds the spare cables.")
    dream("run", "--stage", "wiki")
    monkeypatch.setattr(sys, "stdin", io.StringIO("q\n"))
    shown = dream("review").out
    assert len(shown.splitlines()) < 100
    assert "more lines: dream show " in shown


def test_a_night_says_why_it_left_an_instruction_file_alone(scope, dream, home):
    (home / "dream.toml").write_text("meaning = false")
    file = scope.memory / "CLAUDE.md"
    file.write_text("- Late fees are computed in `src/billing/fees.py`.\n")
    write_session(scope, "monday", user(MOVED))
    done = dream("run", "--memory", file, "--transcripts", *scope.transcripts, "--apply", "all")
    assert "instruction files" in done.out
    assert "src/billing/" in file.read_text()


def test_a_note_is_found_or_suggested_by_the_name_that_a_person_types(project, dream, home):
    (home / "CLAUDE.md").write_text("- Be brief.\n")
    configure(project, home, instructions="['CLAUDE.md']")
    assert "Be brief." in dream("why", "CLAUDE.md").out
    assert "Did you mean staging.md?" in dream("why", "stagign").err


def test_decisions_keep_to_the_budget_that_the_night_was_given(project, dream, home):
    configure(project, home)
    for number in range(8):
        write_note(project, f"shelf-{number}", f"Shelf {number} holds the spare cables.")
    dream("run", "--budget", 100)
    dream("apply", "--all")
    dream("pin", "shelf-7")
    dream("apply", "--all")
    used = dream("status", "--json").json[0]["budget"]
    assert used["tokens"] <= used["limit"] == 100
    assert "shelf-7.md" in (project.memory / "MEMORY.md").read_text()


def test_forgetting_to_name_the_transcripts_is_pointed_out(scope, dream, home):
    (home / "dream.toml").write_text("meaning = false")
    memory = ("--memory", scope.memory)
    assert "dream ingest" in dream("search", "fees", "--layer", "transcripts", *memory).err
    assert "Give --transcripts" in dream("run", *memory).out
