"""Render the wiki again at once, after something was forgotten."""

from consolidation.changes import writer
from consolidation.changes.model import REFRESH, Hold
from consolidation.engines.desk import Desk
from consolidation.engines.offline.engine import OfflineEngine
from consolidation.scope import Scope
from consolidation.stages.wiki.stage import wiki


def refresh(scope: Scope, run: str) -> None:
    """Only a wiki that is on disk is written. No model is asked."""
    desk = Desk(scope, run, author=REFRESH)
    for change in wiki(desk, OfflineEngine(desk)) if desk.memory.pages else ():
        if change.hold is Hold.NONE:
            writer.apply(scope, change, run)
