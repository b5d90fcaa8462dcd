"""A full disk, a read-only folder, another writer and another night lose nothing."""

import errno
import os
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import consolidation
from consolidation.api.locks import night_lock
from consolidation.changes import disk
from consolidation.errors import BusyError
from tests.support.files import snapshot
from tests.support.project import about, configure


def corrected(scope):
    return "port 6543" in (scope.memory / "staging.md").read_text()


@pytest.mark.parametrize("room", [0, 1])
def test_a_full_disk_under_the_notes_changes_none_of_them(project, dream, home, monkeypatch, room):
    configure(project, home)
    change = about(consolidation.run(project).changes, "staging.md")
    before, written = snapshot(project.memory), iter(range(room))

    def fsync(_):
        if next(written, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as full:
        full.setattr(os, "fsync", fsync)
        done = dream("apply", change.id)
    assert (done.status, snapshot(project.memory)) == (1, before)
    assert "No space left on device" in done.err
    assert str(project.memory) in done.err
    assert dream("apply", change.id).status == 0
    assert corrected(project)


@pytest.mark.parametrize("room", [1_000, 300_000])
def test_a_full_disk_under_the_store_is_explained_and_outlived(project, home, room):
    configure(project, home)
    done = subprocess.run(
        [sys.executable, "-m", "consolidation", "run", "--apply", "all"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert str(project.state) in done.stderr
    assert "Traceback" not in done.stderr
    consolidation.run(project.with_options(apply="all"))
    assert corrected(project)


def test_a_read_only_folder_still_gets_its_proposals(project, dream, home):
    configure(project, home)
    before = snapshot(project.memory)
    project.memory.chmod(0o555)
    done = dream("run", "--apply", "all")
    assert (done.status, snapshot(project.memory)) == (1, before)
    assert "read-only" in done.out + done.err
    assert "chmod" in dream("doctor").out
    project.memory.chmod(0o755)
    assert dream("apply", "--all").status == 0
    assert corrected(project)


def test_what_the_agent_writes_during_a_night_stays(project, monkeypatch):
    index, commit, lines = project.memory / "MEMORY.md", disk.put_in_place, []

    def agent_is_quicker(write):
        if len(lines) < 4:
            lines.append(f"The agent noted thing {len(lines)}.\n")
            index.write_text(index.read_text() + "\n" + lines[-1])
        return commit(write)

    monkeypatch.setattr(disk, "put_in_place", agent_is_quicker)
    consolidation.run(project.with_options(apply="all"))
    assert corrected(project)
    assert [line in index.read_text() for line in lines] == [True] * 4


def test_a_second_night_is_turned_away_while_review_and_search_go_on(project):
    change = about(consolidation.run(project).changes, "staging.md")
    with night_lock(project), ThreadPoolExecutor(1) as other:
        with pytest.raises(BusyError, match="already running"):
            other.submit(consolidation.run, project).result()
        assert consolidation.search_memory(project, "6543")
        assert consolidation.apply(project, [change.id]).done


def test_two_runs_at_once_make_each_change_once(project, home):
    configure(project, home)
    command = [sys.executable, "-m", "consolidation", "run", "--apply", "all"]
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert sorted(run.wait() for run in runs) in ([0, 0], [0, 1])
    assert about(consolidation.list_changes(project), "staging.md").status == "applied"


def test_state_is_private_to_the_user(project):
    mask = os.umask(0o022)
    try:
        consolidation.run(project.with_options(apply="all"))
        consolidation.search_memory(project, "staging")
    finally:
        os.umask(mask)
    state = [project.home, *project.home.rglob("*")]
    assert [path for path in state if path.stat().st_mode & 0o077] == []
