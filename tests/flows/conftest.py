"""One real `dream serve` for these tests. Most call the flows in process, against its server."""

import os
from unittest import mock

import pytest

from consolidation.serving.environment import NO_TELEMETRY
from tests.support.customers import Customers
from tests.support.served import Served


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    service = Served(tmp_path_factory.mktemp("served"))
    yield service
    service.stop()


@pytest.fixture
def customers(shared, monkeypatch):
    for name in ("DREAM_HOME", "DREAM_CONFIG"):
        monkeypatch.setenv(name, shared.environment[name])
    return Customers(shared.folder)


@pytest.fixture
def served(shared, customers):
    """Running, even if an earlier test has stopped it."""
    if not shared.running:
        shared.start()
    return shared


@pytest.fixture(scope="session")
def prefect_home(tmp_path_factory):
    """Prefect makes its home on import, so no test module imports it at the top."""
    home = tmp_path_factory.mktemp("prefect")
    own = {"PREFECT_HOME": str(home), "PREFECT_SERVER_EPHEMERAL_ENABLED": "false"}
    with mock.patch.dict(os.environ, NO_TELEMETRY | own):
        import prefect  # noqa: F401
    return home


@pytest.fixture
def client_environment(served, prefect_home):
    return NO_TELEMETRY | {
        "PREFECT_HOME": str(prefect_home),
        "PREFECT_API_URL": f"{served.prefect_url}/api",
        "PREFECT_API_AUTH_STRING": served.api.password,
    }


@pytest.fixture
def run_flow(client_environment, monkeypatch):
    """`run_flow("nightly")` gives the final state, and the flow's `Summary` if it has one."""
    from importlib import import_module

    from prefect import context, settings
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for name, value in client_environment.items():
        monkeypatch.setenv(name, value)
    names = ("PREFECT_API_URL", "PREFECT_API_AUTH_STRING")

    def run(name, **parameters):
        flow = getattr(import_module(f"consolidation.flows.{name}"), name)
        state = flow(**parameters, return_state=True)
        result = state.result(raise_on_failure=False)
        return state, getattr(result, "summary", result)

    with settings.temporary_settings({getattr(settings, n): client_environment[n] for n in names}):
        # For threads that a task runner starts, which inherit no context.
        monkeypatch.setattr(context, "GLOBAL_SETTINGS_CONTEXT", context.get_settings_context())
        yield run
        for worker in (EventsWorker, APILogWorker):
            worker.drain_all()
