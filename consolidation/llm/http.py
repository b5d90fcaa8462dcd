"""What the two HTTP transports share, above all the fault behind each failed response."""

import json
import re
import ssl
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from consolidation.llm.faults import LATER, ModelFault, Reason, fatal, transient

_REQUEST_IDS = ("request-id", "x-request-id", "x-amzn-requestid", "apim-request-id")
_UNKNOWN_MODEL = re.compile(r"model is required|model_not_found|model identifier is invalid")
_TOO_LONG = re.compile(r"too long|too large|context[ _](size|length|window)")


def verification(url: object) -> ssl.SSLContext | bool:
    """Return a client's `verify` setting. Loading certificates is slow, and HTTP needs none.

    The empty context trusts nobody, so a redirect to HTTPS fails instead of going unverified.
    """
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if str(url).startswith("http://") else True


def refused_feature(features: Mapping[str, str], body: str, refused: frozenset[str]) -> str | None:
    """Return the first feature that is not yet `refused` and whose pattern an error matches."""
    named = (name for name, pattern in features.items() if re.search(pattern, body))
    return next((name for name in named if name not in refused), None)


@dataclass(frozen=True)
class ServerFaults:
    url: str
    key: str
    """What the user must check if the server refuses the API key."""

    @property
    def name(self) -> str:
        """The host and port, without any password or key that the address holds."""
        return urlsplit(self.url).netloc.rpartition("@")[2] or "the server"

    def unreachable(self) -> ModelFault:
        remedy = "Check that it is up and that --base-url is right."
        message = f"Cannot connect to {self.name}. {remedy}"
        return ModelFault(Reason.FATAL, message, retry=True, sent=False)

    def dropped(self) -> ModelFault:
        return replace(transient(f"{self.name} dropped the connection."), retry=True)

    def garbled(self) -> ModelFault:
        message = f"{self.name} sent something that is no model's reply. {LATER} Check --base-url."
        return ModelFault(Reason.TRANSIENT, message)

    def failed(self, status: int, body: str, headers: Mapping[str, str], model: str) -> ModelFault:
        """Return the fault behind a status. The body may quote the prompt, so it is not shown."""
        if cause := self._fatal_cause(status, body, model):
            fault = fatal(cause)
        elif status in (408, 409, 429) or status >= 500:
            state = {429: "is rate limiting requests", 529: "is overloaded"}.get(status, "failed")
            fault = transient(f"{self.name} {state} (HTTP {status}).")
            fault = replace(fault, retry=True, wait=_retry_after(headers), declined=status == 429)
        elif status == 413 or _TOO_LONG.search(body):
            remedy = "Set `context_tokens` to its context size."
            message = f"The request was too long for the model. {LATER} {remedy}"
            fault = ModelFault(Reason.REJECTED, message)
        else:
            message = f"{self.name} rejected the request as malformed (HTTP {status}). {LATER}"
            fault = ModelFault(Reason.REJECTED, message)
        return replace(fault, detail=_detail(body, headers))

    def _fatal_cause(self, status: int, body: str, model: str) -> str | None:
        server, said = self.name, f"(HTTP {status})"
        if status < 500 and "anthropic-workspace-id" in body:
            return (
                f"{server} needs the id of a workspace that this key may use {said}. "
                "Set `workspace` in dream.toml, or ANTHROPIC_WORKSPACE_ID."
            )
        if "usage limits" in body:
            cause = f"The account at {server} has reached its spend limit {said}."
            return f"{cause} Raise the limit there, or wait until it resets."
        if status in (401, 403):
            return f"{server} refused the API key {said}. Check {self.key}."
        if status == 402 or re.search(r"credit balance|insufficient_quota", body):
            return f"The account at {server} is out of credit {said}. Add some."
        if status in (404, 405) or status < 400 or _UNKNOWN_MODEL.search(body):
            cause = f"{server} does not serve the model {model} {said}."
            return f"{cause} Check --model and --base-url."
        return None


def _detail(body: str, headers: Mapping[str, str]) -> str:
    """Word the error's type and the request's id, where they are plain identifiers."""
    try:
        error = json.loads(body)["error"]
        kinds = [error.get(key) for key in ("type", "code", "status")]
    except (ValueError, LookupError, TypeError, AttributeError):
        kinds = [headers.get("x-amzn-errortype", "").partition(":")[0]]
    found = {"Error type": kinds, "Request id": [headers.get(name) for name in _REQUEST_IDS]}
    detail = ""
    for label, values in found.items():
        plain = (v for v in values if isinstance(v, str) and re.fullmatch(r"[\w.-]{1,80}", v))
        if value := next(plain, None):
            detail += f" {label}: {value}."
    return detail


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Read the Retry-After header, which gives either seconds or a date."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return None
