"""Small transcripts in each host's format, and a way to see what ingest makes of them."""

import json
import uuid
from datetime import datetime, timedelta
from pathlib import Path

from consolidation.options import Options
from consolidation.transcripts.reader import Reader
from consolidation.transcripts.sources.memory_paths import MemoryPaths

START = "2026-03-10T09:00:00Z"


def at(seconds, start=START):
    time = datetime.fromisoformat(start) + timedelta(seconds=seconds)
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def uid(name):
    return str(uuid.uuid5(uuid.NAMESPACE_URL, str(name)))


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def save(path, data):
    """Bytes as they are, a list as lines if the name says so, and anything else as a document."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(data, bytes):
        data = jsonl(data) if ".jsonl" in path.name else json.dumps(data, indent=1).encode()
    path.write_bytes(data)
    return path


def append(path, data):
    with path.open("ab") as file:
        file.write(data if isinstance(data, bytes) else jsonl(data))


class Reading:
    """The readers' output for some files, with no store behind it."""

    def __init__(self, *paths, memory=Path("/home/dev/notes"), **options):
        reader = Reader(MemoryPaths([memory]), Options(**options))
        batches = list(reader.read([(path, None) for path in paths]))
        self.drafts = [draft for each in batches for draft in each.events]
        self.problems = [problem.message for each in batches for problem in each.problems]
        self._rewound = {k: v for each in batches for k, v in each.rewound.items()}

    @property
    def events(self):
        """The source and text of each message and result."""
        return [(str(d.source), d.text) for d in self.drafts if d.kind != "call"]

    def said(self, source):
        """What counts from this source: rewound turns do not."""
        kept = (d for d in self.drafts if d.kind != "call" and not self._rewound.get(d.key))
        return [draft.text for draft in kept if draft.source == source]


def text(words, kind="text"):
    return {"type": kind, "text": words}


def claude(*records, session="s1", cwd="/work/shop", first=0):
    """Each record gets an id, a time and the one before as its parent, unless it gives its own."""
    return [
        {
            "uuid": uid(f"{session}/{n}"),
            "parentUuid": uid(f"{session}/{n - 1}") if n else None,
            "sessionId": session,
            "cwd": str(cwd),
            "gitBranch": "main",
            "timestamp": at(n),
        }
        | record
        for n, record in enumerate(records, first)
    ]


def turn(role, content, **more):
    return {"type": role, "message": {"role": role, "content": content}, **more}


