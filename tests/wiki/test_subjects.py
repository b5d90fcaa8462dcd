"""Which pages there are, and how they carry over from night to night."""

import random
import shutil
from dataclasses import replace
from importlib.resources import files

import pytest

from consolidation.api import wiki
from consolidation.search import model
from consolidation.stages.wiki import stage
from consolidation.store.database import open_store
from consolidation.store.wiki import drop_wording
from tests.support.files import write_note
from tests.support.wiki import NOTES, broken_links, out_of_reach, page_of, pages, render


def written(report):
    return sorted(edit.path.removeprefix("wiki/") for c in report.changes for edit in c.edits)


def test_notes_on_one_subject_share_a_page_that_is_named_for_it(built):
    listed = wiki.pages(built)
    assert [page.title for page in listed] == ["Wiki", "Database", "Deploys", "Emails"]
    assert set(listed[1].notes) == {f"{name}.md" for name in NOTES if "database" in name}
    assert listed[0].pages == tuple(page.path for page in listed[1:])
    assert not broken_links(built) | out_of_reach(built)


def test_a_handful_of_notes_needs_only_the_index_and_none_needs_nothing(scope):
    assert not render(scope).changes
    for name in list(NOTES)[:5]:
        write_note(scope, name, NOTES[name])
    render(scope)
    assert list(pages(scope)) == ["index.md"]
    assert "listens on port 5432" in pages(scope)["index.md"]


@pytest.mark.parametrize("subjects", [1, 200])
def test_400_notes_give_a_few_dozen_pages_at_most(scope, subjects):
    chance = random.Random(1)
    names = ["".join(chance.choices("bdgkmnpt", k=7)) for _ in range(subjects)]
    for n in range(400):
        name = names[n % subjects]
        write_note(scope, f"note-{n}", f"The {name} queue holds {n} jobs for the {name} worker.")
    assert len(render(scope).changes) == 1
    assert 10 <= len(pages(scope)) <= 60
    assert len({path for page in wiki.pages(scope) for path in page.notes}) == 400


def test_meaning_names_subjects_as_a_person_would(scope):
    if model.cached_folder() is None:
        pytest.skip("The embedding model is not cached.")
    demo = files("consolidation.data") / "demo/coding/memory"
    shutil.copytree(str(demo), scope.memory, dirs_exist_ok=True)
    render(scope.with_options(meaning=True))
    assert page_of(scope, "late-fee-cap") == page_of(scope, "late-fee-waivers") == "late-fees.md"
    assert page_of(scope, "running-tests") == "testing.md"


def test_notes_without_spaces_are_grouped_and_named(scope):
    for subject in ("数据库", "部署流程", "邮件模板"):
        for n, rest in enumerate(("，很快", "，归甲", "，在乙")):
            (scope.memory / f"{len(list(scope.memory.iterdir()))}.md").write_text(
                subject + rest * n
            )
    render(scope)
    assert set(pages(scope)) == {"index.md", "数据库.md", "部署流程.md", "邮件模板.md"}
    assert not broken_links(scope) | out_of_reach(scope)


def test_a_new_note_touches_only_its_own_page(built):
    assert not render(built).changes
    write_note(built, "deploy-keys", "A deploy needs the signing image.")
    assert written(render(built)) == ["deploys.md"]


def test_a_stray_waits_among_other_notes_until_its_like_arrives(built):
    write_note(built, "invoice-numbers", "Invoice numbers are sequential.")
    assert written(render(built)) == ["index.md", "other-notes.md"]
    write_note(built, "invoice-format", "An invoice shows its number at the top.")
    render(built)
    assert "other-notes.md" not in pages(built)
    assert page_of(built, "invoice-numbers") == page_of(built, "invoice-format")


def test_a_page_that_outgrows_its_size_is_split_and_keeps_its_file(built):
    for n in range(40):
        write_note(built, f"deploy-{n}", f"Deploy {n} builds the image for {'ab'[n % 2] * 5}.")
    render(built)
    assert "deploys.md" in pages(built)
    assert max(len(page.notes) for page in wiki.pages(built)) <= 32
    assert not broken_links(built) | out_of_reach(built)


@pytest.mark.parametrize("apply", ["all", "none"])
def test_only_the_page_of_a_changed_note_is_rendered(scope, monkeypatch, apply):
    for name, text in NOTES.items():
        write_note(scope, name, text)
    render(scope, apply)
    rendered, real = [], stage.render
    monkeypatch.setattr(stage, "render", lambda p, notes: rendered.append(p.path) or real(p, notes))
    monkeypatch.setattr("consolidation.stages.wiki.grouping.Likeness", None)
    write_note(scope, "deploy-window", "Never deploy on Sundays.")
    assert "Sundays" in "".join(change.diff for change in render(scope, apply).changes)
    assert sorted(rendered) == ["wiki/deploys.md", "wiki/index.md"]


def test_a_title_that_the_notes_no_longer_bear_out_changes_but_the_file_stays(built):
    (built.memory / "MEMORY.md").unlink()
    for n in range(3):
        (built.memory / f"{n}.md").write_text(f"Zephyr hosts {n} ledgers.")
    render(built)
    name = page_of(built, "0")
    for n in range(3):
        (built.memory / f"{n}.md").write_text(f"Boreas runs {n} journals.")
    render(built)
    assert page_of(built, "0") == name
    assert not {"zephyr", "ledgers"} & set(pages(built)[name].lower().split())


def test_pages_are_taken_up_again_when_the_store_is_lost(built):
    write_note(built, "invoice-numbers", "Invoice numbers are sequential.")
    render(built)
    assert not render(replace(built, home=built.home / "elsewhere")).changes


def test_dropped_wording_leaves_no_page_named_for_what_the_notes_no_longer_say(built):
    for n in range(3):
        (built.memory / f"{n}.md").write_text(f"Zephyr has {n}.")
    render(built)
    assert "zephyr.md" in pages(built)
    for n in range(3):
        (built.memory / f"{n}.md").write_text(f"Boreas has {n}.")
    with open_store(built) as db:
        drop_wording(db)
    render(built)
    with open_store(built) as db:
        kept = db.execute("SELECT * FROM wiki_subjects").fetchall()
    assert "zephyr" not in f"{pages(built)}{kept}".lower()


def test_the_page_of_an_emptied_subject_is_removed(built):
    for note in built.memory.glob("email-*.md"):
        note.unlink()
    (built.memory / "MEMORY.md").unlink()
    render(built)
    assert list(pages(built)) == ["database.md", "deploys.md", "index.md"]
    assert not broken_links(built)
