"""What a tool call did, and so how far its result can be trusted."""

import re
import shlex
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from consolidation.transcripts.events import Source
from consolidation.transcripts.memory_paths import MemoryPaths
from consolidation.transcripts.values import decoded, string

_COMMAND_KEYS = ("command", "cmd", "keystrokes")
_PATH_KEYS = {"file_path", "path", "absolute_path", "filePath", "notebook_path", "filename"}
_PATH_KEYS |= {"file", "target_file", "dir_path", "directory", "old_path", "paths", "glob"}
_REPLACED_KEYS = {"old_string", "old_str", "oldText", "old_text", "old_content"}

_MEMORY_TOOL = re.compile(
    r"^(?:bio|memory|mcp__dream__.*|dream(?:__|\.).*|mcp__memory__.*|conversation_search"
    r"|recent_chats|(?:core_|archival_)?memory_(?:search|get|read|write|append|insert|replace"
    r"|rethink|store|recall|forget|save|add|update|delete|user_edits|apply_patch)"
    r"|(?:save|add|update|delete|search|read|write|get|recall)_memor(?:y|ies))$"
    # Our own tools, under whatever name the server was given.
    r"|[_./:-](?:search_memory|read_memory|get_memory_context|save_memory_note)$"
    r"|^(?:get_memory_context|save_memory_note)$"
)
_WRITING = re.compile(
    r"write|edit|replace|create|insert|append|patch|save|store|add|update|delete|rename|remember"
    r"|rethink|forget|^bio$"
)
_WEB_TOOL = re.compile(
    r"web_?(?:fetch|search)|search_?web|(?:^|_)(?:fetch|fetch_url|url_fetch|read_url|open_url)$"
    r"|^web(?:\.|$)|browse|tavily|firecrawl|perplexity|context7|(?:brave|google|bing|exa)_+search"
)
_AGENT_TOOL = re.compile(
    r"(?:task|agent|subagent|think|sendmessage|agentoutputtool|delegate\w*|codebase_investigator"
    r"|(?:spawn|wait|close|resume|invoke)_agent|wait|sessions_(?:spawn|send)|todowrite|write_todos"
    r"|update_plan|task(?:create|update|list|get)|exitplanmode|artifacts|canmore\..*)"
)
_HARNESS_TOOLS = {"skill", "activate_skill", "toolsearch", "slashcommand", "sessions_history"}
_EDITORS = re.compile(r"edit|write|replace|patch|create_file")

_STARTS = r"""(?:^|[;&|(`\n{]|\b(?:do|then|xargs|-l?c|cmd"?:))\s*["']?"""
_RUNNERS = (
    r"(?:\w+=\S*\s+|(?:sudo|time|nice|env|timeout \S+|uvx?|pipx|poetry|run|python\S* -m)\s+)*"
)
_OUR_COMMAND = re.compile(rf"{_STARTS}{_RUNNERS}(?:[\w.~/-]*/)?(?:dream|consolidation)\s+[a-z-]")
_FETCHES = re.compile(r"(?:curl|wget|lynx|w3m|httpie|Invoke-WebRequest)\s([^|;\n]*)")
_HOST = re.compile(r"://(?:[^\s/@]*@)?(\[[^\]]*\]|[^\s/:\"'?)]+)")
_BARE_HOST = re.compile(r"""(?:^|\s)["']?((?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|ai|sh|co))\b""")
_LOCAL = re.compile(
    r"[^.]*|\[::1?\]|(?:127|10|0|192\.168|172\.(?:1[6-9]|2\d|3[01]))(?:\.\d+)+"
    r"|.*\.(?:localhost|local|internal|test)"
)
_SHELL_WORD = re.compile(r"""[^\s"'`;|&<>()=,]+""")
_QUOTED = re.compile(r""""([^"\n]*/[^"\n]*)"|'([^'\n]*/[^'\n]*)'""")
_SHELL_WRITES = re.compile(r"(?<![\w-])(?:tee|rm|mv|cp|touch|sed -i|perl -p?i|apply_patch)\b")
_PATCHED = re.compile(r"\*\*\* (?:Add|Update|Delete) File: ([^\n]+?)(?:\n|\\n|$)")


class Call(NamedTuple):
    tool: str
    text: str
    result: Source
    """The source that its result gets."""
    memory_use: str = ""
    memory_path: str = ""


