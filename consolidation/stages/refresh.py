"""Render the wiki again at once, after something was forgotten."""

from consolidation.changes import writer
from consolidation.changes.model import REFRESH, Hold
from consolidation.engines.offline.engine import OfflineEngine
from consolidation.night_context import NightContext
from consolidation.scope import Scope
from consolidation.stages.wiki.stage import wiki


def refresh(scope: Scope, run: str) -> None:
    """Only a wiki that is on disk is written. No model is asked."""
    context = NightContext(scope, run, author=REFRESH)
    for change in wiki(context, OfflineEngine(context)) if context.memory.pages else ():
        if change.hold is Hold.NONE:
            writer.apply(scope, change, run)
