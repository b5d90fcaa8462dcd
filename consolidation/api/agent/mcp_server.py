"""Serve a scope's memory over the Model Context Protocol.

The tools' docstrings and descriptions are sent to the agent's model.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from importlib.metadata import version
from typing import Annotated, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from consolidation.api.about import about
from consolidation.api.agent.context import context
from consolidation.api.agent.live_memory import LiveMemory
from consolidation.api.agent.pending import corrections_of, corrections_section, pending_corrections
from consolidation.api.search import Hit, Layer, search_memory
from consolidation.errors import DreamError
from consolidation.scope import Scope

_PURPOSE = (
    "Memory that lasts from one session to the next: notes on the user's preferences, decisions "
    "and tested rules, a wiki that groups them by subject, and the transcripts of past sessions. "
    "A nightly job checks the notes against the project and those transcripts."
)
_LONGEST_HIT = 1200
_MOST_LINES = 40
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)


def mcp_server(scope: Scope) -> MCPServer[None]:
    """Build the server. It counts as one session when the use of notes is counted."""
    server: MCPServer[None] = MCPServer(
        "dream", instructions=_PURPOSE, version=version("agent-dreaming"), log_level="WARNING"
    )
    live = LiveMemory(scope)

    @server.tool("search_memory", annotations=_READS, structured_output=False)
    def search(
        query: Annotated[str, Field(description="Words, a question, a path or an error message.")],
        layer: Annotated[Layer | None, Field(description="One layer. Otherwise all.")] = None,
        limit: Annotated[int, Field(ge=1, le=50, description="The most results.")] = 8,
    ) -> str:
        """Find notes, wiki pages and turns of past sessions, by keywords and by meaning."""
        with _as_tool_error():
            hits = search_memory(scope, query, layer=layer, limit=limit)
        return "\n\n".join(map(_hit_text, hits)) or "Nothing was found."

    @server.tool(annotations=_READS, structured_output=False)
    def read_memory(
        path: Annotated[str, Field(description="Relative to the memory folder, or a note's id.")],
    ) -> str:
        """The whole text of a note or a wiki page."""
        with _as_tool_error():
            text = live.read(path)
            pending = corrections_section(corrections_of(text, pending_corrections(scope)))
        return f"{text}\n{pending}" if pending else text

    @server.tool(annotations=_READS, structured_output=False)
    def get_memory_context(
        task: Annotated[str, Field(description="What the work is about.")] = "",
        budget: Annotated[int | None, Field(ge=1, description="The most tokens.")] = None,
        files: Annotated[
            list[str] | None, Field(description="Paths that the work touches.")
        ] = None,
    ) -> str:
        """The short list of what matters most, then the notes, pages and past turns for a task."""
        with _as_tool_error():
            found = context(scope, task, budget, files=files or ())
        return found.text or "Memory holds nothing for this yet."

    @server.tool("about", annotations=_READS, structured_output=False)
    def about_thing(
        name: Annotated[str, Field(description="A file, a code name, a person or a service.")],
        as_of: Annotated[date | None, Field(description="What held on that day.")] = None,
    ) -> str:
        """What the notes say of one thing, since when, what it relates to, and what has changed."""
        with _as_tool_error():
            found = about(scope, name, as_of)
        sections = (_section_text(heading, lines) for heading, lines in found.sections().items())
        return "\n\n".join(sections) or found.nothing_known

    @server.tool(annotations=_ADDS, structured_output=False)
    def save_memory_note(
        text: Annotated[str, Field(description="The note, in Markdown. Secrets are refused.")],
        title: Annotated[str, Field(description="A few words, which name its file.")] = "",
        type: Annotated[
            Literal["user", "feedback", "project", "reference"],
            Field(description="About the user, their guidance, the work, or where things are."),
        ] = "project",
    ) -> str:
        """Keep something for later sessions as a new note. The user can see it and undo it."""
        with _as_tool_error():
            return f"Saved as {live.save_note(title, text, type)}."

    return server


@contextmanager
def _as_tool_error() -> Iterator[None]:
    try:
        yield
    except (DreamError, OSError) as error:
        raise ToolError(str(error)) from None


def _section_text(heading: str, lines: list[str]) -> str:
    left = len(lines) - _MOST_LINES
    more = [f"{left:,} more. A narrower name or `search_memory` finds them."] if left > 0 else []
    return "\n- ".join([f"{heading}:", *lines[:_MOST_LINES], *more])


def _hit_text(hit: Hit) -> str:
    place = hit.note or hit.path or f"{hit.source} in session {hit.session}"
    text = hit.text if len(hit.text) <= _LONGEST_HIT else f"{hit.text[:_LONGEST_HIT]} [...]"
    corrections = corrections_section(hit.corrections)
    return f"[{hit.layer}] {place}, {hit.time:%Y-%m-%d}\n{text}\n{corrections}".rstrip()
