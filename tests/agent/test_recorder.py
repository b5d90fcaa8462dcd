"""The recorder stores each turn once, whatever was trimmed, and only people's words as theirs."""

import copy
import itertools
import json
import random
import re
from pathlib import Path

import pytest
from anthropic.types.beta import BetaMessage
from filelock import FileLock
from pydantic import BaseModel

import consolidation
from consolidation import DreamError, Recorder, search_memory
from consolidation.api.agent.recorder import Recording, index_recordings
from consolidation.store.database import open_store
from consolidation.store.events import select_events
from tests.support.model_server import ModelServer, Say
from tests.support.transcripts import Reading

KEY = "sk-ant-api03-" + "a1B2" * 12


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def talk(*texts):
    return [(assistant if number % 2 else user)(text) for number, text in enumerate(texts)]


def stored(scope):
    with open_store(scope) as db:
        return select_events(db, "ORDER BY id")


@pytest.fixture
def scope(scope):
    return scope.with_options(meaning=False)


@pytest.fixture
def saved(tmp_path):
    """Records each list into a new file, with no store, and gives what the file then reads as."""
    numbers = itertools.count()

    def record(*lists, restarts=True):
        recording, file = Recording(), tmp_path / f"{next(numbers)}.jsonl"
        for messages in lists:
            recording = Recording() if restarts else recording
            recording.save(file, "chat", copy.deepcopy(messages) if restarts else messages, str)
        return [(draft.source, draft.text) for draft in Reading(file).drafts]

    return record


def as_said(messages):
    return [(message["role"], message["content"]) for message in messages]


def test_a_window_stores_each_turn_once_at_its_first_time_and_searchable_at_once(scope):
    said = talk(
        f"The port is 5432. {KEY}", "Noted.", "It is 6543 now.", "Noted.", "Thanks.", "Bye."
    )
    file = Recorder(scope, "../chat").record(said[:2])
    (first,) = search_memory(scope, "5432", sources=["user"])
    Recorder(scope, "../chat").record(said[:4])
    Recorder(scope, "../chat").record([said[0], *said[3:]])
    events = stored(scope)
    assert [event.text for event in events[1:]] == [m["content"] for m in said[1:]]
    assert events[0].time == first.time < events[2].time
    assert consolidation.ingest(scope).events == 0
    assert (file.parent, file.stat().st_mode & 0o077) == (scope.recordings, 0)
    assert KEY not in file.read_text()


