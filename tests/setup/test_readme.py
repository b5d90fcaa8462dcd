"""The README's commands work as they are printed."""

import io
import re
import shlex
from pathlib import Path

import pytest

from tests.support.model_server import ModelServer
from tests.support.repository import Repo
from tests.support.scripted_model import ScriptedModel, finding
from tests.support.transcripts import claude, save, turn

ROOT = Path(__file__).parents[2]
FIRST, CHECK, OWN_AGENT, WITH_CLAUDE = re.findall(
    r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL
)
SAID = "Staging now listens on port 9090, not 8081."


@pytest.fixture
def index(machine, monkeypatch):
    """The stale `MEMORY.md` of the Claude Code project that the user stands in."""
    shop = machine.repository("shop")
    folder = machine.claude(shop, notes=True)
    save(folder / "s2.jsonl", claude(turn("user", SAID), session="s2", cwd=shop))
    monkeypatch.chdir(shop)
    return folder / "memory" / "MEMORY.md"


def follow(dream, block):
    done = [dream(*shlex.split(line, comments=True)[1:]) for line in block.splitlines()]
    assert [(each.status, each.err) for each in done if each.status] == []
    return done


def test_ci_runs_the_demo_and_test_commands():
    script = (ROOT / ".ci" / "run").read_text().splitlines()
    demo, tests = FIRST.splitlines()
    assert tests in script and any(line.startswith(demo) for line in script)


def test_check_needs_no_set_up(dream, tmp_path, monkeypatch):
    Repo(tmp_path / "shop").commit({"AGENTS.md": "- Fees are in `fees.py`.\n", "fees.py": "x = 1"})
    monkeypatch.chdir(tmp_path / "shop")
    (done,) = follow(dream, CHECK)
    assert "1 claim in 1 file: 0 proved wrong." in done.out


def test_three_commands_correct_the_user_s_own_notes(dream, index, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("a\nq\n"))
    follow(dream, OWN_AGENT)
    assert index.read_text() == "- Staging listens on port 9090.\n"


def test_switching_to_claude_estimates_and_then_proposes(dream, index, monkeypatch):
    dream("init")
    fix = finding("port 8081", SAID, "Staging listens on port 9090.")
    with ModelServer(ScriptedModel([fix])) as server:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        estimate, _ = follow(dream, WITH_CLAUDE)
    assert "$" in estimate.out
    (rewrite,) = [c for c in dream("changes", "--json").json if c["kind"] == "rewrite"]
    assert (rewrite["engine"], rewrite["status"]) == ("claude", "proposed")
    assert "9090" in rewrite["diff"]
