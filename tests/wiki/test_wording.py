"""Titles and overviews that a model words."""

import pytest

from consolidation.api import review
from consolidation.changes import writer
from consolidation.engines.desk import Desk
from consolidation.stages.wiki.stage import wiki
from tests.support.files import write_note
from tests.support.wiki import pages, propose_fix, write_notes

OVERVIEW = "The staging database listens on port 5432 and backups run nightly."


class Wordsmith:
    """Words the subject that has the staging database, and fails at the others."""

    def __init__(self):
        self.asked = []

    def word(self, asked):
        self.asked += asked
        for wording in asked:
            ours = "staging" in "".join(wording.texts)
            words = {"title": "Running the database", "overview": OVERVIEW}[wording.kind]
            yield wording, words if ours else "Port 99 <b>"


def night(scope):
    engine = Wordsmith()
    for change in wiki(Desk(scope.with_options(apply="all"), "run"), engine):
        writer.apply(scope, change)
    return engine.asked


@pytest.fixture
def worded(scope):
    write_notes(scope)
    night(scope)
    return scope


def test_a_model_names_a_page_once_and_a_refused_name_gives_way_to_ours(worded):
    assert list(pages(worded)) == ["deploys.md", "emails.md", "index.md", "running-the-database.md"]
    assert f"# Running the database\n\n{OVERVIEW}\n" in pages(worded)["running-the-database.md"]
    assert not night(worded)
    write_note(worded, "database-vacuum", "The database replica is vacuumed after backups.")
    assert not night(worded)


def test_a_refresh_keeps_the_title_and_drops_only_an_overview_that_is_out_of_date(worded):
    before = pages(worded)
    review.apply(worded, [propose_fix(worded, "deploy-window", "Never deploy on Sundays.")])
    assert pages(worded)["running-the-database.md"] == before["running-the-database.md"]
    fix = propose_fix(worded, "database-staging", "The staging database listens on port 6543.")
    review.apply(worded, [fix])
    assert pages(worded)["running-the-database.md"].startswith("# Running the database\n\n## ")
    review.undo(worded, [fix])
    assert pages(worded)["running-the-database.md"] == before["running-the-database.md"]


def test_a_doubted_note_is_in_no_overview(worded):
    review.apply(worded, [propose_fix(worded, "database-staging", None)])
    assert "5432" not in str(night(worded))
    assert OVERVIEW not in pages(worded)["running-the-database.md"]
