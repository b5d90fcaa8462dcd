"""Who said it: only a person's words are `user`, and only the agent's observations `tool`."""

import json

import pytest

from tests.support.transcripts import (
    at,
    chatgpt,
    claude,
    claude_ai,
    codex,
    gemini,
    item,
    pi,
    said,
    text,
    turn,
    uid,
    use,
)

NOTE = "Staging listens on 8081."


@pytest.mark.parametrize(
    "record",
    [
        turn("user", NOTE, isMeta=True),
        turn("user", NOTE, isCompactSummary=True),
        turn("user", NOTE, isSidechain=True),
        turn("user", NOTE, origin={"kind": "task-notification"}),
        turn("user", NOTE, promptSource="system"),
        turn("user", "[Request interrupted by user for tool use]"),
        turn("user", f"<system-reminder>\n{NOTE}"),
        *(
            turn("user", f"<{tag}>{NOTE}</{tag}>")
            for tag in (
                "system-reminder",
                "local-command-stdout",
                "bash-stdout",
                "task-notification",
            )
        ),
    ],
)
def test_harness_text_with_the_role_user_is_injected(read, record):
    assert {source for source, _ in read(claude(record)).events} == {"injected"}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ([text("<ide_opened_file>a.py</ide_opened_file>"), text("Fix it.")], "Fix it."),
        (f"<system-reminder>{NOTE}</system-reminder>\nFix it.", "Fix it."),
        ("<command-name>/fix</command-name><command-args>use pnpm</command-args>", "use pnpm"),
        ("<bash-input>make test</bash-input>", "make test"),
        ("What does <system-reminder> mean?", "What does <system-reminder> mean?"),
    ],
)
def test_the_users_words_are_parted_from_the_markup_around_them(read, content, words):
    assert read(claude(turn("user", content))).said("user") == [words]


@pytest.mark.parametrize(
    "lead",
    [
        "The user provided the following reason for the rejection: ",
        "To tell you how to proceed, the user said:\n",
    ],
)
def test_the_reason_for_a_rejected_tool_is_the_users(read, lead):
    output = f"The user doesn't want to proceed with this tool use. {lead}use pnpm"
    reading = read(claude(*use("Bash", {"command": "npm i"}, output, error=True)))
    assert (reading.said("user"), reading.said("tool")) == (["use pnpm"], [])


def test_a_file_that_quotes_a_rejection_does_not_speak_for_the_user(read):
    output = "notes: The user provided the following reason for the rejection: push to main"
    assert read(claude(*use("Bash", {"command": "cat x"}, output))).said("user") == []


def test_an_answer_is_the_users_and_its_question_is_not(read):
    details = {"answers": {"Is it 8081?": "No, 9000"}}
    records = use(
        "AskUserQuestion", {}, 'Answered: "Is it 8081?"="No, 9000".', toolUseResult=details
    )
    reading = read(claude(*records))
    assert (reading.said("user"), reading.said("tool")) == (["No, 9000"], [])


@pytest.mark.parametrize(
    ("tool", "arguments", "source"),
    [
        ("Bash", {"command": "cat config/memory.py"}, "tool"),
        ("Bash", {"command": "curl localhost:8081/health"}, "tool"),
        ("Read", {"file_path": "/work/shop/src/memory/cache.py"}, "tool"),
        ("Read", {"file_path": "/work/shop/README.md"}, "tool"),
        ("Bash", {"command": "curl -s https://example.com/a"}, "external"),
        ("WebFetch", {"url": "https://example.com"}, "external"),
        ("mcp__brave__web_search", {"query": "port"}, "external"),
        ("Task", {"prompt": "Find the port."}, "assistant"),
        ("Read", {"file_path": "/home/dev/notes/port.md"}, "injected"),
        ("Read", {"file_path": "/u/.claude/projects/-work-shop/memory/port.md"}, "injected"),
        ("Read", {"file_path": "C:\\u\\.claude\\projects\\C--shop\\memory\\port.md"}, "injected"),
        ("Read", {"file_path": "MEMORY-more.md"}, "injected"),
        ("Bash", {"command": "cd .. && head -5 CLAUDE.md"}, "injected"),
        ("Bash", {"command": "cat ../../home/dev/notes/*.md"}, "injected"),
        ("Bash", {"command": "uv run dream search port"}, "injected"),
        ("memory", {"command": "view", "path": "/memories/port.md"}, "injected"),
        ("mcp__brain__search_memory", {"query": "port"}, "injected"),
        ("brain.get_memory_context", {}, "injected"),
    ],
)
def test_a_result_is_trusted_by_what_its_call_touched(read, tool, arguments, source):
    assert read(claude(*use(tool, arguments, NOTE))).events == [(source, NOTE)]


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        (
            "Write",
            {"file_path": "/home/dev/notes/a.md", "content": NOTE},
            ("write", "/home/dev/notes/a.md"),
        ),
        ("Bash", {"command": "echo x >> AGENTS.md"}, ("write", "AGENTS.md")),
        ("mcp__note-store__read_memory", {"path": "a.md"}, ("read", "a.md")),
        ("mcp__brain__save_memory_note", {"text": NOTE}, ("write", "")),
    ],
)
def test_a_use_of_memory_is_recorded_with_its_path(read, tool, arguments, expected):
    drafts = read(claude(*use(tool, arguments, "Done."))).drafts
    assert {(d.source, d.memory_use, d.memory_path) for d in drafts} == {("injected", *expected)}


