import pytest

from consolidation.store.database import open_store
from tests.support.wiki import render, write_notes


@pytest.fixture
def scope(scope):
    """The store stays open, since opening it for each change would take most of a test's time."""
    with open_store(scope):
        yield scope.with_options(meaning=False)


@pytest.fixture
def built(scope):
    """A scope whose wiki has pages on databases, deploys and email."""
    write_notes(scope)
    render(scope)
    return scope
