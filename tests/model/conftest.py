import pytest

from tests.support.model_server import ModelServer
from tests.support.scripted_model import ScriptedModel


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    with ModelServer(ScriptedModel()) as running:
        yield running
