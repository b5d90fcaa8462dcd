"""A loopback stand-in for Claude's Messages and Message Batches, and for chat completions.

    with ModelServer(lambda asked: {"verdicts": []}) as server:
        scope = scope.with_options(engine="openai", base_url=server.url)

The function gets an `Asked`. It returns text, JSON data, a pydantic model, a `Say` or a `Fail`.
The claude engine also needs ANTHROPIC_API_KEY set to anything, and takes seconds to import.
"""

import json
import re
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pydantic import BaseModel

ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
BOUNDS = {"minimum", "maximum", "minLength", "maxLength", "maxItems", "multipleOf"}


@dataclass
class Asked:
    """One request for a model, alone or in a batch."""

    path: str
    body: dict
    headers: dict

    @property
    def model(self):
        return self.body.get("model")

    @property
    def system(self):
        turns = [m["content"] for m in self.body["messages"] if m["role"] == "system"]
        return _text(self.body.get("system") or (turns[0] if turns else ""))

    @property
    def prompt(self):
        """The text of the last turn."""
        return _text(self.body["messages"][-1]["content"])

    @property
    def schema(self):
        """The answer's JSON schema. Its `title` is the name of the answer model."""
        claude = self.body.get("output_config", {}).get("format")
        return (claude or self.body.get("response_format", {}).get("json_schema", {})).get("schema")


@dataclass
class Say:
    """A reply. `stop` may be `max_tokens` or `refusal`; `tools` are (name, input) pairs."""

    text: str = ""
    stop: str = "end_turn"
    tools: list = field(default_factory=list)
    usage: dict = field(default_factory=dict)
    reasoning: str = ""


@dataclass
class Fail:
    """An HTTP error. Status 0 drops the connection. In a batch, 408 is an expired request."""

    status: int
    message: str = "It failed."
    retry_after: object = 0


class ModelServer:
    """`requests` lists what was asked. Batches end at once unless `hold_batches` is set.

    `on_batch` is called after a batch is created. If it returns a `Fail`, the client gets that.
    """

    def __init__(self, reply=lambda asked: {}):
        self.reply = reply
        self.requests = []
        self.batches = {}
        self.hold_batches = False
        self.on_batch = lambda: None
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.stand_in = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def post(self, path, body, headers):
        if re.fullmatch(r"(/v1|/openai/deployments/[^/]+)/chat/completions", path):
            return self._answer(Asked(path, body, headers), _completion)
        if not (headers.get("authorization") or headers.get("x-api-key")):
            return Fail(401)
        if re.fullmatch(r"/v1/messages|/model/.+/invoke|/projects/.+:rawPredict", path):
            return self._answer(Asked(path, body, headers), _message)
        if path == "/v1/messages/batches":
            return self._create_batch(path, body["requests"], headers)
        return Fail(404)

    def get(self, path):
        if path == "/v1/messages/batches":
            return {
                "data": [self._batch(name) for name in reversed(self.batches)],
                "has_more": False,
            }
        found = re.fullmatch(r"/v1/messages/batches/(\w+)(/results)?", path)
        if not found or found[1] not in self.batches:
            return Fail(404)
        if found[2]:
            return "".join(
                f"{json.dumps(r)}\n" for r in reversed(self.batches[found[1]]["results"])
            )
        return self._batch(found[1])

    def _answer(self, asked, shape):
        self.requests.append(asked)
        if shape is _message and (objection := _objection(asked)):
            return Fail(400, objection)
        said = self.reply(asked)
        if isinstance(said, BaseModel):
            said = said.model_dump_json()
        if isinstance(said, dict | list):
            said = json.dumps(said)
        if isinstance(said, str):
            said = Say(said)
        return said if isinstance(said, Fail) else shape(asked, said)

    def _create_batch(self, path, requests, headers):
        names = [request["custom_id"] for request in requests]
        if not names or len({n for n in names if re.fullmatch(r"[\w-]{1,64}", n)}) < len(names):
            return Fail(400, "custom_id must be well formed and unique")
        results = []
        for request in requests:
            message = self._answer(Asked(path, request["params"], headers), _message)
            result = {"type": "succeeded", "message": message}
            if isinstance(message, Fail):
                errored = {"type": "errored", "error": _error(message)}
                result = {"type": "expired"} if message.status == 408 else errored
            results.append({"custom_id": request["custom_id"], "result": result})
        name = f"msgbatch_{len(self.requests)}"
        self.batches[name] = {"created": datetime.now(UTC), "results": results}
        return self.on_batch() or self._batch(name)

    def _batch(self, name):
        batch, ended = self.batches[name], not self.hold_batches
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        for line in batch["results"]:
            counts[line["result"]["type"] if ended else "processing"] += 1
        return {
            "id": name,
            "type": "message_batch",
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": counts,
            "created_at": batch["created"].isoformat(),
            "expires_at": (batch["created"] + timedelta(days=1)).isoformat(),
            "results_url": f"{self.url}/v1/messages/batches/{name}/results" if ended else None,
        }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(self.server.stand_in.get(self.path.partition("?")[0]))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self._send(self.server.stand_in.post(self.path.partition("?")[0], body, headers))

    def _send(self, reply):
        failed = isinstance(reply, Fail)
        if failed and not reply.status:
            return
        data = reply if isinstance(reply, str) else json.dumps(_error(reply) if failed else reply)
        try:
            self.send_response(reply.status if failed else 200)
            if failed and reply.retry_after is not None:
                self.send_header("retry-after", str(reply.retry_after))
            self.send_header("request-id", f"req_{len(self.server.stand_in.requests)}")
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(data)))
            self.end_headers()
            self.wfile.write(data.encode())
        except ConnectionError:
            pass  # The client timed out or was killed, as the test meant it to.

    def log_message(self, *_):
        pass


