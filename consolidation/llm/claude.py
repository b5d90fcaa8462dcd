"""Claude, through the anthropic SDK. Importing this module takes seconds."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any

import anthropic
import httpx2
from anthropic.types import Message

from consolidation.llm import faults
from consolidation.llm.providers import Anthropic
from consolidation.llm.request import Call, Fault, Reason, Reply, verification
from consolidation.store.usage import Usage

EFFORT = {"learn": "low", "judge": "medium"}
STOPS = {
    "refusal": faults.REFUSED,
    "max_tokens": faults.TRUNCATED,
    "model_context_window_exceeded": faults.TRUNCATED,
    "schema_enforcement_failed": faults.INVALID,
}
REFUSALS = {
    "effort": r"\beffort\b|output_config:",
    "format": r"output_config(?:\.format)?:|(?i:structured.outputs?)",
}
"""Features that some platforms and models lack, each with the words by which an error names it."""
_VERSION = re.compile(r"claude-[a-z]+-(\d\d?)(?:-(\d\d?))?(?!\d)")


class Claude:
    """Single messages, and the steps of Message Batches."""

    def __init__(self, provider: Anthropic) -> None:
        self._provider, self._options = provider, provider.options
        self._refused = frozenset(() if provider.has_structured_output else ["format"])

    def render(self, call: Call) -> str:
        return json.dumps(self._body(call, self._refused), indent=2, ensure_ascii=False)

    def open(self) -> None:
        provider, url = self._provider, self._options.base_url
        if not all(value.isascii() and value.isprintable() for value in provider.headers.values()):
            raise Fault(Reason.FATAL, "The workspace's id holds characters that no id has.")
        try:
            # The SDK's own retries obey any Retry-After, and can create a batch twice.
            self._client: anthropic.Anthropic = getattr(anthropic, provider.client_name())(
                base_url=url,
                timeout=self._options.timeout,
                max_retries=0,
                default_headers=provider.headers,
                http_client=anthropic.DefaultHttpxClient(verify=verification(url)),
            )
        except Exception as error:  # A cloud's own library raises types of its own.
            message = f"The claude engine cannot start. Check {provider.settings}, and --base-url."
            raise self._missing_library(error) or Fault(Reason.FATAL, message) from None
        client = self._client
        if type(client) is anthropic.Anthropic and not (
            client.api_key or client.auth_token or client.credentials
        ):
            client.close()
            remedy = f"Set {provider.key}, or choose another --engine."
            raise Fault(Reason.FATAL, f"The claude engine has no API key. {remedy}")

    def close(self) -> None:
        self._client.close()

    def send(self, call: Call) -> Reply:
        """Go without each feature that the server refuses, from then on."""
        refused, repeats = self._refused, 0
        with self._explained(call.model):
            while True:
                try:
                    message = self._client.messages.create(**self._body(call, refused))
                    break
                except anthropic.BadRequestError as error:
                    if not (feature := faults.refused_feature(REFUSALS, str(error.body), refused)):
                        raise
                    refused, repeats = refused | {feature}, repeats + 1
            self._refused |= refused
            reply = self._reply(message, call.model, batch=False)
        return replace(reply, usage=reply.usage + Usage(repeats))

    def create_batch(self, calls: Mapping[str, Call]) -> str:
        """Submit the calls under their custom ids, and return the batch's id."""
        requests: Any = [
            {"custom_id": name, "params": self._body(call, self._refused)}
            for name, call in calls.items()
        ]
        with self._explained("for batches"):
            return self._client.messages.batches.create(requests=requests).id

    def batches_between(self, start: datetime, end: datetime, size: int) -> list[str]:
        """The ids of the batches of `size` requests that were created in that time."""
        found = []
        with self._explained("for batches"):
            for batch in self._client.messages.batches.list(limit=100):
                if batch.created_at < start:
                    break
                counts = batch.request_counts
                over = counts.succeeded + counts.errored + counts.canceled + counts.expired
                if batch.created_at <= end and counts.processing + over == size:
                    found.append(batch.id)
        return found

    def batch_replies(self, batch_id: str, models: Mapping[str, str]) -> dict[str, Reply] | None:
        """The replies to those custom ids that `models` names, or `None` until the batch ends.

        A batch that the API no longer has gives no replies.
        """
        batches = self._client.messages.batches
        replies = {}
        with self._explained("for batches"):
            try:
                batch = batches.retrieve(batch_id)
                if batch.processing_status != "ended":
                    return None
                for line in batches.results(batch_id) if batch.results_url else ():
                    if model := models.get(line.custom_id):
                        replies[line.custom_id] = self._result(line.result, model)
            except anthropic.NotFoundError:
                return {}
        return replies

    def _result(self, result: Any, model: str) -> Reply:
        if result.type == "succeeded":
            return self._reply(result.message, model, batch=True)
        kind = result.error.error.type if result.type == "errored" else result.type
        if kind == "invalid_request_error":
            return Reply(fault=faults.REJECTED)
        if status := {"not_found_error": 404, "billing_error": 402}.get(kind):
            return Reply(
                fault=faults.status_fault(status, "", {}, self._server, model, self._provider.key)
            )
        state = {"expired": "expired", "canceled": "was canceled"}.get(kind, "failed")
        return Reply(fault=Fault(Reason.PASSING, f"A batched request {state}. {faults.LATER}"))

    def _reply(self, message: Message, model: str, *, batch: bool) -> Reply:
        usage = self._provider.price(model).usage(
            message.usage.input_tokens,
            message.usage.output_tokens,
            cache_write=message.usage.cache_creation_input_tokens or 0,
            cache_read=message.usage.cache_read_input_tokens or 0,
            batch=batch,
        )
        text = "".join(block.text for block in message.content if block.type == "text")
        return Reply(text, usage, STOPS.get(message.stop_reason or ""))

    @property
    def _server(self) -> str:
        return faults.server_name(self._client.base_url)

    @contextmanager
    def _explained(self, model: str) -> Iterator[None]:
        try:
            yield
        except anthropic.APIStatusError as error:
            status, body, headers = (
                error.status_code,
                json.dumps(error.body),
                error.response.headers,
            )
            key = self._provider.key
            raise faults.status_fault(status, body, headers, self._server, model, key) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ if isinstance(error, anthropic.APIError) else error
            if isinstance(
                cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.UnsupportedProtocol
            ):
                raise faults.unreachable(self._server or "the server") from None
            if isinstance(cause, httpx2.TimeoutException):
                raise faults.timed_out(self._options.timeout) from None
            raise faults.dropped(self._server) from None
        except Exception as error:
            if fault := self._missing_library(error) or self._failed_sign_in(error):
                raise fault from None
            if isinstance(
                error, anthropic.AnthropicError | AttributeError | TypeError | ValueError
            ):
                # The SDK does not validate a reply, so a wrong one fails where it is first read.
                raise faults.garbled(self._server) from None
            raise

    def _missing_library(self, error: Exception) -> Fault | None:
        if not isinstance(error.__cause__ or error, ImportError):
            return None
        extra = f"agent-dreaming[{self._options.platform}]"
        return Fault(Reason.FATAL, f"Signing in needs a library. Install {extra}.", sent=False)

    def _failed_sign_in(self, error: Exception) -> Fault | None:
        of_a_cloud = type(error).__module__.startswith(("botocore", "google"))
        if not (of_a_cloud or isinstance(error, anthropic.CredentialsError | RuntimeError)):
            return None
        message = f"Cannot sign in to Claude. Set {self._provider.settings}."
        return Fault(Reason.FATAL, message, sent=False)

    def _body(self, call: Call, refused: frozenset[str]) -> dict[str, Any]:
        output: dict[str, Any] = {}
        system = call.instructions if "format" in refused else call.system
        if "format" not in refused:
            schema = anthropic.transform_schema(call.answer)
            output["format"] = {"type": "json_schema", "schema": schema}
        if "effort" not in refused and _takes_effort(call.model):
            output["effort"] = EFFORT[call.tier]
        body: dict[str, Any] = {"model": call.model, "max_tokens": call.max_tokens}
        if system.strip():
            cached = {"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}
            body["system"] = [cached]
        body["messages"] = [{"role": "user", "content": call.prompt}]
        return body | {"output_config": output} if output else body


def _takes_effort(model: str) -> bool:
    """Models before 4.6 may refuse the setting, and a batch would show that only at its end."""
    version = _VERSION.search(model)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (4, 6)