TRIMS = {
    "nothing": lambda said: said,
    "window": lambda said: said[-10:],
    "odd window": lambda said: said[-7:],
    "first kept": lambda said: said[:1] + said[1:][-8:],
    "in steps": lambda said: said[max(0, len(said) // 12 * 12 - 6) :],
    "old replies": lambda said: said[:-6:2] + said[-6:],
}


@pytest.mark.parametrize("restarts", [True, False])
@pytest.mark.parametrize("trim", TRIMS)
def test_each_turn_is_saved_as_often_as_it_was_said(saved, trim, restarts):
    chance, said = random.Random(trim), []
    for number in range(20):
        said += talk(chance.choice(["Yes.", "No.", f"Do {number}."]), chance.choice(["OK.", "Hm."]))
        said[-1] = assistant(f"Done {number}.") if number % 3 == 2 else said[-1]
    lists = [TRIMS[trim](said[:end]) for end in range(2, 41, 2)]
    assert saved(*lists, lists[-1], lists[8], restarts=restarts) == as_said(said)


def test_a_window_of_nothing_but_repeats_still_moves_on(saved):
    said = talk(*["Go on.", "OK."] * 6)
    assert saved(*(said[:end][-4:] for end in range(2, 13, 2)), restarts=False) == as_said(said)


def test_lists_that_do_not_overlap_lose_nothing(saved):
    said = talk("Use A.", "OK.", "Use B.", "OK.", "Use A.", "OK.", "Use B.", "OK.")
    assert saved(*(said[n : n + 2] for n in range(0, 8, 2)), restarts=False) == as_said(said)


def test_the_first_prompt_counts_again_when_it_is_said_again(saved):
    said = talk("Use A.", "Done.", "Use B.", "Changed.", "Use A.", "Changed back.")
    assert saved(said[:2], said[2:4], said[4:]) == as_said(said)
    assert saved(said[:4], [user("<summary>B.</summary>"), said[4]])[-1] == ("user", "Use A.")


def test_replies_with_other_ids_and_appended_messages_are_new(scope, saved):
    turns = [[user("Go on."), assistant("OK.") | {"id": name}] for name in "abc"]
    assert len(saved(turns[0] + turns[1], turns[1] + turns[2])) == 6
    Recorder(scope, "chat").append(talk("Go on.", "OK."))
    assert len(Reading(Recorder(scope, "chat").append(talk("Go on.", "OK."))).drafts) == 4


def test_an_edit_or_another_reply_adds_only_itself(saved):
    said = talk("a", "b", "c", "d", "e", "f")
    again, edited = [*said[2:5], assistant("g")], [*said[:4], user("h")]
    assert [text for _, text in saved(said, again, edited)] == list("abcdefgh")


GIST = "The user runs Postgres on port 5432."


@pytest.mark.parametrize(
    ("summary", "kept"),
    [
        ([user(GIST)], 1),
        ([user(GIST)], 2),
        ([user(GIST), assistant("OK.")], 2),
        ([user("Sum it up."), assistant(GIST)], 4),
        ([user([{"type": "text", "text": f"<summary>{GIST}</summary>"}])], 0),
        ([user(f"Here it is.\n<summary>\n{GIST}\n</summary>")], 0),
        ([user(f"[Summary of the earlier conversation]\n{GIST}")], 1),
        ([{"role": "developer", "content": GIST}], 0),
        ([assistant([{"type": "compaction", "content": GIST, "signature": "x"}])], 0),
        ([assistant(f"So far:\n<CONVERSATION HISTORY>\n{GIST}\n</CONVERSATION HISTORY>")], 0),
    ],
)
def test_a_summary_is_injected_and_saved_once(saved, summary, kept):
    old, new = talk("Hi.", "OK.", "Yes.", "Fine.", "It is 6543.", "Noted."), talk("Yes.", "Good.")
    shrunk = summary + old[len(old) - kept :]
    events = saved(old, shrunk + new[:1], shrunk + new)
    assert [event for event in events if event[0] != "injected"] == as_said(old + new)
    assert [source for source, text in events if GIST in text] == ["injected"]


@pytest.mark.parametrize(
    "text", ["Summary of the conversation, please.", "Summary: use 80.", "Fix the <summary> tag."]
)
def test_a_user_who_speaks_of_summaries_is_still_the_user(saved, text):
    assert saved([user(text)]) == [("user", text)]


def test_words_beside_a_summary_keep_their_speaker(saved):
    reply = BetaMessage.construct(
        id="m",
        role="assistant",
        content=[{"type": "compaction", "content": GIST}, {"type": "text", "text": "Next?"}],
    )
    asked = user("<summary>Old.</summary>\nUse 80.")
    assert saved([asked, reply], [reply.to_param(), user("Stop.")]) == [
        ("injected", "<summary>Old.</summary>"),
        ("user", "Use 80."),
        ("injected", GIST),
        ("assistant", "Next?"),
        ("user", "Stop."),
    ]


def test_prompts_that_openai_s_compaction_keeps_are_not_said_again(saved):
    said, item = talk("a", "b", "c", "d"), {"type": "compaction", "encrypted_content": "gAAA"}
    for kept in (said[::2], said[2:3]):
        assert saved(said, [*kept, item, user("a")]) == as_said([*said, user("a")])


class Item(BaseModel, extra="allow"):
    """As OpenAI's objects are, with None for what is absent."""

    content: object = None


CALL = {"name": "bash", "arguments": '{"command": "cat port"}'}
OUTPUT = [{"stdout": "8081", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}]


@pytest.mark.parametrize("shape", [dict, Item])
@pytest.mark.parametrize(
    "items",
    [
        [
            {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "function": CALL}]},
            {"role": "tool", "tool_call_id": "c", "content": "8081"},
        ],
        [
            {"choices": [{"message": {"role": "assistant", "function_call": CALL}}]},
            {"role": "function", "name": "bash", "content": "8081"},
        ],
        [
            {"output": [{"type": "reasoning"}, {"type": "function_call", "call_id": "c", **CALL}]},
            {"type": "function_call_output", "call_id": "c", "output": "8081"},
        ],
        [
            {"type": "custom_tool_call", "call_id": "c", "name": "bash", "input": "cat port"},
            {"type": "custom_tool_call_output", "call_id": "c", "output": "8081"},
        ],
        [
            {"type": "shell_call", "call_id": "c", "action": {"commands": ["cat port"]}},
            {"type": "shell_call_output", "call_id": "c", "output": OUTPUT},
        ],
    ],
)
def test_openai_s_tool_calls_are_recorded(saved, items, shape):
    said = [user("Port?"), *(shape(**item) for item in items)]
    assert saved(said[:2], said, [*items, assistant("8081.")]) == [
        ("user", "Port?"),
        ("assistant", "cat port"),
        ("tool", "8081"),
        ("assistant", "8081."),
    ]


