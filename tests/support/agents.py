"""One exchange, as each of the agents with a database or a folder for each session leaves it."""

import json
import re
import sqlite3
from contextlib import closing

import platformdirs
import zstandard

from tests.support.transcripts import ASKED, SEEN, TOLD, at, pi, said, save, text

SECONDS = 1773133200
COMMAND = {"command": "cat port"}
SECRET = "kept-from-every-reader"


def insert(db, table, *rows):
    """Add rows, and first the table, with the columns of the first. Objects are saved as JSON."""
    db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(rows[0])})")
    for row in rows:
        values = [json.dumps(v) if isinstance(v, dict | list) else v for v in row.values()]
        marks = ", ".join("?" * len(row))
        db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", values)
    db.commit()


def database(path, **tables):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA synchronous = off")
        db.execute("PRAGMA journal_mode = wal")
        for table, rows in (tables | {"auth_profile_store": [{"token": SECRET}]}).items():
            insert(db, table, *rows)
    return path


def openclaw_rows(name, *messages):
    """Every second row is packed."""
    return [
        {"session_id": name, "seq": n, "created_at": SECONDS}
        | {"event_json": None if n % 2 else entry}
        | {"event_zstd": zstandard.compress(json.dumps(entry).encode()) if n % 2 else None}
        for n, entry in enumerate(pi(*messages, session=name))
    ]


def openclaw(home, cwd, name):
    call = {"type": "toolCall", "id": "t", "name": "exec", "arguments": COMMAND}
    rows = openclaw_rows(
        name,
        said("user", ASKED),
        {"role": "assistant", "content": [call]},
        said("toolResult", SEEN, toolCallId="t"),
        said("assistant", TOLD),
    )
    path = home / ".openclaw/agents/main/agent/openclaw-agent.sqlite"
    return database(path, transcript_events=rows)


def opencode(home, cwd, name):
    state = {"status": "completed", "input": COMMAND, "content": [text(SEEN)]}
    reply = {"content": [{"type": "tool", "id": "t", "name": "bash", "state": state}, text(TOLD)]}
    row = {"session_id": name, "time_created": SECONDS * 1000, "time_updated": 1}
    return database(
        home / ".local/share/opencode/opencode.db",
        session_v2=[{"id": name, "directory": str(cwd)}],
        session_message=[
            row | {"id": "a", "seq": 1, "type": "user", "data": {"text": ASKED}},
            row | {"id": "b", "seq": 2, "type": "assistant", "data": reply},
        ],
    )


def opencode_1(home, cwd, name):
    state = {"status": "completed", "input": COMMAND, "output": SEEN}
    tool = {"type": "tool", "callID": "t", "tool": "bash", "state": state}
    parts = [("a", text(ASKED)), ("b", tool), ("b", text(TOLD))]
    row = {"session_id": name, "time_created": SECONDS * 1000}
    return database(
        home / ".local/share/opencode/opencode.db",
        session=[{"id": name, "directory": str(cwd)}],
        message=[
            row | {"id": name + n, "data": {"role": role}}
            for n, role in (("a", "user"), ("b", "assistant"))
        ],
        part=[
            {"id": n, "message_id": name + of, "data": data} for n, (of, data) in enumerate(parts)
        ],
    )


def goose(home, cwd, name):
    call = {"value": {"name": "developer__shell", "arguments": COMMAND}}
    result = {
        "value": {"content": [text(SEEN), text(SEEN) | {"annotations": {"audience": ["user"]}}]}
    }
    turns = [
        ("user", text(ASKED)),
        ("assistant", {"type": "toolRequest", "id": "t", "toolCall": call}),
        ("user", {"type": "toolResponse", "id": "t", "toolResult": result}),
        ("assistant", text(TOLD)),
    ]
    row = {"session_id": name, "created_timestamp": SECONDS}
    return database(
        home / ".local/share/goose/sessions/sessions.db",
        sessions=[{"id": name, "working_dir": str(cwd)}],
        messages=[row | {"role": role, "content_json": [block]} for role, block in turns],
    )


def hermes_row(name, role, content, **more):
    row = {"session_id": name, "role": role, "content": content, "timestamp": SECONDS + 0.5}
    return row | {"tool_calls": None, "tool_call_id": None, "active": 1, "compacted": 0} | more


def hermes(home, cwd, name):
    call = {"id": "t", "function": {"name": "terminal", "arguments": json.dumps(COMMAND)}}
    return database(
        home / ".hermes/state.db",
        sessions=[{"id": name, "source": "cli"}],
        messages=[
            hermes_row(name, "user", ASKED),
            hermes_row(name, "assistant", None, tool_calls=[call]),
            hermes_row(name, "tool", {"output": SEEN, "exit_code": 0}, tool_call_id="t"),
            hermes_row(name, "assistant", TOLD),
        ],
    )


