import json
import signal
import subprocess
import sys
import threading

import pytest

from consolidation.llm.faults import Reason
from consolidation.store.answers import forget_answers
from consolidation.store.database import open_store, store_lock
from consolidation.store.runs import usage_by_run
from consolidation.tally import Usage
from tests.support.files import user, write_session

both = pytest.mark.parametrize("engine", ["claude", "openai"])


def test_a_rerun_pays_nothing(night, server):
    first, second = night(), night()
    assert first.ask("a", "b") == second.ask("a", "b") == {"a": "a", "b": "b"}
    assert (first.usage.calls, second.usage, len(server.requests)) == (2, Usage(), 2)
    assert not first.tally.unfinished
    with open_store(first.scope) as db:
        assert usage_by_run(db) == {first.run: first.usage}


def test_another_model_a_fresh_run_and_a_forget_each_ask_again(night, server, scope):
    night().ask("a")
    night(model="claude-opus-5-5").ask("a")
    night(again=True).ask("a")
    with open_store(scope) as db:
        forget_answers(db)
    night().ask("a")
    assert len(server.requests) == 4


def test_equal_requests_share_one_call(night, server):
    assert night().ask("a", "a") == {"a": "a"}
    assert len(server.requests) == 1


def test_claude_gets_a_schema_a_cached_system_text_and_a_model_for_each_tier(night, server):
    night().ask("a", tier="learn")
    night().ask("b")
    night(model="other").ask("c", tier="learn")
    assert [r.model for r in server.requests] == ["claude-haiku-5-5", "claude-sonnet-5-5", "other"]
    first = server.requests[0]
    assert first.schema["required"] == ["said"]
    assert first.body["system"][0]["cache_control"] == {"type": "ephemeral"}


def test_secrets_and_broken_characters_never_leave(night, server):
    key = "sk-ant-api03-" + "aB3x" * 10
    night(redact=["hunter\\d"]).ask(f"use {key} or hunter2 \ud83d")
    sent = json.dumps(server.requests[0].body)
    assert "use " in sent
    assert not any(secret in sent for secret in (key, "hunter2", "ud83d"))


def test_calls_overlap_up_to_the_bound_and_start_in_order(night, server):
    together, seen = threading.Barrier(3, timeout=20), []

    def reply(asked):
        seen.append((asked.prompt, len(server.requests)))
        together.wait()
        return {"said": "yes"}

    server.reply = reply
    assert list(night(concurrency=3).ask(*"abcdef").values()) == ["yes"] * 6
    assert sorted(prompt for prompt, _ in seen[:3]) == ["a", "b", "c"]
    assert max(count for _, count in seen[:3]) == 3


def test_the_store_is_free_during_a_call(night, server, scope):
    def reply(asked):
        with store_lock(scope).acquire(timeout=5):
            return {"said": "free"}

    server.reply = reply
    assert night().ask("a") == {"a": "free"}


@both
def test_a_dry_run_writes_exactly_what_a_real_one_sends(
    night, server, tmp_path, engine, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.delenv("ANTHROPIC_API_KEY")
        dry = night(engine=engine, prices=(1, 1), dry_run=True, dump=tmp_path / "out")
        assert dry.ask("a" * 3500, "é") == {"a" * 3500: None, "é": None}
    assert (server.requests, dry.tally.unfinished) == ([], False)
    assert dry.reasons.get("é") is Reason.DRY_RUN

    night(engine=engine, concurrency=1).ask("a" * 3500, "é")
    written = [json.loads(path.read_bytes()) for path in sorted((tmp_path / "out").iterdir())]
    assert written == [request.body for request in server.requests]
    night(engine=engine, dry_run=True, dump=tmp_path / "again").ask("é")
    assert not (tmp_path / "again").exists()


def test_a_cached_answer_needs_no_key(night, monkeypatch):
    night().ask("a")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert night().ask("a") == {"a": "a"}


def test_ctrl_c_does_not_wait_for_the_model(scope, server, home):
    was_asked, may_answer = threading.Event(), threading.Event()
    server.reply = lambda asked: was_asked.set() or str(may_answer.wait(600))
    write_session(scope, "one", user("the port is 6543 now"))
    (home / "dream.toml").write_text("meaning = false\n")
    words = ["run", "--memory", scope.memory, "--transcripts", *scope.transcripts]
    words += ["--engine", "openai", "--base-url", server.url]
    with subprocess.Popen(
        [sys.executable, "-m", "consolidation", *words],
        stderr=subprocess.PIPE,
        # A shell starts its background jobs with the signal ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            assert was_asked.wait(120)
            run.send_signal(signal.SIGINT)
            _, errors = run.communicate(timeout=60)
        finally:
            may_answer.set()
    assert run.returncode == 130 and b"Traceback" not in errors
