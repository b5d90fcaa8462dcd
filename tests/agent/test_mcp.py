"""`dream mcp`, through the SDK's own client."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

import consolidation
from consolidation.api.agent.mcp_server import mcp_server
from tests.support.files import snapshot, write_note
from tests.support.project import configure


def call(server, *calls):
    async def session():
        async with Client(server) as client:
            results = [await client.call_tool(name, given) for name, given in calls]
        return [(result.is_error, result.content[0].text) for result in results]

    return asyncio.run(session())


def test_the_command_searches_reads_saves_and_gives_context(project, home):
    configure(project, home)
    write_note(project, "review-days", "Reviews are done on Mondays.")
    consolidation.run(project.with_options(apply="all"))
    program = StdioServerParameters(
        command=sys.executable, args=["-m", "consolidation", "mcp"], env=dict(os.environ)
    )
    errors, (found, note, page, saved, context) = zip(
        *call(
            program,
            ("search_memory", {"query": "staging port", "layer": "notes"}),
            ("read_memory", {"path": "staging.md"}),
            ("read_memory", {"path": "wiki/reviews.md"}),
            ("save_memory_note", {"title": "Deploy day", "text": "Deploys happen on Tuesdays."}),
            ("get_memory_context", {"task": "when do deploys happen"}),
        ),
        strict=True,
    )
    assert not any(errors)
    assert found.startswith("[notes] staging.md")
    assert "ro_user" in note
    assert "approvals" in page
    assert saved == "Saved as deploy-day.md."
    assert context.index("[staging](staging.md)") < context.index("Deploys happen on Tuesdays.")
    added = consolidation.list_changes(project)[-1]
    assert (added.kind, added.status, added.engine) == ("add", "applied", "agent")


def test_a_bad_call_is_explained_and_changes_nothing(project, tmp_path):
    (tmp_path / "outside.md").write_text("Private.")
    before = snapshot(project.memory)
    results = call(
        mcp_server(project),
        ("read_memory", {"path": "../outside.md"}),
        ("read_memory", {"path": str(tmp_path / "outside.md")}),
        ("read_memory", {"path": "missing.md"}),
        ("save_memory_note", {"text": "The key is sk-ant-api03-" + "a1B2" * 12}),
        ("save_memory_note", {"text": " "}),
    )
    causes = ["inside the memory", "inside the memory", "no note", "secret", "no text"]
    assert [
        error and cause in text for (error, text), cause in zip(results, causes, strict=True)
    ] == [True] * 5
    assert snapshot(project.memory) == before


def test_a_title_never_leads_out_or_overwrites_and_a_repeat_adds_nothing(project):
    saves = [("../../x", "One."), ("staging", "Two."), ("MEMORY", "Three."), ("again", "One.")]
    results = call(
        mcp_server(project), *(("save_memory_note", {"title": t, "text": x}) for t, x in saves)
    )
    names = ["x.md", "staging-2.md", "memory-notes.md", "x.md"]
    assert [text for _, text in results] == [f"Saved as {name}." for name in names]
