"""Search over transcripts, notes and pages, from the API and the command line."""

import io
import json
from datetime import date

import pytest

from consolidation.api.ingest import ingest
from consolidation.api.search import search_memory
from consolidation.memory import load_memory
from consolidation.memory.parsing import PAGE_MARK
from consolidation.search.excerpts import excerpt
from consolidation.search.notes import NoteSearch
from tests.support.files import assistant, snapshot, tool, user, write_note, write_session
from tests.support.stored import store_events


@pytest.fixture
def filled(plain, home):
    (home / "dream.toml").write_text("meaning = false\n")
    write_note(plain, "cache", "Redis holds the sessions.")
    (plain.memory / "log.md").write_text("# Queue\n\n- Workers retry twice.\n- Jobs time out.\n")
    (plain.memory / "wiki").mkdir()
    (plain.memory / "wiki/storage.md").write_text(f"{PAGE_MARK} -->\n# Storage\n\nSee Redis.\n")
    turns = user("Is redis up?"), assistant("Checking."), tool("ping", "redis: PONG \x1b[2J[bold]")
    write_session(plain, "s1", *turns)
    ingest(plain)
    return plain


def test_every_layer_is_searched_and_nothing_is_written(filled):
    before = snapshot(filled.memory)
    hits = search_memory(filled, "redis")
    assert {(hit.layer, hit.path, hit.session, hit.source, hit.position) for hit in hits} == {
        ("notes", "cache.md", None, None, None),
        ("wiki", "wiki/storage.md", None, None, None),
        ("transcripts", None, "s1", "user", 0),
        ("transcripts", None, "s1", "tool", 3),
    }
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert search_memory(filled, "redis", limit=2) == hits[:2]
    assert snapshot(filled.memory) == before


def test_layer_source_and_days_filter_the_hits(filled):
    def found(**filters):
        return {hit.path or hit.position for hit in search_memory(filled, "redis", **filters)}

    assert found(layer="notes") == found(until=date(2026, 3, 9)) == {"cache.md"}
    assert found(layer="wiki") == {"wiki/storage.md"}
    assert found(sources=["tool"]) == {3}
    assert found(since=date(2026, 3, 10), until=date(2026, 3, 10)) == {0, 3}


def test_neighbours_come_in_order_around_the_hit(filled):
    (hit,) = search_memory(filled, "checking", neighbours=2)
    assert [[event.position for event in side] for side in (hit.before, hit.after)] == [[0], [2, 3]]


def test_a_bullet_is_a_hit_of_its_own_and_is_found_by_its_heading(filled):
    hits = search_memory(filled, "queue retries", layer="notes")
    assert [hit.text.strip() for hit in hits] == ["- Workers retry twice.", "- Jobs time out."]


def test_edits_are_seen_at_once(plain):
    note = write_note(plain, "cache", "Redis holds the sessions.", hook="Cache.")
    index = plain.memory / "MEMORY.md"
    assert search_memory(plain, "redis")

    def found(query):
        return [hit.path for hit in search_memory(plain, query)]

    note.write_text(note.read_text().replace("Redis", "Mongo"))
    assert (found("redis"), found("mongo")) == ([], ["cache.md"])
    index.write_text(index.read_text().replace("Cache.", "Evicts hourly."))
    assert found("evicts") == ["cache.md"]
    note.unlink()
    assert (found("mongo"), found("evicts")) == ([], ["MEMORY.md"])


def test_a_secret_in_a_note_is_neither_shown_nor_indexed(plain):
    key = "ghp_" + "a1b2c3d4e5f6" * 3
    write_note(plain, "deploy", f"Deploy with {key} as customer acme4711.")
    assert search_memory(plain, "acme4711")
    guarded = plain.with_options(redact=(r"acme\d+",))
    (hit,) = search_memory(guarded, "deploy")
    assert key not in hit.text
    assert "acme4711" not in hit.text
    assert search_memory(guarded, f"{key} acme4711") == []
    assert NoteSearch(load_memory(guarded), scope=guarded).find_many([f"{key} acme4711"]) == [[]]


def test_a_note_is_found_by_meaning(scope, with_model):
    write_note(scope, "billing", "Customers cancel a plan from the account page.")
    write_note(scope, "database", "Staging runs Postgres 15 on port 5433.")
    queries, memory = ["stop my subscription", "port 5433", "zzzqqq"], load_memory(scope)
    found = NoteSearch(memory, scope=scope).find_many(queries)
    assert [[match.note.id for match in best] for best in found] == [
        ["billing.md"],
        ["database.md"],
        [],
    ]
    assert search_memory(scope.with_options(meaning=False), queries[0]) == []
    assert [hit.path for hit in search_memory(scope, queries[0])] == ["billing.md"]


def test_an_empty_scope_has_no_hits(scope):
    assert search_memory(scope, "redis") == []
    assert NoteSearch(load_memory(scope), scope=scope).find_many(["redis"]) == [[]]


def test_json_has_the_whole_text_and_an_array_for_each_line(filled, dream, monkeypatch):
    long = "filler " * 2000 + "needle"
    store_events(filled, long, session="s2")
    lines = b"needle\r\n\n\xff(\nPONG"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(lines)))
    done = dream("search", "-", "--memory", filled.memory, "--json")
    (first,), blank, junk, (last,) = map(json.loads, done.out.splitlines())
    assert (first["text"], first["time"], blank, junk) == (
        long,
        "2026-03-10T09:00:00+00:00",
        [],
        [],
    )
    assert [last[key] for key in ("layer", "session", "source", "position")] == [
        "transcripts",
        "s1",
        "tool",
        3,
    ]


def test_the_terminal_gets_text_and_no_control_sequence(filled, dream):
    out = dream("search", "--PONG", "--memory", filled.memory, "--neighbours", 1).out
    assert "tool  2026-03-10 09:00  session s1, event 3" in out
    assert "assistant: ping" in out
    assert "[bold]" in out
    assert "\x1b" not in out


def test_an_excerpt_shows_the_match_in_a_long_text():
    text = "filler " * 500 + "the workers retried twice " + "filler " * 500
    for query in ("retry worker", "workers retried"):
        shown, words = excerpt(text, query)
        assert "workers retried" in shown
        assert len(shown) < 310
        assert words == {"workers", "retried"}


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--since", "yesterday"], "2026-03-10"),
        (["--since", "2026-03-02", "--until", "2026-03-01"], "later than"),
        (["--source", "robot"], "user, tool"),
        (["--source", "user", "--layer", "notes"], "Only transcripts"),
        (["--limit", "0"], "limit"),
    ],
)
def test_a_wrong_call_says_what_to_do(scope, dream, flags, said):
    done = dream("search", "redis", "--memory", scope.memory, *flags)
    assert (done.status, done.out) == (2, "")
    assert said in done.err


def test_forgetting_deletes_the_caches_of_earlier_versions(filled, dream):
    left = [filled.cache / "minilm.vectors", filled.cache / "notes" / "catalogue"]
    for file in left:
        file.parent.mkdir(exist_ok=True)
        file.write_text("redis")
    assert dream("forget", "--all", "--yes", "--memory", filled.memory).status == 0
    assert not any(file.exists() for file in left)
