"""Claude, through the anthropic SDK. Importing this module takes seconds."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import anthropic
import httpx2
from anthropic.types import Message

from consolidation.engines.transports import faults
from consolidation.engines.transports.prices import built_in, price_of
from consolidation.engines.transports.request import Call, Fault, Reason, Reply, verification
from consolidation.options import Options

KEY = "ANTHROPIC_API_KEY"
EFFORT = {"learn": "low", "judge": "medium"}
STOPS = {
    "refusal": faults.REFUSED,
    "max_tokens": faults.TRUNCATED,
    "model_context_window_exceeded": faults.TRUNCATED,
}


class Claude:
    """Single messages, and the steps of Message Batches."""

    def __init__(self, options: Options) -> None:
        self._options = options

    def render(self, call: Call) -> str:
        return json.dumps(_body(call), indent=2, ensure_ascii=False)

    def open(self) -> None:
        try:
            # The SDK's own retries obey any Retry-After, and can create a batch twice.
            self._client = anthropic.Anthropic(
                base_url=self._options.base_url,
                timeout=self._options.timeout,
                max_retries=0,
                http_client=anthropic.DefaultHttpxClient(
                    verify=verification(self._options.base_url)
                ),
            )
        except (anthropic.AnthropicError, httpx2.InvalidURL):
            message = f"The claude engine cannot start. Check {KEY} and --base-url."
            raise Fault(Reason.FATAL, message) from None
        if not (self._client.api_key or self._client.auth_token or self._client.credentials):
            self._client.close()
            message = f"The claude engine has no API key. Set {KEY}, or choose another --engine."
            raise Fault(Reason.FATAL, message)

    def close(self) -> None:
        self._client.close()

    def send(self, call: Call) -> Reply:
        with self._explained(call.model):
            return self._reply(self._client.messages.create(**_body(call)), call.model, batch=False)

    def create_batch(self, calls: Mapping[str, Call]) -> str:
        """Submit the calls under their custom ids, and return the batch's id."""
        requests: Any = [{"custom_id": name, "params": _body(c)} for name, c in calls.items()]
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
            return Reply(fault=faults.status_fault(status, "", {}, self._server, model, KEY))
        state = {"expired": "expired", "canceled": "was canceled"}.get(kind, "failed")
        return Reply(fault=Fault(Reason.PASSING, f"A batched request {state}. {faults.LATER}"))

    def _reply(self, message: Message, model: str, *, batch: bool) -> Reply:
        usage = price_of(self._options, model).usage(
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
            raise faults.status_fault(
                error.status_code, str(error.body), error.response.headers, self._server, model, KEY
            ) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ if isinstance(error, anthropic.APIError) else error
            if isinstance(
                cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.UnsupportedProtocol
            ):
                raise faults.unreachable(self._server or "the server") from None
            if isinstance(cause, httpx2.TimeoutException):
                raise faults.timed_out(self._options.timeout) from None
            raise faults.dropped(self._server) from None
        except anthropic.CredentialsError:
            raise Fault(Reason.FATAL, f"Cannot sign in to Claude. Set {KEY}.", sent=False) from None
        except (anthropic.AnthropicError, AttributeError, TypeError, ValueError):
            # The SDK does not validate a reply, so a wrong one fails where it is first read.
            raise faults.garbled(self._server) from None


def _body(call: Call) -> dict[str, Any]:
    schema = anthropic.transform_schema(call.answer)
    output: dict[str, Any] = {"format": {"type": "json_schema", "schema": schema}}
    if built_in(call.model):  # Some older models refuse the setting.
        output["effort"] = EFFORT[call.tier]
    body: dict[str, Any] = {"model": call.model, "max_tokens": call.max_tokens}
    if call.system.strip():
        cached = {"type": "text", "text": call.system, "cache_control": {"type": "ephemeral"}}
        body["system"] = [cached]
    return body | {"messages": [{"role": "user", "content": call.prompt}], "output_config": output}
