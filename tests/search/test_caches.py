"""The index and the vectors follow the store, and mend themselves."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from consolidation.api.search import search_memory
from consolidation.search.embeddings import BACKLOG_PER_QUERY, NEWEST, Embedder
from consolidation.search.events import EventSearch
from consolidation.search.keywords import index_events, index_writer
from consolidation.store.database import database_path, open_store
from consolidation.tally import Tally
from tests.support.files import write_note
from tests.support.stored import store_events


def found(scope, query, **filters):
    return sorted(hit.text for hit in search_memory(scope, query, **filters))


def cache_files(scope):
    return [path for path in scope.cache.rglob("*") if path.is_file()]


def scramble(path):
    path.write_bytes(bytes(byte ^ 0x5A for byte in path.read_bytes()))


def scramble_segments_unseen(path):
    """Damage that keeps a file's size, time and footer, as a failing disk does."""
    if path.suffix in (".idx", ".term", ".pos"):
        status, data = path.stat(), path.read_bytes()
        footer = data.rindex(b'{"version"')
        path.write_bytes(b"\xff" * footer + data[footer:])
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "scrambled": scramble,
    "one part deleted": lambda path: path.suffix == ".term" and path.unlink(),
    "one part scrambled": lambda path: path.suffix == ".idx" and scramble(path),
    "unseen": scramble_segments_unseen,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt(plain, damage):
    store_events(plain, "redis evicts keys", "lunch")
    assert found(plain, "redis") == ["redis evicts keys"]
    for path in cache_files(plain):
        DAMAGE[damage](path)
    assert found(plain, "redis") == ["redis evicts keys"]


def test_each_event_is_indexed_once_even_after_a_crash(plain):
    store_events(plain, "redis one")
    index_events(plain)
    store_events(plain, "redis two")
    with pytest.raises(KeyboardInterrupt), index_writer(plain):
        raise KeyboardInterrupt
    assert found(plain, "redis") == ["redis one", "redis two"]


def test_deleted_and_rewound_events_take_no_place_among_the_hits(plain):
    store_events(plain, "a remark on redis", *["redis"] * 150)
    before = EventSearch(plain)
    with open_store(plain) as db:
        db.execute("DELETE FROM events WHERE id > 75")
        db.execute("UPDATE events SET rewound = true WHERE id > 1")
    assert {match.event.id for match in before.find("redis")} <= {1}
    (hit,) = search_memory(plain, "redis", limit=1, neighbours=2)
    assert (hit.text, hit.after) == ("a remark on redis", ())


def test_the_caches_of_another_store_are_not_believed(scope, with_model):
    store_events(scope, "Please cancel our monthly plan.")
    assert found(scope, "stop subscription")
    database_path(scope).unlink()
    store_events(scope, "The parcel came broken.", session="other")
    assert found(scope, "cancel subscription") == []
    assert found(scope, "parcel") == ["The parcel came broken."]


def test_caches_are_private_and_hold_no_sentence(scope, with_model):
    store_events(scope, "redis evicts the oldest keys")
    write_note(scope, "cache", "Redis evicts the oldest keys.")
    assert len(found(scope, "evicts the oldest")) == 2
    for path in (scope.cache, *scope.cache.rglob("*")):
        assert path.stat().st_mode & 0o077 == 0, path
    assert not any(b"the oldest" in path.read_bytes() for path in cache_files(scope))


def test_a_live_search_does_not_wait_out_an_ingest(plain):
    store_events(plain, "redis one")
    index_events(plain)
    tally = Tally()
    with ThreadPoolExecutor() as pool, index_writer(plain):
        store_events(plain, "redis two")
        assert pool.submit(found, plain, "redis", tally=tally).result(60) == ["redis one"]
    assert "being indexed" in tally.notices[0]
    assert found(plain, "redis") == ["redis one", "redis two"]


def test_threads_and_processes_build_and_search_one_index_together(plain, home):
    store_events(plain, "redis evicts keys")
    write_note(plain, "cache", "Redis holds sessions.")
    (home / "dream.toml").write_text("meaning = false\n")
    expected = ["Redis holds sessions.", "redis evicts keys"]

    def in_a_process():
        words = ["search", "redis", "--memory", plain.memory, "--json"]
        out = subprocess.check_output([sys.executable, "-m", "consolidation", *words])
        return sorted(hit["text"] for hit in json.loads(out))

    with ThreadPoolExecutor(5) as pool:
        jobs = [pool.submit(in_a_process)]
        jobs += [pool.submit(found, plain, "redis") for _ in range(4)]
        assert [job.result() for job in jobs] == [expected] * 5


def embed_newest(scope, texts):
    """Return the vectors of the texts, and the texts that had to be embedded for that."""
    embedded = []

    def read(rows):
        embedded.extend(texts[row] for row in rows)
        return embedded

    return Embedder(scope).embed_newest(list(range(len(texts))), read, queries=1), embedded


def test_a_vector_does_not_depend_on_its_batch(scope, with_model):
    vectors = Embedder(scope).embed(["a plan", "a much longer text about a parcel", "a plan"])
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert np.array_equal(embed_newest(scope, ["a plan"])[0], vectors[2:])


@pytest.mark.parametrize(
    "damage",
    [
        lambda data, vector: data[:-3000],
        lambda data, vector: data.replace(vector[100:200], b"\xff" * 100),
        lambda data, vector: b"junk" * 100,
    ],
    ids=["cut short", "one vector", "overwritten"],
)
def test_a_damaged_vector_is_made_again_and_kept(scope, with_model, damage):
    texts = ["a plan", "a parcel"]
    vectors, _ = embed_newest(scope, texts)
    (file,) = cache_files(scope)
    file.write_bytes(damage(file.read_bytes(), vectors[0].tobytes()))
    for is_due in (True, False):
        again, embedded = embed_newest(scope, texts)
        assert np.array_equal(again, vectors)
        assert ("a plan" in embedded) is is_due


def test_the_newest_texts_are_embedded_at_once_and_the_rest_a_few_at_a_time(scope, with_model):
    texts = [str(number) for number in range(NEWEST + BACKLOG_PER_QUERY + 1)]
    for due in (texts[:NEWEST], texts[NEWEST:-1], texts[-1:], []):
        assert embed_newest(scope, texts)[1] == due


def test_meaning_can_be_turned_off(plain):
    embedder = Embedder(plain)
    assert (embedder.available, embedder.embed(["a plan"])) == (False, None)


@pytest.fixture
def hub():
    """The address of a port of ours that refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{closed.getsockname()[1]}"


def search_in_a_process(scope, query, **variables):
    words = ["search", query, "--memory", scope.memory, "--json"]
    return subprocess.run(
        [sys.executable, "-m", "consolidation", *words],
        env=os.environ | variables | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
        check=True,
    )


def test_without_the_model_a_search_says_so_and_uses_keywords(scope, hub, tmp_path):
    store_events(scope, "redis evicts keys")
    empty = str(tmp_path / "no-models")
    done = search_in_a_process(scope, "redis", HF_ENDPOINT=hub, HF_HOME=empty, HF_HUB_CACHE=empty)
    assert [hit["text"] for hit in json.loads(done.stdout)] == ["redis evicts keys"]
    assert "only keywords are used" in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_a_cached_model_needs_no_hub(scope, hub, with_model):
    write_note(scope, "billing", "Customers cancel a plan from the account page.")
    done = search_in_a_process(scope, "stop my subscription", HF_ENDPOINT=hub)
    assert ([hit["path"] for hit in json.loads(done.stdout)], done.stderr) == (["billing.md"], "")
