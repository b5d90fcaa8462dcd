from functools import partial

import pytest

from consolidation.llm.faults import Reason
from consolidation.scope import Scope
from consolidation.store.answers import forget_answers, kept_answers, open_batches
from consolidation.store.database import open_store
from consolidation.tally import Usage
from tests.support.model_server import Fail, Say

BOTH = {"a": "a", "b": "b"}


@pytest.fixture
def batched(night):
    return partial(night, batch=True, batch_wait=0)


def test_a_batch_is_awaited_and_costs_half(night, batched, server):
    direct, run = night(), batched(again=True, batch_wait=20)
    direct.ask("a", "b")
    get = server.get

    def end_after_one_look(path):
        reply, server.hold_batches = get(path), False
        return reply

    server.hold_batches, server.get = True, end_after_one_look
    assert run.ask("a", "b") == BOTH
    assert len(server.batches) == 1 and not run.tally.unfinished
    assert (run.usage.calls, run.usage.cost) == (2, pytest.approx(direct.usage.cost / 2))


def test_an_unfinished_batch_is_picked_up_and_paid_once(night, batched, server):
    server.hold_batches = True
    first = batched(batch_wait=0.15)
    assert first.ask("a", "b") == dict.fromkeys("ab")
    assert first.reasons.get("a") is Reason.WAITING and first.tally.unfinished
    assert first.tally.notices == first.messages
    assert night().ask("a", "c") == {"a": None, "c": "c"}

    server.hold_batches = False
    last = batched()
    assert last.ask("a", "b") == BOTH
    assert sorted(asked.prompt for asked in server.requests) == ["a", "b", "c"]
    assert first.usage.calls == 2 and first.usage.cost > 0 and last.usage == Usage()


def test_an_old_batch_is_collected_although_tonight_asks_otherwise(night, batched, server, scope):
    good = server.reply
    server.reply = lambda asked: Say(stop="refusal") if asked.prompt == "b" else good(asked)
    server.hold_batches = True
    batched().ask("a", "b")
    server.hold_batches, server.reply = False, good
    night().ask("other")
    with open_store(scope) as db:
        assert not open_batches(db)
    run = night()
    assert run.ask("a", "b") == {"a": "a", "b": None} and run.reasons.get("b") is Reason.REFUSED
    assert len(server.requests) == 3
    assert night().ask("b") == {"b": "b"}


@pytest.mark.parametrize(("created", "status"), [(True, 0), (True, 500), (False, 0)])
def test_a_batch_whose_creation_is_in_doubt_is_paid_once(
    batched, server, tmp_path, created, status
):
    post, first = server.post, batched()

    def lose_the_reply(*request):
        if created:
            post(*request)
        return Fail(status)

    server.post = lose_the_reply
    assert first.ask("a", "b") == dict.fromkeys("ab") and first.reasons["a"] is Reason.TRANSIENT
    server.post = post
    batched(scope=Scope(tmp_path / "lookalike")).ask("x", "y")
    if created:
        server.hold_batches = True
        assert batched().ask("a", "b") == dict.fromkeys("ab")
        server.hold_batches = False
    assert batched().ask("a", "b") == BOTH
    assert sorted(asked.prompt for asked in server.requests) == list("abxy")
    assert first.usage.calls == (2 if created else 0)


def test_a_batch_that_was_only_rate_limited_is_submitted_again(batched, server):
    refusals, post = [Fail(429)], server.post
    server.post = lambda *request: refusals.pop() if refusals else post(*request)
    assert batched().ask("a", "b") == BOTH
    assert len(server.batches) == 1


def test_a_declined_batch_gives_its_reservation_back(batched, server):
    post, server.post = server.post, lambda *_: Fail(429)
    assert batched("tonight", max_cost=0.04).ask("a") == {"a": None}
    server.post = post
    elsewhere = Scope(batched().scope.memory / "other")
    assert batched("tonight", elsewhere, max_cost=0.04).ask("a") == {"a": "a"}


def test_only_the_failed_requests_of_a_batch_are_sent_again(batched, server):
    good, bad = server.reply, {"b": Fail(408), "c": Fail(500), "d": Fail(400), "e": "no JSON"}
    server.reply = lambda asked: bad.get(asked.prompt) or good(asked)
    first = batched()
    assert first.ask(*"abcde") == dict.fromkeys("bcde") | {"a": "a"}
    assert [first.reasons.get(p) for p in bad] == ["transient", "transient", "rejected", "invalid"]
    server.reply = good
    assert all(batched().ask(*"abcde").values())
    assert [asked.prompt for asked in server.requests[5:]] == list("bcde")


def test_a_batch_that_the_api_has_lost_is_submitted_anew(batched, server):
    server.hold_batches = True
    batched().ask("a", "b")
    server.hold_batches, server.batches = False, {}
    assert batched().ask("a", "b") == BOTH


def test_a_batch_holds_only_what_the_limit_covers(batched, server):
    server.hold_batches = True
    run = batched(max_cost=0.08)
    run.ask(*"abc")
    assert [run.reasons.get(p) for p in "abc"] == ["waiting", "waiting", "limit"]
    server.hold_batches = False
    assert all(batched(max_cost=0.08).ask(*"abcdefg").values())


def test_a_forget_reaches_answers_that_are_still_to_come(night, batched, server, scope):
    server.hold_batches = True
    batched().ask("a")
    with open_store(scope) as db:
        (batch,) = open_batches(db)
        forget_answers(db)
    server.hold_batches = False
    night().ask("other")
    with open_store(scope) as db:
        assert not open_batches(db) and not kept_answers(db, batch.models)