def test_a_call_is_the_same_with_and_without_its_empty_fields(saved):
    call = {"type": "web_search_call", "id": "w", "action": {"query": "ports"}}
    dumped = call | {"action": {"query": "ports", "sources": None}}
    assert saved([call], [dumped]) == [("assistant", "query: ports")]


def test_a_cleared_result_and_a_new_system_prompt_repeat_nothing(saved):
    def said(system, output):
        call = {"type": "tool_use", "id": "t", "name": "bash", "input": {"command": "ls"}}
        result = {"type": "tool_result", "tool_use_id": "t", "content": output}
        return [{"role": "system", "content": system}, *talk("Look.", [call], [result])]

    events = saved(said("Monday.", "a.py"), said("Tuesday.", "[cleared]"))
    assert [text for _, text in events] == ["Monday.", "Look.", "ls", "a.py", "Tuesday."]


def test_a_recording_of_an_earlier_release_goes_on(scope):
    said, file = talk("a", [{"type": "text", "text": "b"}], "c"), scope.recording("chat")
    file.parent.mkdir(parents=True)
    head = {"session": "chat", "time": "2026-03-01T09:00:00+00:00"}
    file.write_text("\n".join(json.dumps(head | {"id": f"{n}"} | said[n]) for n in (0, 1)))
    Recorder(scope, "chat").record(said)
    assert [event.text for event in stored(scope)] == list("abc")


def test_no_secret_and_nothing_forgotten_stays_in_a_call_or_comes_back(scope):
    arguments = json.dumps({"to": "Zorina Quill", "password": "hunter2Xq9"})
    call = {"type": "function_call", "call_id": "c", "name": "mail", "arguments": arguments}
    said = [user("Mail me.") | {"name": "zorina_quill"}, call]
    assert "hunter2" not in Recorder(scope, "chat").record(said).read_text()
    consolidation.forget(scope, consolidation.plan_forgetting(scope, text="Zorina Quill"))
    file = Recorder(scope, "chat").record([*said, assistant("Sent.")])
    assert "zorina" not in file.read_text().lower()
    assert len(stored(scope)) == 3


def test_a_long_ingest_delays_only_the_search(scope):
    with FileLock(scope.make_state() / "ingest.lock"):
        Recording().save(scope.recording("chat"), "chat", [user("Hello.")], str)
        index_recordings(scope, timeout=0)
    assert consolidation.ingest(scope).events == 1


def test_what_is_no_message_is_refused_whole(scope):
    with pytest.raises(DreamError, match="Message 2 has no `role`"):
        Recorder(scope, "chat").record([user("Hello."), "Hello."])
    assert not scope.recording("chat").exists()


def test_the_manual_s_agent_recalls_an_evicted_turn(scope, monkeypatch):
    def claude(asked):
        last = asked.body["messages"][-1]["content"]
        if last == "What was my locker code?":
            assert "4417" not in json.dumps(asked.body)
            return Say(tools=[("conversation_search", {"query": "locker code"})])
        found = isinstance(last, list) and re.search(r"code is (\d+)", json.dumps(last))
        return f"It is {found[1]}." if found else "Noted."

    manual = "".join(page.read_text() for page in Path(__file__).parents[2].glob("docs/*.md"))
    blocks, example = re.findall(r"```python\n(.*?)```", manual, re.DOTALL), {}
    exec(next(block for block in blocks if "def converse" in block), example)
    prompts = ["My locker code is 4417.", "Go on.", "Go on.", "What was my locker code?"]
    with ModelServer(claude) as server:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        assert example["converse"](scope, prompts) == "It is 4417."
    events = stored(scope)
    assert [event.text for event in events if event.source == "user"] == prompts
    assert [e.source for e in events if "4417" in e.text] == ["user", "injected", "assistant"]
