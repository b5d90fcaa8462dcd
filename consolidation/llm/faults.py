"""Name a failure in words that say what to do, and retry the ones that pass."""

import json
import re
import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from consolidation.llm.request import Call, Fault, Reason, Reply, Transport
from consolidation.store.usage import Usage

WAITS = (1.0, 4.0)
"""Seconds before each retry, unless the server names its own."""
LONGEST_WAIT = 60
_REQUEST_IDS = ("request-id", "x-request-id", "x-amzn-requestid", "apim-request-id")
LATER = "The work is left for the next run."

REFUSED = Fault(Reason.REFUSED, f"The model refused to answer. {LATER}")
TRUNCATED = Fault(Reason.TRUNCATED, f"The model's answer was truncated at its token limit. {LATER}")
INVALID = Fault(
    Reason.INVALID,
    f"The model's answer was invalid: it held no JSON of the form asked for. {LATER} "
    "If this goes on, choose a stronger model.",
)
TOO_LONG = Fault(
    Reason.REJECTED,
    f"The request was too long for the model. {LATER} Set `context_tokens` to its context size.",
)
PROMPT_CUT = Fault(
    Reason.REJECTED,
    f"The server cut the prompt short, so its answer was not used. {LATER} Raise the server's "
    "context size (OLLAMA_CONTEXT_LENGTH for Ollama), or lower `context_tokens` to it.",
)
REJECTED = Fault(Reason.REJECTED, f"The server rejected the request as malformed. {LATER}")
BAD_ANSWERS = {fault.reason: fault for fault in (REFUSED, TRUNCATED, INVALID, REJECTED)}


def server_name(url: object) -> str:
    """The host and port, without any password or key that the address holds."""
    return urlsplit(str(url)).netloc.rpartition("@")[2]


def timed_out(seconds: float) -> Fault:
    return Fault(
        Reason.TIMEOUT,
        f"The model timed out after {seconds:g} seconds. {LATER} Raise `timeout` if it is slow.",
    )


def unreachable(server: str) -> Fault:
    message = f"Cannot connect to {server}. Check that it is up and that --base-url is right."
    return Fault(Reason.FATAL, message, retry=True, sent=False)


def dropped(server: str) -> Fault:
    return Fault(Reason.PASSING, f"{server} dropped the connection. {LATER}", retry=True)


def garbled(server: str) -> Fault:
    message = f"{server} sent something that is no model's reply. {LATER} Check --base-url."
    return Fault(Reason.PASSING, message)


def status_fault(
    status: int, body: str, headers: Mapping[str, str], server: str, model: str, variable: str
) -> Fault:
    """The fault behind an HTTP status. The body may quote the prompt, so it is only searched."""
    fault = _status_fault(status, body, headers, server, model, variable)
    return replace(fault, detail=_detail(body, headers))


def _detail(body: str, headers: Mapping[str, str]) -> str:
    """The error's type and the request's id, where they are plain identifiers."""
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


def _status_fault(
    status: int, body: str, headers: Mapping[str, str], server: str, model: str, variable: str
) -> Fault:
    said = f"(HTTP {status})"
    if status < 500 and "anthropic-workspace-id" in body:
        return Fault(
            Reason.FATAL,
            f"{server} needs the id of a workspace that this key may use {said}. "
            "Set `workspace` in dream.toml, or ANTHROPIC_WORKSPACE_ID.",
        )
    if "usage limits" in body:
        message = f"The account at {server} has reached its spend limit {said}."
        return Fault(Reason.FATAL, f"{message} Raise the limit there, or wait until it resets.")
    if status in (401, 403):
        return Fault(Reason.FATAL, f"{server} refused the API key {said}. Check {variable}.")
    if status == 402 or re.search(r"credit balance|insufficient_quota", body):
        return Fault(Reason.FATAL, f"The account at {server} is out of credit {said}. Add some.")
    if (
        status in (404, 405)
        or status < 400
        or re.search(r"model is required|model_not_found|model identifier is invalid", body)
    ):
        message = f"{server} does not serve the model {model} {said}. Check --model and --base-url."
        return Fault(Reason.FATAL, message)
    if status in (408, 409, 429) or status >= 500:
        state = {429: "is rate limiting requests", 529: "is overloaded"}.get(status, "failed")
        message = f"{server} {state} {said}. {LATER}"
        wait = _retry_after(headers)
        return Fault(Reason.PASSING, message, retry=True, wait=wait, declined=status == 429)
    if status == 413 or re.search(r"too long|too large|context[ _](size|length|window)", body):
        return TOO_LONG
    return Fault(Reason.REJECTED, f"{server} rejected the request as malformed {said}. {LATER}")


def refused_feature(features: Mapping[str, str], body: str, refused: frozenset[str]) -> str | None:
    """The first feature still in use that an error names, by each one's pattern."""
    named = (name for name, words in features.items() if re.search(words, body))
    return next((name for name in named if name not in refused), None)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return None


def stops_all(fault: Fault) -> bool:
    """Whether no further request is worth sending in this run."""
    return fault.reason is Reason.FATAL or (fault.wait or 0) > LONGEST_WAIT


def send_with_retries(
    transport: Transport, call: Call, worst: Usage, stopped: threading.Event
) -> Reply:
    """The last attempt's reply, with the usage of them all.

    A call that timed out may have been billed in full, so it counts at its worst.
    """
    used, waits = Usage(), list(WAITS)
    while True:
        try:
            reply = transport.send(call)
        except Fault as fault:
            used += worst if fault.reason is Reason.TIMEOUT else Usage(int(fault.sent))
            if not (fault.retry and waits) or (fault.wait or 0) > LONGEST_WAIT:
                return Reply("", used, fault)
            usual = waits.pop(0)
            if stopped.wait(usual if fault.wait is None else fault.wait):
                return Reply("", used, fault)
        else:
            return replace(reply, usage=used + reply.usage)
