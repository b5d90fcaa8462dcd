import pytest

from tests.support.files import write_note


@pytest.fixture
def scope(scope):
    return scope.with_options(meaning=False)


@pytest.fixture
def crowded(scope):
    """Twelve notes, a day apart, whose index is nearly twice the budget."""
    for n in range(12):
        write_note(
            scope,
            f"depot-{n:02}",
            f"Depot {n} ships from dock {n + 40}.",
            written=f"2026-03-{n + 1:02}T09:00:00Z",
            hook=f"loading at gate G{n}",
        )
    return scope.with_options(budget=100)
