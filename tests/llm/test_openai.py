import pytest

from consolidation.llm.faults import Reason
from consolidation.llm.openai import endpoint
from tests.support.model_server import Fail, Say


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


@pytest.mark.parametrize("context", [2048, None, 16_384])
def test_a_full_request_and_its_answer_fit_a_small_context(night, server, context):
    run = night(engine="openai", context_tokens=context)
    run.ask("x" * run.client.provider.prompt_limit("judge"))
    (asked,) = server.requests
    assert len(asked.system + asked.prompt) / 3 + asked.body["max_tokens"] <= (context or 8192)


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ("", "/openai/v1/chat/completions"),
        ("/openai/v1/", "/openai/v1/chat/completions"),
        ("/openai/deployments/d", "/openai/deployments/d/chat/completions?api-version=2024-10-21"),
        ("/openai/deployments/d/chat/completions?api-version=x",) * 2,
    ],
)
def test_azures_addresses_are_completed_in_azures_way(given, sent):
    assert endpoint(f"https://a.openai.azure.com{given}") == f"https://a.openai.azure.com{sent}"


def test_an_azure_deployment_gets_the_key_in_its_own_header(night, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "mine")
    assert night(engine="openai", base_url=f"{server.url}/openai/deployments/d").ask("a")["a"]
    assert server.requests[0].headers["api-key"] == "mine"


@pytest.mark.parametrize(("prose", "said"), [("", "yes"), ("Perhaps ", None)])
def test_reasoning_is_the_answer_only_if_it_is_nothing_else(night, server, prose, said):
    server.reply = lambda asked: Say(reasoning=prose + '{"said": "yes"}')
    assert night(engine="openai").ask("a") == {"a": said}


def test_reasoning_has_room_and_is_turned_off_if_it_takes_all(night, server):
    endless = Say(stop="max_tokens", reasoning="Well,")
    server.reply = lambda asked: {"said": "yes"} if "reasoning_effort" in asked.body else endless
    assert night(engine="openai", concurrency=1).ask("a", "b") == {"a": "yes", "b": "yes"}
    assert [r.body.get("reasoning_effort") for r in server.requests] == [None, "none", "none"]
    assert server.requests[0].body["max_tokens"] == 7000

    paid = night(engine="openai", prices=(1, 1))
    assert paid.ask("c") == {"c": None} and paid.usage.calls == 1


def test_an_effort_that_the_model_lacks_is_left_out(night, server):
    refusal = Fail(400, '"m" does not support thinking')
    server.reply = lambda asked: refusal if "reasoning_effort" in asked.body else {"said": "yes"}
    assert night(engine="openai", reasoning_effort="low").ask("a") == {"a": "yes"}
    assert [r.body.get("reasoning_effort") for r in server.requests] == ["low", None]


@pytest.mark.parametrize(("tokens", "cut"), [(2050, True), (4096, True), (4200, False)])
def test_an_answer_to_a_cut_prompt_is_not_used(night, server, tokens, cut):
    server.reply = lambda asked: Say('{"said": "yes"}', usage={"input_tokens": tokens})
    run, prompt = night(engine="openai"), "The port is 9000. " * 1000
    assert run.ask(prompt) == {prompt: None if cut else "yes"}
    assert run.reasons.get(prompt) is (Reason.REJECTED if cut else None)
    assert cut == any("OLLAMA_CONTEXT_LENGTH" in message for message in run.messages)


@pytest.mark.parametrize(
    "failure", [{"error": {"code": 502}}, {"choices": [{"error": {"code": 429}, "message": {}}]}]
)
def test_an_error_under_status_200_is_retried(night, server, failure):
    failures, post = [failure], server.post
    server.post = lambda *request: failures.pop() if failures else post(*request)
    assert night(engine="openai").ask("a") == {"a": "a"}
