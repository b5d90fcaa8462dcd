"""The transport for Claude, through the anthropic SDK. Importing this module takes seconds."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

import anthropic
import httpx2
from anthropic.types import Message

from consolidation.errors import install_extra
from consolidation.llm import faults
from consolidation.llm.faults import ModelFault, fatal
from consolidation.llm.http import ServerFaults, refused_feature, verification
from consolidation.llm.providers import ClaudeProvider
from consolidation.llm.request import ModelCall, ModelReply
from consolidation.tally import Usage


class Platform(NamedTuple):
    """A place where Claude runs: the SDK's client class, and what the user must set for it."""

    client: str
    key: str
    other_settings: str = ""


PLATFORMS = {
    "anthropic": Platform("Anthropic", "ANTHROPIC_API_KEY"),
    "bedrock": Platform(
        "AnthropicBedrock", "AWS_BEARER_TOKEN_BEDROCK or your AWS credentials", "AWS_REGION, and "
    ),
    "vertex": Platform(
        "AnthropicVertex",
        "your Google application default credentials",
        "CLOUD_ML_REGION, ANTHROPIC_VERTEX_PROJECT_ID and ",
    ),
    "foundry": Platform(
        "AnthropicFoundry", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_RESOURCE and "
    ),
}
EFFORT = {"learn": "low", "judge": "medium"}
STOP_REASONS = {
    "refusal": faults.REFUSED,
    "max_tokens": faults.TRUNCATED,
    "model_context_window_exceeded": faults.TRUNCATED,
    "schema_enforcement_failed": faults.INVALID,
}
OPTIONAL_FEATURES = {
    "effort": r"\beffort\b|output_config:",
    "format": r"output_config(?:\.format)?:|(?i:structured.outputs?)",
}
"""Features that some platforms and models lack, each with the words by which an error names it."""
_VERSION = re.compile(r"claude-[a-z]+-(\d\d?)(?:-(\d\d?))?(?!\d)")


