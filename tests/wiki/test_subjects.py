"""Which pages there are, and how they carry over from night to night."""

import shutil
from dataclasses import replace
from importlib.resources import files

from consolidation.api import notes
from consolidation.store.database import open_store
from consolidation.store.wiki import drop_wording
from tests.support.files import write_note
from tests.support.wiki import NOTES, broken_links, out_of_reach, page_of, pages, render


def written(report):
    return sorted(edit.path.removeprefix("wiki/") for c in report.changes for edit in c.edits)


def test_notes_on_one_subject_share_a_page_that_is_named_for_it(built):
    listed = notes.pages(built)
    assert [page.title for page in listed] == ["Wiki", "Database", "Deploy", "Email"]
    assert set(listed[1].notes) == {f"{name}.md" for name in NOTES if "database" in name}
    assert listed[0].pages == tuple(page.path for page in listed[1:])
    assert not broken_links(built) | out_of_reach(built)


def test_there_is_no_wiki_where_it_would_add_nothing(scope):
    assert not render(scope).changes
    sections = (f"## Deploy {part}\n\n- Run `ship {part}`.\n" for part in ("steps", "keys", "logs"))
    text = "\n".join(sections)
    for name in ("CLAUDE.md", "MEMORY.md"):
        (scope.memory / name).write_text(text)
    for name in ("database-staging", "deploy-steps", "email-bounces"):
        write_note(scope, name, NOTES[name])
    (scope.memory / "unlisted.md").write_text("Tea is at four.")
    assert not render(scope).changes


def test_a_note_that_the_list_has_no_room_for_is_within_reach(scope):
    for name in ("otter", "heron", "lynx", "vole", "stoat", "wren"):
        (scope.memory / f"{name}.md").write_text(f"A {name} was by the river at dawn, and left.")
    scope = scope.with_options(budget=50)
    render(scope, stages=("wiki", "promote"))
    assert "(wiki/index.md)" in (scope.memory / "MEMORY.md").read_text()
    assert not broken_links(scope) | out_of_reach(scope)
    assert not render(scope, stages=("wiki", "promote")).changes


def test_notes_are_gathered_by_a_thing_that_they_name_and_not_by_a_stray_word(scope):
    write_note(scope, "timeouts", "Requests to Quillpay time out after 9 seconds.")
    write_note(scope, "refunds", "A refund goes back through Quillpay.")
    write_note(scope, "hiring-plan", "Two people start in May.")
    write_note(scope, "floor-plan", "The desks face the window.")
    render(scope)
    assert list(pages(scope)) == ["index.md", "quillpay.md"]
    assert not out_of_reach(scope)


def test_the_demo_has_the_subjects_that_a_person_would_give_it(scope):
    demo = files("consolidation.data") / "demo/coding/memory"
    shutil.copytree(str(demo), scope.memory, dirs_exist_ok=True)
    render(scope)
    assert page_of(scope, "late-fee-cap") == page_of(scope, "late-fee-waivers") == "late-fee.md"
    assert page_of(scope, "running-tests") == page_of(scope, "test-clock") == "tests.md"


def test_pages_are_named_in_whole_words_of_any_script(scope):
    names = ("数据库", "डेटाबेस", "Развёртывание", "ฐานข้อมูล")
    for n, name in enumerate(names * 2):
        (scope.memory / f"{n}.md").write_text(
            f"---\nname: {name} {n}\n---\n\n{name}: {n}.", "utf-8"
        )
    render(scope)
    assert {page.title for page in notes.pages(scope)} == {"Wiki", *names}
    assert set(pages(scope)) == {"index.md", *(f"{name.lower()}.md" for name in names)}
    assert not broken_links(scope) | out_of_reach(scope)


def test_a_new_note_touches_only_its_own_page_and_the_index(built):
    assert not render(built).changes
    write_note(built, "deploy-keys", "A deploy needs the signing image.")
    assert written(render(built)) == ["deploy.md", "index.md"]


def test_a_stray_waits_on_the_index_until_its_like_arrives(built):
    write_note(built, "invoice-numbers", "Invoice numbers are sequential.")
    assert written(render(built)) == ["index.md"]
    write_note(built, "invoice-format", "An invoice shows its number at the top.")
    render(built)
    assert "Other notes" not in pages(built)["index.md"]
    assert page_of(built, "invoice-numbers") == page_of(built, "invoice-format")


def test_a_page_that_outgrows_its_size_links_to_the_rest(built):
    for n in range(40):
        write_note(built, f"deploy-{n}", f"Deploy {n} builds the image for {'ab'[n % 2] * 5}.")
    render(built)
    assert pages(built)["deploy.md"].count(", written ") == 30
    assert not broken_links(built) | out_of_reach(built)


def test_a_stray_that_is_edited_joins_the_subject_that_it_now_names(built):
    stray = built.memory / "stray.md"
    stray.write_text("Tea is at four.")
    assert written(render(built)) == ["index.md"]
    stray.write_text("Email goes out at four.")
    render(built)
    assert page_of(built, "stray") == "email.md"


def test_the_wiki_is_the_same_without_the_cache(built):
    shutil.rmtree(built.cache)
    assert not render(built).changes


def test_a_title_that_the_notes_no_longer_bear_out_changes_but_the_file_stays(built):
    (built.memory / "MEMORY.md").unlink()
    for n in range(3):
        (built.memory / f"{n}.md").write_text(f"We keep {n} ledgers on Zephyr.")
    render(built)
    name = page_of(built, "0")
    for n in range(3):
        (built.memory / f"{n}.md").write_text(f"We keep {n} journals on Boreas.")
    render(built)
    assert page_of(built, "0") == name
    assert not {"zephyr", "ledgers"} & set(pages(built)[name].lower().split())


def test_pages_are_taken_up_again_when_the_store_is_lost(built):
    write_note(built, "invoice-numbers", "Invoice numbers are sequential.")
    render(built)
    assert not render(replace(built, home=built.home / "elsewhere")).changes


def test_dropped_wording_leaves_no_page_named_for_what_the_notes_no_longer_say(built):
    for n in range(3):
        (built.memory / f"{n}.md").write_text(f"We have {n} on Zephyr.")
    render(built)
    assert "zephyr.md" in pages(built)
    for n in range(3):
        (built.memory / f"{n}.md").write_text(f"We have {n} on Boreas.")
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
    assert list(pages(built)) == ["database.md", "deploy.md", "index.md"]
    assert not broken_links(built)
