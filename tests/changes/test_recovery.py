"""A change counts as applied only if it was written, whatever happened to its staged copies."""

import pytest

from consolidation.changes import disk, log, writer
from consolidation.changes.model import Status
from consolidation.store.database import open_store
from tests.support.files import snapshot

TEXT = "Use port 5433 or 5434.\nAsk Ines first.\n"


def stopped(scope, change, monkeypatch, last_step):
    """Stop the apply at its first commit, and clear stray files away."""

    def stop(write):
        last_step(write)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(disk, "put_in_place", stop)
        writer.apply(scope, change)
    for stray in scope.memory.glob(".*"):
        stray.unlink()


def recovered(scope, change):
    writer.recover(scope)
    with open_store(scope) as db:
        return log.get(db, change.id)


@pytest.mark.parametrize("was_written", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "later"),
    [
        ("5433", "6543", ""),
        ("5433", "6543", "More.\n"),
        ("5433", "5433 or 80", "More.\n"),
        ("Ask Ines first.\n", "", "More.\n"),
    ],
)
def test_an_interrupted_edit_is_written_once(
    scope, record, replacing, monkeypatch, old, new, later, was_written
):
    file = scope.memory / "a.md"
    file.write_text(TEXT)
    change = record(replacing("a.md", old, new))
    stopped(scope, change, monkeypatch, disk.put_in_place if was_written else lambda _: None)
    file.write_text(later + file.read_text())
    assert recovered(scope, change).status is Status.APPLIED
    assert file.read_text() == later + TEXT.replace(old, new)


def test_an_interrupted_edit_that_left_no_trace_is_a_conflict(
    scope, record, replacing, monkeypatch
):
    file = scope.memory / "a.md"
    file.write_text(TEXT)
    change = record(replacing("a.md", "5433", "6543"))
    stopped(scope, change, monkeypatch, lambda _: None)
    file.write_text("Use port 7000.\n")
    assert recovered(scope, change).status is Status.CONFLICT
    assert file.read_text() == "Use port 7000.\n"


def test_a_hard_linked_file_that_was_not_cut_to_length_is_finished(
    scope, record, replacing, monkeypatch, tmp_path
):
    file = scope.memory / "a.md"
    file.write_text(TEXT)
    (tmp_path / "twin.md").hardlink_to(file)
    change = record(replacing("a.md", "5433", "80"))

    def overwrite(write):
        file.write_bytes(write.after + write.before[len(write.after) :])

    stopped(scope, change, monkeypatch, overwrite)
    assert recovered(scope, change).status is Status.APPLIED
    assert (tmp_path / "twin.md").read_text() == TEXT.replace("5433", "80")


def test_a_file_that_becomes_a_folder_midway_has_the_other_files_taken_back(
    scope, record, replacing, monkeypatch
):
    first, second = scope.memory / "a.md", scope.memory / "b.md"
    for file in (first, second):
        file.write_text(TEXT)
    change = record(replacing("a.md", "5433", "80"), replacing("b.md", "5433", "80"))
    commit = disk.put_in_place

    def commit_and_interfere(write):
        if second.is_file():
            second.unlink()
            second.mkdir()
        return commit(write)

    monkeypatch.setattr(disk, "put_in_place", commit_and_interfere)
    assert writer.apply(scope, change).status is Status.CONFLICT
    assert snapshot(scope.memory) == {"a.md": TEXT.encode(), "b.md": None}
