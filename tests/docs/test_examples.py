"""The manual's examples run as they are printed."""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from mcp import Client, StdioServerParameters

import consolidation
from tests.support.model_server import ModelServer, Say
from tests.support.project import REPLACED, configure

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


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
    entry = json.loads(blocks("live.md", "json")[0])["mcpServers"]["dream"]

    async def tools():
        async with Client(StdioServerParameters(**entry, env=dict(os.environ))) as client:
            return {tool.name for tool in (await client.list_tools()).tools}

    listed = re.findall(r"^\| `(\w+)` \|", (DOCS / "live.md").read_text(), re.MULTILINE)
    assert asyncio.run(tools()) == set(listed)


def test_the_hook_example_reports_pending_corrections(installed, home):
    consolidation.run(installed)
    (entry,) = json.loads(blocks("live.md", "json")[1])["hooks"]["SessionStart"][0]["hooks"]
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
    exec(blocks("live.md", "python")[0], example)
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