def use(name, arguments, output, **more):
    """A call and its result, for `claude`."""
    call = {"type": "tool_use", "id": "t1", "name": name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": output}
    result |= {"is_error": True} if more.pop("error", False) else {}
    return turn("assistant", [call]), turn("user", [result], **more)


def codex(*records, thread="t1", cwd="/work/shop", start=START, **meta):
    """A rollout of (type, payload) pairs, a second apart."""
    header = ("session_meta", {"id": thread, "cwd": str(cwd), "timestamp": start, **meta})
    return [
        {"timestamp": at(n, start), "type": kind, "payload": payload}
        for n, (kind, payload) in enumerate((header, *records))
    ]


def item(role, words):
    content = [text(words, "output_text" if role == "assistant" else "input_text")]
    return "response_item", {"type": "message", "role": role, "content": content}


def pi(*messages, session="p1", cwd="/work/shop"):
    """A message may be a pair of its parent's id and itself. The ids are e0, e1 and so on."""
    entries = [
        {"type": "session", "version": 3, "id": session, "timestamp": START, "cwd": str(cwd)}
    ]
    for n, message in enumerate(messages):
        parent, message = message if isinstance(message, tuple) else (f"e{n - 1}", message)
        entry = {"type": "message", "id": f"e{n}", "parentId": parent if n else None}
        entries.append(entry | {"timestamp": at(n + 1), "message": message})
    return entries


def said(role, words, **more):
    return {"role": role, "content": [text(words)], **more}


def gemini(*records, **header):
    return [{"sessionId": "g1", "projectHash": "h", "startTime": START, **header}, *records]


def chatgpt(*messages, name="c1", **more):
    """A conversation of (role, content) pairs, or triples that end in the message's other keys."""
    mapping = {"n0": {"id": "n0", "parent": None, "message": None}}
    for n, (role, content, *rest) in enumerate(messages, 1):
        if isinstance(content, str):
            content = {"content_type": "text", "parts": [content]}
        message = {"author": {"role": role}, "content": content, **(rest[0] if rest else {})}
        parent = message.pop("parent", f"n{n - 1}")
        mapping[f"n{n}"] = {"id": f"n{n}", "parent": parent, "message": message}
    header = {"id": name, "title": "Ports", "create_time": 1773133200.5}
    return header | {"current_node": f"n{len(messages)}", "mapping": mapping} | more


def claude_ai(*messages, name="a1", **more):
    listed = [{"uuid": f"m{n}", "created_at": at(n)} | each for n, each in enumerate(messages)]
    return {"uuid": name, "name": "Ports", "created_at": START, "chat_messages": listed} | more


ASKED, SEEN, TOLD = "Which port does staging use?", "PORT=9000 café", "Staging uses 9000."


def samples():
    """One exchange in every format, by file name. A `.jsonl` file is a list of its records.

    Each has four events: the user says ASKED, the agent calls a shell tool such as `bash` with the
    command `cat port`, the result is SEEN, and the agent says TOLD. Each sample needs session and
    record ids of its own, or it is taken for a copy of another.
    """
    command, arguments = {"command": "cat port"}, '{"command": "cat port"}'
    call = {"type": "tool_use", "id": "t1", "name": "bash", "input": command}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": SEEN}
    items = [
        item("user", ASKED),
        (
            "response_item",
            {"type": "function_call", "name": "shell", "call_id": "c", "arguments": arguments},
        ),
        ("response_item", {"type": "function_call_output", "call_id": "c", "output": SEEN}),
        item("assistant", TOLD),
    ]
    answered = [{"functionResponse": {"response": {"output": SEEN}}}]
    chat = [
        {"id": "m1", "timestamp": at(1), "type": "user", "content": [{"text": ASKED}]},
        {
            "id": "m2",
            "type": "gemini",
            "content": "",
            "toolCalls": [
                {"id": "t", "name": "run_shell_command", "args": command, "result": answered}
            ],
        },
        {"id": "m3", "timestamp": at(3), "type": "gemini", "content": TOLD},
    ]
    return {
        "claude-code.jsonl": claude(
            turn("user", ASKED), *use("Bash", command, SEEN), turn("assistant", [text(TOLD)])
        ),
        "codex.jsonl": codex(*items),
        "codex-legacy.jsonl": [
            {"id": "old", "timestamp": START, "instructions": None},
            {"record_type": "state"},
            *(payload for _, payload in items),
        ],
        "gemini.jsonl": gemini(*chat),
        "gemini-old.json": gemini(
            sessionId="g0", messages=[m | {"id": f"old-{m['id']}"} for m in chat], startTime=at(-60)
        )[0],
        "pi.jsonl": pi(
            said("user", ASKED),
            {
                "role": "assistant",
                "content": [{"type": "toolCall", "id": "t", "name": "bash", "arguments": command}],
            },
            said("toolResult", SEEN, toolCallId="t", toolName="bash"),
            said("assistant", TOLD),
        ),
        "anthropic.json": [
            {"role": "user", "content": ASKED},
            {"role": "assistant", "content": [call]},
            {"role": "user", "content": [result]},
            said("assistant", TOLD),
        ],
        "openai.json": {
            "messages": [
                {"role": "user", "content": ASKED},
                {
                    "role": "assistant",
                    "content": None,
                    "tool_calls": [{"id": "c", "function": {"name": "sh", "arguments": arguments}}],
                },
                {"role": "tool", "tool_call_id": "c", "content": SEEN},
                {"role": "assistant", "content": TOLD},
            ]
        },
        "chatgpt.json": [
            chatgpt(
                ("user", ASKED),
                (
                    "assistant",
                    {"content_type": "code", "text": "cat port"},
                    {"recipient": "python"},
                ),
                (
                    "tool",
                    {"content_type": "execution_output", "text": SEEN},
                    {"author": {"role": "tool", "name": "python"}},
                ),
                ("assistant", TOLD),
            )
        ],
        "claude-ai.json": [
            claude_ai(
                {"sender": "human", "text": ASKED},
                {"sender": "assistant", "text": "", "content": [call, result, text(TOLD)]},
            )
        ],
        "atif.json": {
            "schema_version": "ATIF-v1.7",
            "session_id": "h1",
            "steps": [
                {"source": "user", "message": ASKED},
                {
                    "source": "agent",
                    "message": "",
                    "tool_calls": [
                        {"tool_call_id": "t", "function_name": "bash", "arguments": command}
                    ],
                    "observation": {"results": [{"content": SEEN}]},
                },
                {"source": "agent", "message": TOLD},
            ],
        },
        "lines.jsonl": [
            {"session": "l1", "time": START, "role": "user", "text": ASKED},
            {"session": "l1", "role": "tool", "tool": "shell", "input": "cat port", "text": SEEN},
            {"session": "l1", "role": "assistant", "text": TOLD},
        ],
    }
