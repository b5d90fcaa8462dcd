import json
import os
import subprocess
import sys

import pygit2
import pytest

from consolidation.api.evaluate import temporary_scope
from consolidation.errors import UsageError
from consolidation.evaluation.layout import write_checkout
from consolidation.evaluation.scenario import ScenarioCommit, load_scenarios
from consolidation.options import Options


def commit(files, day=1, **more):
    return {"time": f"2026-03-{day:02}T10:00:00Z", "message": "Change", "files": files} | more


def build(folder, *commits):
    write_checkout([ScenarioCommit.model_validate(each) for each in commits], folder)
    return pygit2.Repository(folder)


@pytest.fixture
def refusal(case, saved):
    """The message that refuses a scenario with these commits."""

    def refuse(*commits):
        with pytest.raises(UsageError) as refused:
            load_scenarios([saved(case | {"commits": commits})])
        return str(refused.value)

    return refuse


def test_the_commits_become_the_history_of_main_and_the_last_is_checked_out(tmp_path):
    project = tmp_path / "project"
    repository = build(
        project,
        commit({"db": "port = 5432\n", "old.txt": "Old.\n", ".gitignore": "*.sh\n"}),
        commit(
            {
                "db/café.toml": "port = 6543\r\n",
                "db": None,
                "old.txt": None,
                "go.sh": "#!/bin/sh\n",
            },
            day=9,
            author="A colleague",
            message="Add a pooler",
        ),
    )
    log = [
        (c.author.name, c.message, c.commit_time) for c in repository.walk(repository.head.target)
    ]
    assert log == [
        ("A colleague", "Add a pooler\n", 1773050400),
        ("A developer", "Change\n", 1772359200),
    ]
    assert (repository.head.shorthand, repository.status()) == ("main", {})
    assert [entry.path for entry in repository.index] == [".gitignore", "db/café.toml", "go.sh"]
    assert (project / "db" / "café.toml").read_bytes() == b"port = 6543\r\n"
    assert os.access(project / "go.sh", os.X_OK) and not (project / "old.txt").exists()


def test_a_checkout_is_the_same_whatever_the_users_settings_and_without_git(tmp_path, home):
    """It builds in a new process, since libgit2 finds the user's settings only once."""
    (home / ".gitconfig").write_text(
        "[user]\nname = Me\n[core]\nautocrlf = true\n[init]\ndefaultBranch = trunk\n"
    )
    first = commit({"a.txt": "One.\n"})
    script = (
        "from pathlib import Path\n"
        "from consolidation.evaluation.layout import write_checkout\n"
        "from consolidation.evaluation.scenario import ScenarioCommit\n"
        f"write_checkout([ScenarioCommit(**{first!r})], Path('project'))"
    )
    settings = os.environ | {"PATH": "", "TZ": "Asia/Tokyo"}
    subprocess.run([sys.executable, "-c", script], env=settings, check=True)
    there, here = pygit2.Repository(home / "project"), build(tmp_path / "project", first)
    assert (there.head.shorthand, there.head.target) == ("main", here.head.target)
    assert (home / "project" / "a.txt").read_bytes() == b"One.\n"


@pytest.mark.parametrize(
    ("paths", "fault"),
    [
        (["/a", "../a", "a/../../b"], "must be relative and stay inside the project"),
        (["..\\a", "C:a", ".git::$INDEX_ALLOCATION/a", "a\0"], "no backslash, colon or control"),
        ([".git", "a/.GIT/b", ".git. /a", "GIT~1/a", ".g\u200cit/a"], "must not touch .git"),
        (["", "a//b", "a/", "./a", "é" * 128], "must be a name of 1 to 255 bytes"),
    ],
)
def test_a_path_must_be_a_file_of_the_project(refusal, paths, fault):
    for path in paths:
        assert fault in refusal(commit({path: "Text."})), path


@pytest.mark.parametrize(
    ("second", "fault"),
    [
        (commit({"b": None}), "commits.1: it deletes 'b', which is not there"),
        (commit({"src": None}), "commits.1: it deletes 'src', which is not there"),
        (commit({"src": ""}), "commits.1: 'src' is also a folder"),
        (commit({"src/a/b": ""}), "commits.1: 'src/a' is also a folder"),
        (commit({"src/A": ""}), "commits.1: 'src/A' is also a folder or another file"),
        (commit({}, time="2026-02-01T00:00:00Z"), "commits.1: it is older than the commit before"),
        (commit({}, time="1969-12-31T23:59:59Z"), "from 1970 to 2099"),
        (commit({}, author="Me <me@example.com>"), "without an address"),
        (commit({}, author=" "), "give a name"),
        (commit({}, message=""), "commits.1.message"),
        (commit({}, message="a\0"), "commits.1.message"),
        (commit({}, branch="side"), "commits.1.branch"),
    ],
)
def test_a_history_that_cannot_be_built_is_refused(refusal, second, fault):
    assert fault in refusal(commit({"src/a": ""}), second)


def test_sessions_may_be_left_out_only_when_there_are_commits(case, refusal):
    del case["sessions"]
    assert "it has neither sessions nor commits" in refusal()


@pytest.mark.parametrize("files", [{"db.toml": "port = 6543"}, {".github/6543.yml": ""}])
def test_a_new_value_may_be_in_the_final_tree_but_not_only_in_history(case, saved, refusal, files):
    del case["sessions"]
    assert load_scenarios([saved(case | {"commits": [commit(files)]})])
    assert "no new value occurs" in refusal(commit(files), commit(dict.fromkeys(files)))


def test_only_a_scenario_with_commits_has_a_project_and_its_sessions_run_there(case, saved):
    committed = case | {"id": "other", "commits": [commit({"a.txt": "One."})]}
    seen = []
    for scenario in load_scenarios([saved(case), saved(committed)]):
        with temporary_scope(scenario, Options()) as scope:
            (session,) = scope.transcripts[0].iterdir()
            cwd = json.loads(session.read_text().splitlines()[0])["cwd"]
            seen.append([(str(p) == cwd, (p / "a.txt").read_text()) for p in scope.projects])
    assert seen == [[], [(True, "One.")]]
