"""Titles that a model words."""

import pytest

from consolidation.api import review
from consolidation.changes import writer
from consolidation.night_context import NightContext
from consolidation.stages.wiki.stage import propose_pages
from tests.support.files import write_note
from tests.support.wiki import pages, propose_fix, write_notes


class Wordsmith:
    """Words the subject that has the staging database, and fails at the others."""

    def __init__(self):
        self.asked = []

    def generate_text(self, asked):
        self.asked += asked
        for wording in asked:
            ours = "staging" in "".join(wording.texts)
            yield wording, "Running the database" if ours else "Port 99 <b>"


def night(scope):
    engine = Wordsmith()
    for change in propose_pages(NightContext(scope, "run"), engine):
        writer.apply(scope, change)
    return engine.asked


@pytest.fixture
def worded(scope):
    write_notes(scope)
    night(scope)
    return scope


def test_a_model_names_a_page_once_and_a_refused_name_gives_way_to_ours(worded):
    assert list(pages(worded)) == ["deploy.md", "email.md", "index.md", "running-the-database.md"]
    assert "# Running the database\n" in pages(worded)["running-the-database.md"]
    assert not night(worded)
    write_note(worded, "database-vacuum", "The database replica is vacuumed after backups.")
    assert not night(worded)


def test_a_worded_title_outlasts_a_correction(worded):
    fix = propose_fix(worded, "database-staging", "The staging database listens on port 6543.")
    review.apply(worded, [fix])
    night(worded)
    assert pages(worded)["running-the-database.md"].startswith("# Running the database\n\n## ")


def test_a_doubted_note_is_not_shown_to_the_model(scope):
    write_notes(scope)
    review.apply(scope, [propose_fix(scope, "database-staging", None)])
    asked = str(night(scope))
    assert "backups" in asked and "5432" not in asked
