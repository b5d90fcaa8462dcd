"""The cache of parsed files saves work, and never changes what is read."""

import os
import shutil

import pytest

from consolidation import search_memory
from consolidation.memory import load_memory
from consolidation.tally import Tally

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def cached(scope):
    for name in ("api", "queue"):
        (scope.memory / f"{name}.md").write_text(f"The {name} listens on port 8000.\n")
    (scope.memory / "MEMORY.md").write_text("- [API](api.md) — it is public\n")
    scope.make_state()
    save_cache(scope)
    return scope


def save_cache(scope):
    """Load the memory with a new page, which is long enough to be worth caching."""
    (scope.memory / "page.md").write_text("<!-- dream:page -->\n" + "Filler.\n" * 10_000)
    load_memory(scope)


def afresh(scope):
    shutil.rmtree(scope.cache)
    return load_memory(scope)


def kept(scope):
    return b"".join(file.read_bytes() for file in scope.cache.rglob("*") if file.is_file())


def test_an_unchanged_folder_gives_the_same_memory_back(cached):
    memory = load_memory(cached)
    assert load_memory(cached, known=memory) is memory


def test_only_a_changed_file_is_parsed_again(cached):
    for file in cached.cache.iterdir():
        file.write_bytes(file.read_bytes().replace(b"port 8000", b"old cache"))
    (cached.memory / "queue.md").write_text("The queue is gone.\n")
    texts = [note.text for note in load_memory(cached).notes]
    assert texts == ["The api listens on old cache.", "The queue is gone."]


def test_a_cached_memory_reports_the_same_problems(cached):
    (cached.memory / "odd.md").write_text("---\nname: a: b\n---\nTea.\n")
    (cached.memory / "binary.md").write_bytes(b"Tea.\0")
    save_cache(cached)
    load_memory(cached, tally := Tally())
    assert [problem.path for problem in tally.problems] == ["binary.md", "odd.md"]


def test_an_edit_that_keeps_the_size_and_the_mtime_is_seen(cached):
    file = cached.memory / "api.md"
    status = file.stat()
    draft = file.with_suffix(".new")
    draft.write_text(file.read_text().replace("8000", "9000"))
    os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
    draft.replace(file)
    assert "9000" in load_memory(cached).by_id["api.md"].text


@pytest.mark.parametrize(
    "index", ["- [API](api.md) — it is private\n", "# Notes\n- [API](api.md) — it is public\n", ""]
)
def test_an_unchanged_note_follows_its_index_line(cached, index):
    (cached.memory / "MEMORY.md").write_text(index)
    assert load_memory(cached).notes == afresh(cached).notes


def test_a_deleted_note_is_gone(cached):
    (cached.memory / "queue.md").unlink()
    assert list(load_memory(cached).by_id) == ["api.md"]


def test_a_deleted_note_leaves_the_cache_when_it_is_next_saved(cached):
    (cached.memory / "api.md").unlink()
    save_cache(cached)
    assert b"The queue listens" in kept(cached)
    assert b"The api listens" not in kept(cached)


@pytest.mark.parametrize("share", [0, 0.1, 0.9])
def test_a_damaged_cache_is_passed_over(cached, share):
    for file in cached.cache.iterdir():
        file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    assert load_memory(cached).notes == afresh(cached).notes


def test_a_new_secret_pattern_is_applied_to_cached_files(cached):
    memory = load_memory(cached.with_options(redact=["port 8000"]))
    assert memory.documents["api.md"].secret_line == 1


@pytest.mark.parametrize("name", ["api.md", "MEMORY.md"])
def test_a_secret_is_never_cached(cached, name):
    (cached.memory / name).write_text(f"- [API](api.md) — the token is {SECRET}\n")
    (cached.memory / "queue.md").write_text("The queue is gone.\n")
    save_cache(cached)
    assert b"The queue is gone." in kept(cached)
    assert SECRET.encode() not in kept(cached)


def test_a_search_after_an_edit_leaves_the_other_notes_in_the_cache(cached):
    scope = cached.with_options(meaning=False)
    search_memory(scope, "port")
    (scope.memory / "queue.md").write_text("The queue is gone.\n")
    search_memory(scope, "port")
    assert list(load_memory(scope).by_id) == ["api.md", "queue.md"]
