"""In a terminal, `dream init` offers the engines that the machine has, and chooses none."""

import re
import shutil
import sys

import pytest

from consolidation.api.first_night import first_night_costs
from consolidation.config import default_path, load_config
from tests.support.transcripts import claude, save, turn


@pytest.fixture
def programs(machine, tmp_path, monkeypatch):
    """A path with git alone. A stand-in that is put there leaves a mark if it is run."""
    machine.claude(machine.repository("shop"), notes=True)
    (folder := tmp_path / "bin").mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK", raising=False)

    def install(*names):
        for name in names:
            save(folder / name, f"#!/bin/sh\n: > {folder}/ran\n".encode()).chmod(0o700)

    yield install
    assert not (folder / "ran").exists()


@pytest.fixture
def init(programs, dream, monkeypatch):
    def in_terminal(*answers):
        left = list(answers)
        for stream in (sys.stdin, sys.stdout):
            monkeypatch.setattr(stream, "isatty", lambda: True)
        monkeypatch.setattr("builtins.input", lambda question: left.pop(0))
        done = dream("init")
        assert (done.status, left) == (0, []), done.err
        return re.sub(r"\x1b\[[\d;]*m", "", done.out)

    return in_terminal


def test_only_usable_engines_are_offered_and_enter_chooses_none(programs, init, monkeypatch):
    assert "nights run offline" in init()
    before = default_path().read_bytes()
    programs("codex")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    out = init("9", "")
    offered = re.findall(r"(?m)^  \d  (.*?)[,:] (?:.*(\$\d))?", out)
    assert offered == [("No model", ""), ("Claude", "$0"), ("Codex", "$0")]
    assert "dummy-key" not in out
    assert default_path().read_bytes() == before
    assert not load_config().scopes[0].state.exists()


@pytest.mark.parametrize(
    ("answers", "chosen"),
    [
        (["0"], {"engine": "offline"}),
        (["1"], {"engine": "command", "command": "claude-code"}),
        (["2", "q3"], {"engine": "openai", "base_url": "http://127.0.0.1:11434", "model": "q3"}),
    ],
)
def test_the_answer_is_written_and_not_asked_for_again(programs, init, answers, chosen):
    programs("claude", "ollama")
    init(*answers)
    assert load_config().scopes[0].options.model_dump(exclude_unset=True) == chosen
    assert "Who should judge" not in init()


def test_outside_a_terminal_nothing_is_asked(programs, dream):
    programs("claude")
    assert "Who should judge" not in dream("init").out
    assert load_config().scopes[0].options.engine == "offline"


def test_the_estimate_from_a_sample_is_near_that_of_a_dry_run(machine, dream):
    folder = machine.claude(shop := machine.repository("shop"), notes=True)
    for n in range(40):
        said = turn("user", f"Session {n} is about the staging server. " * 40)
        save(folder / f"t{n}.jsonl", claude(said, session=f"t{n}", cwd=shop))
    save(default_path(), b"meaning = false\n")
    dream("init")
    (cost,) = first_night_costs(load_config().scopes, [{"engine": "claude"}], sample_bytes=30_000)
    whole = dream("run", "--engine", "claude", "--dry-run", "--json").json["estimate"]["cost"]
    assert cost == pytest.approx(whole, rel=0.2)
