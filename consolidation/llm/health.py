"""Check that an engine is set up, for `dream doctor`."""

from contextlib import closing

from pydantic import BaseModel

from consolidation.llm.faults import LATER, ModelFault
from consolidation.llm.providers import provider_for
from consolidation.llm.replies import read_answer
from consolidation.llm.request import Request
from consolidation.llm.transports import transport_for
from consolidation.options import Options


class Greeting(BaseModel):
    word: str


def check_engine(options: Options, *, ask: bool) -> str:
    """Say what is set up, or raise the `ModelFault` that a night would meet.

    With `ask`, each of the engine's models must give a valid answer to one tiny request.
    """
    provider = provider_for(options)
    if not provider.has_model:
        return "The offline engine needs none."
    requests = {
        provider.model(tier): Request("greeting", "Be brief.", "Say hello.", Greeting, tier, 1000)
        for tier in provider.default_models
    }
    transport = transport_for(provider)
    try:
        transport.open()
        with closing(transport):
            for request in requests.values() if ask else ():
                answer = read_answer(transport.send(provider.prepare(request)), Greeting)
                if isinstance(answer, ModelFault):
                    raise answer
    except ModelFault as fault:
        message = fault.message.replace(f" {LATER}", "") + fault.detail
        raise ModelFault(fault.reason, message) from None
    tried = "It answers." if ask else "Give --ask to send it one tiny request."
    return f"The {options.engine} engine is set up for {' and '.join(requests)}. {tried}"