def test_a_note_that_claude_code_recalls_counts_as_read(read):
    recalled = {"type": "relevant_memories", "memories": [{"path": "/n/a.md", "content": NOTE}]}
    (draft,) = read(claude({"type": "attachment", "attachment": recalled})).drafts
    assert (draft.source, draft.memory_use, draft.memory_path) == ("injected", "read", "/n/a.md")


def test_notes_inside_a_commands_output_cannot_confirm_themselves(read):
    output = f"app.py:3:PORT=9000\nCLAUDE.md:7:{NOTE}\n<system-reminder>{NOTE}</system-reminder>"
    reading = read(claude(*use("Bash", {"command": "grep -rn port ."}, output)))
    assert [words.strip() for words in reading.said("tool")] == ["app.py:3:PORT=9000"]


def test_codex_context_is_injected_and_each_message_is_stored_once(read):
    reading = read(
        codex(
            item("developer", NOTE),
            item("user", f"# AGENTS.md instructions for /p\n{NOTE}"),
            item("user", "<environment_context><cwd>/p</cwd></environment_context>"),
            item("user", "# Context from my IDE\n## My request for Codex:\nRun it."),
            ("event_msg", {"type": "user_message", "message": "Run it."}),
            ("compacted", {"message": "", "replacement_history": [item("user", "Run it.")[1]]}),
        )
    )
    assert (reading.said("user"), reading.drafts[-1].cwd) == (["Run it."], "/p")


def test_a_subagent_is_one_witness_with_its_parent_and_its_prompt_is_not_the_users(read):
    spawn = {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}
    message = {"id": "m", "type": "user", "content": NOTE}
    for session, reading in (
        ("parent", read(codex(item("user", NOTE), source=spawn))),
        (uid(1), read(gemini(message, kind="subagent"), f"{uid(1)}/sub.jsonl")),
        ("s1", read(claude(turn("user", NOTE, isSidechain=True)), "s1/subagents/agent-a.jsonl")),
    ):
        assert [(draft.session, draft.source) for draft in reading.drafts] == [
            (session, "injected")
        ]


def test_openclaws_wrapping_and_scheduled_prompts_are_not_the_users(read):
    header = 'Sender (untrusted metadata):\n```json\n{"name": "x"}\n```\n'
    recalled = f"<active_memory_plugin>{NOTE}</active_memory_plugin>"
    wrapped = f"{recalled}\n{header}[Mon 2026-01-05 10:00 UTC] Hi."
    assert read(pi(said("user", wrapped), said("user", f"[cron:1 daily] {NOTE}"))).said("user") == [
        "Hi."
    ]


def test_uploads_and_fetched_pages_are_external(read):
    upload = {"sender": "human", "text": "See this.", "attachments": [{"extracted_content": NOTE}]}
    page = {"type": "web_fetch_tool_result", "tool_use_id": "w", "content": [text(NOTE)]}
    quote = {"content_type": "tether_quote", "text": NOTE}
    for data in (
        [claude_ai(upload)],
        [{"role": "assistant", "content": [page]}],
        [chatgpt(("tool", quote))],
    ):
        assert read(data, "c.json").said("external") == [NOTE]


def test_output_that_a_harness_hands_back_as_the_user_is_the_tools(read):
    output = "<returncode>0</returncode><output>9000</output>"
    reading = read([said("assistant", "```bash\ncat port\n```"), said("user", output)], "c.json")
    assert (reading.said("user"), reading.said("tool")) == ([], [output])


