import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from consolidation.llm.faults import Reason
from consolidation.llm.sending import MOST_FAILURES
from consolidation.scope import Scope
from tests.support.model_server import Fail, Say

ENGINES = ["claude", "openai"]
READ_BY_EACH_TRANSPORT = [
    (Say("PRIVATE", "refusal"), Reason.REFUSED, "refused", 1),
    (Say('{"said": "PRIVATE"}', "max_tokens"), Reason.TRUNCATED, "truncated", 1),
]
both = pytest.mark.parametrize("engine", ENGINES)


@pytest.mark.parametrize(
    ("engine", "bad", "reason", "words", "calls"),
    [
        ("openai", Fail(429, "PRIVATE"), Reason.TRANSIENT, "rate limiting", 3),
        ("claude", Fail(529, "PRIVATE"), Reason.TRANSIENT, "overloaded", 3),
        ("claude", Fail(400, "too long: PRIVATE"), Reason.REJECTED, "context_tokens", 1),
        ("claude", {"said": ["PRIVATE"]}, Reason.INVALID, "invalid", 1),
        ("claude", Say('{"said": "x"}', "schema_enforcement_failed"), Reason.INVALID, "invalid", 1),
        *((engine, *case) for engine in ENGINES for case in READ_BY_EACH_TRANSPORT),
    ],
)
def test_a_failed_request_and_no_other_is_retried(night, server, engine, bad, reason, words, calls):
    """https://github.com/HKUDS/nanobot/issues/3630"""
    good = server.reply
    server.reply = lambda asked: bad if asked.prompt == "PRIVATE" else good(asked)
    first = night(engine=engine, concurrency=1, prices=(1, 1))
    assert first.ask("PRIVATE", "b") == {"PRIVATE": None, "b": "b"}
    assert (first.reasons.get("PRIVATE"), first.reasons.get("b")) == (reason, None)
    (message,) = first.messages
    assert first.tally.unfinished and words in message and "PRIVATE" not in message
    assert first.usage.calls == len(server.requests) == calls + 1
    paid_for_both = first.usage.output_tokens > len('{"said": "b"}') // 4 + 1
    assert paid_for_both == (not isinstance(bad, Fail))

    server.reply, server.requests = good, []
    assert night(engine=engine).ask("PRIVATE", "b") == {"PRIVATE": "PRIVATE", "b": "b"}
    assert [asked.prompt for asked in server.requests] == ["PRIVATE"]


def test_a_brief_fault_is_ridden_out(night, server):
    replies = iter([Fail(429), Fail(500), {"said": "at last"}])
    server.reply = lambda asked: next(replies)
    run = night()
    assert (run.ask("a"), run.messages) == ({"a": "at last"}, [])


@pytest.mark.parametrize(
    ("engine", "fault", "reason", "words"),
    [
        ("claude", Fail(401), Reason.FATAL, "_API_KEY"),
        ("openai", Fail(404), Reason.FATAL, "--model"),
        ("claude", Fail(400, "Your credit balance is too low"), Reason.FATAL, "out of credit"),
        ("claude", Fail(400, "You reached your API usage limits"), Reason.FATAL, "spend limit"),
        ("claude", Fail(400, "anthropic-workspace-id is required"), Reason.FATAL, "`workspace`"),
        ("claude", Fail(429, retry_after=86400), Reason.TRANSIENT, "429"),
        ("openai", Fail(429, retry_after="Fri, 01 Jan 2100 00:00:00 GMT"), Reason.TRANSIENT, "429"),
    ],
)
def test_a_hopeless_fault_stops_the_run_with_one_message(
    night, server, engine, fault, reason, words
):
    night(engine=engine).ask("kept")
    server.reply, server.requests = lambda asked: fault, []
    run = night(engine=engine, concurrency=1)
    assert run.ask("a", "b") | run.ask("c", "kept") == dict.fromkeys("abc") | {"kept": "kept"}
    (message,) = run.messages
    assert words in message and run.reasons.get("c") is reason and len(server.requests) == 1


@both
def test_a_rejection_shows_the_error_type_and_one_request_id(night, server, engine):
    server.reply = lambda asked: Fail(400, "PRIVATE")
    run = night(engine=engine, concurrency=1)
    run.ask("a", "b")
    (message,) = run.messages
    assert message.endswith("Error type: invalid_request_error. Request id: req_1.")
    assert "PRIVATE" not in message


def test_a_missing_key_is_named(night, server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    run = night()
    assert run.ask("a", "b") == {"a": None, "b": None}
    (message,) = run.messages
    assert "Set ANTHROPIC_API_KEY" in message and not server.requests


def test_a_lost_connection_is_tried_three_times_and_no_password_is_shown(night, server, tmp_path):
    """The runs go side by side, since each pauses for seconds between its attempts."""
    server.reply = lambda asked: Fail(0)
    with socket.socket() as deaf, ThreadPoolExecutor(4) as pool:
        deaf.bind(("127.0.0.1", 0))
        down = f"127.0.0.1:{deaf.getsockname()[1]}"
        runs = [
            night(scope=Scope(tmp_path / f"{engine}{number}"), engine=engine, base_url=url)
            for engine in ENGINES
            for number, url in enumerate([server.url, f"http://me:hunter2@{down}"])
        ]
        assert list(pool.map(lambda run: run.ask("a", "b"), runs)) == [dict.fromkeys("ab")] * 4
    for dropped, unreachable in (runs[:2], runs[2:]):
        (message,) = dropped.messages
        assert "dropped" in message and dropped.reasons["a"] is Reason.TRANSIENT
        (message,) = unreachable.messages
        assert message.startswith(f"Cannot connect to {down}.")
        assert (dropped.usage.calls, unreachable.usage.calls) == (6, 0)


@both
def test_a_timeout_counts_as_paid_and_is_not_repeated(night, server, engine):
    over = threading.Event()
    server.reply = lambda asked: str(over.wait(20))
    run = night(engine=engine, timeout=0.2, prices=(1, 1))
    assert run.ask("a") == {"a": None}
    over.set()
    assert run.reasons.get("a") is Reason.TIMEOUT and "timed out" in run.messages[0]
    assert run.usage.calls == 1 and run.usage.output_tokens >= 1000


@both
@pytest.mark.parametrize("page", ["<html>PRIVATE</html>", '{"choices": [], "usage": 1}'])
def test_a_server_of_another_kind_gives_a_message(night, server, engine, page):
    server.post = lambda *_: page
    run = night(engine=engine)
    assert run.ask("a") == {"a": None}
    assert "--base-url" in run.messages[0] and "PRIVATE" not in run.messages[0]


def test_a_server_that_always_fails_is_given_up_on(night, server):
    server.reply = lambda asked: Fail(500)
    assert not any(night(engine="openai").ask(*map(str, range(30))).values())
    assert MOST_FAILURES <= len({asked.prompt for asked in server.requests}) < MOST_FAILURES + 4
