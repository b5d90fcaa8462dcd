"""Log a stage's drafts as proposed changes."""

from collections.abc import Iterable

from consolidation.changes import proposals
from consolidation.changes.model import Change, Draft
from consolidation.night_context import NightContext


def propose(
    context: NightContext, drafts: Iterable[Draft], *, replacing: str | None = None
) -> list[Change]:
    """Log drafts under this run, as `proposals.propose` does. A dry run logs nothing."""
    if context.focus.dry_run:
        return []
    author = context.author or context.scope.options.engine
    return proposals.propose(context.scope, context.run, author, drafts, replacing=replacing)