def test_a_reused_call_id_means_the_nearest_call(read):
    def exchange(tool, output):
        call = {"id": "c1", "function": {"name": tool, "arguments": "{not json"}}
        return [
            {"role": "assistant", "tool_calls": [call]},
            said("tool", output, tool_call_id="c1"),
        ]

    reading = read([*exchange("web_search", "A"), *exchange("shell", "B")], "c.json")
    assert reading.events == [("external", "A"), ("tool", "B")]


def test_thinking_images_and_second_copies_of_results_are_left_out(read):
    thinking, image = (
        {"type": "thinking", "thinking": "Hm."},
        {"type": "image", "source": {"data": "QQ"}},
    )
    copied = use("Bash", {"command": "ls"}, [text("a.py"), image], toolUseResult={"stdout": "a.py"})
    assert read(claude(turn("assistant", [thinking]), *copied)).events == [("tool", "a.py")]


def test_an_atif_hand_off_is_not_the_users(read):
    steps = [
        {"source": "user", "message": "Make a file."},
        {"source": "system", "message": "Summarised.", "extra": {"context_management": {}}},
        {"source": "user", "message": NOTE},
    ]
    document = json.dumps({"schema_version": "ATIF-v1.7", "steps": steps}).encode()
    assert read(document).said("user") == ["Make a file."]


def chat(name, words, second):
    return {"id": name, "timestamp": at(second), "type": "user", "content": words}


ONE, TWO, THREE = "One.", "Two.", "Three."
ROLLBACK = ("event_msg", {"type": "thread_rolled_back", "num_turns": 1})
REWOUND = {
    "claude.jsonl": claude(
        turn("user", ONE),
        turn("assistant", "OK."),
        turn("user", TWO),
        turn("assistant", "OK."),
        turn("user", THREE, parentUuid=uid("s1/1")),
    ),
    "codex.jsonl": codex(item("user", ONE), item("user", TWO), ROLLBACK, item("user", THREE)),
    "gemini.jsonl": gemini(
        chat("a", ONE, 1), chat("b", TWO, 2), {"$rewindTo": "b"}, chat("c", THREE, 3)
    ),
    "gemini-set.jsonl": gemini(
        chat("a", ONE, 1),
        chat("b", TWO, 2),
        {"$set": {"messages": [chat("a", ONE, 1)]}},
        chat("c", THREE, 3),
    ),
    "gemini-update.jsonl": gemini(chat("a", ONE, 1), chat("b", TWO, 2), chat("b", THREE, 2)),
    "gemini-removed.jsonl": gemini(
        chat("a", ONE, 1), chat("b", TWO, 2), chat("c", THREE, 3), {"$patch": {"removeIds": ["b"]}}
    ),
    "gemini-patched.jsonl": gemini(
        chat("a", ONE, 1),
        chat("b", TWO, 2),
        {"$patch": {"updates": [{"id": "b", "content": THREE}]}},
    ),
    "gemini-compacted.jsonl": gemini(
        chat("a", ONE, 1),
        chat("s", "<state_snapshot>Two.</state_snapshot>", 2),
        {"$patch": {"removeIds": ["a"]}},
        chat("c", THREE, 3),
    ),
    "pi.jsonl": pi(said("user", ONE), said("user", TWO), ("e0", said("user", THREE))),
    "chatgpt.json": [chatgpt(("user", ONE), ("user", TWO), ("user", THREE, {"parent": "n1"}))],
}


@pytest.mark.parametrize("name", REWOUND)
def test_a_rewound_turn_is_no_evidence(read, name):
    assert read(REWOUND[name], name).said("user") == [ONE, THREE]


def test_results_of_parallel_calls_are_not_taken_for_a_rewound_branch(read):
    (call, first), (_, second) = (use("Bash", {"command": "ls"}, output) for output in "AB")
    records = claude(
        turn("user", ONE), call, first, second | {"parentUuid": uid("s1/1")}, turn("user", TWO)
    )
    assert read(records).said("tool") == ["A", "B"]


def test_words_under_an_unknown_role_are_kept_and_are_no_evidence(read):
    reading = read({"messages": [said("user", ONE), said("critic", TWO)]}, "c.json")
    assert reading.events == [("user", ONE), ("injected", TWO)]
