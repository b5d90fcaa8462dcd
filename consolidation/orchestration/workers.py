"""Map a task over scopes with the Prefect task runner that `[schedule]` asks for."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from prefect import Task
from prefect.futures import PrefectFuture
from prefect.task_runners import ProcessPoolTaskRunner, TaskRunner

from consolidation.errors import UsageError, install_extra
from consolidation.orchestration.jobs import ScopeJob

NightTask = Task[[ScopeJob], Any]

CLEAN_UP_SECONDS = 1
"""How long an interrupted worker has to end the `command` engine's program."""


def map_jobs(
    night: NightTask, jobs: Sequence[ScopeJob], workers: int, dask: str | None
) -> list[object]:
    """Run the jobs on workers. Return each one's result or error, or None if its worker was lost.

    The runner is used directly. A subflow would make Prefect store the jobs as its parameters,
    and they hold the scopes' settings. The tasks that a lost worker had begun still show as
    running in Prefect's UI.
    """
    workers = min(workers, len(jobs))
    # The user's own cluster may be large, and gets only `workers` scopes at a time.
    step = workers if dask and dask != "local" else len(jobs)
    with _dask_runner(dask, workers) if dask else _process_pool(workers) as runner:
        return [
            _outcome(future)
            for first in range(0, len(jobs), step)
            for future in runner.map(night, {"job": jobs[first : first + step]})
        ]


def _outcome(future: PrefectFuture[Any]) -> object:
    try:
        return future.result(raise_on_failure=False)
    except Exception:
        return None


@contextmanager
def _process_pool(workers: int) -> Iterator[TaskRunner[Any]]:
    """Give a process pool that does not wait for its scopes when the run is cancelled."""
    others = set(multiprocessing.active_children())
    with ProcessPoolTaskRunner(workers, initializer=_prepare_worker) as runner:
        try:
            yield runner
        except BaseException:
            started = set(multiprocessing.active_children()) - others
            for worker in started:
                worker.terminate()
            time.sleep(CLEAN_UP_SECONDS)
            for worker in started:
                worker.kill()
            raise


def _prepare_worker() -> None:
    """Make a pool's worker clean up and exit on SIGTERM, and when the flow's process is killed."""

    def exit_soon() -> None:
        time.sleep(CLEAN_UP_SECONDS)
        os._exit(1)

    def interrupt(number: int, frame: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A second one must not cut it short.
        threading.Thread(target=exit_soon, daemon=True).start()
        raise KeyboardInterrupt

    def watch_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)
            exit_soon()

    signal.signal(signal.SIGTERM, interrupt)
    threading.Thread(target=watch_parent, daemon=True).start()


def _dask_runner(address: str, workers: int) -> TaskRunner[Any]:
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise UsageError(
            f"`dask` is set in dream.toml, but Dask is missing. {install_extra('dask')}"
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
