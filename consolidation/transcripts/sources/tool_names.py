"""Tell from a tool's name how far its results can be trusted. An unknown tool is `external`."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from consolidation.options import Options
from consolidation.transcripts.events import Source

_MEMORY_TOOL = re.compile(
    r"^(?:bio|memory|mcp__dream__.*|dream(?:__|\.).*|(?:mcp__)?memory__.*|conversation_search"
    r"|recent_chats|(?:core_|archival_)?memory_(?:search|get|read|write|append|insert|replace"
    r"|rethink|store|recall|forget|save|add|update|delete|user_edits|apply_patch)"
    r"|(?:save|store|add|update|delete|search|read|write|get|recall)_memor(?:y|ies))$"
    # The tools of dream's MCP server, under whatever name the server was given.
    r"|[_./:-](?:search_memory|read_memory|get_memory_context|save_memory_note)$"
    r"|^(?:get_memory_context|save_memory_note)$"
)
_AGENT_TOOL = re.compile(
    r"(?:task|agent|subagent|think|sendmessage|agentoutputtool|delegate\w*|codebase_investigator"
    r"|(?:spawn|wait|close|resume|invoke|read)_(?:sub)?agent|wait|sessions_(?:spawn|send)|todowrite"
    r"|write_todos|update_plan|task(?:create|update|list|get)|exitplanmode|artifacts|canmore\..*)"
)
_HARNESS_TOOLS = {"skill", "activate_skill", "skill_view", "load_skill", "toolsearch"}
_HARNESS_TOOLS |= {"slashcommand", "sessions_history", "session_search"}

_HOST_PREFIX = re.compile(
    r"^(?:functions\.|container\.|default_api:|developer__|mcp__(?:filesystem|ide|acp)__)"
)
_OWN_TOOL = re.compile(
    r"""(?: (?:run|exec|execute|local|read|write|kill|stop)? (?:in)?
            (?: bash|z?sh|shell|powershell|terminal|commands?|cmd|i?python|code|sql|tests? )
            (?: command|cmd|output|status|cell|execution|interpreter )?
          | exec|process|writestdin|taskoutput|jsrepl|(?:bash|texteditor)codeexecution
          | (?: read|view|open|write|create|edit|multiedit|notebook(?:read|edit)|replace|insert
              | delete|move|find|list|glob|grep )
            (?: (?:to|in|many|multiple|text)? files? (?:content)? | dir(?:ectory)? )?
          | (?:str|search)replace (?:editor|basededittool)? | (?:text)?editor | (?:apply)?patch
          | multireplacefilecontent | cat|ls|rg|tree|lsp|(?:get|read)(?:diagnostics|lints)
          | (?:grep|ripgrepraw|globfile|codebase)search | search(?:files|filecontent|dir|codebase)
          | findbyname
        ) (?:v\d)?""",
    re.VERBOSE,
)


def source_by_name(tool: str, options: Options) -> Source | None:
    """Return the most trusted source that a tool's results can have. None for a memory tool."""
    if is_named(tool, options.memory_tools):
        return None
    if is_named(tool, options.external_tools):
        return Source.EXTERNAL
    usual = _built_in(tool.lower())
    trusted = usual is Source.EXTERNAL and is_named(tool, options.trusted_tools)
    return Source.TOOL if trusted else usual


def is_named(tool: str, patterns: tuple[str, ...]) -> bool:
    """Return whether the tool matches one of the glob patterns of a setting."""
    return bool(patterns) and any(fnmatchcase(tool.lower(), p.lower()) for p in patterns)


@lru_cache(maxsize=1024)
def _built_in(name: str) -> Source | None:
    if _MEMORY_TOOL.search(name):
        return None
    if _AGENT_TOOL.fullmatch(name):
        return Source.ASSISTANT
    if name in _HARNESS_TOOLS:
        return Source.INJECTED
    own = _OWN_TOOL.fullmatch(_HOST_PREFIX.sub("", name).replace("_", ""))
    return Source.TOOL if own else Source.EXTERNAL
