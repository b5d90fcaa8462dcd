"""Turn a request into a call, and choose the transport that sends it."""

import hashlib
import json
from typing import Any

from consolidation.llm.prices import most_tokens
from consolidation.llm.providers import provider_for
from consolidation.llm.request import Call, Request, Tier, Transport
from consolidation.options import Options
from consolidation.transcripts.redaction import redact


def prepare(options: Options, request: Request[Any]) -> Call:
    """Redact the request, choose its model, and give it the key under which its answer is kept."""
    system, prompt = (
        redact(text.encode("utf-8", "replace").decode(), options.redact)
        for text in (request.system, request.prompt)
    )
    schema = json.dumps(request.answer.model_json_schema(), separators=(",", ":"))
    provider = provider_for(options)
    model = provider.model(request.tier)
    place = provider.place(model)
    key = hashlib.sha256(json.dumps([model, place, system, prompt, schema]).encode()).hexdigest()
    cap = provider.max_tokens(
        request.tier, request.max_output, most_tokens(system + schema + prompt)
    )
    return Call(
        key[:40], model, system, prompt, request.answer, schema, cap, request.tier, request.bounds
    )


def identity(options: Options, tier: Tier) -> str:
    """What tells the model that answers from every other."""
    provider = provider_for(options)
    model = provider.model(tier)
    return f"{model} {provider.place(model)}"


def transport_for(options: Options) -> Transport:
    return provider_for(options).transport()
