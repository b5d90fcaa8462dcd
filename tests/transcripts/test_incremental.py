"""Ingest does work in proportion to what is new, and stores nothing twice."""

import gzip
import hashlib
import os

import pytest

from consolidation.api.ingest import ingest
from consolidation.api.search import search_memory
from consolidation.transcripts.events import OWN_REQUEST
from consolidation.transcripts.reader import FIRST_BATCH_BYTES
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


def test_an_unchanged_file_is_not_read_again_nor_are_the_old_lines_of_a_grown_one(store):
    long = turn("assistant", "x" * 70_000)
    old = store.save("old.jsonl", claude(turn("user", "Old."), session="s0"))
    live = store.save("live.jsonl", claude(long, turn("user", "Old."), long))
    store.ingest()
    for path in (old, live):  # Damage that would be listed if the line were read again.
        modified = path.stat().st_mtime_ns
        path.write_bytes(path.read_bytes().replace(b'"Old."', b"'Old.'"))
        os.utime(path, ns=(modified, modified))
    append(live, claude(turn("user", "New."), first=3))
    assert counts(store.ingest()) == (1, 1, [])
    assert store.events()[-1].position == 3


STORED_KEYS = {
    "claude-code.jsonl": "1cfd9b127ac0",
    "codex.jsonl": "73d8471f9296",
    "codex-legacy.jsonl": "5fb12368b38e",
    "gemini.jsonl": "4c442f8a6aaa",
    "gemini-old.json": "3cfa6a70d93a",
    "pi.jsonl": "8050eebe3d22",
    "anthropic.json": "6b25e3d08d3f",
    "openai.json": "c9ebd94cd537",
    "chatgpt.json": "0e51c7dd7de7",
    "claude-ai.json": "756b2c2505db",
    "atif.json": "b2628f65b30e",
    "lines.jsonl": "4f7307a957b6",
}


@pytest.mark.parametrize("name", STORED_KEYS)
def test_events_keep_the_keys_that_users_have_stored(read, name):
    keys = [(event.key, event.echo) for event in read(samples()[name], name).drafts]
    assert hashlib.sha256(repr(keys).encode()).hexdigest()[:12] == STORED_KEYS[name]


def test_files_read_in_pieces_cut_mid_line_give_what_they_give_whole(store):
    whole = {name: jsonl(data) for name, data in samples().items() if name.endswith(".jsonl")}
    for thirds in (1, 2, 3):
        for name, data in whole.items():
            store.save(name, data[: len(data) * thirds // 3])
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


def test_an_ingest_that_is_interrupted_between_batches_loses_and_repeats_nothing(store):
    """The first batch ends inside the first file, and the second inside the second."""
    words = [f"{n} " + "x" * (FIRST_BATCH_BYTES // 3) for n in range(6)]
    store.save("a.jsonl", claude(*(turn("assistant", each) for each in words)))
    store.save("b.json", [said("assistant", each) for each in words])

    def interrupt(*_):
        if store.texts():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ingest(store.scope, interrupt)
    assert 0 < len(store.texts()) < 6
    assert store.ingest().problems == []
    assert [text[0] for text in store.texts()] == list("012345" * 2)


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
