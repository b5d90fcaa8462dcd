"""Claude's platforms, through the SDK's own clients. None of them looks for credentials."""

import sys

import pytest

from consolidation.llm.faults import Reason
from tests.support.model_server import Fail

CLOUD_SETTINGS = {
    "AWS_REGION": "us-east-1",
    "AWS_BEARER_TOKEN_BEDROCK": "cloud",
    "CLOUD_ML_REGION": "global",
    "ANTHROPIC_VERTEX_PROJECT_ID": "shop",
    "ANTHROPIC_FOUNDRY_API_KEY": "cloud",
}


@pytest.fixture
def cloud(monkeypatch):
    """The clouds' libraries cannot be imported, so nothing asks a metadata server for a key."""
    for name, value in CLOUD_SETTINGS.items():
        monkeypatch.setenv(name, value)
    for library in ("boto3", "botocore", "botocore.auth", "google.auth"):
        monkeypatch.setitem(sys.modules, library, None)


def test_the_workspace_is_named_in_messages_and_batches(night, server, monkeypatch):
    night().ask("a")
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
    night().ask("b")
    night(workspace="wrkspc_2", batch=True).ask("c")
    sent = [asked.headers.get("anthropic-workspace-id") for asked in server.requests]
    assert sent == [None, "wrkspc_1", "wrkspc_2"]


@pytest.mark.parametrize(
    ("model", "effort"),
    [("claude-fable-5-2", "medium"), ("claude-opus-7", "medium"), ("claude-haiku-4-5", None)],
)
def test_every_current_model_is_given_an_effort(night, server, model, effort):
    night(model=model).ask("a")
    assert server.requests[0].body["output_config"].get("effort") == effort


@pytest.mark.parametrize(
    ("platform", "model", "path"),
    [
        ("bedrock", None, "/v1/messages"),
        ("bedrock", "us.anthropic.claude-sonnet-5-5", "us.anthropic.claude-sonnet-5-5/invoke"),
        ("vertex", None, "/models/claude-sonnet-5-5:rawPredict"),
        ("foundry", None, "/v1/messages"),
    ],
)
def test_a_cloud_gets_single_requests_and_never_anthropics_key(
    night, server, cloud, monkeypatch, platform, model, path
):
    if platform == "vertex":
        monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "Authorization: Bearer cloud")
    run = night(platform=platform, model=model, batch=True)
    assert run.ask("a") == {"a": "a"}
    (asked,) = server.requests
    assert asked.path.endswith(path) and "dummy" not in str(asked.headers)
    assert (
        (asked.schema is None) == ('"required":["said"]' in asked.system) == (platform == "bedrock")
    )
    assert run.usage.cost > 0 and run.tally.notices == [
        "This provider has no batches, so requests cost the full price."
    ]


def test_a_platform_without_structured_output_reads_the_schema(night, server, cloud):
    refusal = Fail(400, "output_config.format: Extra inputs are not permitted")
    server.reply = lambda asked: refusal if asked.schema else {"said": asked.prompt}
    assert night(platform="foundry", concurrency=1).ask("a", "b") == {"a": "a", "b": "b"}
    assert [asked.prompt for asked in server.requests] == list("aab")
    assert '"required":["said"]' in server.requests[-1].system


@pytest.mark.parametrize(
    ("platform", "unset", "words"),
    [
        ("bedrock", "AWS_BEARER_TOKEN_BEDROCK", ".[bedrock]"),
        ("vertex", "ANTHROPIC_API_KEY", ".[vertex]"),
        ("vertex", "CLOUD_ML_REGION", "CLOUD_ML_REGION"),
        ("vertex", "ANTHROPIC_VERTEX_PROJECT_ID", "ANTHROPIC_VERTEX_PROJECT_ID"),
        ("foundry", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY"),
    ],
)
def test_what_a_cloud_lacks_is_named(night, server, cloud, monkeypatch, platform, unset, words):
    monkeypatch.delenv(unset)
    run = night(platform=platform)
    assert run.ask("a") == {"a": None} and run.reasons.get("a") is Reason.FATAL
    assert words in run.messages[0] and not server.requests
