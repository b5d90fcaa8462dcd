"""Ways in which other memory tools' wikis have failed."""

import re

import pytest

from consolidation.api import review
from consolidation.store.database import open_store
from tests.support.files import write_note
from tests.support.wiki import page_of, pages, propose_fix, render, write_notes


@pytest.fixture
def scope(scope):
    with open_store(scope):
        yield scope.with_options(meaning=False)


def test_one_subject_on_two_nights_has_one_page_with_the_dates_of_its_events(scope):
    """https://github.com/garrytan/gbrain/issues/4823"""
    write_notes(scope)
    render(scope)
    names = list(pages(scope))
    moved = "The staging database listens on port 6543."
    review.apply(scope, [propose_fix(scope, "database-staging", moved, when="2025-04-02T09:00Z")])
    write_note(scope, "database-vacuum", "The database replica is vacuumed after backups.")
    render(scope)

    assert list(pages(scope)) == names
    assert page_of(scope, "database-vacuum") == page_of(scope, "database-staging")
    days = set(re.findall(r"\d{4}-\d\d-\d\d", str(pages(scope))))
    assert days == {"2025-04-02", "2026-03-01"}  # Of the evidence, and of the notes' front matter.
