"""The names of the stages, and how one run departs from an ordinary night."""

import secrets
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, get_args

from consolidation.errors import UsageError

StageName = Literal["ingest", "learn", "check", "merge", "repair", "wiki", "promote"]
STAGES: tuple[str, ...] = get_args(StageName)


def new_run_id() -> str:
    return f"{datetime.now(UTC):%y%m%d}-{secrets.token_hex(3)}"


@dataclass(frozen=True)
class Focus:
    """How one run departs from an ordinary night."""

    stages: tuple[str, ...] = ()
    """Run only these."""
    note: str | None = None
    """Check only this note."""
    again: bool = False
    """Judge again although nothing changed, without the answers that were kept."""
    dry_run: bool = False
    """Estimate what a model would be asked. Send nothing and propose nothing."""
    dump: Path | None = None
    """In a dry run, write each request to this folder."""
    run: str | None = None
    """The run's id. Scopes that are given the same one share one cost limit and one undo."""

    @property
    def ordinary(self) -> bool:
        return replace(self, run=None) == Focus()

    @property
    def chosen_stages(self) -> tuple[str, ...]:
        """The names of the stages to run, in order. A single note is only checked."""
        chosen = self.stages or (("ingest", "check") if self.note else STAGES)
        return tuple(stage for stage in STAGES if stage in chosen)

    def require_known_stages(self) -> None:
        if unknown := set(self.stages) - set(STAGES):
            raise UsageError(
                f"There is no stage {min(unknown)!r}. Choose from {', '.join(STAGES)}."
            )
