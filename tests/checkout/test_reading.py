"""Rule 15: what is read of a project, what never is, and that nothing is run."""

import pytest

from consolidation.api import night
from consolidation.checkout.files import open_checkout
from consolidation.checkout.lookups import Lookup, Tool, look_up
from consolidation.focus import Focus
from tests.support.files import snapshot, write_note
from tests.support.repository import Repo, with_projects

BODY = "".join(f"line_{number} = {number}\n" for number in range(20))
TOKEN = "ghp_" + "aB3dE6gH9j" * 3 + "K2mN5p"


def found(scope, tool, pattern="", path="", *lines):
    result = look_up(open_checkout(scope), Lookup(Tool(tool), path, pattern, *lines))
    return result.summary, [(line.file, line.line, line.text) for line in result.excerpts]


def renamed(scope):
    """Return the corrected claims and the notices of a night's check."""
    report = night.run(scope, Focus(("check",)))
    return [r.new for change in report.changes for r in change.revisions], report.notices


def test_look_ups_list_grep_count_read_and_tell_history(scope, repo):
    repo.commit({"docs/a.md": "Port 80\n", "src/a.py": "x = 1\r\nPORT = 80\r\n", "src/b/c.py": ""})
    last = repo.commit({"src/a.py": "x = 1\r\nPORT = 81\r\n"}, "Change the port")
    lines = [("src/a.py", 2, "PORT = 81"), ("docs/a.md", 1, "Port 80")]
    assert found(scope, "grep", r"(?i)port.*\d$") == ("2 lines in 2 files", lines)
    assert found(scope, "grep", "port", "*.py")[1] == found(scope, "read", "", "a.py", 2, 9)[1]
    assert found(scope, "count", "=")[1] == [("src/a.py", 0, "src/a.py: 2")]
    assert [text for *_, text in found(scope, "list", "", "src")[1]] == ["src/a.py", "src/b/"]
    assert found(scope, "grep", "zebra") == found(scope, "list", "", "lib") == ("nothing found", [])
    assert [text for *_, text in found(scope, "history", "PORT", "src")[1]][:3] == [
        f"{last[:7]} 2026-03-03 Change the port",
        f"{last[:7]} removed from src/a.py: PORT = 80",
        f"{last[:7]} added to src/a.py: PORT = 81",
    ]


@pytest.mark.parametrize(
    "asked",
    [
        ("grep", "port("),
        ("grep", "(?<!x)port"),
        ("grep", r"port\|host"),
        ("grep", ""),
        ("grep", "port", "no/such"),
        ("grep", "port", "CLAUDE.md"),
        ("list", "", "dist"),
        ("list", "", "../"),
        ("read", "", "a.py", 50, 60),
        ("history", "", "no/such"),
    ],
)
def test_a_look_up_that_cannot_be_run_is_an_error_and_not_an_absence(scope, repo, asked):
    repo.commit({"a.py": "port = 1\n", "CLAUDE.md": "port\n", ".gitignore": "dist\n"})
    assert found(scope, *asked)[0].startswith("error: ")


