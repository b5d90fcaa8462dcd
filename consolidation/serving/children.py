"""Child processes that end, with all that they started, however their parent ends."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from consolidation.errors import UsageError

GRACE_SECONDS = 20
CLEAN_UP_SECONDS = 3
"""For a run to end the `command` engine's program, which is in a process group of its own."""


@contextmanager
def child(
    module: str,
    arguments: Sequence[object],
    environment: dict[str, str],
    log: Path,
    *,
    descriptors: Sequence[int] = (),
    grace: float = GRACE_SECONDS,
) -> Iterator[subprocess.Popen[str]]:
    """Run a module of this package beside `log`, where Prefect finds no `.env` of the user's.

    Standard output is a pipe. The child has its own session, so Ctrl-C reaches only us, and we
    stop the children in order.
    """
    command = [sys.executable, "-P", "-m", f"{__package__}.{module}", *map(str, arguments)]
    with suppress(FileNotFoundError):  # A restart must not wipe out the reason for it.
        log.replace(log.with_suffix(".previous.log"))
    log.touch(mode=0o600)
    with (
        log.open("wb") as errors,
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            cwd=log.parent,
            env=environment | {"PYTHONIOENCODING": "utf-8:replace"},
            pass_fds=descriptors,
            start_new_session=True,
            encoding="utf-8",
        ) as process,
    ):
        try:
            yield process
        finally:
            try:
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(grace)
                    _end_leftovers(process.pid)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)


def _end_leftovers(group: int) -> None:
    """Ask what outlived a child to end, and wait a little for it."""
    deadline = time.monotonic() + CLEAN_UP_SECONDS
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGTERM)
        while time.monotonic() < deadline:
            time.sleep(0.05)
            os.killpg(group, 0)


def end_with_parent(grace: float = 0) -> None:
    """End this child when its parent dies, which closes its standard input even on SIGKILL."""
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        os.read(lifeline, 1)
        kill = threading.Timer(grace, os.killpg, (0, signal.SIGKILL))
        kill.daemon = False
        kill.start()
        if grace:
            os.killpg(0, signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def interrupted_by_signals() -> Iterator[None]:
    """Treat SIGTERM and a closed terminal as Ctrl-C. Under `nohup`, a hang-up stays ignored."""
    if os.name != "posix":
        raise UsageError("This command needs Linux, macOS or WSL. Here, use `dream run`.")
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
