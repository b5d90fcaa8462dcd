import pytest

from consolidation.changes import edits, proposals
from consolidation.changes.model import Draft, Kind
from consolidation.memory import load_memory


@pytest.fixture
def record(scope):
    """Log a change that has these edits."""

    def recorded(*changed, notes=()):
        draft = Draft(kind=Kind.REWRITE, slot="test", reason="So.", edits=changed, notes=notes)
        return proposals.record(scope, "run", "test", draft)

    return recorded


@pytest.fixture
def replacing(scope):
    """An edit of the first `old` in a file, as the file is now."""

    def edit(path, old, new):
        document = load_memory(scope).documents[path]
        start = document.text.index(old)
        return edits.replace_span(document, start, start + len(old), new)

    return edit
