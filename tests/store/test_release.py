"""What a release stored opens whole."""

from collections import Counter

import pytest

from consolidation.api import night, review
from tests.support.files import snapshot
from tests.support.release import APPLIED, PENDING, REJECTED, unpack_scope
from tests.support.wiki import broken_links, out_of_reach, pages, render


@pytest.fixture
def released(tmp_path):
    return unpack_scope(tmp_path)


def test_its_pending_changes_apply_and_undo(released):
    statuses = Counter(str(change.status) for change in review.list_changes(released))
    assert (statuses["proposed"], statuses["applied"], statuses["rejected"]) == (4, 12, 1)
    before = snapshot(released.memory)
    assert len(review.apply(released, PENDING).done) == 3
    assert "just test" in (released.memory / "running-tests.md").read_text()
    assert not broken_links(released)
    assert len(review.undo(released, PENDING).done) == 3
    assert snapshot(released.memory) == before


def test_a_change_that_it_applied_is_undone_with_its_page(released):
    assert not review.undo(released, [APPLIED]).failed
    for name in ("staging-database.md", "wiki/database.md"):
        text = (released.memory / name).read_text()
        assert "5432" in text
        assert "6543" not in text


def test_its_night_is_undone_whole(released):
    (change,) = review.find(released, [APPLIED])
    assert not review.undo_run(released, change.run).failed
    assert not list(released.memory.glob("wiki/*.md"))
    assert "6543" not in (released.memory / "staging-database.md").read_text()


def test_its_pages_keep_their_files_and_a_persons_lines(released):
    before, page = set(pages(released)), released.memory / "wiki/database.md"
    page.write_text(page.read_text().replace("\n## ", "\nAsk Ines first.\n\n## ", 1))
    render(released, "none")
    updates = [change.id for change in review.inbox(released) if change.kind == "page"]
    assert not review.apply(released, updates).failed
    assert before - set(pages(released)) <= {"other-notes.md"}
    assert page.read_text().endswith("## Written by hand\n\nAsk Ines first.\n")
    assert "## Sessions" not in str(pages(released))
    assert not broken_links(released) | out_of_reach(released)
    assert not render(released).changes


def test_the_next_night_keeps_its_sessions_and_decisions(released):
    report = night.run(released)
    assert (report.sessions, report.problems) == (0, [])
    assert "add" not in [change.kind for change in report.changes]
    assert review.find(released, [REJECTED])[0].status == "rejected"
