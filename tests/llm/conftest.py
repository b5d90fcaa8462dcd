import pytest
from pydantic import BaseModel

from consolidation.focus import Focus
from consolidation.llm.client import ModelClient
from consolidation.llm.faults import ModelFault
from consolidation.llm.request import Request
from consolidation.store.database import open_store
from consolidation.store.runs import run_usage
from consolidation.tally import Tally
from tests.support.model_server import ModelServer


class Echo(BaseModel):
    said: str


class Run:
    """One run's client, with what it reported and used."""

    def __init__(self, scope, run, focus):
        self.scope, self.run, self.tally = scope, run, Tally()
        self.client = ModelClient(scope, run, self.tally, focus)
        self.reasons = {}
        """Why each prompt got no answer."""

    def ask(self, *prompts, tier="judge"):
        """Return what the model said to each prompt, or None."""
        requests = [Request("a test", "Repeat the prompt.", p, Echo, tier, 1000) for p in prompts]
        answers = dict(zip(prompts, self.client.ask(requests, "Testing"), strict=True))
        for prompt, answer in answers.items():
            if isinstance(answer, ModelFault):
                self.client.report("a test", answer)
                self.reasons[prompt] = answer.reason
        return {prompt: getattr(answer, "said", None) for prompt, answer in answers.items()}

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
    runs = iter(range(100))

    def start(run=None, scope=scope, **options):
        focus = Focus(**{k: options.pop(k) for k in ("dry_run", "dump", "again") if k in options})
        options = {"engine": "claude", "base_url": server.url} | options
        return Run(scope.with_options(**options), run or f"run-{next(runs)}", focus)

    return start