class Claude:
    def __init__(self, provider: ClaudeProvider) -> None:
        self._provider, self._options = provider, provider.options
        self._platform = PLATFORMS[self._options.platform]
        self._settings = self._platform.other_settings + self._platform.key
        self._refused = frozenset(["format"] if self._options.platform == "bedrock" else [])

    def render(self, call: ModelCall) -> str:
        return json.dumps(_body(call, self._refused), indent=2, ensure_ascii=False)

    def open(self) -> None:
        url, headers = self._options.base_url, self._headers()
        try:
            client: anthropic.Anthropic = getattr(anthropic, self._client_class())(
                base_url=url,
                timeout=self._options.timeout,
                max_retries=0,  # See sending.py.
                default_headers=headers,
                http_client=anthropic.DefaultHttpxClient(verify=verification(url)),
            )
        except Exception as error:  # A cloud's own library raises types of its own.
            message = f"The claude engine cannot start. Check {self._settings}, and --base-url."
            raise self._missing_library(error) or fatal(message) from None
        if type(client) is anthropic.Anthropic and not (
            client.api_key or client.auth_token or client.credentials
        ):
            client.close()
            remedy = f"Set {self._platform.key}, or choose another --engine."
            raise fatal(f"The claude engine has no API key. {remedy}")
        self._client, self._server = client, ServerFaults(str(client.base_url), self._platform.key)

    def close(self) -> None:
        self._client.close()

    def send(self, call: ModelCall) -> ModelReply:
        """Send one message. A feature that the server refuses is left out from then on."""
        refused, repeats = self._refused, 0
        with self._as_faults(call.model):
            while True:
                try:
                    message = self._client.messages.create(**_body(call, refused))
                    break
                except anthropic.BadRequestError as error:
                    feature = refused_feature(OPTIONAL_FEATURES, str(error.body), refused)
                    if not feature:
                        raise
                    refused, repeats = refused | {feature}, repeats + 1
            self._refused |= refused
            reply = self._reply(message, call.model, batch=False)
        return replace(reply, usage=reply.usage + Usage(repeats))

    def create_batch(self, calls: Mapping[str, ModelCall]) -> str:
        """Submit the calls under their custom ids, and return the batch's id."""
        requests: Any = [
            {"custom_id": name, "params": _body(call, self._refused)}
            for name, call in calls.items()
        ]
        with self._as_faults("for batches"):
            return self._client.messages.batches.create(requests=requests).id

    def batches_between(self, start: datetime, end: datetime, size: int) -> list[str]:
        """Return the ids of the batches of `size` requests that were created in that time."""
        found = []
        with self._as_faults("for batches"):
            for batch in self._client.messages.batches.list(limit=100):
                if batch.created_at < start:
                    break
                counts = batch.request_counts
                over = counts.succeeded + counts.errored + counts.canceled + counts.expired
                if batch.created_at <= end and counts.processing + over == size:
                    found.append(batch.id)
        return found

    def batch_replies(
        self, batch_id: str, models: Mapping[str, str]
    ) -> dict[str, ModelReply] | None:
        """Return the replies to the custom ids that `models` names, or None until the batch ends.

        A batch that the API no longer has gives no replies.
        """
        batches = self._client.messages.batches
        with self._as_faults("for batches"):
            try:
                batch = batches.retrieve(batch_id)
                if batch.processing_status != "ended":
                    return None
                return {
                    line.custom_id: self._batch_reply(line.result, models[line.custom_id])
                    for line in (batches.results(batch_id) if batch.results_url else ())
                    if line.custom_id in models
                }
            except anthropic.NotFoundError:
                return {}

    def _client_class(self) -> str:
        """Name the SDK's client. Only Bedrock's older one serves profiles, ARNs and versions."""
        model = self._provider.model("judge")
        is_plain = model.startswith("anthropic.") and ":" not in model
        is_mantle = self._options.platform == "bedrock" and is_plain
        return "AnthropicBedrockMantle" if is_mantle else self._platform.client

    def _headers(self) -> dict[str, str]:
        given = self._options.workspace or os.environ.get("ANTHROPIC_WORKSPACE_ID", "")
        if self._options.platform != "anthropic" or not (workspace := given.strip()):
            return {}
        if not (workspace.isascii() and workspace.isprintable()):
            raise fatal("The workspace's id holds characters that no id has.")
        return {"anthropic-workspace-id": workspace}

    def _batch_reply(self, result: Any, model: str) -> ModelReply:
        if result.type == "succeeded":
            return self._reply(result.message, model, batch=True)
        kind = result.error.error.type if result.type == "errored" else result.type
        if kind == "invalid_request_error":
            return ModelReply(fault=faults.REJECTED)
        if status := {"not_found_error": 404, "billing_error": 402}.get(kind):
            return ModelReply(fault=self._server.failed(status, "", {}, model))
        state = {"expired": "expired", "canceled": "was canceled"}.get(kind, "failed")
        return ModelReply(fault=faults.transient(f"A batched request {state}."))

    def _reply(self, message: Message, model: str, *, batch: bool) -> ModelReply:
        usage = self._provider.price(model).usage(
            message.usage.input_tokens,
            message.usage.output_tokens,
            cache_write=message.usage.cache_creation_input_tokens or 0,
            cache_read=message.usage.cache_read_input_tokens or 0,
            batch=batch,
        )
        text = "".join(block.text for block in message.content if block.type == "text")
        return ModelReply(text, usage, STOP_REASONS.get(message.stop_reason or ""))

    @contextmanager
    def _as_faults(self, model: str) -> Iterator[None]:
        """Turn the errors of the SDK and of the clouds' libraries into `ModelFault`s."""
        try:
            yield
        except anthropic.APIStatusError as error:
            body, headers = json.dumps(error.body), error.response.headers
            raise self._server.failed(error.status_code, body, headers, model) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            match error.__cause__ if isinstance(error, anthropic.APIError) else error:
                case httpx2.ConnectError() | httpx2.ConnectTimeout() | httpx2.UnsupportedProtocol():
                    raise self._server.unreachable() from None
                case httpx2.TimeoutException():
                    raise faults.timed_out(self._options.timeout) from None
            raise self._server.dropped() from None
        except Exception as error:
            if fault := self._missing_library(error):
                raise fault from None
            of_a_cloud = type(error).__module__.startswith(("botocore", "google"))
            if of_a_cloud or isinstance(error, anthropic.CredentialsError | RuntimeError):
                message = f"Cannot sign in to Claude. Set {self._settings}."
                raise fatal(message, sent=False) from None
            # The SDK does not validate a reply, so a wrong one fails where it is first read.
            if isinstance(error, (anthropic.AnthropicError, AttributeError, TypeError, ValueError)):
                raise self._server.garbled() from None
            raise

    def _missing_library(self, error: Exception) -> ModelFault | None:
        if not isinstance(error.__cause__ or error, ImportError):
            return None
        return fatal(
            f"Signing in needs a library. {install_extra(self._options.platform)}", sent=False
        )


def _body(call: ModelCall, refused: frozenset[str]) -> dict[str, Any]:
    output: dict[str, Any] = {}
    system = call.instructions if "format" in refused else call.system
    if "format" not in refused:
        schema = anthropic.transform_schema(call.answer)
        output["format"] = {"type": "json_schema", "schema": schema}
    if "effort" not in refused and _takes_effort(call.model):
        output["effort"] = EFFORT[call.tier]
    body: dict[str, Any] = {"model": call.model, "max_tokens": call.max_tokens}
    if system.strip():
        body["system"] = [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]
    body["messages"] = [{"role": "user", "content": call.prompt}]
    return body | {"output_config": output} if output else body


def _takes_effort(model: str) -> bool:
    """Whether the model is 4.6 or later. An older one may refuse `effort`, even late in a batch."""
    version = _VERSION.search(model)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (4, 6)
