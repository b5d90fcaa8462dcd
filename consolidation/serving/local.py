"""Start a Prefect server of our own, on loopback and behind a password."""

import os
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from consolidation.errors import DreamError
from consolidation.serving import environment
from consolidation.serving.children import child

START_SECONDS = 300


@dataclass(frozen=True)
class LocalServer:
    process: subprocess.Popen[str]
    environment: dict[str, str] = field(repr=False)
    """What a process needs to use this server."""

    def on_exit(self, callback: Callable[[], None]) -> None:
        def watch() -> None:
            self.process.wait()
            callback()

        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def local_server(home: Path, port: int, password: str, *, lasting: bool) -> Iterator[LocalServer]:
    """Start the server, and yield before it is up, so that a client can start alongside it.

    Only a lasting one has a UI and a scheduler. Port 0 takes any free port.
    """
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        listener = socket.create_server(("127.0.0.1", port), backlog=512)
    except OSError as error:
        raise DreamError(
            f"Prefect cannot listen on port {port}: {os.strerror(error.errno or 0)}. Choose "
            "another with --prefect-port, or set PREFECT_API_URL to use a server that is running."
        ) from None
    settings = environment.private(home, listener.getsockname()[1], password)
    log, number = home / "server.log", listener.fileno()
    arguments = [number, "lasting" if lasting else "temporary"]
    with (
        listener,
        child(
            "server", arguments, settings, log, descriptors=[number], grace=10 if lasting else 0
        ) as process,
    ):
        listener.close()
        yield LocalServer(process, settings)


def await_server() -> None:
    """Wait until the server answers this client. Connections queue while it starts."""
    from prefect import get_client
    from prefect.settings import get_current_settings

    url = get_current_settings().api.url
    with get_client(httpx_settings={"timeout": START_SECONDS}, sync_client=True) as client:
        try:
            client.read_flows(limit=1)
        except httpx.HTTPStatusError as error:
            raise DreamError(
                f"The Prefect server at {url} answers {error.response.status_code}. Check "
                "PREFECT_API_URL, and PREFECT_API_AUTH_STRING or PREFECT_API_KEY."
            ) from None
        except httpx.HTTPError:
            raise DreamError(
                f"No Prefect server answers at {url}. Start it, or unset PREFECT_API_URL "
                "to have one started."
            ) from None
