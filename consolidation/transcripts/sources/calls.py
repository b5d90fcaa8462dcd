"""Work out what a tool call did, and so how far its result can be trusted.

The tool's name sets the most trust that it can have, and an unknown tool is `external`.
"""

import re
import shlex
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from consolidation.options import Options
from consolidation.transcripts.events import Source
from consolidation.transcripts.sources import third_party
from consolidation.transcripts.sources.memory_paths import MemoryPaths
from consolidation.transcripts.values import decoded, record, records, string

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

_COMMAND_KEYS = ("command", "cmd", "keystrokes", "CommandLine", "commands")
_PATH_KEYS = {"file_path", "path", "absolute_path", "filePath", "notebook_path", "filename"}
_PATH_KEYS |= {"file", "target_file", "dir_path", "directory", "old_path", "paths", "glob"}
_PATH_KEYS |= {"AbsolutePath", "TargetFile", "DirectoryPath", "SearchPath", "targetFile"}
_PATH_KEYS |= {"file_paths", "files", "relativeWorkspacePath", "target_directory"}
_REPLACED_KEYS = {"old_string", "old_str", "oldText", "old_text", "old_content"}

_WRITING = re.compile(
    r"write|edit|replace|create|insert|append|patch|save|store|add|update|delete|rename|remember"
    r"|rethink|forget|^bio$"
)
_FILE_READER = re.compile(r"(?:read|view|open|cat)(?:_?file)?")
_EDITORS = re.compile(r"edit|write|replace|patch|create_file")

_STARTS = r"""(?:^|[;&|(`\n{]|\b(?:do|then|xargs|-l?c|cmd"?:))\s*["']?"""
_RUNNERS = (
    r"(?:\w+=\S*\s+|(?:sudo|time|nice|env|timeout \S+|uvx?|pipx|poetry|run|python\S* -m)\s+)*"
)
_OUR_COMMAND = re.compile(rf"{_STARTS}{_RUNNERS}(?:[\w.~/-]*/)?(?:dream|consolidation)\s+[a-z-]")
_SHELL_WORD = re.compile(r"""[^\s"'`;|&<>()=,]+""")
_QUOTED = re.compile(r""""([^"\n]*/[^"\n]*)"|'([^'\n]*/[^'\n]*)'""")
_SHELL_WRITES = re.compile(r"(?<![\w-])(?:tee|rm|mv|cp|touch|sed -i|perl -p?i|apply_patch)\b")
_PATCHED = re.compile(r"\*\*\* (?:Add|Update|Delete) File: ([^\n]+?)(?:\n|\\n|$)")


class ToolCall(NamedTuple):
    text: str
    """The command as typed, or else the arguments, a line each."""
    result_source: Source
    memory_use: str = ""
    memory_path: str = ""
    downloads: tuple[str, ...] = ()
    """Hashes of the paths at which it saves a third party's text."""


def describe_call(
    tool: str,
    arguments: Any,
    cwd: str,
    memory: MemoryPaths,
    options: Options,
    fetched: Collection[str] = (),
) -> ToolCall:
    """Return the call's text and the source of its result. `fetched` has earlier downloads.

    A result is `injected` if the call touched memory, and `external` if it brought in what others
    wrote. Otherwise the tool's name decides.
    """
    arguments, name, source = decoded(arguments), tool.lower(), source_by_name(tool, options)
    fields = record(arguments)
    paths = [path for key in fields if key in _PATH_KEYS for path in _paths(fields[key])]
    if source is None:
        return _memory_call(name, arguments, paths[0] if paths else "")
    command = "" if paths and _EDITORS.search(name) else _command(arguments)
    text = command or _readable(arguments)
    folder = string(fields.get("workdir") or fields.get("Cwd")) or cwd
    if patched := not paths and "*** " in text and _PATCHED.findall(text):
        if path := memory.first(patched, folder):
            return ToolCall(re.sub(r"(?m)^-.*\n|^\+", "", text), Source.INJECTED, "write", path)
        return ToolCall(text, source)
    if command and source in (Source.TOOL, Source.EXTERNAL):
        if call := _memory_command(command, folder, memory):
            return call
    elif path := memory.first(paths, folder):
        return _memory_call(name, arguments, path)
    if source is not Source.TOOL:
        return ToolCall(text, source)
    script = command or string(fields.get("code"))
    if script and _FILE_READER.fullmatch(name):  # A reader's only argument is a path.
        paths, script = [script], ""
    addresses = " ".join([string(fields.get("url")), *paths])
    external = (
        bool(script and third_party.brings_third_party(script, folder, fetched))
        or any(third_party.is_third_party(path, folder, fetched) for path in paths)
        or (third_party.is_remote(addresses) and not is_named(tool, options.trusted_tools))
    )
    saved = tuple(third_party.downloads(script, folder, external=external))
    return ToolCall(text, Source.EXTERNAL if external else Source.TOOL, downloads=saved)


