import os
import subprocess
import sys
import threading

import pytest

from consolidation.llm.budget import CostBudget
from consolidation.llm.faults import Reason
from consolidation.llm.providers import provider_for
from consolidation.options import Options
from consolidation.scope import Scope
from consolidation.text.shortening import most_tokens
from tests.support.model_server import Say


def price_of(model, **options):
    return provider_for(Options(**options)).price(model)


@pytest.fixture
def dear(server):
    """Each answer costs about seven cents: all the tokens that it is allowed."""
    server.reply = lambda asked: Say(
        '{"said": "yes"}', usage={"output_tokens": asked.body["max_tokens"]}
    )


def test_a_cap_stops_the_run_and_the_next_goes_on(night, server, dear):
    """https://github.com/openai/codex/issues/19105"""
    first = night(max_cost=0.25, concurrency=8)
    assert first.ask(*"abcde") == dict.fromkeys("abc", "yes") | dict.fromkeys("de")
    (message,) = first.messages
    assert "$0.25" in message and first.tally.unfinished and first.reasons.get("d") is Reason.LIMIT
    assert 0.2 < first.usage.cost <= 0.25

    assert night(first.run, max_cost=0.25).ask("d") == {"d": None}
    assert all(night(max_cost=0.25).ask(*"abcde").values())
    assert sorted(asked.prompt for asked in server.requests) == list("abcde")


def test_what_a_call_did_not_use_is_free_for_the_next(night):
    assert all(night(max_cost=0.1).ask(*"abcd").values())


def test_a_request_that_no_night_can_afford_blocks_no_other(night):
    huge = "word " * 40_000
    assert night(max_cost=0.1).ask(huge, "b") == {huge: None, "b": "b"}


def test_scopes_of_one_run_share_the_limit(night, dear, tmp_path):
    runs = [night("tonight", Scope(tmp_path / name), max_cost=0.25) for name in "xy"]
    assert [sum(map(bool, run.ask("a", "b").values())) for run in runs] == [2, 1]


def test_processes_never_reserve_the_same_dollar(tmp_path):
    script = f"""
import os, pathlib
from consolidation.llm.budget import CostBudget
budget = CostBudget(pathlib.Path({str(tmp_path)!r}), "tonight", 100)
print(flush=True), input()
holds = [os.urandom(8).hex() for _ in range(70)]
print(sum(budget.reserve(hold, [1], seconds=9, wait=False) for hold in holds))
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    workers = [subprocess.Popen([sys.executable, "-c", script], **pipes) for _ in range(2)]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        os.write(worker.stdin.fileno(), b"\n")
    assert sum(int(worker.communicate()[0]) for worker in workers) == 100


def test_a_scope_waits_for_money_that_another_may_give_back(tmp_path):
    one, other = (
        CostBudget(tmp_path, "tonight", 1, "one"),
        CostBudget(tmp_path, "tonight", 1, "other"),
    )
    assert one.reserve("a", [0.9], seconds=20, wait=True)
    threading.Timer(0.05, one.settle, ("a", 0.1)).start()
    assert other.reserve("b", [0.5], seconds=20, wait=True)


def test_a_dead_reservation_binds_only_its_own_night_and_is_cleaned_up(tmp_path):
    assert CostBudget(tmp_path, "monday", 1, "killed").reserve("a", [1], seconds=0, wait=True)
    assert not CostBudget(tmp_path, "monday", 1, "other").reserve("b", [1], seconds=0, wait=True)
    (old,) = tmp_path.glob("purses/*.json")
    os.utime(old, (0, 0))
    assert CostBudget(tmp_path, "tuesday", 1).reserve("c", [1], seconds=0, wait=True)
    assert not old.exists()


def test_cached_tokens_have_their_own_prices(night, server):
    tokens = {"input_tokens": 1000, "output_tokens": 100}
    cached = {"cache_creation_input_tokens": 2000, "cache_read_input_tokens": 5000}
    server.reply = lambda asked: Say('{"said": "yes"}', usage=tokens | cached)
    run = night()
    run.ask("a")
    assert (run.usage.input_tokens, run.usage.output_tokens) == (8000, 100)
    assert run.usage.cost == pytest.approx(0.002 + 0.005 + 0.0005 + 0.001)


def test_a_full_request_stays_below_the_step_in_haikus_price():
    haiku = price_of("claude-haiku-5-5", engine="claude")
    assert haiku.usage(200_000, 0).cost == pytest.approx(0.1)
    provider = provider_for(Options(engine="claude", context_tokens=1_000_000))
    assert (
        most_tokens("x" * provider.prompt_limit("learn"))
        < haiku.step
        < provider.prompt_limit("judge") / 4
    )


@pytest.mark.parametrize(
    ("settings", "model", "dollars"),
    [
        ({"engine": "claude"}, "claude-sonnet-5-6", (2, 10)),
        ({"engine": "claude"}, "claude-fable-5-1", (10, 50)),
        ({"engine": "claude", "platform": "bedrock"}, "anthropic.claude-sonnet-5-5", (2.2, 11)),
        ({"engine": "openai", "base_url": "https://api.openai.com/v1"}, "gpt-5", (1.25, 10)),
        ({"engine": "openai", "base_url": "https://x.example", "prices": (1, 2)}, "gpt-5", (1, 2)),
    ],
)
def test_a_model_is_charged_at_its_sellers_price(settings, model, dollars):
    price = price_of(model, **settings)
    assert (price.usage(1000, 0).cost, price.usage(0, 1000).cost) == pytest.approx(
        [each / 1000 for each in dollars]
    )
    assert not price.assumed


def test_an_unknown_price_still_counts_unless_the_server_is_ones_own(night):
    assert price_of("m", engine="openai", base_url="http://box:11434").output == 0
    assert price_of("m", engine="openai", base_url="https://example.com").output > 0
    assert price_of("m", engine="command", prices=(0, 0)).output == 0
    run = night(model="claude-next", max_cost=0.01)
    assert run.ask("a") == {"a": None} and "`prices`" in run.tally.notices[0]
