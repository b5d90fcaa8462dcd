import pytest

from consolidation.checkout.files import open_checkout
from consolidation.checkout.queries import Inspector
from tests.support.model_server import ModelServer
from tests.support.repository import Repo, with_projects
from tests.support.scripted_model import ScriptedModel


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "project")


@pytest.fixture
def scope(scope, repo):
    return with_projects(scope, repo.folder)


@pytest.fixture
def inspect(scope):
    """Reads the checkout as it is when called."""
    return lambda: Inspector(open_checkout(scope))


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    with ModelServer(ScriptedModel()) as running:
        yield running
