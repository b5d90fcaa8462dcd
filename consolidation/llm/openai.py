"""The transport for any server with OpenAI's chat completions, such as Ollama or vLLM."""

import json
import os
import re
from dataclasses import replace
from typing import Any

import httpx

from consolidation.llm import faults
from consolidation.llm.faults import LATER, ModelFault, Reason, fatal
from consolidation.llm.http import ServerFaults, refused_feature, verification
from consolidation.llm.providers import OpenAIProvider
from consolidation.llm.request import ModelCall, ModelReply
from consolidation.tally import Usage
from consolidation.text.shortening import most_tokens, request_tokens

KEY = "OPENAI_API_KEY"
OPTIONAL_FEATURES = {
    "max_tokens": r"max_completion_tokens",
    "long_reply": r"max_(?:completion_)?tokens.*(?:large|greater|less|range|exceed|at most)"
    r"|max_model_len|context[ _](?:size|length|window)",
    "temperature": r"temperature",
    "reasoning_effort": r"reasoning|thinking",
    "json_schema": r"response_format|json_schema|json_object|grammar|structured output",
    "json_object": r"response_format|json_object|json mode",
}
"""Features that some servers lack, each with the words by which an error names it."""
PROMPT_CUT = ModelFault(
    Reason.REJECTED,
    f"The server cut the prompt short, so its answer was not used. {LATER} Raise the server's "
    "context size (OLLAMA_CONTEXT_LENGTH for Ollama), or lower `context_tokens` to it.",
)
_DEPLOYMENT = re.compile(r"/openai/deployments/[^/]+")
_AZURE_VERSION = "2024-10-21"
_PIECE = re.compile(r"[^\w\s]?[^\W\d]+|\d+|[^\w\s]+")
"""Runs of letters, digits or punctuation. No tokenizer joins two of them into one token."""


def endpoint(base_url: str) -> httpx.URL:
    """Return the chat address, from a base address with or without its version."""
    url = httpx.URL(base_url)
    if url.scheme not in ("http", "https") or not url.host:
        raise httpx.InvalidURL("no scheme or host")
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    if _DEPLOYMENT.search(path):
        url = url.copy_set_param("api-version", url.params.get("api-version", _AZURE_VERSION))
        return url.copy_with(path=f"{path}/chat/completions")
    if not path and url.host.endswith(
        (".openai.azure.com", ".services.ai.azure.com", ".cognitiveservices.azure.com")
    ):
        path = "/openai"
    version = "" if re.search(r"/v\d\w*(/|$)", path) else "/v1"
    return url.copy_with(path=f"{path}{version}/chat/completions")


