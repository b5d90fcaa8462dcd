import pytest


@pytest.fixture
def plain(scope):
    """The scope, searched by keyword alone."""
    return scope.with_options(meaning=False)
