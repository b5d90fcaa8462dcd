"""Map a task over scopes with the Prefect task runner that `[schedule]` asks for."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from prefect import Task, task, unmapped
from prefect.futures import PrefectFuture
from prefect.task_runners import ProcessPoolTaskRunner, TaskRunner

from consolidation.errors import UsageError, install_extra
from consolidation.orchestration.jobs import ScopeJob
from consolidation.orchestration.tasks import PRIVATE

NightTask = Task[[ScopeJob], Any]

FEWEST_CHUNKS, LARGEST_CHUNK = 5, 10
"""Each worker gets several chunks, so that one with slow scopes does not hold the night up."""
CLEAN_UP_SECONDS = 1
"""How long an interrupted worker has to end the `command` engine's program."""


def run_here(night: NightTask, jobs: Sequence[ScopeJob]) -> list[object]:
    """Run the jobs in this process, and return each one's result or error."""
    return [night(job, return_state=True).result(raise_on_failure=False) for job in jobs]


_chunk: Task[..., Any] = task(name="scopes", task_run_name="scopes", **PRIVATE)(run_here)


def chunk_size(jobs: int, workers: int) -> int:
    """Say how many jobs a worker gets at once. Sending it a task costs as much as a small night."""
    return max(1, min(jobs // (workers * FEWEST_CHUNKS), LARGEST_CHUNK))


def map_jobs(
    night: NightTask, jobs: Sequence[ScopeJob], workers: int, dask: str | None
) -> list[object]:
    """Run the jobs on workers. Return each one's result or error, or None if its worker was lost.

    The runner is used directly. A subflow would make Prefect store the jobs as its parameters,
    and they hold the scopes' settings. The tasks that a lost worker had begun still show as
    running in Prefect's UI.
    """
    workers, size = min(workers, len(jobs)), chunk_size(len(jobs), workers)
    # The user's own cluster may be large, and gets only `workers` tasks at a time.
    step = workers * size if dask and dask != "local" else len(jobs)
    with _dask_runner(dask, workers) if dask else _process_pool(workers) as runner:
        return [each for some in _split(jobs, step) for each in _map(runner, night, some, size)]


def _map(
    runner: TaskRunner[Any], night: NightTask, jobs: Sequence[ScopeJob], size: int
) -> list[object]:
    if size == 1:
        return [_outcome(future) for future in runner.map(night, {"job": jobs})]
    chunks, outcomes = _split(jobs, size), list[object]()
    futures = runner.map(_chunk, {"night": unmapped(night), "jobs": chunks})
    for chunk, ended in zip(chunks, map(_outcome, futures), strict=True):
        outcomes += ended if isinstance(ended, list) else [None] * len(chunk)
    return outcomes


def _split(jobs: Sequence[ScopeJob], size: int) -> list[Sequence[ScopeJob]]:
    return [jobs[first : first + size] for first in range(0, len(jobs), size)]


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

    gc.freeze()  # No later collection walks the many objects of Prefect's modules.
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
