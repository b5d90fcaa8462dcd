"""The wiki stays whole through whatever a person applies, rejects, undoes or edits."""

from consolidation.api import review, wiki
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


def ids(report):
    return {change.edits[0].path.removeprefix("wiki/"): change.id for change in report.changes}


def test_undoing_the_run_restores_every_byte_and_is_remembered(scope):
    write_notes(scope)
    before = snapshot(scope.memory)
    review.undo_run(scope, render(scope).run)
    assert snapshot(scope.memory) == before
    assert not render(scope).changes


def test_pages_applied_one_by_one_never_have_a_broken_link(scope):
    write_notes(scope)
    proposed = ids(render(scope, "none"))
    assert not render(scope, "none").changes
    for name in ("index.md", "emails.md", "deploys.md", "database.md"):
        assert not review.apply(scope, [proposed[name]]).failed
        assert not broken_links(scope) | out_of_reach(scope)
        assert not render(scope, "none").changes
    assert "(../" not in pages(scope)["index.md"]


def test_a_rejected_page_stays_away_and_the_index_leads_to_its_notes(scope):
    write_notes(scope)
    review.reject(scope, [ids(render(scope, "none"))["emails.md"]])
    review.apply_all(scope)
    assert not broken_links(scope) | out_of_reach(scope)
    assert not render(scope).changes
    assert "emails.md" not in pages(scope)


def test_a_rejected_update_leaves_no_note_out_of_reach(built):
    write_note(built, "deploy-keys", "A deploy needs the signing image.")
    review.reject(built, ids(render(built, "none")).values())
    render(built)
    assert "signing" not in pages(built)["deploys.md"]
    assert not out_of_reach(built)


def test_retiring_a_whole_subject_and_undoing_that_breaks_no_link(built):
    before = pages(built)
    fixes = [propose_fix(built, f"email-{n}", "") for n in ("templates", "reminders", "bounces")]
    review.apply(built, fixes)
    assert "emails.md" not in pages(built)
    assert not broken_links(built) | out_of_reach(built)
    review.undo(built, fixes)
    assert pages(built) == before


def test_a_change_applied_again_after_its_run_was_undone_refreshes_its_page(built):
    fix = propose_fix(built, "deploy-window", "")
    review.apply(built, [fix])
    review.undo_run(built, "fix-deploy-window")
    review.apply(built, [fix])
    assert not broken_links(built)


def test_undoing_one_page_leaves_no_link_to_it(built):
    (added,) = [c for c in review.list_changes(built) if c.slot.endswith("emails.md")]
    review.undo(built, [added.id])
    assert not broken_links(built) | out_of_reach(built)


def test_an_edited_page_waits_for_review_and_keeps_the_persons_lines(built):
    page = built.memory / "wiki/deploys.md"
    edited = page.read_text().replace("## Rules", "Ask the desk first.\n\n## Rules") + "PS.\n"
    page.write_text(edited)
    assert not render(built).changes
    assert [view.path for view in wiki.pages(built) if view.edited] == ["wiki/deploys.md"]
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
    page = built.memory / "wiki/emails.md"
    page.write_text(page.read_text() + "Mine.\n")
    for note in (*built.memory.glob("email-*.md"), built.memory / "MEMORY.md"):
        note.unlink()
    render(built)
    review.apply_all(built)
    assert "Mine." in page.read_text()
    assert not broken_links(built)


def test_the_users_own_files_in_the_wiki_folder_are_left_alone(scope):
    write_notes(scope)
    (scope.memory / "wiki").mkdir()
    for name in ("index.md", "Deploys.md"):
        (scope.memory / "wiki" / name).write_text("My own.")
    render(scope)
    assert pages(scope)["index.md"] == pages(scope)["Deploys.md"] == "My own."
    assert wiki.pages(scope)[0].path == "wiki/index-2.md"
    assert page_of(scope, "deploy-steps") == "deploys-2.md"


def test_a_page_that_a_person_replaced_is_theirs(built):
    (built.memory / "wiki/emails.md").write_text("My own.")
    render(built)
    assert pages(built)["emails.md"] == "My own."
    assert page_of(built, "email-bounces") == "emails-2.md"
