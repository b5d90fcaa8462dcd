"""Any server with an OpenAI-style `/v1/chat/completions`: Ollama, llama.cpp, vLLM."""

import json
import os
import re
from dataclasses import replace
from typing import Any

import httpx

from consolidation.engines.transports import faults
from consolidation.engines.transports.prices import estimate_tokens, openai_url, price_of
from consolidation.engines.transports.request import Call, Fault, Reason, Reply, verification
from consolidation.options import Options
from consolidation.store.usage import Usage

KEY = "OPENAI_API_KEY"
REFUSALS = {
    "max_tokens": r"max_completion_tokens",
    "temperature": r"temperature",
    "json_schema": r"response_format|json_schema|json_object|grammar|structured output",
    "json_object": r"response_format|json_object|json mode",
}
"""Features that some servers lack, each with the words by which an error names it."""


def endpoint(base_url: str) -> httpx.URL:
    """The chat address, from a base with or without its version."""
    url = httpx.URL(base_url)
    if url.scheme not in ("http", "https") or not url.host:
        raise httpx.InvalidURL("no scheme or host")
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    version = "" if re.search(r"/v\d\w*(/|$)", path) else "/v1"
    return url.copy_with(path=f"{path}{version}/chat/completions")


class OpenAI:
    """Asks with a JSON schema, and goes without each feature that the server refuses."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._refused: frozenset[str] = frozenset()

    def render(self, call: Call) -> str:
        return json.dumps(_body(call, self._refused), indent=2, ensure_ascii=False)

    def open(self) -> None:
        try:
            self._url = endpoint(openai_url(self._options))
        except httpx.InvalidURL:
            raise Fault(
                Reason.FATAL,
                "The openai engine needs its server's address. "
                "Give --base-url, such as http://127.0.0.1:11434 for Ollama.",
            ) from None
        key = os.environ.get(KEY, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise Fault(Reason.FATAL, f"{KEY} holds characters that no key has. Set it again.")
        self._server = faults.server_name(self._url)
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(self._options.timeout, connect=10),
            verify=verification(self._url),
            # A proxy from the environment must not get prompts that are meant for this machine.
            trust_env=self._url.host not in ("localhost", "127.0.0.1", "::1"),
        )

    def close(self) -> None:
        self._client.close()

    def send(self, call: Call) -> Reply:
        refused, calls = self._refused, 1
        response = self._post(_body(call, refused))
        while feature := _refused_feature(response, refused):
            refused, calls = refused | {feature}, calls + 1
            response = self._post(_body(call, refused))
        if not response.is_success:
            raise faults.status_fault(
                response.status_code, response.text, response.headers, self._server, call.model, KEY
            )
        self._refused |= refused
        try:
            reply = self._reply(call, response.json())
        except (ValueError, LookupError, TypeError, AttributeError):
            raise faults.garbled(self._server) from None
        return replace(reply, usage=reply.usage + Usage(calls - 1))

    def _post(self, body: dict[str, Any]) -> httpx.Response:
        try:
            return self._client.post(self._url, json=body)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError):
            raise faults.unreachable(self._server) from None
        except httpx.TimeoutException:
            raise faults.timed_out(self._options.timeout) from None
        except httpx.HTTPError:
            raise faults.dropped(self._server) from None

    def _reply(self, call: Call, data: dict[str, Any]) -> Reply:
        choice, counts = data["choices"][0], data.get("usage") or {}
        text = choice["message"].get("content") or ""
        if not isinstance(text, str):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        usage = price_of(self._options, call.model).usage(
            int(counts.get("prompt_tokens") or estimate_tokens(call.text)),
            int(counts.get("completion_tokens") or estimate_tokens(text)),
        )
        if choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter":
            return Reply("", usage, faults.REFUSED)
        return Reply(
            text, usage, faults.TRUNCATED if choice.get("finish_reason") == "length" else None
        )


def _refused_feature(response: httpx.Response, refused: frozenset[str]) -> str | None:
    if response.status_code in (400, 422, 500, 501):
        for feature, words in REFUSALS.items():
            if feature not in refused and re.search(words, response.text, re.IGNORECASE):
                return feature
    return None


def _bounded(call: Call) -> dict[str, Any]:
    """The schema with its bounds. Without them a small model repeats itself up to the token cap."""
    schema: dict[str, Any] = json.loads(call.schema)
    models = {schema["title"]: schema, **schema.get("$defs", {})}
    for place, most in call.bounds:
        model, _, name = place.partition(".")
        field = models[model]["properties"][name]
        field["maxItems" if field["type"] == "array" else "maxLength"] = most
    return schema


def _body(call: Call, refused: frozenset[str]) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": call.model,
        "messages": [
            {"role": "system", "content": call.instructions},
            {"role": "user", "content": call.prompt},
        ],
        "max_completion_tokens" if "max_tokens" in refused else "max_tokens": call.max_tokens,
    }
    if "temperature" not in refused:
        body["temperature"] = 0
    if "json_schema" not in refused:
        schema = {
            "name": re.sub(r"\W", "_", call.answer.__name__),
            "schema": _bounded(call),
        }
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif "json_object" not in refused:
        body["response_format"] = {"type": "json_object"}
    return body
