"""Check that an engine is set up, for `dream doctor`."""

from contextlib import closing
from dataclasses import replace

from pydantic import BaseModel

from consolidation.llm.calls import prepare, transport_for
from consolidation.llm.faults import LATER
from consolidation.llm.providers import provider_for
from consolidation.llm.replies import read_answer
from consolidation.llm.request import Fault, Request, Tier
from consolidation.options import Options


class Greeting(BaseModel):
    word: str


def check_engine(options: Options, *, ask: bool) -> str:
    """Say what is set up, or raise the `Fault` that a night would meet.

    With `ask`, each of the engine's models must give a valid answer to one tiny request.
    """
    if not provider_for(options).has_model:
        return "The offline engine needs none."
    request = Request("greeting", "Be brief.", "Say hello.", Greeting, max_output=1000)
    tiers: tuple[Tier, ...] = ("learn", "judge")
    calls = {
        call.model: call for call in (prepare(options, replace(request, tier=t)) for t in tiers)
    }
    transport = transport_for(options)
    try:
        transport.open()
        with closing(transport):
            for call in calls.values() if ask else ():
                if isinstance(answer := read_answer(transport.send(call), Greeting), Fault):
                    raise answer
    except Fault as fault:
        message = fault.message.replace(f" {LATER}", "") + fault.detail
        raise Fault(fault.reason, message) from None
    tried = "It answers." if ask else "Give --ask to send it one tiny request."
    return f"The {options.engine} engine is set up for {' and '.join(calls)}. {tried}"
