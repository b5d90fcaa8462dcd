"""Which index lines dream wrote. It may reword or remove these, but not the user's."""

from collections.abc import Iterable

from consolidation.store import listing
from consolidation.store.database import Database
from consolidation.text.hashing import digest


class OwnLines:
    """The lines that dream wrote, which the store knows only by their hashes."""

    def __init__(self, db: Database) -> None:
        self._hashes = listing.own_lines(db)

    def __contains__(self, line: str) -> bool:
        return digest(line.strip()) in self._hashes


def record_own_lines(db: Database, lines: Iterable[str]) -> None:
    """Remember that dream wrote these lines."""
    listing.add_own_lines(db, {digest(line.strip()) for line in lines if line})