def stored_source(tool: str, call: str, cwd: str, source: Source, *, options: Options) -> Source:
    """Return the source of a stored result under these settings, going by its call's text."""
    named = source_by_name(tool, options)
    if named is not Source.TOOL:
        return named or Source.INJECTED
    if source is Source.EXTERNAL and not (
        is_named(tool, options.trusted_tools) and source_by_name(tool, Options()) is Source.EXTERNAL
    ):
        return source  # Only the start of the call is stored, and the rest may have been the cause.
    arguments = dict(re.findall(r"(?m)^(\w+): (.*)$", call)) or call
    result = describe_call(tool, arguments, cwd, MemoryPaths(), options).result_source
    return Source.TOOL if result is Source.TOOL else Source.EXTERNAL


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


def _memory_call(name: str, arguments: Any, path: str) -> ToolCall:
    """Describe a call that reads or writes memory. Some editors give their verb as `command`."""
    verb = string(record(arguments).get("command")) or re.split(r"__|[./:]", name)[-1]
    use = "write" if _WRITING.search(verb) else "read"
    return ToolCall(_readable(_without_replaced(arguments)), Source.INJECTED, use, path)


def _memory_command(command: str, cwd: str, memory: MemoryPaths) -> ToolCall | None:
    """Describe a shell command that names memory or runs dream. None for any other."""
    if memory.may_occur_in(command, cwd):
        quoted = [double or single for double, single in _QUOTED.findall(command)]
        words = _SHELL_WORD.findall(command)
        if path := memory.first([*words, *quoted], cwd):
            redirected = re.search(rf""">\s*["']?{re.escape(path)}""", command)
            use = "write" if redirected or _SHELL_WRITES.search(command) else "read"
            return ToolCall(command, Source.INJECTED, use, path)
    if ("dream" in command or "consolidation" in command) and _OUR_COMMAND.search(command):
        return ToolCall(command, Source.INJECTED, "read")
    return None


def _paths(value: Any) -> list[str]:
    return _strings(value) + [string(item.get("path")) for item in records(value)]


def _strings(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item]


def _command(arguments: Any) -> str:
    """Return the shell command or script that the call runs, as typed."""
    if not isinstance(arguments, dict):
        return string(arguments)
    for key in _COMMAND_KEYS:
        if key in arguments and (words := _strings(arguments[key])):
            if key == "commands":
                return "\n".join(words)
            wrapped = len(words) == 3 and words[1] in ("-c", "-lc")
            return words[-1] if len(words) == 1 or wrapped else shlex.join(words)
    return ""


def _readable(value: Any) -> str:
    """Return arguments as text, a line each. A string of many lines starts on its own line."""
    if isinstance(value, str) or value is None:
        return value or ""
    if isinstance(value, dict):
        parts = zip(value, map(_readable, value.values()), strict=True)
        return "\n".join([f"{k}:\n{v}" if "\n" in v else f"{k}: {v}" for k, v in parts])
    if isinstance(value, list):
        return "\n".join(map(_readable, value))
    return orjson.dumps(value).decode()


def _without_replaced(value: Any) -> Any:
    """Return a memory call's arguments without the old text, which the call did not write."""
    if isinstance(value, dict):
        return {k: _without_replaced(item) for k, item in value.items() if k not in _REPLACED_KEYS}
    return list(map(_without_replaced, value)) if isinstance(value, list) else value
