"""`dream check` in a real repository, with no set-up."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from consolidation.api import night
from tests.support.files import snapshot
from tests.support.looking_model import LookingModel, Step, grep
from tests.support.repository import Repo

FEES = "def late_fee(days):\n    return days * 2\n"
CODE = {
    "src/fees.py": FEES,
    "src/old/report.py": "def report():\n    print('a report')\n",
    "src/limits.py": 'MAX_ROWS = 50\nDATA_BRANCH = "app/data"\nSCHEMA_VERSION = 7\n',
    "src/cart.py": "def total_price(cart):\n    pass\n\ndef add_item(cart):\n    os.getcwd()\n",
    "src/unused.py": "def send_fax():\n    pass\n",
    "package.json": '{"scripts": {\n"lint": "eslint src",\n"docs": "x"\n},\n'
    '"react": "18.2.0",\n"lodash": "4.17.0"}',
    ".golangci.yaml": "linters: []\n",
}
LATER = {
    "src/fees.py": None,
    "src/billing/fees.py": FEES,
    "src/old": None,
    "src/limits.py": 'MAX_ROWS = 80\nDATA_BRANCH = "app/data/v1"\nSCHEMA_VERSION = 9\n',
    "src/cart.py": "def cart_total(cart):\n    pass\n",
    "src/items.py": "def add_item(cart, more):\n    return more\n",
    "src/unused.py": None,
}
PACKAGE = {"package.json": '{\n"scripts": {\n"check": "eslint src"\n},\n"react": "19.1.0"\n}\n'}
EDITS = {
    "Fees are in `src/fees.py`.": "Fees are in `src/billing/fees.py`.",
    "Die Gebühren stehen in ./src/fees.py": "Die Gebühren stehen in ./src/billing/fees.py",
    "Call `total_price()` for a sum.": "Call `cart_total()` for a sum.",
    "`MAX_ROWS` is 50.": "`MAX_ROWS` is 80.",
    "Logs go to the `app/data` branch.": "Logs go to the `app/data/v1` branch.",
    "Database: SQLite, schema V7": "Database: SQLite, schema V9",
    "Lint with `npm run lint`.": "Lint with `npm run check`.",
    "Stack: react 18, with hooks": "Stack: react 19, with hooks",
    "Read `.golangci.yml` first.": "Read `.golangci.yaml` first.",
    "`src/old/` - the reports": "",
}
FLAGS = [
    "Build the manual with `npm run docs`.",
    "Invoices go out by `send_fax`.",
    "Helpers: lodash 4.17",
    "`src/cart.py` - `add_item` and more",
]
TRUE = [
    "`src/fees.py` was the first module.",
    "We moved `src/fees.py` to `src/billing/fees.py`.",
    "Never import from `src/old/`.",
    "Name a module like `src/fees.py`.",
    "Put plugins in `plugins/mine.py`, and call `frobnicate()`.",
    "Prefer `os.getcwd` to a shell.",
    "Needs react 18 or later.",
    "react 18 renders twice in strict mode.",
    "Run with `MAX_ROWS=50` for a quick look.",
    "Set `MAX_ROWS` to 50.",
    "On 2026-01-12 a run of `src/fees.py` emptied the queue.",
    "Fees stay in `src/fees.py`. <!-- dream:ignore -->",
]


def bullets(claims):
    return "# Project\n\n" + "".join(f"- {claim}\n" for claim in claims if claim)


@pytest.fixture
def stale(repo, monkeypatch):
    """Returns the commit that made the instructions stale."""
    monkeypatch.chdir(repo.folder)
    repo.commit(CODE | {"AGENTS.md": bullets([*EDITS, *FLAGS, *TRUE])})
    repo.commit(PACKAGE)
    return repo.commit(LATER)


def test_it_reports_what_git_proves_and_nothing_else_and_writes_nothing(stale, dream, tmp_path):
    before = snapshot(tmp_path)
    done = dream("check", "--json")
    assert {f["claim"]: f["corrected"] for f in done.json["findings"]} == EDITS | dict.fromkeys(
        FLAGS
    )
    assert (done.status, snapshot(tmp_path)) == (1, before)
    assert dream("check").out.splitlines()[:2] == [
        "AGENTS.md:3  Fees are in `src/fees.py`.",
        "  - Now: src/billing/fees.py. A commit renamed src/fees.py to src/billing/fees.py. "
        f"(commit {stale[:7]})",
    ]


def test_a_night_proposes_the_same_edits(stale, scope, repo):
    report = night.run(scope.with_options(instructions=[repo.folder / "AGENTS.md"]))
    found = {r.old: r.new for change in report.changes for r in change.revisions}
    assert (found, report.refused) == (EDITS | dict.fromkeys(FLAGS), [])


def test_fix_edits_the_worktree_where_you_stand(stale, repo, dream, tmp_path, monkeypatch):
    repo.git("worktree", "add", "-q", tmp_path / "side")
    monkeypatch.chdir(tmp_path / "side" / "src")
    assert dream("check", "--fix").status == 1
    assert (tmp_path / "side/AGENTS.md").read_text() == bullets([*EDITS.values(), *FLAGS, *TRUE])
    assert repo.git("status", "--short") == ""
    assert [f["claim"] for f in dream("check", "--json").json["findings"]] == FLAGS


def test_base_keeps_to_what_the_branch_made_stale(stale, repo, dream):
    assert dream("check", "--base", "HEAD").status == 0
    repo.git("checkout", "-qb", "feature")
    repo.move(".golangci.yaml", "lint.yaml")
    repo.commit({"AGENTS.md": bullets(["Items are in `src/items.py`.", *EDITS])})
    repo.move("src/items.py", "src/stock.py")
    (found,) = dream("check", "--base", "main", "--json").json["findings"]
    assert found["value"] == "src/stock.py"
    assert "--base nowhere is no commit" in dream("check", "--base", "nowhere").err


def test_it_finds_every_file_that_an_agent_loads_once(repo, dream, monkeypatch):
    monkeypatch.chdir(repo.folder)
    loaded = [
        "pkg/AGENTS.md",
        ".cursor/rules/a.mdc",
        ".claude/agents/b.md",
        "x/SKILL.md",
        "doc/in.md",
    ]
    text = "---\nname: a\n---\n\nFees are in `src/fees.py`.\n"
    files = dict.fromkeys([*loaded, "README.md"], text) | {
        "AGENTS.md": "See @doc/in.md and `@README.md`.\n"
    }
    (repo.folder / "CLAUDE.md").symlink_to("AGENTS.md")
    own = {"sub/CLAUDE.md": "Fees are in `src/fees.py`.\n", "sub/src/fees.py": "x = 1\n"}
    repo.commit(files | own | {"src/fees.py": FEES})
    repo.move("src/fees.py", "src/late.py")
    assert sorted(f["file"] for f in dream("check", "--json").json["findings"]) == sorted(loaded)
    assert [f["file"] for f in dream("check", "README.md", "--json").json["findings"]] == [
        "README.md"
    ]


def test_the_pre_commit_hook_stops_a_commit_that_makes_an_instruction_stale(repo):
    (hook,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    repo.commit({"CLAUDE.md": "Fees are in `src/fees.py`.\n", "src/fees.py": FEES})
    script = repo.folder / ".git/hooks/pre-commit"
    script.parent.mkdir(exist_ok=True)
    script.write_text(f"#!/bin/sh\n{Path(sys.executable).parent}/{hook['entry']}\n")
    script.chmod(0o755)
    (repo.folder / "src/fees.py").unlink()
    with pytest.raises(AssertionError, match=r"deleted src/fees.py. \(staged\)"):
        repo.git("commit", "-am", "Drop the fees")


def test_a_staged_rename_is_seen_without_a_write_to_the_repository(repo, dream, monkeypatch):
    monkeypatch.chdir(repo.folder)
    repo.commit({"CLAUDE.md": "Fees are in `src/fees.py`.\n", "src/fees.py": FEES})
    repo.git("mv", "src/fees.py", "src/late.py")
    before = snapshot(repo.folder)
    (found,) = dream("check", "--json").json["findings"]
    assert (found["value"], found["commit"], snapshot(repo.folder)) == (
        "src/late.py",
        "staged",
        before,
    )


def test_github_gets_annotations_and_no_command_from_a_file(repo, dream, monkeypatch):
    monkeypatch.chdir(repo.folder)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    repo.commit({"a,b/CLAUDE.md": "See `src/fees.py`,\n::stop-commands::x\n", "src/fees.py": FEES})
    repo.move("src/fees.py", "src/late.py")
    (command,) = [
        line for line in dream("check").out.splitlines() if line.lstrip().startswith("::")
    ]
    assert command.startswith("::error file=a%2Cb/CLAUDE.md,line=1,title=")


def test_a_shallow_clone_says_what_it_cannot_know(stale, repo, dream, tmp_path, monkeypatch):
    repo.commit({"AGENTS.md": bullets(list(EDITS)[:1])})
    repo.git("clone", "-q", "--depth=1", repo.folder.as_uri(), tmp_path / "shallow")
    monkeypatch.chdir(tmp_path / "shallow")
    done = dream("check")
    assert done.status == 0 and "older renames and removals are unknown" in done.out


def test_outside_a_repository_it_says_so(dream):
    done = dream("check")
    assert done.status == 2 and "is not in a git repository" in done.err


def test_a_models_findings_pass_the_same_checks_and_can_be_fixed(repo, dream, server, monkeypatch):
    monkeypatch.chdir(repo.folder)
    repo.commit(
        {
            "CLAUDE.md": bullets(["It polls every 5s.", "It retries twice."]),
            "a.py": "POLL = 60\nRETRIES = 2\n",
        }
    )
    server.reply = LookingModel(
        Step("polls", [grep("poll")], ["POLL = 60"], "It polls every 60s."),
        Step("retries", [grep("retries")], ["RETRIES = 2"], "It retries 9 times."),
    )
    assert dream("check", "--fix", "--engine", "claude", "--base-url", server.url).status == 0
    assert (repo.folder / "CLAUDE.md").read_text() == bullets(
        ["It polls every 60s.", "It retries twice."]
    )


def test_a_nights_correction_becomes_a_patch_for_any_worktree(
    repo, scope, dream, home, tmp_path, monkeypatch
):
    repo.commit({"pkg/CLAUDE.md": "Fees are in `src/fees.py`.\n", "src/fees.py": FEES})
    repo.move("src/fees.py", "src/late.py")
    (scope.memory / "private.md").write_text("My own notes on `src/fees.py` are here.\n")
    monkeypatch.setenv("DREAM_CONFIG", str(home / "dream.toml"))
    (home / "dream.toml").write_text(
        f"meaning = false\n[scopes.a]\nmemory = '{scope.memory}'\nprojects = ['{repo.folder}']\n"
        f"instructions = ['{repo.folder}/pkg/CLAUDE.md']\n"
    )
    dream("run")
    repo.git("worktree", "add", "-q", tmp_path / "side")
    monkeypatch.chdir(tmp_path / "side")
    assert "another worktree" in dream("apply", "--all").err
    patch = dream("changes", "--patch").out
    assert "My own notes" not in patch
    subprocess.run(["git", "apply"], input=patch, text=True, check=True)
    assert Repo(tmp_path / "side").git("diff", "--name-only") == "pkg/CLAUDE.md"
    assert repo.git("status", "--short") == ""


def test_a_commit_is_not_taken_for_staged_work_by_its_subject(stale, repo, dream):
    repo.git("commit", "-q", "--amend", "-m", "Staged changes")
    assert dream("check", "--base", "HEAD").status == 0
