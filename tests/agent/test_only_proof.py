"""The agent is told only what is proved or accepted (rule 16)."""

import asyncio

import pytest
from mcp import Client

from consolidation import apply, inbox, reject, run
from consolidation.api.agent.mcp_server import mcp_server
from tests.support.files import snapshot, user, write_note, write_session
from tests.support.project import configure

SAYS = "says “Staging Postgres listens on port 5432.”; now “Staging Postgres listens on port 6543.”"


def told(scope, dream, topic):
    async def tools():
        async with Client(mcp_server(scope)) as client:
            calls = {
                "search_memory": {"query": topic, "layer": "notes"},
                "read_memory": {"path": f"{topic}.md"},
                "get_memory_context": {"task": topic},
            }
            return [(await client.call_tool(*call)).content[0].text for call in calls.items()]

    hook = dream("hook")
    said = hook.json["hookSpecificOutput"]["additionalContext"] if hook.out else ""
    printed = [dream(*words).out for words in (["context"], ["search", topic, "--layer", "notes"])]
    return [said, *printed, *asyncio.run(tools())]


def test_a_pending_correction_is_shown_with_its_new_value_everywhere(project, dream, home):
    configure(project, home)
    run(project)
    assert [text for text in told(project, dream, "staging") if SAYS not in text] == []


@pytest.mark.parametrize("listed", [True, False])
def test_an_unreviewed_flag_changes_nothing_that_the_agent_sees(scope, dream, home, listed):
    scope = scope.with_options(meaning=False, apply="all")
    configure(scope, home)
    write_note(scope, "bins", "The bins are collected on Tuesday.")
    if not listed:
        (scope.memory / "MEMORY.md").unlink()
    write_session(scope, "a", user("The bins are collected on Friday over Diwali, not Tuesday."))
    run(scope)
    (flag,) = inbox(scope)
    seen = told(scope, dream, "bins"), snapshot(scope.memory)
    reject(scope, [flag.id])
    run(scope)
    assert (told(scope, dream, "bins"), snapshot(scope.memory)) == seen
    apply(scope, [flag.id])
    assert "doubt" in dream("context", "bins").out
