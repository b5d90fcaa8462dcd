"""How the verifier refuses a proposal, and how a stage records that."""

from consolidation.night_context import NightContext
from consolidation.store import runs
from consolidation.store.database import Database
from consolidation.transcripts.redaction import redact


class Refused(Exception):
    """An engine's proposal failed a check. The message says which, and quotes no text."""


class Unsettled(Refused):
    """Another branch, or work that is not committed, stands against a finding for now."""


def record_refusal(
    context: NightContext, db: Database, path: str, cause: Refused, proposal: str
) -> None:
    """Store the refusal for the run's report, with the proposal's secrets masked."""
    masked = redact(proposal, context.scope.options.redact)
    runs.add_refusal(db, context.run, path, str(cause), masked)
