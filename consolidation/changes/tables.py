"""What the writer and `forget` do besides, where a scope's notes are rows of a table.

Only such a scope pays for importing SQLAlchemy.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from consolidation.changes import disk, log
from consolidation.changes.plan import Write
from consolidation.errors import ConflictError
from consolidation.scope import Scope
from consolidation.store.database import Database
from consolidation.transcripts.erasure import TextFilter


def holding(scope: Scope) -> AbstractContextManager[None]:
    """Surrounds each apply, undo and recovery."""
    if not scope.rows:
        return nullcontext()
    from consolidation.changes import write_back

    return write_back.holding(scope)


def write_rows(scope: Scope, db: Database, change: str, staged: Sequence[Write]) -> None:
    """Call it once the journal has the staged files, and before any of them is put in place."""
    if scope.rows:
        from consolidation.changes import write_back

        try:
            write_back.write(scope, log.get(db, change), staged)
        except ConflictError:
            for write in staged:
                disk.tidy(write.file, scope.root)
            raise


def erase_saved_rows(scope: Scope, texts: TextFilter) -> None:
    """Call it once the change log is scrubbed."""
    if scope.rows:
        from consolidation.changes import saved_rows

        saved_rows.erase(scope, texts)
