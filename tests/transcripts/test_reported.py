"""Input that broke other tools. Each test names the public report."""

import json

import zstandard

from tests.support.transcripts import (
    START,
    chatgpt,
    claude,
    claude_ai,
    codex,
    item,
    jsonl,
    pi,
    said,
    text,
    turn,
)


def queued(words, mode="prompt"):
    attachment = {"type": "queued_command", "commandMode": mode, "prompt": words}
    return {"type": "attachment", "attachment": attachment}


def test_a_message_typed_during_a_turn_is_the_users(read):
    """https://github.com/kenn-io/agentsview/issues/401"""
    reading = read(claude(queued("Staging uses 9000."), queued("Done.", "task-notification")))
    assert reading.events == [("user", "Staging uses 9000."), ("injected", "Done.")]


def test_a_message_that_exists_only_in_the_queue_is_the_users_once(read):
    """https://github.com/giulio333/ClaudeLens/issues/245"""
    row = {"type": "queue-operation", "sessionId": "s1", "content": "Use pnpm."}
    rows = [
        row | {"operation": "enqueue"},
        row | {"operation": "remove", "reason": "absorbed_mid_turn"},
    ]
    assert read(rows).said("user") == ["Use pnpm."]
    assert read([*rows, *claude(queued("Use pnpm."))]).said("user") == ["Use pnpm."]


def test_lines_that_share_a_message_id_are_all_kept(read):
    """https://github.com/kunwar-shah/claudex/pull/7"""
    lines = [{"type": "assistant", "message": said("assistant", w, id="msg_1")} for w in "AB"]
    assert read(claude(*lines)).said("assistant") == ["A", "B"]


def test_only_a_line_feed_ends_a_line(read):
    """https://github.com/siteboon/claudecodeui/issues/1002"""
    words = "one\u2028two\u2029three\x85four"
    line = json.dumps(claude(turn("user", words))[0], ensure_ascii=False)
    assert read(line.encode() + b"\n").said("user") == [words]


def test_a_lone_surrogate_does_not_lose_its_line(store):
    """https://github.com/PixelPaw-Labs/codex-trace/pull/279"""
    store.save("a.jsonl", claude(turn("user", "Cut at \ud83d")))
    store.save("b.json", [chatgpt(("user", "Whole 😀, cut \ud83d"))])
    assert store.ingest().problems == []
    assert sorted(store.texts()) == ["Cut at \ufffd", "Whole 😀, cut \ufffd"]


def test_history_that_is_repeated_after_a_compaction_counts_once(read):
    """https://github.com/anthropics/claude-code/issues/66947"""
    records = claude(turn("user", "Use pnpm."), turn("assistant", "Yes."))
    reading = read([*records, {"type": "system", "subtype": "compact_boundary"}, *records])
    assert (reading.said("user"), reading.said("assistant")) == (["Use pnpm."], ["Yes."])


def test_paginated_codex_sessions_give_each_message_once(read):
    """https://github.com/Daily-Nerd/daimon/pull/623"""

    def completed(kind, block):
        return "event_msg", {"type": "item_completed", "item": {"type": kind, "content": [block]}}

    asked, told = (
        completed("UserMessage", text("Hi.")),
        completed("AgentMessage", text("Yo.", "Text")),
    )
    for records in ((asked, told), (item("user", "Hi."), asked, told, item("assistant", "Yo."))):
        assert read(codex(*records)).events == [("user", "Hi."), ("assistant", "Yo.")]


def test_a_rollout_that_codex_compressed_is_found_and_adds_nothing_twice(store):
    """https://github.com/vshulcz/deja-vu/issues/3640"""
    plain = store.save("rollout-x.jsonl", codex(item("user", "One.")))
    store.ingest()
    plain.unlink()
    grown = jsonl(codex(item("user", "One."), item("user", "Two.")))
    store.save("rollout-x.jsonl.zst", zstandard.compress(grown))
    store.ingest()
    assert store.texts() == ["One.", "Two."]


