import pytest
from pydantic import BaseModel

from consolidation.llm import faults
from consolidation.llm.client import ModelClient
from consolidation.llm.request import Request
from consolidation.store.database import open_store
from consolidation.store.usage import run_usage
from consolidation.tally import Tally
from tests.support.model_server import ModelServer


class Echo(BaseModel):
    said: str


class Night:
    """One run's asker, with what it reported and used."""

    def __init__(self, scope, run, **settings):
        self.scope, self.run, self.tally = scope, run, Tally()
        self.asker = ModelClient(scope, run, self.tally, **settings)

    @staticmethod
    def request(prompt, tier="judge"):
        return Request("a test request", "Repeat the prompt.", prompt, Echo, tier, 1000)

    def ask(self, *prompts, tier="judge"):
        answers = self.asker.ask(self.request(prompt, tier) for prompt in prompts)
        return {request.prompt: answer and answer.said for request, answer in answers}

    def reason(self, prompt):
        return self.asker.reason(self.request(prompt))

    @property
    def messages(self):
        return [problem.message for problem in self.tally.problems]

    @property
    def usage(self):
        with open_store(self.scope) as db:
            return run_usage(db, self.run)


@pytest.fixture
def server():
    with ModelServer(lambda asked: {"said": asked.prompt}) as running:
        yield running


@pytest.fixture
def night(scope, server, monkeypatch, home):
    """`night(engine="openai", max_cost=1)` starts another run on the same scope."""
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    # Loopback needs no certificates, and each client would take 30 ms to load them.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(home))
    monkeypatch.setattr(faults, "WAITS", (0, 0))
    runs = iter(range(100))

    def start(run=None, scope=scope, **options):
        settings = {
            k: options.pop(k) for k in ("dry_run", "dump", "fresh", "purse") if k in options
        }
        options = {"engine": "claude", "base_url": server.url} | options
        return Night(scope.with_options(**options), run or f"run-{next(runs)}", **settings)

    return start
