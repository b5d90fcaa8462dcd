"""The manual's examples run as they are printed."""

import asyncio
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from mcp import Client, StdioServerParameters

import consolidation
from tests.support.files import write_note
from tests.support.model_server import ModelServer, Say
from tests.support.project import REPLACED, about, configure
from tests.support.repository import Repo

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def follow(dream, commands):
    """Run each line, and return what they printed together."""
    lines = [shlex.split(line, comments=True)[1:] for line in commands.splitlines()]
    done = [dream(*line) for line in lines]
    assert [(each.status, each.err) for each in done if each.status] == []
    return "".join(each.out for each in done)


@pytest.fixture
def installed(project, home, monkeypatch):
    """`dream` is on the path, and the project is its scope `shop`."""
    configure(project, home)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return project


def test_the_python_example_applies_the_user_s_corrections(installed, capsys):
    exec(blocks("python.md", "python")[0], {})
    assert "port 6543" in capsys.readouterr().out.rpartition("staging.md")[2]


def test_the_sql_example_lists_the_corrections(installed, dream):
    dream("run", "--apply", "all")
    dream("export")
    rows = duckdb.connect().execute(blocks("schema.md", "sql")[0]).fetchall()
    assert [(row[0], row[3]) for row in rows] == [("fees.md", "user"), ("staging.md", "user")]


def test_the_mcp_example_starts_a_server_with_the_listed_tools(installed):
    entry = json.loads(blocks("agents.md", "json")[1])["mcpServers"]["dream"]

    async def tools():
        async with Client(StdioServerParameters(**entry, env=dict(os.environ))) as client:
            return {tool.name for tool in (await client.list_tools()).tools}

    listed = re.findall(r"^\| `(\w+)` \|", (DOCS / "agents.md").read_text(), re.MULTILINE)
    assert asyncio.run(tools()) == set(listed)


def test_the_hook_example_reports_pending_corrections(installed, home):
    consolidation.run(installed)
    (entry,) = json.loads(blocks("agents.md", "json")[0])["hooks"]["SessionStart"][0]["hooks"]
    started = json.dumps({"hook_event_name": "SessionStart", "cwd": str(home)})
    said = subprocess.check_output(entry["command"], shell=True, input=started, text=True)
    assert "2 corrections are pending" in json.loads(said)["systemMessage"]


def test_a_session_a_night_then_a_session_that_starts_with_the_corrected_list(scope, monkeypatch):
    noted = "Staging Postgres listens on port 5432."

    def claude(asked):
        if asked.prompt.startswith("Remember"):
            write = {"command": "create", "path": "/memories/staging.md", "file_text": noted}
            return Say(tools=[("memory", write)])
        return "Understood."

    example, scope = {}, scope.with_options(meaning=False, apply="all")
    exec(blocks("agents.md", "python")[0], example)
    with ModelServer(claude) as server:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        example["chat"](scope, f"Remember: {noted}")
        consolidation.run(scope)
        example["chat"](scope, REPLACED)
        assert "5432" in server.requests[-1].system
        consolidation.run(scope)
        example["chat"](scope, "Which port is it?")
    assert "port 6543" in server.requests[-1].system
    assert "5432" not in server.requests[-1].system


def test_the_list_s_commands_pin_a_note(installed, dream):
    dream("run", "--apply", "all")
    follow(dream, blocks("concepts.md", "sh")[0])
    assert re.search(r"staging\.md.*pinned", dream("injected").out, re.IGNORECASE)


def test_context_and_search_find_the_note_on_fees(installed, dream):
    write_note(installed, "errors", "KeyError: 'user_id' means: stop my subscription first.")
    context, search = blocks("agents.md", "sh")
    assert "They round down." in follow(dream, context)
    assert "errors.md" in follow(dream, search)


def test_the_example_of_dream_check_is_its_real_output(dream, tmp_path, monkeypatch):
    rules = "# Shop\n\n- Tax rules are in `shop/tax.py`.\n"
    rules += "- Overdue invoices go through `late_fee()`.\n- Use tabs.\n"
    tax, fees = "RATE = 0.2\n", "def late_fee():\n    return 5\n"
    repo = Repo(tmp_path / "shop")
    repo.commit({"AGENTS.md": rules, "shop/tax.py": tax, "shop/fees.py": fees})
    repo.commit({"shop/tax.py": None, "shop/billing/tax.py": tax})
    monkeypatch.chdir(tmp_path / "shop")
    Path("shop/fees.py").write_text("FEE = 5\n")
    subprocess.run(["git", "add", "."], check=True)
    done = dream("check")
    printed = re.sub(r"commit \w{7}\)", "commit ae8bdef)", f"$ dream check\n{done.out}")
    assert (done.status, printed) == (1, blocks("teams.md", "console")[0])


def test_a_moved_memory_keeps_its_rejections(installed, dream, home):
    dream("run")
    dream("reject", about(consolidation.inbox(installed), "fees.md").id)
    moved = installed.memory.rename(home / "moved")
    settings = home / "dream.toml"
    settings.write_text(settings.read_text().replace(str(installed.memory), str(moved)))
    (rejected,) = dream("changes", "--status", "rejected", "--json").json
    assert rejected["notes"] == ["fees.md"]


def test_the_uninstall_steps_remove_the_wiki_and_keep_the_notes(installed, dream, home):
    write_note(installed, "backups", "Staging Postgres is backed up by `src/payments/fees.py`.")
    dream("run", "--apply", "all")
    assert list(installed.memory.glob("wiki/*.md"))
    notes = {file: file.read_bytes() for file in installed.memory.glob("[a-z]*.md")}

    configure(installed, home, render_wiki="false")
    steps = (DOCS / "setup.md").read_text().partition("To remove the wiki")[2].partition("\n4.")[0]
    follow(dream, "\n".join(re.findall(r"`(dream [^`]*)`", steps)))
    assert list(installed.memory.glob("wiki/*.md")) == []
    assert "wiki" not in (installed.memory / "MEMORY.md").read_text()
    assert {file: file.read_bytes() for file in notes} == notes


def test_a_night_s_correction_becomes_a_commit_on_a_branch(installed, dream, home, monkeypatch):
    repo = home / "shop"
    Repo(repo).commit({"AGENTS.md": "- Staging Postgres listens on port 5432.\n"})
    with (home / "dream.toml").open("a") as settings:
        settings.write(f"\nprojects = ['{repo}']\n")
    (home / ".gitconfig").write_text("[user]\nname = Ann\nemail = ann@example.com\n")
    monkeypatch.chdir(repo)
    dream("run")
    subprocess.run(["bash", "-eo", "pipefail", "-c", blocks("teams.md", "sh")[0]], check=True)
    shared = subprocess.check_output(["git", "show", "correct-instructions:AGENTS.md"], text=True)
    assert shared == "- Staging Postgres listens on port 6543.\n"
