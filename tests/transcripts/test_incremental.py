"""Ingest does work in proportion to what is new, and stores nothing twice."""

import gzip
import os
from pathlib import Path

import pytest

from consolidation.api.ingest import ingest
from consolidation.api.search import search_memory
from consolidation.transcripts import reading, records
from consolidation.transcripts.events import OWN_REQUEST
from tests.support.transcripts import (
    append,
    chatgpt,
    claude,
    codex,
    item,
    jsonl,
    pi,
    said,
    samples,
    turn,
    uid,
)


def counts(tally):
    return tally.sessions, tally.events, tally.problems


def test_an_unchanged_file_is_not_opened_and_a_grown_one_costs_its_new_lines(store, monkeypatch):
    old = store.save("old.jsonl", claude(turn("user", "Old."), session="s0"))
    live = store.save("live.jsonl", claude(*(turn("user", f"Turn {n}.") for n in range(50))))
    store.ingest()
    opened, parsed, real_open, real_parse = [], [], Path.open, records.parse
    monkeypatch.setattr(Path, "open", lambda p, *a, **k: opened.append(p) or real_open(p, *a, **k))
    monkeypatch.setattr(records, "parse", lambda line: parsed.append(line) or real_parse(line))
    append(live, claude(turn("user", "New."), first=50))
    assert counts(store.ingest()) == (1, 1, [])
    assert (old in opened, live in opened, len(parsed)) == (False, True, 1)
    assert store.events()[-1].position == 50


def test_files_read_in_pieces_cut_mid_line_give_what_they_give_whole(store):
    whole = {name: jsonl(data) for name, data in samples().items() if name.endswith(".jsonl")}
    for fifths in range(1, 6):
        for name, data in whole.items():
            store.save(name, data[: len(data) * fifths // 5])
        assert store.ingest().problems == []
    events = sorted(store.events(), key=lambda event: (event.session, event.position))
    exchange = [("user", ""), ("assistant", ""), ("tool", "cat port"), ("assistant", "")]
    assert [(event.source, event.call) for event in events] == exchange * len(whole)


def test_copies_of_every_format_add_nothing(store):
    paths = [store.save(name, data) for name, data in samples().items()]
    store.ingest()
    for path in paths:
        store.save(f"backup/copy-of-{path.name}.gz", gzip.compress(path.read_bytes()))
        os.utime(path, (0, 1e9))
    assert counts(store.ingest()) == (0, 0, [])


def test_a_resume_adds_only_its_own_turns(store):
    before = claude(turn("user", "Use pnpm."), turn("assistant", "OK."))
    store.save("a.jsonl", before)
    replayed = [record | {"sessionId": "s2"} for record in before]
    store.save("b.jsonl", [*replayed, *claude(turn("user", "Use pnpm."), session="s2", first=2)])
    store.ingest()
    assert [(e.session, e.text) for e in store.events() if e.source == "user"] == [
        ("s1", "Use pnpm."),
        ("s2", "Use pnpm."),
    ]


def test_a_newer_export_adds_only_what_was_said_since(store):
    store.save("march.json", [chatgpt(("user", "One."))])
    store.ingest()
    store.save(
        "april.json",
        [chatgpt(("user", "One."), ("user", "Two.")), chatgpt(("user", "One."), name="c2")],
    )
    store.ingest()
    assert [(e.session, e.text) for e in store.events()] == [
        ("c1", "One."),
        ("c1", "Two."),
        ("c2", "One."),
    ]


def test_a_log_of_requests_that_repeat_their_history_is_one_session(store):
    history = [said("user", "Hi."), said("assistant", "Hello."), said("user", "Use pnpm.")]
    other = [history[0], said("assistant", "Good day.")]
    store.save("log.jsonl", [{"messages": m} for m in (history[:2], history)])
    store.save("other.json", other)
    assert counts(store.ingest()) == (2, 5, [])


def test_a_line_mended_in_place_is_read_whatever_its_length(store):
    long = [turn("user", f"{n} " + "word " * 15_000) for n in range(2)]
    good = jsonl(claude(long[0], turn("user", "Middle."), long[1]))
    path = store.save("a.jsonl", good.replace(b'"Middle."', b"'Middle.'"))
    assert len(store.ingest().problems) == 1
    path.write_bytes(good)
    assert counts(store.ingest()) == (1, 1, [])


def test_a_turn_rewound_after_it_was_stored_stops_being_evidence_and_found(store):
    path = store.save(
        "a.jsonl", claude(turn("user", "Hi."), turn("assistant", "Yes?"), turn("user", "Use yarn."))
    )
    store.ingest()
    append(path, claude(turn("user", "Use pnpm.", parentUuid=uid("s1/1")), first=3))
    store.ingest()
    assert [event.text for event in store.events() if event.is_evidence] == ["Hi.", "Use pnpm."]
    assert not [
        hit for hit in search_memory(store.scope, "yarn", layer="transcripts") if "yarn" in hit.text
    ]


def test_an_ingest_that_is_interrupted_between_batches_loses_and_repeats_nothing(
    store, monkeypatch
):
    monkeypatch.setattr(reading, "FIRST_BATCH_CHARACTERS", 1000)
    words = [f"Turn {n}." for n in range(6)]
    store.save("a.jsonl", claude(*(turn("user", each) for each in words)))
    store.save("b.json", [said("user", each) for each in words])
    calls = []

    def interrupt(*_):
        if calls.append(1) or len(calls) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ingest(store.scope, interrupt)
    assert 0 < len(store.texts()) < 6
    store.ingest()
    assert store.texts() == words * 2


def test_sessions_of_the_command_engine_are_never_ingested(store):
    prompt = f"{OWN_REQUEST}\nJudge: <document>Staging uses 8081.</document>"
    path = store.save(
        "a.jsonl", claude(turn("user", "Context.", isMeta=True), turn("user", prompt))
    )
    store.save("agent-a.jsonl", claude(turn("assistant", "Looked.", isSidechain=True), first=9))
    store.save(
        "b.jsonl", codex(item("developer", "Rules."), item("user", prompt), item("assistant", "{}"))
    )
    store.save("c.jsonl", pi(said("user", prompt), said("assistant", "{}")))
    store.save("d.json", [said("user", prompt), said("assistant", "{}")])
    store.save("e.jsonl", claude(turn("user", f"What is {OWN_REQUEST}?"), session="s2"))
    assert store.ingest().problems == []
    append(path, claude(turn("assistant", "{}"), first=2))
    store.ingest()
    assert [event.session for event in store.events()] == ["s2"]


def test_the_hosts_other_files_and_the_memory_are_not_taken_for_transcripts(store):
    store.save("s1.jsonl", claude(turn("user", "Hi.")))
    for name in ("s1/tool-results/out.txt", "s1/subagents/a.meta.json", "memory/a.md", ".DS_Store"):
        store.save(name, b"Anything.\n")
    store.save("users.json", [{"uuid": "u", "full_name": "Dev"}])
    (store.scope.transcripts[0] / "loop").symlink_to(".")
    assert counts(store.ingest()) == (1, 1, [])
