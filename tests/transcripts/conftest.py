import pytest

from consolidation.api.ingest import ingest
from consolidation.store.database import open_store
from consolidation.store.events import select_events
from tests.support.transcripts import Reading, save


@pytest.fixture
def read(tmp_path):
    """What the readers make of some data. It is quick, since nothing is stored."""
    return lambda data, name="file.jsonl", **keys: Reading(save(tmp_path / name, data), **keys)


class Store:
    """A scope's transcripts and what the real ingest stored of them."""

    def __init__(self, scope):
        self.scope = scope.with_options(meaning=False)

    def save(self, name, data):
        return save(self.scope.transcripts[0] / name, data)

    def ingest(self):
        return ingest(self.scope)

    def events(self):
        with open_store(self.scope) as db:
            return select_events(db, "ORDER BY id")

    def texts(self):
        return [event.text for event in self.events()]


@pytest.fixture
def store(scope):
    return Store(scope)
