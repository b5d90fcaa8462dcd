"""Failures that a user can act on. Each message names the object, the cause and the remedy."""


class DreamError(Exception):
    """Work was left undone. The message says why, and what to do."""

    exit_status = 1


class UsageError(DreamError):
    """The call or the configuration is wrong."""

    exit_status = 2


class StoreError(DreamError):
    """A scope's database cannot be used. `fault` is the message without its remedy."""

    def __init__(self, fault: str, remedy: str = "") -> None:
        super().__init__(f"{fault} {remedy}".rstrip())
        self.fault = fault


class NewerStoreError(StoreError):
    """The store was written by a later release."""


class BusyError(DreamError):
    """Another night is running on the scope."""


class ConflictError(DreamError):
    """A file no longer holds the text that a change is anchored to."""


def install_extra(name: str | None) -> str:
    """Say how to install an extra. The package is not on PyPI, so it takes a clone."""
    return f"In a clone of dream, run: uv tool install '.[{name}]'"
