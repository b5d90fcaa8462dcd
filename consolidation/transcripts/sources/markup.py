"""Separate a person's words from the markup that the harness adds to their messages.

The harness is the program that runs the agent. It sends its own text under the role `user` too.
"""

import re
from collections.abc import Iterator

from consolidation.text.pasted import split_pasted
from consolidation.transcripts.events import Source

Piece = tuple[Source, str]

_INJECTED_TAGS = """
    system-reminder system_reminder command-name command-message command-contents
    local-command-stdout local-command-stderr local-command-caveat ide_opened_file ide_selection
    ide_diagnostics task-notification bash-notification user-prompt-submit-hook session-start-hook
    post-tool-use-hook teammate-message agent-message cross-session-message scheduled-task tick
    user_instructions environment_context environment_details turn_aborted subagent_notification
    skill user_shell_command hook_prompt user_action goal_context codex_internal_context
    recommended_plugins session_context hook_context loaded_context state_snapshot
    active_memory_plugin relevant-memories relevant_memories memory memories memory_context
    memory-context user_memories current_datetime system_notification info-msg turn-context
"""
_TAGS = dict.fromkeys(_INJECTED_TAGS.split(), Source.INJECTED) | {
    "command-args": Source.USER,
    "bash-input": Source.USER,
    "user-memory-input": Source.USER,
    "bash-stdout": Source.INJECTED,
    "bash-stderr": Source.INJECTED,
    "document": Source.EXTERNAL,
    "documents": Source.EXTERNAL,
    "pasted_content": Source.EXTERNAL,
    "email": Source.EXTERNAL,
    "channel": Source.EXTERNAL,
    "file_content": Source.EXTERNAL,
    "url_content": Source.EXTERNAL,
}
_OPENING = re.compile(rf"<({'|'.join(_TAGS)})(?:\s[^<>]{{0,500}})?>")
_REMINDER = re.compile(r"<(system-reminder)>")
_WHOLLY_INJECTED = re.compile(
    r"""\s*(?: \[Request\ interrupted\ by\ user | \#\ AGENTS\.md\ instructions
      | Caveat:\ The\ messages\ below\ were\ generated
      | This\ session\ is\ being\ continued\ from\ a\ previous\ conversation
      | Another\ language\ model\ started\ to\ solve | Base\ directory\ for\ this\ skill:
      | (?:Stop|SubagentStop|\w+ToolUse\S*)\ hook\ feedback: | </?image(?:\ [^<>]*)?>\s*$
      | \[Image:\ (?:source|original) | \[cron: | I\ ran\ the\ following\ shell\ command:
      | This\ is\ the\ Gemini\ CLI\.\ We\ are\ setting\ up | System:\ Please\ continue\.
      | Implement\ the\ following\ plan: | PLEASE\ IMPLEMENT\ THIS\ PLAN:
      | You\ are\ picking\ up\ work\ from\ a\ previous\ AI
      | Here\ are\ the\ answers\ the\ other\ agent\ provided )""",
    re.VERBOSE,
)


def split_prompt(text: str) -> Iterator[Piece]:
    """Yield the parts of a message with the role `user` in order, each with its real source."""
    if _WHOLLY_INJECTED.match(text):
        yield Source.INJECTED, text
        return
    for source, part in _split(text, _OPENING, Source.USER):
        if source is Source.USER:
            for piece, is_pasted in split_pasted(part):
                yield Source.EXTERNAL if is_pasted else Source.USER, piece
        else:
            yield source, part


def split_result(text: str) -> tuple[str, list[Piece]]:
    """Return a tool's output, and the reminders that the harness put into it."""
    if "<system-reminder>" not in text:
        return text, []
    pieces = list(_split(text, _REMINDER, Source.TOOL))
    output = "\n".join(part for source, part in pieces if source is Source.TOOL)
    return output, [piece for piece in pieces if piece[0] is not Source.TOOL]


def _split(text: str, opening: re.Pattern[str], outside: Source) -> Iterator[Piece]:
    """Yield the text inside each tag with the source of that tag, and the rest as `outside`."""
    done, unclosed = 0, set()
    for tag in opening.finditer(text):
        name, start = tag[1], tag.start()
        if start < done or name in unclosed or text[start - 1 : start] == "`":
            continue
        end = text.find(f"</{name}>", tag.end())
        if end < 0:
            unclosed.add(name)
            if start > done and text[start - 1] != "\n":
                continue  # Mentioned in a sentence. One that opens a line was cut short.
            end = len(text)
        if before := text[done:start].strip():
            yield outside, before
        if inner := text[tag.end() : end].strip():
            yield _TAGS[name], inner
        done = end + len(name) + 3
    if rest := (text[done:].strip() if done else text):
        yield outside, rest
