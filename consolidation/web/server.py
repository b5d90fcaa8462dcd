"""Serve the review page on loopback, in a thread."""

import os
import socket
import threading
import time
from collections.abc import Callable, Sequence
from typing import Self

import uvicorn

from consolidation.errors import DreamError
from consolidation.scope import Scope
from consolidation.web.app import create_app
from consolidation.web.guard import lasting_token

HOST = "127.0.0.1"


class ReviewServer:
    """A context manager. `scopes` is asked again from time to time, so new ones turn up."""

    def __init__(self, scopes: Callable[[], Sequence[Scope]], port: int) -> None:
        self.port = port
        """If it was 0, the free one that was picked on entry."""
        self._token = lasting_token()
        config = uvicorn.Config(
            create_app(scopes, self._token),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # Addresses hold the token and the words searched for.
            proxy_headers=False,
            server_header=False,
        )
        self._server = uvicorn.Server(config)

    @property
    def address(self) -> str:
        """Safe to publish. It works in a browser that has once opened `url`."""
        return f"http://{HOST}:{self.port}/"

    @property
    def url(self) -> str:
        """The link that lets a browser in."""
        return f"{self.address}?token={self._token}"

    def __enter__(self) -> Self:
        try:
            self._socket = socket.create_server((HOST, self.port))
        except OSError as error:
            raise DreamError(
                f"The review page cannot use port {self.port}: {os.strerror(error.errno or 0)}. "
                "Stop what is using it, or choose another port (--port, or `review_port` under "
                "[schedule] in dream.toml)."
            ) from None
        self.port = self._socket.getsockname()[1]
        self._thread = threading.Thread(
            target=self._server.run, args=([self._socket],), name="review-page", daemon=True
        )
        self._thread.start()
        return self

    def wait(self) -> None:
        """Block until the server stops, or Ctrl-C is pressed."""
        while self._thread.is_alive():  # An interrupted `join` can mark a live thread as ended.
            time.sleep(0.2)

    def __exit__(self, *_: object) -> None:
        """A decision that is being written is finished first."""
        self._server.should_exit = True
        self._thread.join()
        self._socket.close()
