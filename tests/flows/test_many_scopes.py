import json
import re
from contextlib import suppress

import psutil
import pytest

from consolidation.api import review
from tests.support.customers import NEW, nothing_found
from tests.support.files import user, write_session
from tests.support.model_server import ModelServer, Say
from tests.support.served import alive, sharing_the_server, until

pytestmark = sharing_the_server


def customer_in(asked):
    found = re.search(r"I am (\w+)", asked.prompt)
    return found and found[1]


def holder_of(scope):
    """The worker of ours that has this scope's lock open."""
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if any(f.path == str(scope.state / "night.lock") for f in process.open_files()):
                return process
    return None


@pytest.mark.parametrize("runner", [{}, {"dask": "local"}], ids=["processes", "dask"])
def test_every_scope_gets_its_night_although_a_worker_is_killed_midway(customers, run_flow, runner):
    workers, killed, addresses = {}, [], set()

    def reply(asked):
        if name := customer_in(asked):
            worker = holder_of(scopes[name])
            workers[worker.pid] = worker
            if name == "bob" and not killed:
                until(lambda: len(workers) == 2, "the second worker")
                for process in (psutil.Process(), *workers.values()):
                    listening = (c for c in process.net_connections() if c.status == "LISTEN")
                    addresses.update(connection.laddr.ip for connection in listening)
                killed.append(worker)
                worker.kill()
                return Say(stop="refusal")
        return nothing_found(asked)

    with ModelServer(reply) as server:
        customers.configure(
            {"workers": 2} | runner,
            engine="openai",
            model="small",
            base_url=server.url,
            apply="all",
        )
        scopes = {name: customers.add(name) for name in ("ada", "bob", "cyd")}
        for scope in scopes.values():
            (scope.memory / "MEMORY.md").unlink()  # So that each night has a list to write.
        state, summary = run_flow("nightly")

    assert state.is_completed(), state.message
    assert killed and [str(result.ending) for result in summary.results] == ["done"] * 3
    for scope in scopes.values():
        assert {change.run for change in review.list_changes(scope)} == {summary.run}
    assert addresses == {"127.0.0.1"}
    until(lambda: not alive(workers.values()), "the workers to end")


def test_a_scope_that_always_kills_its_worker_fails_alone(customers, run_flow):
    deaths = []

    def reply(asked):
        if customer_in(asked) == "ada":
            deaths.append(worker := holder_of(scopes["ada"]))
            worker.kill()
        return nothing_found(asked)

    with ModelServer(reply) as server:
        customers.configure({"workers": 2}, engine="openai", model="small", base_url=server.url)
        scopes = {name: customers.add(name) for name in ("ada", "bob")}
        state, summary = run_flow("nightly")

    assert [str(result.ending) for result in summary.results] == ["failed", "done"]
    assert "customer/ada: Its worker was lost" in state.message and len(deaths) == 3


def test_many_scopes_go_to_workers_in_chunks_and_each_keeps_its_own_result(customers, run_flow):
    customers.configure({"workers": 2})
    scopes = [customers.empty(f"c{number:02}") for number in range(20)]
    (scopes[4].make_state() / "night.lock").mkdir()
    _, summary = run_flow("nightly")

    assert [result.scope for result in summary.results] == [scope.name for scope in scopes]
    assert [result.scope for result in summary.results if result.ending != "done"] == [
        "customer/c04"
    ]


def test_one_limit_covers_the_night_and_the_longest_waiting_scope_goes_first(customers, run_flow):
    """A customer's last request takes the whole dollar, so a night can afford one customer."""

    def reply(asked):
        if asked.schema["title"] != "CheckAnswer":
            return nothing_found(asked)
        checked.append(next(name for name, scope in scopes.items() if holds(scope)))
        return Say(json.dumps(nothing_found(asked)), usage={"output_tokens": 1_000_000})

    def holds(scope):
        return any(f.path == str(scope.state / "night.lock") for f in psutil.Process().open_files())

    checked = []
    with ModelServer(reply) as server:
        customers.configure(
            engine="openai", model="small", base_url=server.url, prices=[0, 1], max_cost=1
        )
        scopes = {name: customers.add(name) for name in ("ada", "bob")}
        state, summary = run_flow("nightly")
        assert checked == ["ada"]
        assert state.name == "Unfinished" and summary.usage.cost == pytest.approx(1, abs=0.01)

        write_session(scopes["ada"], "ada-2", user(f"I moved {NEW} to bin/export.py."))
        run_flow("nightly")
        assert checked == ["ada", "bob"]


def test_every_scope_submits_its_batch_before_any_batch_has_ended(customers, run_flow, monkeypatch):
    def end_batches_once_all_are_in():
        if {customer_in(asked) for asked in server.requests} >= set(names):
            server.hold_batches = False

    names = ("ada", "bob", "cyd")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    with ModelServer(nothing_found) as server:
        server.hold_batches, server.on_batch = True, end_batches_once_all_are_in
        customers.configure(engine="claude", base_url=server.url, batch=True, batch_wait=200)
        for name in names:
            customers.add(name)
        state, summary = run_flow("nightly")

    assert state.name == "Completed", state.message
    assert [customer_in(asked) for asked in server.requests[:3]] == list(names)
    assert summary.usage.calls == len(server.requests) == 3 * len(names), "Each is paid for once."
