"""`dream run --all-scopes` runs one night everywhere, and `dream timer` starts it each day."""

import json
import plistlib
import shlex

import pytest

from tests.support.customers import Customers, corrected, nothing_found
from tests.support.model_server import ModelServer, Say


@pytest.fixture
def customers(tmp_path, monkeypatch):
    monkeypatch.setenv("DREAM_CONFIG", str(tmp_path / "dream.toml"))
    return Customers(tmp_path)


def test_a_scope_that_fails_stops_no_other_and_fails_the_command(customers, dream):
    ann, bob = customers.add("ann"), customers.add("bob")
    (damaged := ann.make_state() / "dream.duckdb").write_bytes(b"Not a database.")
    done = dream("run", "--all-scopes", "--apply", "all")
    assert (done.status, corrected(ann), corrected(bob)) == (1, False, True)
    assert "customer/ann: failed." in done.out
    assert "1 done, 1 failed" in done.out
    damaged.unlink()
    done = dream("run", "--all-scopes", "--apply", "all", "--json")
    assert (done.status, corrected(ann)) == (0, True)
    assert {scope["run"] for scope in done.json["scopes"]} == {done.json["run"]}


def test_all_scopes_share_one_cost_limit_and_the_next_night_serves_the_rest(
    customers, dream, monkeypatch
):
    def costly(asked):
        tokens = {"input_tokens": 0, "output_tokens": asked.body["max_tokens"]}
        return Say(json.dumps(nothing_found(asked)), usage=tokens)

    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    table = {"memory": "customers/{name}/memory", "max_cost": 50}
    table["transcripts"] = ["customers/{name}/chats"]
    with ModelServer(costly) as server:
        settings = {"engine": "claude", "base_url": server.url, "max_cost": 0.2}
        customers.configure(scopes={"customer": table}, **settings)
        customers.add("ann")
        customers.add("bob")
        first, second = (dream("run", "--all-scopes", "--json") for _ in range(2))
    assert 0 < first.json["usage"]["cost"] <= 0.2
    assert [scope["unfinished"] for scope in first.json["scopes"]] == [False, True]
    assert (first.status, second.status) == (1, 0)


@pytest.mark.parametrize("flags", [("--scope", "x"), ("--stage", "x"), ("--max-cost", "-1")])
def test_a_bad_call_runs_nothing(customers, dream, flags):
    ann = customers.add("ann")
    assert (dream("run", "--all-scopes", *flags).status, ann.state.exists()) == (2, False)


def test_the_timer_runs_a_night_at_the_time_of_the_schedule(customers, dream, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    assert "Give --at" in dream("timer").err
    customers.configure({"cron": "30 2 * * *"})
    unit = dream("timer", "--system", "systemd").out
    assert "OnCalendar=*-*-* 02:30:00 UTC\nPersistent=true" in unit
    assert "dummy-key" not in unit
    agent = plistlib.loads(dream("timer", "--system", "launchd", "--at", "4:05").out.encode())
    assert agent["StartCalendarInterval"] == {"Hour": 4, "Minute": 5}
    start = next(line for line in unit.splitlines() if line.startswith("ExecStart="))
    assert shlex.split(start.removeprefix("ExecStart=")) == agent["ProgramArguments"]
    assert agent["ProgramArguments"][-3:] == ["consolidation", "run", "--all-scopes"]
