"""`dream review --web`: serve the review page until Ctrl-C."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from consolidation.cli.app import chosen_scope
from consolidation.cli.output import say
from consolidation.errors import UsageError

if TYPE_CHECKING:
    from consolidation.scope import Scope


def serve_review_page(memory: Path | None, name: str | None, port: int) -> None:
    """With no scope named, the page has every configured one."""
    from consolidation.config import load_config
    from consolidation.web.server import ReviewServer

    def scopes() -> Sequence["Scope"]:
        return [chosen_scope(memory, name)] if memory or name else load_config().scopes

    if not scopes():
        raise UsageError("No scope is set up. Run `dream init`, or give --memory.")
    for number in (signal.SIGINT, signal.SIGTERM):  # A background job starts deaf to SIGINT.
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ReviewServer(scopes, port) as server:
        say(f"Review page: {server.url}")
        say("Press Ctrl-C to stop.", "dim")
        if sys.stdout.isatty() and _has_desktop():
            import webbrowser

            webbrowser.open(server.url)
        server.wait()


def _has_desktop() -> bool:
    """Without one, Python would start a text browser in this terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
