"""One cost limit for all who share a name: a ledger file in which calls reserve and settle."""

import hashlib
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock

from consolidation.errors import StoreError

KEPT_SECONDS = 7 * 24 * 3600


@dataclass
class _Ledger:
    spent: float = 0.0
    holds: dict[str, tuple[float, str, float]] = field(default_factory=dict)
    """Each reservation's dollars, its owner, and the time by which it should be settled."""


@dataclass
class CostBudget:
    """What a killed process reserved stays reserved, since it may have been spent.

    It binds only this purse, and each night has its own.
    """

    home: Path
    name: str
    owner: str = ""
    kept_back: float = 0.0
    """Dollars of the limit that the owner leaves for its later work."""

    def reserve(
        self, hold: str, costs: Sequence[float], limit: float, *, seconds: float, wait: bool
    ) -> int:
        """Reserve as many of the leading `costs` as fit under `limit`, and return how many.

        The hold should be settled within `seconds`. With `wait`, if none fits, wait for other
        owners' calls that may yet leave enough.
        """
        if not any(costs):
            return len(costs)
        while True:
            with self._ledger() as ledger:
                now, holds = time.time(), ledger.holds.values()
                free = (
                    limit - self.kept_back - ledger.spent - sum(dollars for dollars, _, _ in holds)
                )
                count, total = 0, 0.0
                while count < len(costs) and total + costs[count] <= free:
                    total += costs[count]
                    count += 1
                if count:
                    ledger.holds[hold] = (total, self.owner, now + seconds)
                    return count
                due = sum(cost for cost, owner, end in holds if owner != self.owner and end > now)
            if not wait or costs[0] > free + due:
                return 0
            time.sleep(0.2)

    def settle(self, hold: str, cost: float) -> None:
        """Replace a reservation with what was really spent."""
        if self._path.exists():
            with self._ledger() as ledger:
                if ledger.holds.pop(hold, None):
                    ledger.spent += cost

    @property
    def _path(self) -> Path:
        return self.home / "purses" / f"{hashlib.sha256(self.name.encode()).hexdigest()[:24]}.json"

    @contextmanager
    def _ledger(self) -> Iterator[_Ledger]:
        path = self._path
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(path.parent / "lock", mode=0o600, poll_interval=0.005):
            try:
                ledger = _Ledger(**json.loads(path.read_bytes()))
            except FileNotFoundError:
                ledger = _Ledger()
                _remove_old(path.parent)
            except (ValueError, TypeError):
                raise StoreError(
                    f"{path} is damaged, so what this night has spent is unknown. "
                    "No more is spent. The next run starts a new ledger."
                ) from None
            yield ledger
            draft = path.with_suffix(".new")
            draft.write_text(json.dumps(asdict(ledger)))
            draft.replace(path)


def _remove_old(folder: Path) -> None:
    for path in folder.glob("*.*"):
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                path.unlink()