class OpenAI:
    """Asks with a JSON schema, and goes without each feature that the server refuses."""

    def __init__(self, provider: OpenAIProvider) -> None:
        self._provider, self._options = provider, provider.options
        self._refused: frozenset[str] = frozenset()
        self._effort = self._options.reasoning_effort

    def render(self, call: ModelCall) -> str:
        body = self._body(call, self._refused, self._effort)
        return json.dumps(body, indent=2, ensure_ascii=False)

    def open(self) -> None:
        try:
            self._url = endpoint(self._provider.url)
        except httpx.InvalidURL:
            raise fatal(
                "The openai engine needs its server's address. "
                "Give --base-url, such as http://127.0.0.1:11434 for Ollama."
            ) from None
        key = os.environ.get(KEY, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise fatal(f"{KEY} holds characters that no key has. Set it again.")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        if key and _DEPLOYMENT.search(self._url.path) and not key.startswith("eyJ"):
            headers = {"api-key": key}  # An Azure deployment takes only a JWT as a bearer token.
        self._server = ServerFaults(str(self._url), KEY)
        self._client = httpx.Client(
            headers=headers,
            timeout=httpx.Timeout(self._options.timeout, connect=10),
            verify=verification(self._url),
            # A proxy from the environment must not get prompts that are meant for this machine.
            trust_env=self._url.host not in ("localhost", "127.0.0.1", "::1"),
        )

    def close(self) -> None:
        self._client.close()

    def send(self, call: ModelCall) -> ModelReply:
        """Send one call. If a free model's reasoning takes all its room, ask again without it."""
        effort = self._effort
        reply, reasoned = self._ask(call, effort)
        if reply.fault is faults.TRUNCATED and reasoned and not effort and not reply.usage.cost:
            again, _ = self._ask(call, "none")
            if not again.fault:
                self._effort = "none"
            return replace(again, usage=again.usage + reply.usage)
        return reply

    def _ask(self, call: ModelCall, effort: str | None) -> tuple[ModelReply, bool]:
        """Return the reply, and whether the model reasoned."""
        refused, repeats = self._refused, 0
        body = self._body(call, refused, effort)
        response = self._post(body)
        while response.status_code in (400, 422, 500, 501) and (
            feature := refused_feature(OPTIONAL_FEATURES, response.text.lower(), refused)
        ):
            refused |= {feature}
            if body != (body := self._body(call, refused, effort)):
                response, repeats = self._post(body), repeats + 1
        try:
            if status := _error_status(response):
                raise self._server.failed(status, response.text, response.headers, call.model)
            reply, reasoned = self._reply(call, response.json())
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._server.garbled() from None
        self._refused |= refused
        return replace(reply, usage=reply.usage + Usage(repeats)), reasoned

    def _post(self, body: dict[str, Any]) -> httpx.Response:
        try:
            return self._client.post(self._url, json=body)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError):
            raise self._server.unreachable() from None
        except httpx.TimeoutException:
            raise faults.timed_out(self._options.timeout) from None
        except httpx.HTTPError:
            raise self._server.dropped() from None

    def _reply(self, call: ModelCall, data: dict[str, Any]) -> tuple[ModelReply, bool]:
        choice, counts = data["choices"][0], data.get("usage") or {}
        message, finish = choice["message"], choice.get("finish_reason")
        text = message.get("content") or ""
        if not isinstance(text, str):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        reasoning = str(message.get("reasoning_content") or message.get("reasoning") or "").strip()
        read = int(counts.get("prompt_tokens") or 0)
        usage = self._provider.price(call.model).usage(
            read or request_tokens(call.text),
            int(counts.get("completion_tokens") or request_tokens(reasoning + text)),
        )
        if not text.strip() and reasoning.startswith("{") and reasoning.endswith("}"):
            # Some servers hold the reasoning to the schema. A draft among prose is no answer.
            text = reasoning
        fault = faults.TRUNCATED if finish == "length" else None
        if message.get("refusal") or finish == "content_filter":
            text, fault = "", faults.REFUSED
        elif _was_cut(call.text, read):
            fault = PROMPT_CUT
        return ModelReply(text, usage, fault), bool(reasoning) or "<think>" in text

    def _body(self, call: ModelCall, refused: frozenset[str], effort: str | None) -> dict[str, Any]:
        cap = call.max_tokens
        if "long_reply" in refused:
            cap = self._provider.fit_to_context(min(cap, 8000), most_tokens(call.text))
        body: dict[str, Any] = {
            "model": call.model,
            "messages": [
                {"role": "system", "content": call.instructions},
                {"role": "user", "content": call.prompt},
            ],
            "max_completion_tokens" if "max_tokens" in refused else "max_tokens": cap,
        }
        if "temperature" not in refused:
            body["temperature"] = 0
        if effort and "reasoning_effort" not in refused:
            body["reasoning_effort"] = effort
        if "json_schema" not in refused:
            name = re.sub(r"\W", "_", call.answer.__name__)
            schema = {"name": name, "schema": _bounded_schema(call)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif "json_object" not in refused:
            body["response_format"] = {"type": "json_object"}
        return body


def _error_status(response: httpx.Response) -> int | None:
    """Return the status of a failure. A gateway that has already sent 200 puts it in the body."""
    if not response.is_success:
        return response.status_code
    data = response.json()
    if not (error := data.get("error") or data["choices"][0].get("error")):
        return None
    code = str(error.get("code")) if isinstance(error, dict) else ""
    return int(code) if re.fullmatch(r"[45]\d\d", code) else 502


def _was_cut(text: str, tokens: int) -> bool:
    """Whether the server silently cut the prompt, going by the tokens that it says it read.

    A count that is a power of two is probably a full context, so it is suspected sooner.
    """
    if tokens <= 1000:  # No context is this small, so the count means something else.
        return False
    is_full = any((tokens + spare).bit_count() == 1 for spare in (0, 1))
    fewest = min(0.9 * len(_PIECE.findall(text)), len(text) / 5)
    return tokens < (len(text) / 4 if is_full else fewest)


def _bounded_schema(call: ModelCall) -> dict[str, Any]:
    """Return the schema with its bounds, without which a small model repeats itself endlessly."""
    schema: dict[str, Any] = json.loads(call.schema)
    models = {schema["title"]: schema, **schema.get("$defs", {})}
    for place, most in call.bounds.items():
        model, _, name = place.partition(".")
        field = models[model]["properties"][name]
        field["maxItems" if field["type"] == "array" else "maxLength"] = most
    return schema
