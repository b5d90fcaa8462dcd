"""`dream serve`: the Prefect server, the deployments and the review page, as one service."""

import json
import os
import secrets
import subprocess
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import tomlkit
from filelock import FileLock, Timeout

from consolidation import atomic
from consolidation.config import Config, load_config
from consolidation.errors import BusyError, DreamError, UsageError
from consolidation.orchestration.markdown import REVIEW_ADDRESS
from consolidation.scope import Scope, prefect_home
from consolidation.serving import environment
from consolidation.serving.children import child
from consolidation.serving.local import local_server
from consolidation.web.server import ReviewServer

AUTH_STRING = "PREFECT_API_AUTH_STRING"


@dataclass(frozen=True)
class Service:
    prefect_url: str
    password: str | None = field(repr=False)
    """None if the Prefect server is the user's own."""
    review_url: str = field(repr=False)
    home: Path
    runner: subprocess.Popen[str]
    notices: list[str]
    """Lines for the terminal. The last says when nights start."""

    def news(self) -> Iterator[str]:
        """Yield a line as each run ends. Raises `DreamError` if a part of the service dies."""
        assert self.runner.stdout
        for line in self.runner.stdout:
            yield line.rstrip()
        raise _died(self.home)


@contextmanager
def serving(
    config: Config, prefect_port: int, review_port: int, started: datetime | None = None
) -> Iterator[Service]:
    """Start everything, and stop it in the opposite order. Nights are due from `started` on."""
    assert config.path
    arguments = [config.path.parent, started or datetime.now(UTC)]
    home = prefect_home()
    for folder in (home.parent, home):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(home / "serve.lock", timeout=0, mode=0o600))
        except Timeout:
            raise BusyError(
                f"`dream serve` is already running for {home.parent}. Stop that one first."
            ) from None
        page = stack.enter_context(ReviewServer(_current_scopes(config), review_port))
        settings, password, server = environment.inherited(), None, None
        if not settings.get("PREFECT_API_URL"):
            password = os.environ.get(AUTH_STRING) or _kept_password(home)
            server = stack.enter_context(local_server(home, prefect_port, password, lasting=True))
            settings = server.environment
            _write_profile(home, settings)
        settings = settings | {"DREAM_CONFIG": str(config.path), REVIEW_ADDRESS: page.address}
        runner = stack.enter_context(child("runner", arguments, settings, home / "runs.log"))
        if server:
            server.on_exit(runner.terminate)
        assert runner.stdout
        ready = json.loads(runner.stdout.readline() or "{}")
        if not ready or (server and server.process.poll() is not None):
            raise _died(home)
        if "error" in ready:
            raise (UsageError if ready["status"] == UsageError.exit_status else DreamError)(
                ready["error"]
            )
        yield Service(ready["ui"], password, page.url, home, runner, ready["notices"])


def _died(home: Path) -> DreamError:
    return DreamError(f"Prefect has stopped. The logs in {home} say why. Run `dream serve` again.")


def _current_scopes(first: Config) -> Callable[[], Sequence[Scope]]:
    """Give a function that reads the scopes anew. While the file is broken, the last ones hold."""
    config = first

    def scopes() -> Sequence[Scope]:
        nonlocal config
        with suppress(UsageError):
            config = load_config(first.path)
        return config.scopes

    return scopes


def _kept_password(home: Path) -> str:
    """Reuse the last start's password, so that the browser stays signed in, or make one."""
    try:
        profiles = tomllib.loads((home / "profiles.toml").read_text("utf-8"))
        return str(profiles["profiles"]["dream"][AUTH_STRING])
    except (OSError, ValueError, KeyError):
        return f"dream:{secrets.token_urlsafe(18)}"


def _write_profile(home: Path, settings: dict[str, str]) -> None:
    """Write the profile through which Prefect's own command line reaches our server."""
    names = ("PREFECT_API_URL", AUTH_STRING)
    profiles = {"active": "dream", "profiles": {"dream": {name: settings[name] for name in names}}}
    atomic.write_bytes(home / "profiles.toml", tomlkit.dumps(profiles).encode())
