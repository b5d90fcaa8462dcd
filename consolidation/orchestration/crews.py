"""Prefect's task runners as a crew that takes one scope a worker, and survives losing one."""

import multiprocessing
import os
import signal
import threading
import time
from contextlib import ExitStack
from queue import Empty, SimpleQueue
from typing import Any

from prefect import State, Task
from prefect.futures import PrefectFuture
from prefect.task_runners import ProcessPoolTaskRunner, TaskRunner

from consolidation.config import Schedule
from consolidation.errors import UsageError
from consolidation.orchestration.summary import Result
from consolidation.orchestration.visits import Visit

NightTask = Task[[Visit], Result]
Runner = TaskRunner[Any]

CLEAN_UP_SECONDS = 1
"""For an interrupted worker to end the `command` engine's program."""


class Crew(ExitStack):
    """Dask if it is configured; else a process for each worker; else the flow's own process."""

    def __init__(self, schedule: Schedule, scopes: int, night: NightTask) -> None:
        super().__init__()
        self.size = min(schedule.workers, scopes)
        self.busy = 0
        self._dask, self._night = schedule.dask, night
        self._cluster: Runner | None = None
        self._idle: list[Runner] = []
        self._ended: SimpleQueue[tuple[Visit, Runner | None, PrefectFuture[Any] | State[Any]]]
        self._ended = SimpleQueue()
        self._others = set(multiprocessing.active_children())

    def start(self, visit: Visit) -> None:
        self.busy += 1
        if self.size == 1 and not self._dask:
            self._ended.put((visit, None, self._night(visit, return_state=True)))
            return
        runner = self._idle.pop() if self._idle else self._hire()
        future = runner.submit(self._night, {"visit": visit})
        future.add_done_callback(lambda done: self._ended.put((visit, runner, done)))

    def collect(self, timeout: float | None) -> tuple[Visit, object] | None:
        """The next visit to end, with its result, its error, or `None` if its worker was lost."""
        try:
            visit, runner, ended = self._ended.get(timeout=timeout)
        except Empty:
            return None
        self.busy -= 1
        try:
            outcome = ended.result(raise_on_failure=False)
        except Exception:
            return visit, None
        if runner:
            self._idle.append(runner)
        return visit, outcome

    def _hire(self) -> Runner:
        if self._dask:
            self._cluster = self._cluster or self.enter_context(_dask_runner(self._dask, self.size))
            return self._cluster
        # A pool breaks as a whole when one process dies, so each worker has its own.
        return self.enter_context(ProcessPoolTaskRunner(1, initializer=_end_with_parent))

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> bool:
        if kind and not self._dask:  # A cancelled run must not wait for its scopes to finish.
            workers = set(multiprocessing.active_children()) - self._others
            for worker in workers:
                worker.terminate()
            time.sleep(CLEAN_UP_SECONDS if workers else 0)
            for worker in workers:
                worker.kill()
        return bool(super().__exit__(kind, error, traceback))


def _end_with_parent() -> None:
    """A pool's worker would otherwise outlive a killed flow, and wait for work for ever."""

    def interrupt(number: int, frame: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A second one must not cut it short.
        raise KeyboardInterrupt

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(CLEAN_UP_SECONDS)
            os._exit(1)

    signal.signal(signal.SIGTERM, interrupt)
    threading.Thread(target=watch, daemon=True).start()


def _dask_runner(address: str, workers: int) -> Runner:
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise UsageError(
            "`dask` is set in dream.toml, but the extra is missing. Install agent-dreaming[dask]."
        ) from None
    local = {
        "n_workers": workers,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    runner = (
        DaskTaskRunner(cluster_kwargs=local)
        if address == "local"
        else DaskTaskRunner(address=address)
    )
    try:
        runner.client  # noqa: B018 - connects
    except (OSError, ValueError):
        raise UsageError(
            f"No Dask scheduler answers at {address}. Start it, or correct `dask` in dream.toml."
        ) from None
    return runner