def describe_call(tool: str, arguments: Any, cwd: str, memory: MemoryPaths) -> Call:
    """The call as readable text, with what it touches."""
    arguments, name, source = decoded(arguments), tool.lower(), _usual_source(tool)
    fields = arguments if isinstance(arguments, dict) else {}
    paths = [path for key in fields if key in _PATH_KEYS for path in _strings(fields[key])]
    if source is None:
        use = _memory_use(name, fields)
        return Call(tool, _written(arguments), Source.INJECTED, use, next(iter(paths), ""))
    command = "" if paths and _EDITORS.search(name) else _command(arguments)
    text = command or _readable(arguments)
    cwd = string(fields.get("workdir")) or cwd
    if patched := not paths and "*** " in text and _PATCHED.findall(text):
        if path := memory.first(patched, cwd):
            return Call(tool, re.sub(r"(?m)^-.*\n|^\+", "", text), Source.INJECTED, "write", path)
        return Call(tool, text, source)
    if command and source is Source.TOOL:
        return _shell_call(tool, command, cwd, memory)
    if path := memory.first(paths, cwd):
        return Call(tool, _written(arguments), Source.INJECTED, _memory_use(name, fields), path)
    if "url" in fields and _is_remote(_HOST.findall(string(fields["url"]))):
        source = Source.EXTERNAL
    return Call(tool, text, source)


def _memory_use(name: str, fields: dict[str, Any]) -> str:
    """`write` or `read`. Editors with many verbs give theirs as `command`."""
    verb = string(fields.get("command")) or re.split(r"__|[./:]", name)[-1]
    return "write" if _WRITING.search(verb) else "read"


@lru_cache(maxsize=1024)
def _usual_source(tool: str) -> Source | None:
    """The source of a tool's results, going by its name. None for a tool that keeps memory."""
    name = tool.lower()
    if _MEMORY_TOOL.search(name):
        return None
    if _WEB_TOOL.search(name):
        return Source.EXTERNAL
    if _AGENT_TOOL.fullmatch(name):
        return Source.ASSISTANT
    return Source.INJECTED if name in _HARNESS_TOOLS else Source.TOOL


def _shell_call(tool: str, command: str, cwd: str, memory: MemoryPaths) -> Call:
    if memory.may_occur_in(command, cwd):
        quoted = [double or single for double, single in _QUOTED.findall(command)]
        words = _SHELL_WORD.findall(command)
        if path := memory.first([*words, *quoted], cwd):
            redirected = re.search(rf""">\s*["']?{re.escape(path)}""", command)
            use = "write" if redirected or _SHELL_WRITES.search(command) else "read"
            return Call(tool, command, Source.INJECTED, use, path)
    if ("dream" in command or "consolidation" in command) and _OUR_COMMAND.search(command):
        return Call(tool, command, Source.INJECTED, "read")
    for fetched in _FETCHES.findall(command.replace("\\\n", " ")):
        hosts = _HOST.findall(fetched) or _BARE_HOST.findall(fetched) or _HOST.findall(command)
        if _is_remote(hosts):
            return Call(tool, command, Source.EXTERNAL)
    return Call(tool, command, Source.TOOL)


def _is_remote(hosts: list[str]) -> bool:
    return any(not _LOCAL.fullmatch(host.lower()) for host in hosts)


def _strings(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item]


def _command(arguments: Any) -> str:
    """The shell command or script that the call runs, as typed."""
    if not isinstance(arguments, dict):
        return string(arguments)
    for key in _COMMAND_KEYS:
        if key in arguments and (words := _strings(arguments[key])):
            wrapped = len(words) == 3 and words[1] in ("-c", "-lc")
            return words[-1] if len(words) == 1 or wrapped else shlex.join(words)
    return ""


def _readable(value: Any) -> str:
    """Arguments a line each. Strings are not escaped, and a long one starts on its own line."""
    if isinstance(value, str) or value is None:
        return value or ""
    if isinstance(value, dict):
        parts = zip(value, map(_readable, value.values()), strict=True)
        return "\n".join([f"{k}:\n{v}" if "\n" in v else f"{k}: {v}" for k, v in parts])
    if isinstance(value, list):
        return "\n".join(map(_readable, value))
    return orjson.dumps(value).decode()


def _written(arguments: Any) -> str:
    """A memory call's arguments without the text that it replaced, which it did not write."""

    def kept(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: kept(item) for key, item in value.items() if key not in _REPLACED_KEYS}
        return [kept(item) for item in value] if isinstance(value, list) else value

    return _readable(kept(arguments))
