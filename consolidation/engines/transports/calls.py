"""Turn a request into a call, and choose the transport that sends it."""

import hashlib
import json
from typing import Any

from consolidation.engines.transports import prices
from consolidation.engines.transports.request import Call, Request, Tier, Transport
from consolidation.errors import UsageError
from consolidation.options import Options
from consolidation.transcripts.redaction import redact


def prepare(options: Options, request: Request[Any]) -> Call:
    """Redact the request, choose its model, and give it the key under which its answer is kept."""
    system, prompt = (
        redact(text.encode("utf-8", "replace").decode(), options.redact)
        for text in (request.system, request.prompt)
    )
    schema = json.dumps(request.answer.model_json_schema(), separators=(",", ":"))
    model = prices.model_for(options, request.tier)
    place = _place(options, model)
    key = hashlib.sha256(json.dumps([model, place, system, prompt, schema]).encode()).hexdigest()
    cap = prices.max_tokens(options, request.tier, request.max_output, system + schema + prompt)
    return Call(
        key[:40], model, system, prompt, request.answer, schema, cap, request.tier, request.bounds
    )


def identity(options: Options, tier: Tier) -> str:
    """What tells the model that answers from every other."""
    model = prices.model_for(options, tier)
    return f"{model} {_place(options, model)}"


def _place(options: Options, model: str) -> str | None:
    """A model's name does not tell one program, or one unnamed local model, from another."""
    unnamed = prices.openai_url(options) if model == "default" else ""
    return options.command if options.engine == "command" else unnamed


def transport_for(options: Options) -> Transport:
    """The engine's transport. Its library is imported only now."""
    if options.engine == "claude":
        from consolidation.engines.transports.claude import Claude

        return Claude(options)
    if options.engine == "openai":
        from consolidation.engines.transports.openai import OpenAI

        return OpenAI(options)
    if options.engine == "command":
        from consolidation.engines.transports.command import Command

        return Command(options)
    raise UsageError(f"The {options.engine} engine has no model. Choose another with --engine.")
