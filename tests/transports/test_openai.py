import pytest

from consolidation.engines.transports.openai import endpoint
from tests.support.model_server import Fail


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_the_version_in_a_base_url_is_optional(path):
    assert endpoint(f"http://box:8080{path}") == "http://box:8080/v1/chat/completions"


@pytest.mark.parametrize("address", [None, "localhost:11434", "http://"])
def test_no_address_is_guessed(night, address):
    run = night(engine="openai", base_url=address)
    assert run.ask("a") == {"a": None} and "Give --base-url" in run.messages[0]


def test_the_key_is_optional_and_claudes_is_never_sent(night, server, monkeypatch):
    night(engine="openai").ask("a")
    monkeypatch.setenv("OPENAI_API_KEY", "mine")
    night(engine="openai").ask("b")
    assert [asked.headers.get("authorization") for asked in server.requests] == [
        None,
        "Bearer mine",
    ]


def test_a_refused_feature_is_left_out_from_then_on(night, server):
    def reply(asked):
        if "response_format" in asked.body:
            return Fail(400, "unknown field: response_format")
        if "max_tokens" in asked.body:
            return Fail(400, "use max_completion_tokens")
        assert '"required":["said"]' in asked.system
        return 'Here it is:\n```json\n{"said": "yes"}\n```'

    server.reply = reply
    run = night(engine="openai", concurrency=1)
    assert run.ask("a", "b") == {"a": "yes", "b": "yes"}
    assert [asked.prompt for asked in server.requests] == list("aaaab")
    assert run.usage.calls == 5


def test_a_full_request_and_its_answer_fit_a_small_context(night, server):
    run = night(engine="openai", context_tokens=2048)
    run.ask("x" * run.asker.limit("judge"))
    (asked,) = server.requests
    assert len(asked.system + asked.prompt) / 3 + asked.body["max_tokens"] <= 2048
