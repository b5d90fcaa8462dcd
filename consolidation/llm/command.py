"""The transport for any program that reads a prompt on standard input and prints a reply."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO

from consolidation.llm import faults
from consolidation.llm.faults import ModelFault, Reason, fatal
from consolidation.llm.providers import CommandProvider
from consolidation.llm.request import ModelCall, ModelReply
from consolidation.options import Options
from consolidation.text.decoding import to_text
from consolidation.text.shortening import request_tokens
from consolidation.transcripts.events import OWN_REQUEST

MOST_BYTES = 4_000_000
_TERMINAL_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_SAFE_ENVIRONMENT = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_SAFE_MODE": "1"}
"""Set for every program, since a script may start Claude Code."""
_CLAUDE_FLAGS = (
    ("--tools", ""),
    ("--strict-mcp-config",),
    ("--no-session-persistence",),
    ("--safe-mode",),
)
_CODEX_FLAGS = (
    ("--ephemeral",),
    ("--ignore-user-config",),
    ("--skip-git-repo-check",),
    ("--sandbox", "read-only"),
)
_CODEX_FEATURES = (
    "shell_tool unified_exec view_image image_generation browser_use computer_use "
    "apps plugins multi_agent hooks memories"
)
_CODEX_SETTINGS = (
    "web_search=disabled",
    *(f"features.{name}=false" for name in _CODEX_FEATURES.split()),
)
_MEDIA_SUFFIX = re.compile(r"\.(?=(?:jpe?g|png|webp|wav)\b)", re.IGNORECASE)
_SHORT_FLAGS = {"-p": "--print", "-s": "--sandbox"}


class Command:
    """Runs the program without a shell, in an empty folder, and leaves none of it running."""

    def __init__(self, options: Options) -> None:
        self._options, self._provider = options, CommandProvider(options)
        self._running: set[subprocess.Popen[bytes]] = set()
        self._command = _safe_command(self._provider.words)

    def render(self, call: ModelCall) -> str:
        text = f"{OWN_REQUEST}\n{call.instructions}\n\n{call.prompt}\n"
        # Paths of media stand in JSON strings, where an escaped dot means the same to the model.
        return _MEDIA_SUFFIX.sub(r"\\u002e", text) if self._command.attaches_media else text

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
        inherited = {k: v for k, v in os.environ.items() if k not in self._command.withheld}
        try:
            process = subprocess.Popen(
                self._words,
                cwd=folder,
                env=inherited | _SAFE_ENVIRONMENT | {"PWD": folder},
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


@dataclass(frozen=True)
class _SafeCommand:
    """A command line, with the precautions that its program needs."""

    words: Sequence[str]
    withheld: Sequence[str] = ()
    """Variables that would have it bill an API key instead of the subscription."""
    attaches_media: bool = False
    """It reads any image or sound file whose path is in the prompt, and has no flag against it."""


def _safe_command(words: Sequence[str]) -> _SafeCommand:
    """Expand a preset, or add the missing safety flags to a line that starts a known program.

    They keep a transcript's text from making the program do anything. Behind a launcher such as
    `npx`, a program is known by a flag that only it has.
    """
    if not words:
        return _SafeCommand(words)
    if words[0] == "claude-code":
        words = ["claude", *words[1:]]
    program = PurePath(words[0]).stem
    if program == "claude" or "--no-session-persistence" in words:
        return _claude_code(words)
    if program == "codex" or "--skip-git-repo-check" in words:
        return _codex(words)
    if program == "ollama" and "run" in words:
        return _SafeCommand([*words, *_missing(words, [("--hidethinking",)])], attaches_media=True)
    return _SafeCommand(words)


def _claude_code(words: Sequence[str]) -> _SafeCommand:
    printing = ["-p"] if _missing(words, [("--print",)]) else []
    # With `--bare`, Claude Code ignores a subscription, so the user means to pay by key.
    keys = () if "--bare" in words else ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    return _SafeCommand([*words, *printing, *_missing(words, _CLAUDE_FLAGS)], keys)


def _codex(words: Sequence[str]) -> _SafeCommand:
    line = [word for word in words if word != "-"]
    # A line with its own `exec` keeps its flags, since the user's config may choose the server.
    if not {"exec", "e"} & set(line):
        line[1:1] = ["exec", *_missing(line, _CODEX_FLAGS)]
    line += [word for setting in _CODEX_SETTINGS if setting not in line for word in ("-c", setting)]
    return _SafeCommand([*line, "-"], ("CODEX_API_KEY", "OPENAI_API_KEY"))


def _missing(words: Sequence[str], flags: Sequence[Sequence[str]]) -> list[str]:
    given = {_SHORT_FLAGS.get(word, word.partition("=")[0]) for word in words}
    return [word for flag in flags if flag[0] not in given for word in flag]
