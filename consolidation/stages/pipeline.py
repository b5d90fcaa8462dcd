"""The stages of a night, in order, and the changes that may be applied after each."""

from collections.abc import Callable
from dataclasses import dataclass

from consolidation.changes.model import Change, Kind
from consolidation.engines.protocol import Engine
from consolidation.night_context import NightContext
from consolidation.stages.check.stage import check
from consolidation.stages.ingest import ingest
from consolidation.stages.learn import learn
from consolidation.stages.merge.stage import merge
from consolidation.stages.promote.stage import promote
from consolidation.stages.repair import repair
from consolidation.stages.wiki.stage import wiki


@dataclass(frozen=True)
class Stage:
    """One step of a night. Afterwards its changes are applied, as far as the settings allow."""

    name: str
    run: Callable[[NightContext, Engine], list[Change]]
    """Does the work, and returns the changes that it proposed."""
    applies_pending: frozenset[Kind] = frozenset()
    """The kinds of change to notes that are applied after it, whichever night proposed them.

    With none, only the stage's own changes are applied.
    """
    renders: bool = False
    """Whether its changes are derived from the notes, as pages and the list are (rule 8)."""
    reads_notes: bool = True


def _ingest(context: NightContext, engine: Engine) -> list[Change]:
    ingest(context.scope, context.tally)
    return []


_EVERY_KIND = frozenset(Kind)

INGEST = Stage("ingest", _ingest, reads_notes=False)
# An earlier night's proposals wait for check, which may replace them with newer evidence.
LEARN = Stage("learn", learn)
# A pending merge waits for its stage, which withdraws it if one of its notes was corrected.
CHECK = Stage("check", check, applies_pending=_EVERY_KIND - {Kind.MERGE})
MERGE = Stage("merge", merge, applies_pending=_EVERY_KIND)
REPAIR = Stage("repair", repair, applies_pending=_EVERY_KIND)
WIKI = Stage("wiki", wiki, renders=True)
PROMOTE = Stage("promote", promote, renders=True)

PIPELINE = (INGEST, LEARN, CHECK, MERGE, REPAIR, WIKI, PROMOTE)
