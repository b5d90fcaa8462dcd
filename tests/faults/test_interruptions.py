"""Wherever the work is stopped, doing it again ends with the files of an undisturbed run."""

import random
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import duckdb
import pytest

import consolidation
from consolidation.changes import disk
from consolidation.store import changes as table
from tests.support.files import snapshot
from tests.support.project import about, configure


class Disk:
    """Keeps what a kill would leave at each write boundary: no handler runs, and no file closes."""

    def __init__(self, scope, folder):
        self.places, self.folder = (scope.memory, scope.home), folder
        self.kept, self.seen = [], None

    def keep(self):
        files = [path for place in self.places for path in sorted(place.rglob("*"))]
        state = [(path, path.stat().st_mtime_ns) for path in files if path.suffix != ".lock"]
        if state != self.seen:
            self.seen = state
            self.kept.append(self.folder / str(len(self.kept)))
            for place in filter(lambda place: place.exists(), self.places):
                shutil.copytree(place, self.kept[-1] / place.name)

    def restore(self, copy):
        for place in self.places:
            shutil.rmtree(place)
            if (copy / place.name).exists():
                shutil.copytree(copy / place.name, place)

    @contextmanager
    def watched(self):
        def after(function):
            def keeping(*arguments, **named):
                result = function(*arguments, **named)
                self.keep()
                return result

            return keeping

        writes = [
            (disk, "write_copy"),
            (disk, "put_in_place"),
            (disk, "tidy"),
            (table, "clear_journal"),
        ]
        with pytest.MonkeyPatch.context() as patch:
            for owner, name in [*writes, (duckdb.DuckDBPyConnection, "commit")]:
                patch.setattr(owner, name, after(getattr(owner, name)))
            yield


def leftovers(scope):
    return [path for path in scope.home.rglob("*") if path.suffix in (".tmp", ".new", ".wal")]


def night(scope):
    return lambda: consolidation.run(scope.with_options(apply="all"))


def apply(scope):
    change = about(consolidation.run(scope.with_options(apply="safe")).changes, "staging.md")
    return lambda: consolidation.apply(scope, [change.id])


def undo(scope):
    change = about(night(scope)().changes, "staging.md")
    return lambda: consolidation.undo(scope, [change.id])


def undo_run(scope):
    run = night(scope)().run
    return lambda: consolidation.undo_run(scope, run)


@pytest.mark.parametrize(("prepare", "step"), [(night, 2), (apply, 1), (undo, 1), (undo_run, 1)])
def test_a_stop_at_any_write_boundary_is_made_good(project, tmp_path, prepare, step):
    """A night passes the writer's boundaries once for each change, so it is stopped at half."""
    (project.transcripts[0] / "monday.jsonl").unlink()
    work, stops = prepare(project), Disk(project, tmp_path / "stops")
    before = snapshot(project.memory)
    with stops.watched():
        work()
    undisturbed = snapshot(project.memory)
    assert undisturbed != before
    assert len(stops.kept) > 5
    for stop in stops.kept[::step]:
        stops.restore(stop)
        work()
        assert snapshot(project.memory) == undisturbed, stop
        assert leftovers(project) == []


def test_a_killed_night_leaves_no_lock_and_the_next_one_recovers(project, home, tmp_path):
    """https://github.com/anthropics/claude-code/issues/50694"""
    configure(project, home)
    command = [sys.executable, "-m", "consolidation", "run", "--apply", "all"]
    start = Disk(project, tmp_path / "start")
    start.keep()

    def begin():
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        while not project.state.exists() and process.poll() is None:
            time.sleep(0.005)
        return process, time.monotonic()

    process, began = begin()
    assert process.wait() == 0
    length, undisturbed, killed = time.monotonic() - began, snapshot(project.memory), 0
    chance = random.Random(7)
    for part in range(2):
        start.restore(start.kept[0])
        process, _ = begin()
        time.sleep(length * (part + chance.random()) / 2)
        process.kill()
        killed += process.wait() != 0
        night(project)()
        assert snapshot(project.memory) == undisturbed
        assert leftovers(project) == []
    assert killed
