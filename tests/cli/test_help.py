"""`dream --help` is quick, leads with what most people need, and reads as plain sentences."""

import re
import subprocess
import sys

import typer.main

from consolidation.cli import app

COMMANDS = typer.main.get_command(app).commands


def test_help_imports_no_heavy_library():
    code = (
        "import sys\nfrom consolidation.cli import main\n"
        "try:\n    main(['--help'])\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "undo" in done.stdout
    heavy = {"prefect", "anthropic", "duckdb", "fastembed", "mcp", "numpy", "pydantic"}
    assert not heavy & set(done.stderr.split())


def test_help_leads_with_a_few_commands_and_lists_each_once_under_a_heading(dream):
    _, *groups = re.split(r"(?m)^[A-Z][a-z ]+:\n", dream("--help").out.partition("Options:")[2])
    first, *others = (re.findall(r"(?m)^  (\w+)", group) for group in groups)
    assert first == ["demo", "check", "init", "run", "review", "status"]
    assert sorted(name for group in (first, *others) for name in group) == sorted(COMMANDS)


def test_no_help_screen_shows_bool(dream):
    screens = [dream("--help").out, *(dream(name, "--help").out for name in COMMANDS)]
    assert all("--help" in screen for screen in screens)
    assert [screen for screen in screens if "<bool>" in screen] == []


def test_every_command_and_flag_is_explained_in_sentences():
    texts = [part.help for command in COMMANDS.values() for part in (command, *command.params)]
    assert [text for text in texts if not re.fullmatch(r"[A-Z].*\.", text or "", re.DOTALL)] == []
