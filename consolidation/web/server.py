"""Put the review page's application together, and serve it on loopback."""

import os
import socket
import threading
import time
from collections.abc import Callable, Sequence
from typing import Self

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from consolidation.errors import DreamError, UsageError
from consolidation.scope import Scope
from consolidation.web import change_pages, forms, memory_pages
from consolidation.web.guard import Guard, stored_token
from consolidation.web.rendering import message_page
from consolidation.web.scope_request import ServerState

HOST = "127.0.0.1"


class ReviewServer:
    """A context manager that serves the page in a thread.

    `scopes` is called again from time to time, so that new ones appear. Port 0 picks a free one.
    """

    def __init__(self, scopes: Callable[[], Sequence[Scope]], port: int) -> None:
        self.port = port
        self._token = stored_token()
        config = uvicorn.Config(
            _application(scopes, self._token),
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
        """The address without the token. It works in a browser that has once opened `url`."""
        return f"http://{HOST}:{self.port}/"

    @property
    def url(self) -> str:
        """The address with the token, which lets a browser in."""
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
        """Stop the server, once any decision that is being written is finished."""
        self._server.should_exit = True
        self._thread.join()
        self._socket.close()


def _application(scopes: Callable[[], Sequence[Scope]], token: str) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.server = ServerState(scopes)
    app.middleware("http")(Guard(token))
    app.mount("/static", StaticFiles(packages=[("consolidation.web", "static")]))
    for module in (change_pages, memory_pages, forms):
        app.include_router(module.router)
    for failure in (DreamError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(failure, _error_page)
    return app


def _error_page(_: Request, error: Exception) -> Response:
    if isinstance(error, UsageError):
        return message_page(404, "That cannot be shown", str(error))
    if isinstance(error, DreamError | OSError):
        return message_page(503, "Something is in the way", str(error))
    status = error.status_code if isinstance(error, HTTPException) else 400
    return message_page(status, "There is no such page", "Check the address, or start again.")
