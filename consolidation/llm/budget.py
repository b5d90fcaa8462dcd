"""Hold a run to its cost limit across scopes and processes, through a shared ledger file."""

import hashlib
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from itertools import accumulate
from pathlib import Path

from filelock import FileLock

from consolidation.atomic import write_bytes
from consolidation.errors import StoreError

KEPT_SECONDS = 7 * 24 * 3600


@dataclass
class _Ledger:
    spent: float = 0.0
    holds: dict[str, tuple[float, str, float]] = field(default_factory=dict)
    """Each reservation's dollars, its owner, and the time by which it should be settled."""


@dataclass
class CostBudget:
    """One scope's access to the ledger `name`. A call reserves its worst cost, and then settles.

    What a killed process reserved stays reserved, since it may have been spent. That binds only
    one run, as each has its own ledger.
    """

    home: Path
    name: str
    limit: float
    owner: str = ""
    kept_back: float = 0.0

    @contextmanager
    def keeping_back(self, dollars: float) -> Iterator[None]:
        """Within the block, leave so much of the limit for the owner's later work."""
        self.kept_back = dollars
        try:
            yield
        finally:
            self.kept_back = 0.0

    def reserve(self, hold: str, costs: Sequence[float], seconds: float, *, wait: bool) -> int:
        """Reserve as many of the leading `costs` as fit under the limit, and return how many.

        The reservation is named `hold`, and should be settled within `seconds`. With `wait`, if
        none fits, wait for other owners' calls that may yet leave enough.
        """
        if not any(costs):
            return len(costs)
        while True:
            with self._ledger() as ledger:
                now, holds = time.time(), ledger.holds.values()
                free = self.limit - self.kept_back - ledger.spent - sum(cost for cost, *_ in holds)
                if totals := [total for total in accumulate(costs) if total <= free]:
                    ledger.holds[hold] = (totals[-1], self.owner, now + seconds)
                    return len(totals)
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
                for other in path.parent.glob("*.*"):
                    with suppress(OSError):
                        if other.stat().st_mtime < time.time() - KEPT_SECONDS:
                            other.unlink()
            except (ValueError, TypeError):
                raise StoreError(
                    f"{path} is damaged, so what this night has spent is unknown. "
                    "No more is spent. The next run starts a new ledger."
                ) from None
            yield ledger
            write_bytes(path, json.dumps(asdict(ledger)).encode())
