"""What each night found and cost."""

from dataclasses import dataclass

from consolidation.scope import Scope
from consolidation.store import runs
from consolidation.store.database import open_store
from consolidation.store.usage import Usage, usage_by_run


@dataclass(frozen=True)
class PastNight:
    run: runs.Run
    usage: Usage


def nights(scope: Scope) -> list[PastNight]:
    """Newest first. A quiet night leaves no record."""
    with open_store(scope) as db:
        used = usage_by_run(db)
        return [PastNight(run, used.get(run.id, Usage())) for run in runs.latest(db)]
