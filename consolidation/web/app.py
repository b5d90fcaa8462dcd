"""The review page as an application: its routes, its guard, and how failures are shown."""

from collections.abc import Callable, Sequence

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from consolidation.errors import DreamError, UsageError
from consolidation.scope import Scope
from consolidation.web import change_pages, decisions, memory_pages
from consolidation.web.guard import Guard
from consolidation.web.rendering import message_page
from consolidation.web.visits import Site


def create_app(scopes: Callable[[], Sequence[Scope]], token: str) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.site = Site(scopes)
    app.middleware("http")(Guard(token))
    app.mount("/static", StaticFiles(packages=[("consolidation.web", "static")]))
    for module in (change_pages, memory_pages, decisions):
        app.include_router(module.router)
    for failure in (DreamError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(failure, _explain)
    return app


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, UsageError):
        return message_page(404, "That cannot be shown", str(error))
    if isinstance(error, DreamError | OSError):
        return message_page(503, "Something is in the way", str(error))
    status = error.status_code if isinstance(error, HTTPException) else 400
    return message_page(status, "There is no such page", "Check the address, or start again.")
