"""Read a scope's transcripts, and run no other stage."""

from consolidation.api.discovery import discover
from consolidation.scope import Scope
from consolidation.stages import ingest as stage
from consolidation.tally import Progress, Tally, no_progress


def ingest(scope: Scope, progress: Progress = no_progress) -> Tally:
    """Store and index what is new. The tally counts it, and lists what could not be read."""
    tally = Tally(progress=progress)
    stage.ingest(discover(scope), tally)
    return tally
