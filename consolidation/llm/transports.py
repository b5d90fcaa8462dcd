"""The interface for talking to a model, and the choice among its three implementations."""

from typing import Protocol

from consolidation.llm.providers import ClaudeProvider, OpenAIProvider, Provider
from consolidation.llm.request import ModelCall, ModelReply


class Transport(Protocol):
    """A way to reach a model. `send` is called from several threads at once."""

    def render(self, call: ModelCall) -> str:
        """Return exactly what `send` would send."""

    def open(self) -> None:
        """Get ready to send, or raise a fatal `ModelFault`."""

    def send(self, call: ModelCall) -> ModelReply:
        """Make one attempt. Raise a `ModelFault` if no reply came."""

    def close(self) -> None:
        """Free the connections or programs. `open` may follow."""


def transport_for(provider: Provider) -> Transport:
    """Make the provider's transport. Its library is imported only now, as that can take seconds."""
    if isinstance(provider, ClaudeProvider):
        from consolidation.llm.claude import Claude

        return Claude(provider)
    if isinstance(provider, OpenAIProvider):
        from consolidation.llm.openai import OpenAI

        return OpenAI(provider)
    from consolidation.llm.command import Command

    return Command(provider.options)