def test_only_committed_files_of_the_project_are_read_and_never_notes(scope, repo, tmp_path):
    (tmp_path / "outside.txt").write_text("marker outside\n")
    (repo.folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    (repo.folder / "folder").symlink_to(tmp_path)
    notes = ["CLAUDE.md", "sub/AGENTS.md", ".cursor/rules/a.mdc", "team/rules.md", "mem/a.md"]
    repo.commit(dict.fromkeys([*notes, ".env"], "marker\n") | {"a.py": "x = 1\n"})
    repo.commit(dict.fromkeys(notes, "marker two\n"), "Say marker in the notes")
    repo.git("rm", "-q", "--cached", ".env")
    repo.commit({".gitignore": ".env\n"})
    repo.write({"untracked.py": "marker\n", "a.py": "marker\n"})
    scope = scope.with_options(
        instructions=[repo.folder / "team/rules.md"], wiki=repo.folder / "mem"
    )
    assert found(scope, "grep", "marker") == found(scope, "history", "marker")
    assert found(scope, "grep", "marker") == ("nothing found", [])
    for path in ("link.txt", "folder/outside.txt", "../outside.txt", tmp_path / "outside.txt"):
        assert found(scope, "read", "", str(path))[1] == []


def test_secrets_are_masked_before_a_pattern_can_probe_them(scope, repo):
    edge = "-----{} RSA PRIVATE KEY-----"
    key = f"{edge.format('BEGIN')}\nMIIEowIBAAKCAQEAs3cr3tS3cr3t\n{edge.format('END')}\n"
    repo.commit({"a.py": f'token = "{TOKEN}"\n', "key.txt": f"{key}after\n"}, f"Add {TOKEN}")
    repo.commit({"a.py": "token = None\nwho = 'cust-991'\n"})
    scope = scope.with_options(redact=[r"cust-\d+"])
    shown = [found(scope, "read", "", "key.txt", 2, 4), found(scope, "history", "token|who|Add")]
    assert shown[0][1][-1] == ("key.txt", 4, "after")
    assert "token" in str(shown)
    assert not any(secret in str(shown) for secret in (TOKEN, "s3cr3t", "cust-991"))
    assert found(scope, "grep", "s3cr3t|cust-99")[1] == []


def test_a_night_starts_no_program_of_the_repository_and_writes_nothing_there(
    scope, repo, tmp_path
):
    files = {"CLAUDE.md": "Fees are in `a/fees.py`.\n", "a/fees.py": BODY}
    repo.commit(files | {".gitattributes": "* filter=x diff=x\n"})
    repo.move("a/fees.py", "b/fees.py")
    trap = tmp_path / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    trap.chmod(0o755)
    settings = (
        "filter.x.clean filter.x.smudge diff.x.textconv diff.external core.fsmonitor core.pager"
    )
    for setting in settings.split():
        repo.git("config", setting, trap)
    repo.write({"CLAUDE.md": "Fees are in `a/fees.py`.\n\nMore.\n", "b/fees.py": f"{BODY}#\n"})
    before = snapshot(repo.folder)
    scope = scope.with_options(instructions=[repo.folder / "CLAUDE.md"])
    assert renamed(scope)[0] == ["Fees are in `b/fees.py`."]
    assert not (tmp_path / "ran").exists()
    assert snapshot(repo.folder) == before
    repo.git("-c", "core.fsmonitor=false", "hash-object", "CLAUDE.md")
    assert (tmp_path / "ran").exists()


@pytest.fixture
def moved(scope, repo):
    """A note whose path a commit has moved, in the folder `app` of the repository."""
    write_note(scope, "fees", "Fees are in `a/fees.py`.")
    repo.commit({"app/a/fees.py": BODY, "other/private.py": "marker\n"})
    repo.move("app/a/fees.py", "app/b/fees.py")
    return ["Fees are in `b/fees.py`."]


def test_a_folder_of_a_monorepo_is_read_alone(scope, repo, moved):
    scope = with_projects(scope, repo.folder / "app")
    assert renamed(scope)[0] == moved
    assert found(scope, "grep", "marker")[1] == []


def test_worktrees_and_a_detached_head_work(scope, repo, moved, tmp_path):
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "tree")
    scope = with_projects(scope, tmp_path / "tree/app", repo.folder / "app")
    assert renamed(scope)[0] == moved
    assert found(scope, "grep", "line_3 ")[0] == "1 line in 1 file"


def test_a_submodule_is_read_once_it_is_named(scope, repo, tmp_path):
    Repo(tmp_path / "library").commit({"lib.py": "def marker():\n"})
    repo.git("submodule", "add", "-q", tmp_path / "library", "lib")
    repo.commit({"a.py": "x = 1\n"})
    assert sum("submodule" in notice for notice in renamed(scope)[1]) == 1
    assert found(scope, "list", "", "lib/lib.py")[0].startswith("error")
    both = with_projects(scope, repo.folder, repo.folder / "lib")
    assert found(both, "grep", "marker")[1] == [("lib/lib.py", 1, "def marker():")]
    assert not any("submodule" in notice for notice in renamed(both)[1])


@pytest.mark.parametrize(
    ("option", "said", "works"),
    [
        ("--depth=1", "shallow", False),
        ("--filter=blob:none", "partial", True),
        ("--filter=tree:0", "partial", False),
    ],
)
def test_an_incomplete_clone_says_so_and_fetches_nothing(
    scope, repo, moved, tmp_path, option, said, works
):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", option, f"file://{repo.folder}", tmp_path / "clone")
    before = snapshot(tmp_path / "clone")
    changes, notices = renamed(with_projects(scope, tmp_path / "clone/app"))
    assert changes == (moved if works else [])
    assert sum(f"is a {said} clone" in notice for notice in notices) == 1
    assert snapshot(tmp_path / "clone") == before


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("project", "has no commit yet"),
        ("home", "not in a git repository"),
        ("gone", "not a folder"),
    ],
)
def test_a_project_that_cannot_be_read_gets_one_notice(scope, tmp_path, name, said):
    write_note(scope, "fees", "Fees are in `a/fees.py`.")
    changes, notices = renamed(with_projects(scope, tmp_path / name))
    assert changes == []
    assert [said in notice for notice in notices if str(tmp_path) in notice] == [True]
