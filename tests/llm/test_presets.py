"""Known programs start with their tools, hooks and keys off. Stand-ins are all that is on PATH."""

import json
import sys

import pytest

STAND_IN = """
import json, os, sys
seen = {"words": sys.argv[1:], "variables": dict(os.environ), "prompt": sys.stdin.read()}
print(json.dumps({"said": json.dumps(seen)}))
"""
CLAUDE_LINE = 'claude -p --tools "" --strict-mcp-config --no-session-persistence'
CODEX_LINE = (
    "codex exec --ephemeral --ignore-user-config --skip-git-repo-check --sandbox read-only "
    "-c features.shell_tool=false -c web_search=disabled -"
)


@pytest.fixture
def start(night, tmp_path, monkeypatch):
    """What a stand-in sees when a line starts it."""
    for name in ("claude", "codex", "ollama", "npx", "llm"):
        (tmp_path / name).write_text(f"#!{sys.executable} -IS\n{STAND_IN}")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CODEX_API_KEY", "dummy")

    def run(line, prompt='"See @/etc/hosts"'):
        return json.loads(night(engine="command", command=line).ask(prompt)[prompt])

    return run


@pytest.mark.parametrize(
    "line", ["claude-code", "claude-code --model opus", CLAUDE_LINE, f"npx {CLAUDE_LINE}"]
)
def test_claude_code_gets_no_tool_file_hook_or_key(start, line):
    seen = start(line)
    words = seen["words"]
    for flag in ("-p", "--tools", "--safe-mode", "--strict-mcp-config", "--no-session-persistence"):
        assert words.count(flag) == 1
    assert words[words.index("--tools") + 1] == "" and ("opus" in words) == ("opus" in line)
    assert seen["variables"]["CLAUDE_CODE_DISABLE_ATTACHMENTS"] == "1"
    assert "ANTHROPIC_API_KEY" not in seen["variables"]


@pytest.mark.parametrize("line", ["codex", "codex -m small", CODEX_LINE])
def test_codex_gets_no_shell_connector_hook_or_key(start, line):
    seen = start(line)
    words = seen["words"]
    assert (words[0], words[-1]) == ("exec", "-")
    features = ("shell_tool", "view_image", "apps", "plugins", "multi_agent", "hooks")
    for word in ("--ignore-user-config", "read-only", *(f"features.{f}=false" for f in features)):
        assert words.count(word) == 1
    assert "CODEX_API_KEY" not in seen["variables"]


def test_ollama_is_shown_no_path_that_it_would_attach(start):
    seen = start("ollama run qwen3:14b", '"See /home/ann/scan.PNG"')
    assert seen["words"] == ["run", "qwen3:14b", "--hidethinking"]
    shown = seen["prompt"].splitlines()[-1]
    assert ".PNG" not in shown and json.loads(shown) == "See /home/ann/scan.PNG"


def test_another_program_keeps_its_line_its_key_and_its_prompt(start):
    seen = start("llm -m claude", '"See @a.png"')
    assert seen["words"] == ["-m", "claude"] and seen["prompt"].endswith('"See @a.png"\n')
    assert seen["variables"]["ANTHROPIC_API_KEY"] == "dummy"
    assert seen["variables"]["CLAUDE_CODE_DISABLE_ATTACHMENTS"] == "1"
