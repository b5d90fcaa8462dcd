"""`dream status` tells how each scope stands."""

import pytest

import consolidation
from consolidation.config import default_path, load_config
from consolidation.store.database import database_path
from tests.support.files import user, write_note, write_session
from tests.support.transcripts import save


def configure(scope):
    table = f'memory = "{scope.memory}"\ntranscripts = ["{scope.transcripts[0]}"]\n'
    save(default_path(), f"meaning = false\n[scopes.shop]\n{table}".encode())


def test_status_counts_sessions_verdicts_pending_changes_budget_and_the_run(scope, dream):
    configure(scope)
    write_note(scope, "port", "Staging listens on port 8081.")
    write_note(scope, "tea", "The user drinks green tea.")
    write_session(scope, "s1", user("Staging now listens on port 9000, not 8081."))
    run = dream("run", "--json").json
    (found,) = dream("status", "--json").json
    verdicts = [note["verdict"] for note in dream("notes", "--json").json]
    assert (found["scope"], found["sessions"], found["events"]) == ("shop", 1, 1)
    assert found["notes"] == {verdict: verdicts.count(verdict) for verdict in found["notes"]}
    assert sum(found["notes"].values()) == len(verdicts) >= 2
    pending = dream("changes", "--status", "proposed", "--json").json
    assert sum(found["pending"].values()) == len(pending) > 0
    assert 0 < found["budget"]["tokens"] < found["budget"]["limit"] == 2000
    assert (found["last_run"]["id"], found["last_run"]["outcome"]) == (run["run"], "done")
    out = dream("status").out
    assert "of 2,000 tokens" in out
    assert "dream review --scope shop" in out


def test_a_scope_that_never_ran_is_shown_and_gets_no_store(scope, dream):
    write_note(scope, "port", "Staging listens on port 8081.")
    out = dream("status", "--memory", scope.memory).out
    assert "1 (1 unverified)" in out
    assert "never" in out
    assert not scope.state.exists()


def test_one_damaged_scope_does_not_hide_the_others(machine, dream):
    for name in ("a", "b", "c"):
        machine.claude(machine.repository(name), notes=True)
    dream("init")
    damaged, missing, _ = load_config().scopes
    save(database_path(damaged), b"not a database" * 1000)
    missing.memory.rename(machine.home / "away")
    done = dream("status", "--json")
    first, second, third = done.json
    assert done.status == 1
    assert "dream.duckdb cannot be used" in first["error"]
    assert "does not exist" in second["error"]
    assert (third["error"], third["notes"]["unverified"]) == (None, 1)
    assert "1 (1 unverified)" in dream("status").out


def test_with_no_scope_status_says_how_to_get_one(dream):
    done = dream("status")
    assert done.status == 2
    assert "dream init" in done.err


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a" * 2_000_001, "2,000,000 bytes"),
        ("- Tea.\n" * 20_001, "20,000 lines"),
        ("Tea.\n\n" + "tea " * 5_001, "Line 3 starts a sentence"),
        ("---\nname: a\ndescription: Tea: green\n---\nTea.\n", "line 3 is not valid YAML"),
        ("---\nname: a\n\nTea.\n", "no closing"),
    ],
    ids=range(5),
)
def test_a_note_past_a_limit_or_with_broken_front_matter_is_named(scope, text, said):
    scope = scope.with_options(meaning=False)
    write_note(scope, "port", "Staging: it listens on port 8081.")
    (scope.memory / "tea.md").write_text(text)
    (problem,) = consolidation.status(scope).problems
    assert (problem.path, said in problem.message) == ("tea.md", True)
    assert any(said in check.message for check in consolidation.doctor(scope))
    assert consolidation.notes(scope)[0].path == "port.md"


def test_what_could_not_be_read_of_a_transcript_is_shown_until_it_is_mended(scope):
    scope = scope.with_options(meaning=False)
    file = write_session(scope, "s1", user("Hello."), user("Goodbye."))
    first, second = file.read_text().splitlines(keepends=True)
    for text, count in (
        (f"{first}{{oops\n", 1),
        (f"{first}{{oops\n{second}", 1),
        (first + second, 0),
    ):
        file.write_text(text)
        consolidation.ingest(scope)
        assert [p.path for p in consolidation.status(scope).problems] == [str(file)] * count
        assert sum("skipped" in check.message for check in consolidation.doctor(scope)) == count


def test_the_files_past_the_most_notes_of_a_scope_are_named(scope):
    for name in "abc":
        (scope.memory / f"{name}.md").write_text("".join(f"- {name}{n}\n" for n in range(17_000)))
    (problem,) = consolidation.status(scope).problems
    assert (problem.path, "may have 50,000 notes" in problem.message) == ("c.md", True)