def cursor_editor(home, cwd, name):
    call = {"name": "run_terminal_cmd", "rawArgs": COMMAND, "result": json.dumps({"output": SEEN})}
    bubbles = {"c": {"type": 2, "text": TOLD}, "a": {"type": 1, "text": ASKED}}
    bubbles["b"] = {"type": 2, "toolFormerData": call}
    chat = {
        "createdAt": SECONDS * 1000,
        "workspaceIdentifier": {"uri": {"fsPath": str(cwd)}},
        "fullConversationHeadersOnly": [{"bubbleId": key} for key in "abc"],
    }
    values = {f"bubbleId:{name}:{key}": value for key, value in bubbles.items()}
    values[f"composerData:{name}"] = chat
    settings = platformdirs.user_config_path("Cursor", appauthor=False, roaming=True)
    rows = [{"key": key, "value": value} for key, value in values.items()]
    return database(settings / "User/globalStorage/state.vscdb", cursorDiskKV=rows)


def cursor(home, cwd, name):
    time = "<timestamp>Tuesday, Mar 10, 2026, 11:00 AM (UTC+2)</timestamp>"
    turns = [
        ("user", text(f"{time}\n<user_query>\n{ASKED}\n</user_query>")),
        ("assistant", {"type": "tool_use", "name": "Shell", "input": COMMAND}),
        ("user", {"type": "tool_result", "tool_use_id": "t", "content": SEEN}),
        ("assistant", text(TOLD)),
    ]
    project = home / ".cursor/projects" / re.sub(r"[^A-Za-z0-9]+", "-", str(cwd)).strip("-")
    lines = [{"role": role, "message": {"content": [block]}} for role, block in turns]
    return save(project / f"agent-transcripts/{name}/{name}.jsonl", lines)


def copilot(home, cwd, name):
    call = {"toolCallId": "t", "name": "bash", "arguments": COMMAND}
    events = [
        ("session.start", {"sessionId": name, "context": {"cwd": str(cwd)}}),
        ("user.message", {"content": ASKED}),
        ("user.message", {"content": "Look for the port.", "source": "agent-1"}),
        ("assistant.message", {"content": "", "toolRequests": [call]}),
        ("tool.execution_start", {"toolCallId": "t", "toolName": "bash", "arguments": COMMAND}),
        ("tool.execution_complete", {"toolCallId": "t", "result": {"content": SEEN}}),
        ("assistant.message", {"content": TOLD}),
    ]
    folder = home / ".copilot/session-state" / name
    save(folder / "workspace.yaml", b"id: x\n")
    lines = [
        {"type": k, "data": data, "id": f"{name}{n}", "timestamp": at(n)}
        for n, (k, data) in enumerate(events)
    ]
    return save(folder / "events.jsonl", lines)


def antigravity(home, cwd, name):
    call = {"name": "run_command", "args": {"CommandLine": '"cat port"'}}
    request = (
        f"<USER_REQUEST>\n{ASKED}\n</USER_REQUEST>\n<ADDITIONAL_METADATA>x</ADDITIONAL_METADATA>"
    )
    steps = [
        {"source": "USER_EXPLICIT", "type": "USER_INPUT", "content": request},
        {"source": "MODEL", "type": "PLANNER_RESPONSE", "tool_calls": [call]},
        {"source": "MODEL", "type": "RUN_COMMAND", "content": SEEN},
        {"source": "MODEL", "type": "PLANNER_RESPONSE", "content": TOLD},
    ]
    root = home / ".gemini/antigravity-cli"
    save(root / f"brain/{name}/plan.md", b"A plan.\n")
    with (root / "history.jsonl").open("a") as history:
        history.write(json.dumps({"conversationId": name, "workspace": str(cwd)}) + "\n")
    lines = [step | {"step_index": n, "created_at": at(n)} for n, step in enumerate(steps)]
    return save(root / f"brain/{name}/.system_generated/logs/transcript.jsonl", lines)


def cline(home, cwd, name):
    call = {
        "type": "tool_use",
        "id": "t",
        "name": "run_commands",
        "input": {"commands": ["cat port"]},
    }
    messages = [
        said("user", f'<user_input mode="act">{ASKED}</user_input>', ts=SECONDS * 1000),
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": SEEN}]},
        said("assistant", TOLD),
    ]
    folder = home / ".cline/data/sessions" / name
    save(folder / f"{name}.json", {"session_id": name, "cwd": str(cwd)})
    document = {"sessionId": name, "agent": "lead", "messages": messages}
    return save(folder / f"{name}.messages.json", document)


def cline_extension(home, cwd, name):
    details = text(
        f"<environment_details>\n# Current Working Directory ({cwd}) Files\n</environment_details>"
    )
    heading = text("[execute_command for 'cat port'] Result:")
    messages = [
        {"role": "user", "content": [text(f"<task>\n{ASKED}\n</task>"), details], "ts": SECONDS},
        {"role": "user", "content": [heading, text(SEEN), details]},
        said("assistant", TOLD),
    ]
    settings = platformdirs.user_config_path("Code", appauthor=False, roaming=True)
    folder = settings / "User/globalStorage/saoudrizwan.claude-dev/tasks" / name
    save(folder / "ui_messages.json", [{"say": "text"}])
    return save(folder / "api_conversation_history.json", messages)


IN_PROJECTS = [
    opencode,
    opencode_1,
    goose,
    cursor_editor,
    cursor,
    copilot,
    antigravity,
    cline,
    cline_extension,
]
AGENTS = [openclaw, hermes, *IN_PROJECTS]
