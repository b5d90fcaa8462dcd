"""How scopes, changes, counts and times are put into words."""

from datetime import datetime

from consolidation.changes.edits import paths_of
from consolidation.changes.model import Change
from consolidation.scope import Scope


def scope_name(scope: Scope) -> str:
    """Its name, or else the end of its path."""
    return scope.name or "/".join(scope.memory.parts[-2:])


def subject(change: Change) -> str:
    """The files that a change is about."""
    edited = paths_of(change.edits)
    files = (edited if change.derived else change.notes) or edited or ["the notes"]
    return ", ".join(files[:2]) + (f" and {len(files) - 2:,} more" if len(files) > 2 else "")


def day(time: datetime) -> str:
    """In the machine's time zone, which on loopback is the reader's."""
    return f"{time.astimezone():%d %b %Y}".lstrip("0")


def moment(time: datetime) -> str:
    return f"{day(time)}, {time.astimezone():%H:%M}"


def dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"
