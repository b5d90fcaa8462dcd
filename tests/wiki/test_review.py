"""The wiki stays whole through whatever a person applies, rejects, undoes or edits."""

from consolidation.api import notes, review
from consolidation.changes.model import Status
from tests.support.files import snapshot, write_note
from tests.support.wiki import (
    broken_links,
    out_of_reach,
    page_of,
    pages,
    propose_fix,
    render,
    write_notes,
)


def test_undoing_the_run_restores_every_byte_and_is_remembered(scope):
    write_notes(scope)
    before = snapshot(scope.memory)
    review.undo_run(scope, render(scope).run)
    assert snapshot(scope.memory) == before
    assert not render(scope).changes


def test_the_wiki_is_one_change_which_stays_away_once_it_is_rejected(scope):
    write_notes(scope)
    (change,) = render(scope, "none").changes
    assert not render(scope, "none").changes
    review.reject(scope, [change.id])
    assert not render(scope).changes
    review.apply(scope, [change.id])
    assert len(pages(scope)) == 4
    assert not broken_links(scope) | out_of_reach(scope)


def test_a_decision_writes_its_own_page_and_none_of_a_pending_update(built):
    write_note(built, "deploy-keys", "A deploy needs the signing image.")
    write_note(built, "email-sender", "The mailer signs each email.")
    (update,) = render(built, "none").changes
    before = snapshot(built.memory)
    fix = propose_fix(built, "deploy-window", "Never deploy on Sundays.")
    review.apply(built, [fix])
    changed = {path for path, data in snapshot(built.memory).items() if data != before[path]}
    assert changed == {"deploy-window.md", "wiki/deploy.md"}
    assert "Sundays" in pages(built)["deploy.md"] and "signing" not in pages(built)["deploy.md"]
    review.undo(built, [fix])
    assert snapshot(built.memory) == before
    review.apply(built, [fix])
    assert not review.apply(built, [update.id]).failed
    assert "Sundays" in pages(built)["deploy.md"] and "signing" in pages(built)["deploy.md"]
    assert not render(built).changes


def test_a_pending_wiki_shows_what_it_will_write_after_other_decisions(scope):
    write_notes(scope)
    (change,) = render(scope, "none").changes
    review.apply(scope, [propose_fix(scope, "deploy-window", "Never deploy on Sundays.")])
    (shown,) = review.inbox(scope)
    assert shown.id == change.id and "+- Never deploy on Sundays." in shown.diff
    assert review.apply(scope, [change.id]).done[0].diff == shown.diff


def test_retiring_a_whole_subject_and_undoing_that_breaks_no_link(built):
    before = pages(built)
    fixes = [propose_fix(built, f"email-{n}", "") for n in ("templates", "reminders", "bounces")]
    review.apply(built, fixes)
    assert "email.md" not in pages(built)
    assert not broken_links(built) | out_of_reach(built)
    review.undo(built, fixes)
    assert pages(built) == before


def test_a_change_applied_again_after_its_run_was_undone_refreshes_its_page(built):
    fix = propose_fix(built, "deploy-window", "")
    review.apply(built, [fix])
    review.undo_run(built, "fix-deploy-window")
    review.apply(built, [fix])
    assert not broken_links(built)


def test_undoing_the_wiki_after_other_decisions_leaves_no_page_and_no_link(built):
    (added,) = review.list_changes(built)
    review.apply(built, [propose_fix(built, "deploy-window", "")])
    assert not review.undo(built, [added.id]).failed
    assert not pages(built) and "wiki" not in (built.memory / "MEMORY.md").read_text()


def test_a_run_that_a_later_change_builds_on_is_not_undone_in_part(scope):
    write_notes(scope)
    first = render(scope).run
    fix = propose_fix(scope, "deploy-window", "")
    review.apply(scope, [fix])
    before = snapshot(scope.memory)
    (refused,) = review.undo_run(scope, first).failed
    assert fix in refused.remark and snapshot(scope.memory) == before


def test_an_edited_page_waits_for_review_and_keeps_the_persons_lines(built):
    page = built.memory / "wiki/deploy.md"
    edited = page.read_text().replace("## Facts", "Ask the desk first.\n\n## Facts") + "PS.\n"
    page.write_text(edited)
    assert not render(built).changes
    assert [view.path for view in notes.pages(built) if view.edited] == ["wiki/deploy.md"]
    for name in ("keys", "logs"):
        before = page.read_text()
        write_note(built, f"deploy-{name}", f"A deploy needs the image {name}.")
        (held,) = [c for c in render(built).changes if c.status is Status.PROPOSED]
        assert page.read_text() == before
        assert not out_of_reach(built)
        review.apply(built, [held.id])
        assert f"image {name}" in page.read_text()
        assert page.read_text().endswith("## Written by hand\n\nAsk the desk first.\n\nPS.\n")
    assert not render(built).changes


def test_an_edited_page_is_not_removed_with_its_notes(built):
    page = built.memory / "wiki/email.md"
    page.write_text(page.read_text() + "Mine.\n")
    for note in (*built.memory.glob("email-*.md"), built.memory / "MEMORY.md"):
        note.unlink()
    render(built)
    review.apply_all(built)
    assert "Mine." in page.read_text()
    assert not broken_links(built)


def test_switching_the_wiki_off_is_one_change_that_keeps_a_persons_lines(built):
    page, off = built.memory / "wiki/email.md", built.with_options(render_wiki=False)
    page.write_text(page.read_text() + "Mine.\n")
    before = snapshot(built.memory)
    report = render(off, "none")
    assert len(report.changes) == 2 and snapshot(built.memory) == before
    assert not review.apply_all(off).failed
    assert list(pages(off)) == ["email.md"]
    assert "Mine." in page.read_text() and "mailer" not in page.read_text()
    assert "wiki/" not in (built.memory / "MEMORY.md").read_text()
    assert not render(off, stages=("wiki", "promote")).changes
    assert not review.undo_run(off, report.run).failed
    assert snapshot(built.memory) == before


def test_a_wiki_that_is_off_is_not_proposed_and_no_longer_waits(scope):
    write_notes(scope)
    render(scope, "none")
    assert not render(scope.with_options(render_wiki=False)).changes
    assert not review.inbox(scope) and not pages(scope)


def test_the_users_own_files_in_the_wiki_folder_are_left_alone(scope):
    write_notes(scope)
    (scope.memory / "wiki").mkdir()
    for name in ("index.md", "Deploy.md"):
        (scope.memory / "wiki" / name).write_text("My own.")
    render(scope)
    assert pages(scope)["index.md"] == pages(scope)["Deploy.md"] == "My own."
    assert notes.pages(scope)[0].path == "wiki/index-2.md"
    assert page_of(scope, "deploy-steps") == "deploy-2.md"


def test_a_page_that_a_person_replaced_is_theirs(built):
    (built.memory / "wiki/email.md").write_text("My own.")
    render(built)
    assert pages(built)["email.md"] == "My own."
    assert page_of(built, "email-bounces") == "email-2.md"
