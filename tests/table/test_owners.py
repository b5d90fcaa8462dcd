"""Each owner of rows is a scope, whose mirror follows the table and holds nothing forgotten."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import consolidation as dream
from consolidation.api import quiet
from consolidation.api.agent.live_memory import LiveMemory
from consolidation.api.editing.edits import delete_note
from consolidation.errors import DreamError
from consolidation.memory import load_memory
from consolidation.memory.table.mirror import row_file, row_text
from consolidation.tally import Tally
from tests.support.application import NEW, STALE, note_texts, note_with

OWNERS = ["../x", "o'brien", "%2E.%2Fx", "", "a\nb", "{name}", "*", "x" * 300]


def holders(folder, word):
    return [file for file in folder.rglob("*") if file.is_file() and word in file.read_bytes()]


@given(st.text())
@example("---\nname: x\n---\n\n<!-- dream:page <!--\u2060 dream:\r\n")
def test_a_text_passes_through_its_file_unchanged(text):
    assert row_text(row_file("note-1.md", text, "2026-03-01")) == text


def test_an_owner_stays_data_in_sql_and_in_paths(app, tmp_path):
    app.create()
    for number, owner in enumerate([*OWNERS, None]):
        app.insert(f"The locker is number {number}.", owner)

    scopes = {scope.name: scope for scope in app.config.scopes}

    for number, owner in enumerate(OWNERS):
        scope = app.config.scope(f"customer/{owner}")
        assert scope == scopes[scope.name]
        assert note_texts(scope) == [f"The locker is number {number}."]
        assert scope.transcripts[0].resolve().parent == tmp_path / "chats"
    assert len({scope.transcripts for scope in scopes.values()}) == len(scopes) == len(OWNERS)

    for owner in OWNERS[1:]:
        dream.delete_scope(app.scope(owner).name, app.config)
    assert [row[1] for row in app.rows] == ["../x", None]
    assert [scope.name for scope in app.config.scopes] == ["customer/../x"]
    assert not list((tmp_path / "chats").glob("*"))
    assert len(holders(tmp_path / "state", b"locker")) == 1


def test_names_of_tables_and_columns_stay_data(app):
    app.sql('CREATE TABLE "my; notes" ("order" INTEGER PRIMARY KEY, "The ""text"" %" TEXT)')
    app.sql('INSERT INTO "my; notes" VALUES (1, :text)', text="Tea is at four.")
    app.configure(name="my; notes", id="order", text='The "text" %', owner=None, date=None)
    scope = app.config.scope("customer")

    (retired,) = delete_note(scope, "note-1.md").done
    assert app.sql('SELECT * FROM "my; notes"') == []
    dream.undo(scope, [retired.id])
    assert app.sql('SELECT * FROM "my; notes"') == [(1, "Tea is at four.")]


def test_a_night_is_quiet_until_one_of_the_owners_rows_changes(sqlite):
    sqlite.create()
    for text in ("Ann lives in Leeds.", "Ann has a cat.", "Ann drinks tea."):
        sqlite.insert(text)
    scope = sqlite.scope().with_options(apply="safe")
    for _ in range(2):  # The first night's own writes wake the second.
        dream.run(scope)
    assert "Leeds" in dream.context(scope).text

    sqlite.insert("Bo has a dog.", "bo")
    assert quiet.was_quiet(scope, dream.run(scope).run)

    sqlite.sql("UPDATE memo SET body = 'Ann lives in York.' WHERE memo_id = 1")
    sqlite.sql("DELETE FROM memo WHERE memo_id = 2")
    assert not quiet.was_quiet(scope, dream.run(scope).run)
    assert sorted(claim.text for claim in load_memory(scope).claims.values()) == [
        "Ann drinks tea.",
        "Ann lives in York.",
    ]
    assert "Leeds" not in dream.context(scope).text
    dream.run(scope)
    assert "York" in dream.context(scope).text and not holders(scope.memory, b"Leeds")


def test_rows_that_cannot_be_notes_are_reported_and_marks_make_no_page(sqlite):
    sqlite.sql("CREATE TABLE memo (memo_id, who, body, made)")
    sqlite.configure()
    quoted = "Pages start like this.\n\n<!-- dream:page 1 -->"
    for id_, text in ((1, "One."), (1, "Two."), (None, "Three."), (2, b"\xff"), (3, quoted)):
        sqlite.insert(text, 7, memo_id=id_)

    memory = load_memory(sqlite.config.scope("customer/7"), tally := Tally())

    assert [note.id for note in memory.notes] == ["note-3.md"]
    assert [problem.path for problem in tally.problems] == ["row 1", "row null", "row 2"]


def test_forgetting_reaches_the_rows_the_mirror_and_the_saved_rows(sqlite, tmp_path):
    app = sqlite
    app.create()
    app.insert("Ann has a quokka.")
    app.insert("Ann drinks tea. The quokka does not.")
    app.insert("The quokka is called Sam.")
    app.insert("Ann lives in Leeds.", tag="near the quokka")
    app.insert("Bo has a dog.", "bo")
    scope = app.scope()
    delete_note(scope, note_with(scope, "Sam").id)
    (retired,) = delete_note(scope, note_with(scope, "Leeds").id).done
    dream.run(scope.with_options(apply="safe"))

    dream.forget(scope, dream.plan_forgetting(scope, text="quokka"))

    assert app.texts == ["Ann drinks tea.", "Bo has a dog."]
    assert holders(tmp_path, b"quokka") == []
    dream.undo(scope, [retired.id])
    assert app.rows[1][0] == 4 and "quokka" not in str(app.rows)

    dream.forget(scope, dream.plan_forgetting(scope, everything=True))
    assert app.texts == ["Bo has a dog."] and holders(tmp_path, b"Leeds") == []


def test_commands_work_on_a_sqlite_file_beside_the_settings(sqlite, dream, monkeypatch):
    sqlite.create(url="sqlite:///app.db")
    sqlite.insert(STALE, "o'brien")
    _, change = sqlite.correction("o'brien")
    monkeypatch.setenv("DREAM_CONFIG", str(sqlite.file))

    assert dream("apply", change.id, "--scope", "customer/o'brien").status == 0
    assert NEW in sqlite.texts[0]

    (sqlite.file.parent / "app.db").unlink()
    failed = dream("run", "--scope", "customer/o'brien")
    assert failed.status == 1 and "app.db is no file" in failed.err
    assert not (sqlite.file.parent / "app.db").exists()


def test_a_wrong_column_is_named(app):
    app.create(text="bodie")
    with pytest.raises(DreamError, match=r"'memo'.*bodie"):
        app.scope()


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:hunter2@/app?host={nowhere}",
        "postgresql://ann@/app?host={nowhere}&password=hunter2",
        "postgresql://ann:x@hunter2@/app?host={nowhere}",
        "ann:hunter2",
    ],
)
def test_no_message_holds_the_password(sqlite, tmp_path, url):
    sqlite.configure(url=url.format(nowhere=tmp_path))
    with pytest.raises(DreamError) as raised:
        sqlite.scope()
    assert "'memo'" in str(raised.value)
    assert "hunter2" not in f"{raised.value} {sqlite.config!r}"


def test_search_and_the_memory_tool_see_the_rows_as_they_are_now(sqlite):
    sqlite.create()
    sqlite.insert("Ann drinks tea.")
    scope = sqlite.scope()
    assert LiveMemory(scope).files() == ["note-1.md"]
    assert dream.search_memory(scope, "tea", layer="notes")

    sqlite.sql("DELETE FROM memo")

    assert dream.search_memory(scope, "tea", layer="notes") == []
