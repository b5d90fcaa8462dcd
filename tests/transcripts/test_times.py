"""A time is read or listed, never guessed, and one that is not known outranks none that is."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from consolidation.stages.retention import age_out
from consolidation.store.database import open_store
from consolidation.store.events import clock
from consolidation.tally import Tally
from consolidation.text.dates import parse_time
from tests.support.transcripts import START, said


def line(session, time):
    return [{"session": session, "time": time, "role": "user", "text": session}]


def from_now(**span):
    return (datetime.now(UTC) + timedelta(**span)).isoformat()


def in_order(store):
    return [event.text for event in sorted(store.events(), key=lambda event: event.time)]


@pytest.mark.parametrize(
    "time",
    [
        "Tue 03/10/2026 09:00",
        "4.5.2026",
        "2026-13-03",
        "March 2026",
        "10 mars 2026",
        "10 Mar 2026 09:00 IST",
    ],
)
def test_an_ambiguous_or_unreadable_time_is_listed(read, time):
    reading = read(line("s", time))
    assert reading.drafts[0].undated
    assert "were not used" in reading.problems[0]
    assert parse_time(time) is None


@pytest.mark.parametrize("time", ["25.03.2026", "03/25/2026"])
def test_a_date_that_can_be_read_only_one_way_is_read(time):
    assert parse_time(time) == datetime(2026, 3, 25, tzinfo=UTC)


def test_a_system_prompt_with_no_time_takes_that_of_its_conversation(read):
    drafts = read([said("system", "Be brief."), said("user", "Hi.", time=START)], "c.json").drafts
    assert {(draft.time, draft.undated) for draft in drafts} == {(1773133200_000_000, False)}


def test_a_wrong_clock_neither_ages_out_nor_outranks_real_sessions(store):
    store.scope = store.scope.with_options(retention_days=30)
    store.save("a.jsonl", line("idle", from_now(days=-200)) + line("last", from_now(days=-190)))
    store.save("b.jsonl", line("skewed", from_now(days=400)))
    assert len(store.ingest().problems) == 1
    age_out(store.scope, Tally())
    assert in_order(store) == ["skewed", "idle", "last"]


def test_the_clock_is_never_later_than_now(store):
    store.save("a.jsonl", line("east", from_now(hours=9)))
    store.ingest()
    with open_store(store.scope) as db:
        assert clock(db) <= datetime.now(UTC)


def test_chats_with_no_times_keep_their_order_before_every_dated_session(store):
    store.scope = store.scope.with_options(retention_days=30)
    for name, age in (("first", 60), ("second", 30)):
        saved = datetime.now(UTC).timestamp() - age
        os.utime(store.save(f"{name}.json", [said("user", name)]), (saved, saved))
    store.ingest()
    store.save("d.jsonl", line("old", from_now(days=-90)) + line("new", from_now(days=-1)))
    store.ingest()
    assert in_order(store) == ["first", "second", "old", "new"]
    age_out(store.scope, Tally())
    assert in_order(store) == ["first", "second", "new"]