def _text(content):
    return content if isinstance(content, str) else "".join(b.get("text", "") for b in content)


def _error(fail):
    kind = ERRORS.get(fail.status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": fail.message}}


def _tokens(asked, said):
    counted = {
        "input_tokens": len(asked.system + asked.prompt) // 4 + 1,
        "output_tokens": len(said.text) // 4 + 1,
    }
    return counted | said.usage


def _message(asked, said):
    content = [{"type": "thinking", "thinking": "", "signature": "signed"}]
    content += [{"type": "text", "text": said.text}] if said.text else []
    turn = len(asked.body["messages"])
    for number, (name, given) in enumerate(said.tools):
        content.append(
            {"type": "tool_use", "id": f"toolu_{turn}_{number}", "name": name, "input": given}
        )
    return {
        "id": f"msg_{turn}",
        "type": "message",
        "role": "assistant",
        "model": asked.model,
        "content": content,
        "stop_reason": "tool_use" if said.tools else said.stop,
        "stop_sequence": None,
        "usage": _tokens(asked, said),
    }


def _completion(asked, said):
    message = {"role": "assistant", "content": said.text}
    message |= {"reasoning_content": said.reasoning} if said.reasoning else {}
    finish = {"max_tokens": "length", "refusal": "content_filter"}.get(said.stop, "stop")
    if said.tools:
        finish = "tool_calls"
        message["tool_calls"] = [
            {
                "id": f"call_{n}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(given)},
            }
            for n, (name, given) in enumerate(said.tools)
        ]
    tokens = _tokens(asked, said)
    return {
        "object": "chat.completion",
        "model": asked.model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": tokens["input_tokens"],
            "completion_tokens": tokens["output_tokens"],
        },
    }


def _nodes(data):
    if isinstance(data, dict):
        yield data
    if isinstance(data, dict | list):
        for child in data.values() if isinstance(data, dict) else data:
            yield from _nodes(child)


def _recursive(node, definitions, above=()):
    names = {n["$ref"].rpartition("/")[2] for n in _nodes(node) if "$ref" in n}
    return any(n in above or _recursive(definitions[n], definitions, (*above, n)) for n in names)


def _objection(asked):
    """What the real API is documented to refuse."""
    body, schema = asked.body, asked.schema or {}
    objects = [node for node in _nodes(schema) if node.get("type") == "object"]
    fields = [(n, k, v) for n in objects for k, v in n.get("properties", {}).items()]
    refused = {
        "this stand-in does not stream": body.get("stream"),
        "temperature is not supported": "temperature" in body,
        "tool_choice cannot be forced": body.get("tool_choice", {}).get("type") in ("any", "tool"),
        "prefill is not supported": body["messages"][-1]["role"] == "assistant",
        "thinking cannot be disabled": body.get("thinking", {}).get("type") == "disabled",
        "max_tokens is out of range": not 0 < body.get("max_tokens", 0) <= 21_333,
        "text must not be empty": any(not m["content"] for m in body["messages"]),
        "too many cache breakpoints": sum("cache_control" in n for n in _nodes(body)) > 4,
        "an object allows other keys": any(
            n.get("additionalProperties") is not False for n in objects
        ),
        "bounds are not supported": any(BOUNDS & value.keys() for _, _, value in fields),
        "too many optional parameters": sum(k not in n.get("required", ()) for n, k, _ in fields)
        > 24,
        "too many unions": sum("anyOf" in value for _, _, value in fields) > 16,
        "the schema is recursive": _recursive(schema, schema.get("$defs", {})),
    }
    return next((objection for objection, holds in refused.items() if holds), None)
