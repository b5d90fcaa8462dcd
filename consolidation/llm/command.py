"""The transport for any program that reads a prompt on standard input and prints a reply."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from consolidation.llm import faults
from consolidation.llm.faults import ModelFault, Reason, fatal
from consolidation.llm.presets import safe_command
from consolidation.llm.providers import CommandProvider
from consolidation.llm.request import ModelCall, ModelReply
from consolidation.options import Options
from consolidation.text.decoding import to_text
from consolidation.text.token_counts import request_tokens
from consolidation.transcripts.events import OWN_REQUEST

MOST_BYTES = 4_000_000
_TERMINAL_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Command:
    """Runs the program without a shell, in an empty folder, and leaves none of it running."""

    def __init__(self, options: Options) -> None:
        self._options, self._provider = options, CommandProvider(options)
        self._running: set[subprocess.Popen[bytes]] = set()
        self._command = safe_command(self._provider.words)

    def render(self, call: ModelCall) -> str:
        return self._command.prompt(f"{OWN_REQUEST}\n{call.instructions}\n\n{call.prompt}\n")

    def open(self) -> None:
        if not self._command.words:
            raise fatal(
                "The command engine needs a program. Set `command` in dream.toml to claude-code, "
                "to codex, or to a line in which every quote is closed."
            )
        program, *arguments = self._command.words
        if not (found := shutil.which(os.path.expanduser(program))):  # noqa: PTH111
            message = f"There is no program {program}. Install it, or give its path in `command`."
            raise fatal(message)
        self._words = [str(Path(found).absolute()), *arguments]

    def close(self) -> None:
        for process in list(self._running):
            _kill(process)

    def send(self, call: ModelCall) -> ModelReply:
        prompt = self.render(call)
        # The output goes to a file, since a child of the program could hold a pipe open.
        with (
            tempfile.TemporaryDirectory(prefix="dream-", ignore_cleanup_errors=True) as folder,
            tempfile.TemporaryFile() as output,
        ):
            status = self._run(prompt, folder, output)
            output.seek(max(0, output.seek(0, os.SEEK_END) - MOST_BYTES))
            text = _TERMINAL_ESCAPES.sub("", to_text(output.read(), "replace"))
        if status:
            raise ModelFault(
                Reason.TRANSIENT,
                f"{call.model} exited with status {status}. {faults.LATER} "
                "Run `command` by hand to see why: it may be signed out or over its quota.",
            )
        price = self._provider.price(call.model)
        return ModelReply(text, price.usage(request_tokens(prompt), request_tokens(text)))

    def _run(self, prompt: str, folder: str, output: IO[bytes]) -> int:
        try:
            process = subprocess.Popen(
                self._words,
                cwd=folder,
                env=self._command.environment(os.environ) | {"PWD": folder},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            message = f"Cannot run {self._words[0]}: {error.strerror}. Check `command`."
            raise fatal(message, sent=False) from None
        self._running.add(process)
        with process:
            try:
                with _killed_if_we_die(process):
                    process.communicate(prompt.encode(), timeout=self._options.timeout)
            except subprocess.TimeoutExpired:
                raise faults.timed_out(self._options.timeout) from None
            finally:
                _kill(process)
                self._running.discard(process)
        return process.returncode


@contextmanager
def _killed_if_we_die(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """Have a watching shell kill the program and its children if this process dies.

    The shell waits on a pipe from this process, which even SIGKILL closes.
    """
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
