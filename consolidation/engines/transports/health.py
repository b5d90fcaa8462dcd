"""Check that an engine is set up, for `dream doctor`."""

from contextlib import closing

from pydantic import BaseModel

from consolidation.engines.transports.calls import prepare, transport_for
from consolidation.engines.transports.request import Request
from consolidation.options import Options


class Greeting(BaseModel):
    word: str


def check_engine(options: Options, *, ask: bool) -> str:
    """Say what is set up, or raise the `Fault` that a night would meet."""
    if options.engine == "offline":
        return "The offline engine needs none."
    call = prepare(options, Request("greeting", "Be brief.", "Say hello.", Greeting, max_output=50))
    transport = transport_for(options)
    transport.open()
    with closing(transport):
        if ask and (fault := transport.send(call).fault):
            raise fault
    tried = "It answers." if ask else "Give --ask to send it one tiny request."
    return f"The {options.engine} engine is set up for {call.model}. {tried}"
