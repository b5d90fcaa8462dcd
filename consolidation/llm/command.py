"""Any program that reads a prompt on standard input and prints a reply."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from consolidation.llm import faults
from consolidation.llm.presets import Launch, launch
from consolidation.llm.prices import estimate_tokens, price_of
from consolidation.llm.request import Call, Fault, Reason, Reply
from consolidation.options import Options
from consolidation.transcripts.events import OWN_REQUEST

MOST_BYTES = 4_000_000
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Command:
    """Runs the program without a shell, in an empty folder, and leaves none of it running."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._running: set[subprocess.Popen[bytes]] = set()
        try:
            self._launch = launch(shlex.split(options.command or ""))
        except (ValueError, IndexError):
            self._launch = Launch(())

    def render(self, call: Call) -> str:
        text = f"{OWN_REQUEST}\n{call.instructions}\n\n{call.prompt}\n"
        return self._launch.prompt(text)

    def open(self) -> None:
        if not self._launch.words:
            raise Fault(
                Reason.FATAL,
                "The command engine needs a program. Set `command` in dream.toml to claude-code, "
                "to codex, or to a line in which every quote is closed.",
            )
        program, *arguments = self._launch.words
        if not (found := shutil.which(os.path.expanduser(program))):  # noqa: PTH111
            message = f"There is no program {program}. Install it, or give its path in `command`."
            raise Fault(Reason.FATAL, message)
        self._words = [str(Path(found).absolute()), *arguments]

    def close(self) -> None:
        for process in list(self._running):
            _kill(process)

    def send(self, call: Call) -> Reply:
        prompt = self.render(call)
        # The output goes to a file, since a child of the program could hold a pipe open.
        with (
            tempfile.TemporaryDirectory(prefix="dream-", ignore_cleanup_errors=True) as folder,
            tempfile.TemporaryFile() as output,
        ):
            status = self._run(prompt, folder, output)
            output.seek(max(0, output.seek(0, os.SEEK_END) - MOST_BYTES))
            text = _ESCAPES.sub("", output.read().decode("utf-8", "replace"))
        if status:
            raise Fault(
                Reason.PASSING,
                f"{call.model} exited with status {status}. {faults.LATER} "
                "Run `command` by hand to see why: it may be signed out or over its quota.",
            )
        price = price_of(self._options, call.model)
        return Reply(text, price.usage(estimate_tokens(prompt), estimate_tokens(text)))

    def _run(self, prompt: str, folder: str, output: IO[bytes]) -> int:
        try:
            process = subprocess.Popen(
                self._words,
                cwd=folder,
                env=self._launch.environment(os.environ) | {"PWD": folder},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            message = f"Cannot run {self._words[0]}: {error.strerror}. Check `command`."
            raise Fault(Reason.FATAL, message, sent=False) from None
        self._running.add(process)
        with process:
            try:
                with _ended_with_us(process):
                    process.communicate(prompt.encode(), timeout=self._options.timeout)
            except subprocess.TimeoutExpired:
                raise faults.timed_out(self._options.timeout) from None
            finally:
                _kill(process)
                self._running.discard(process)
        return process.returncode


@contextmanager
def _ended_with_us(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """Have a shell kill the program's group if we die, since even SIGKILL closes its input."""
    if not hasattr(os, "killpg"):
        yield
        return
    with subprocess.Popen(
        ["/bin/sh", "-c", f"read line; kill -s KILL -- -{process.pid}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