def test_a_fork_keeps_its_own_identity_and_does_not_repeat_its_parent(store):
    """https://github.com/vibe-cafe/vibe-usage/pull/34"""
    parent = codex(item("user", "Use 8081."), item("assistant", "OK."), thread="parent")
    later = "2026-04-01T09:00:00Z"
    header, own = codex(
        item("user", "Use 9000."), thread="child", start=later, forked_from_id="parent"
    )
    store.save(
        "rollout-2026-04-01T09-child.jsonl",
        [header, *(r | {"timestamp": later} for r in parent), own],
    )
    store.save("rollout-2026-03-10T09-parent.jsonl", parent)
    store.ingest()
    assert [(event.session, event.text, event.time.month) for event in store.events()] == [
        ("parent", "Use 8081.", 3),
        ("parent", "OK.", 3),
        ("child", "Use 9000.", 4),
    ]


def test_hidden_context_in_a_split_chatgpt_export_is_not_the_users(store):
    """https://github.com/danny-avila/LibreChat/issues/15229"""
    context = {"content_type": "user_editable_context", "user_instructions": "Be brief."}
    hidden = {"metadata": {"is_visually_hidden_from_conversation": True}}
    store.save(
        "conversations-000.json", [chatgpt(("user", context), ("user", "Recalled.", hidden))]
    )
    store.save("conversations-001.json", [chatgpt(("user", "Hi.", {"metadata": None}), name="c2")])
    assert (store.ingest().sessions, store.ingest().problems) == (1, [])
    assert [event.text for event in store.events() if event.source == "user"] == ["Hi."]


def test_uploads_among_a_messages_parts_are_passed_over(read):
    """https://github.com/yjg30737/pyqt-openai/issues/128"""
    parts = [{"content_type": "image_asset_pointer", "asset_pointer": "file://x"}, "What is this?"]
    upload, empty = {"content_type": "multimodal_text", "parts": parts}, {"content_type": "text"}
    reading = read([chatgpt(("user", upload), ("assistant", empty))], "c.json")
    assert (reading.events, reading.problems) == ([("user", "What is this?")], [])


def test_a_conversation_with_no_time_or_title_does_not_stop_an_export(read):
    """https://github.com/basicmachines-co/basic-memory/issues/1276"""
    bare = chatgpt(("user", "One."), title=None)
    del bare["create_time"]
    assert read([bare, chatgpt(("user", "Two."), name="c2")], "c.json").said("user") == [
        "One.",
        "Two.",
    ]


def test_a_block_whose_text_is_null_falls_back_to_the_messages_text(read):
    """https://github.com/basicmachines-co/basic-memory/issues/236"""
    first = {"sender": "human", "text": "One.", "content": [text(None)]}
    second = {"sender": "human", "text": "Two.", "content": [text(None), text("Two.")]}
    assert read([claude_ai(first, second)], "c.json").said("user") == ["One.", "Two."]


def test_an_abandoned_branch_of_a_claude_ai_chat_is_no_evidence(read):
    """https://github.com/CherryHQ/cherry-studio/pull/16164"""
    root = "00000000-0000-4000-8000-000000000000"
    messages = [{"sender": "assistant", "text": "Port?", "parent_message_uuid": root}]
    messages += [{"sender": "human", "text": w, "parent_message_uuid": "m0"} for w in ("80", "90")]
    assert read([claude_ai(*messages)], "c.json").said("user") == ["90"]
    assert read([claude_ai(*messages, current_leaf_message_uuid="m1")], "c.json").said("user") == [
        "80"
    ]


def test_deleted_sessions_and_heartbeats_are_not_ingested(store):
    """https://github.com/openclaw/openclaw/issues/103720"""
    beat = said("user", "Read HEARTBEAT.md if it exists."), said("assistant", "HEARTBEAT_OK")
    store.save("a.jsonl", pi(*beat, said("user", "I like tea.")))
    store.save(f"b.jsonl.deleted.{START}", pi(said("user", "Private."), session="p2"))
    store.save(f"c.jsonl.reset.{START}", pi(said("user", "Before the reset."), session="p3"))
    store.ingest()
    assert sorted(store.texts()) == ["Before the reset.", "I like tea."]
