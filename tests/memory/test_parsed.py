"""The cache of parsed files saves work, and never changes what is read."""

import os
import shutil
from dataclasses import replace

import pytest

from consolidation.api import night, shift
from consolidation.api.search import search_memory
from consolidation.memory import folder, load_memory, parsed
from tests.support.files import snapshot, user, write_note, write_session

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def cached(scope, monkeypatch):
    monkeypatch.setattr(parsed, "WORTH_KEEPING", 1)
    for name in ("api", "queue"):
        (scope.memory / f"{name}.md").write_text(f"The {name} listens on port 8000.\n")
    (scope.memory / "MEMORY.md").write_text("- [API](api.md) — it is public\n")
    scope.make_state()
    load_memory(scope)
    return scope


@pytest.fixture
def opened(cached, monkeypatch):
    """The paths that are parsed from now on."""
    paths, parse = [], folder.parse
    monkeypatch.setattr(folder, "parse", lambda p, *a, **k: paths.append(p) or parse(p, *a, **k))
    return paths


def afresh(scope):
    shutil.rmtree(scope.cache)
    return load_memory(scope)


def kept(scope):
    return b"".join(file.read_bytes() for file in scope.cache.rglob("*") if file.is_file())


def test_only_a_changed_file_is_parsed_again(cached, opened):
    (cached.memory / "queue.md").write_text("The queue is gone.\n")
    memory = load_memory(cached)
    assert opened == ["queue.md"]
    assert memory.notes == afresh(cached).notes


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
    load_memory(cached)
    assert b"The queue is gone." in kept(cached)
    assert SECRET.encode() not in kept(cached)


def test_nights_end_with_the_same_files_as_when_all_is_read_anew(project, tmp_path, monkeypatch):
    twin = replace(project, memory=tmp_path / "twin", transcripts=(tmp_path / "talk",))
    shutil.copytree(project.memory, twin.memory)
    shutil.copytree(project.transcripts[0], twin.transcripts[0])
    for scope, worth, moment in ((project, 1, 10**9), (twin, 10**9, 0)):
        monkeypatch.setattr(shift, "_A_MOMENT", moment)
        monkeypatch.setattr(parsed, "WORTH_KEEPING", worth)
        night.run(scope.with_options(apply="all"))
        write_note(scope, "cache", "Redis listens on port 6379.")
        said = user("Redis now listens on port 6380, not 6379.")
        write_session(scope, "friday", said, start="2026-03-13T09:00:00Z")
        night.run(scope.with_options(apply="all"))
        assert (scope.cache / "notes.pickle").exists() == (scope is project)
    assert b"6380" in snapshot(project.memory)["cache.md"]
    assert snapshot(project.memory) == snapshot(twin.memory)


def test_a_search_after_an_edit_leaves_the_other_notes_in_the_cache(cached):
    scope = cached.with_options(meaning=False)
    search_memory(scope, "port")
    (scope.memory / "queue.md").write_text("The queue is gone.\n")
    search_memory(scope, "port")
    assert list(load_memory(scope).by_id) == ["api.md", "queue.md"]
