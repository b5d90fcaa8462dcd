"""Say where a quote comes from, in the same words wherever it is shown."""

from typing import Protocol


class Quoted(Protocol):
    @property
    def session(self) -> str: ...
    @property
    def file(self) -> str: ...
    @property
    def line(self) -> int: ...
    @property
    def commit(self) -> str: ...


def place_of(quoted: Quoted) -> str:
    """Such as `session 9253fbcb` or `src/db.py:131 at commit 1a6f3aa`."""
    if not quoted.commit:
        return f"session {quoted.session}"
    file = f"{quoted.file}:{quoted.line}" if quoted.line else quoted.file
    return f"{file} at commit {quoted.commit[:7]}".removeprefix(" at ")
