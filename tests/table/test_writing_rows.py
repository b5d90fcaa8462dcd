"""Changes reach the table, and never at the cost of what the application wrote."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

import consolidation as dream
from consolidation.api.agent.live_memory import LiveMemory
from consolidation.api.editing.edits import delete_note, edit_note
from consolidation.changes import disk, write_back
from consolidation.changes.model import Status
from consolidation.errors import ConflictError
from tests.support.application import NEW, OLD, STALE, note_texts, note_with
from tests.support.files import snapshot, user, write_session

TEA = "Ann drinks green tea."


def test_a_night_corrects_merges_and_adds_rows_and_undo_restores_every_column(app):
    app.create()
    twice = "The staging database runs on port 5433 behind the office VPN."
    lines = f"{STALE}\r\n\r\nIt needs a licence key.  \n"
    for text, who in ((lines, "ann"), (twice, "ann"), (twice, "ann"), (None, "ann"), (STALE, "bo")):
        app.insert(text, who, tag=f"of {who}")
    before, scope = app.rows, app.scope().with_options(apply="all")
    wish = "From now on, always answer in British English."
    write_session(scope, "monday", user(f"I moved {OLD} to {NEW}."), user(wish))

    report = dream.run(scope)

    assert {"add", "rewrite", "merge", "inject"} <= {change.kind for change in report.changes}
    corrected, merged, empty, others, added = app.rows
    assert corrected == (*before[0][:2], lines.replace(OLD, NEW), *before[0][3:])
    assert merged in before[1:3] and (empty, others) == tuple(before[3:])
    assert added[1] == "ann" and "British English" in added[2] and "---" not in added[2]
    assert str(added[3]).startswith("2026-03-10 09:00")
    assert "British English" in dream.context(scope).text
    assert dream.run(scope).changes == []

    assert not dream.undo_run(scope, report.run).failed
    assert app.rows == before


@pytest.mark.parametrize("edit", ["body || ' It needs a key.'", "NULL"])
def test_a_row_that_changed_since_it_was_judged_is_a_conflict(app, edit):
    app.create()
    app.insert(STALE)
    scope, change = app.correction()
    app.sql(f"UPDATE memo SET body = {edit}")
    theirs = app.rows

    (failed,) = dream.apply(scope, [change.id]).failed

    assert failed.status is Status.CONFLICT and app.rows == theirs


def test_an_update_that_commits_during_the_write_wins(app, monkeypatch):
    app.create()
    app.insert(STALE)
    scope, change = app.correction()
    connect = write_back.connect
    with app.engine.connect() as theirs, ThreadPoolExecutor() as pool:

        def overtaken(*arguments, **options):
            theirs.execute(sa.text("UPDATE memo SET body = upper(body)"))
            pool.submit(theirs.commit)
            return connect(*arguments, **options)

        monkeypatch.setattr(write_back, "connect", overtaken)
        (failed,) = dream.apply(scope, [change.id]).failed

    assert failed.status is Status.CONFLICT
    assert app.texts == note_texts(scope) == [STALE.upper()]
    assert list(snapshot(scope.memory)) == ["note-1.md"]


def test_other_rows_and_other_columns_may_change_meanwhile(sqlite):
    sqlite.create()
    sqlite.insert(STALE)
    scope, change = sqlite.correction()
    sqlite.insert(TEA)
    sqlite.sql("UPDATE memo SET tag = 'read', made = '2026-03-02'")

    assert not dream.apply(scope, [change.id]).failed
    assert sqlite.rows[0][2:] == (STALE.replace(OLD, NEW), "2026-03-02", "read")


@pytest.mark.parametrize(
    ("database", "key", "id_", "kind", "value"),
    [
        ("sqlite", "TEXT", "../A'b", "BLOB", b"\x00\xff"),
        ("sqlite", "BLOB", b"\xfe\x01", "REAL", 0.1 + 0.2),
        ("sqlite", "INT", 7, "DATETIME", "no date"),
        ("postgres", "UUID", "0b0e8c3e-7b0a-4c55-9d0c-5f1f6f0a1b2c", "JSONB", '{"a": [1, null]}'),
        ("postgres", "BIGINT", 2**40, "FLOAT8[]", "{0.30000000000000004,NULL}"),
    ],
)
def test_ids_and_columns_of_any_type_survive_a_retirement(request, database, key, id_, kind, value):
    app = request.getfixturevalue(database)
    app.create(key, f", extra {kind}, size INTEGER GENERATED ALWAYS AS (length(body)) STORED")
    app.insert(TEA, memo_id=id_, extra=value)
    before, scope = app.rows, app.scope()

    (retired,) = delete_note(scope, note_with(scope, "tea").id).done
    assert app.rows == []
    dream.undo(app.config.scope("customer/ann"), [retired.id])
    assert app.rows == before

    LiveMemory(scope).save_note("Cat", "Ann has a cat.")
    (added,) = (row for row in app.rows if row not in before)
    assert type(added[0]) is type(before[0][0]) and added[2] == "Ann has a cat."


def test_undo_never_overwrites_a_row_that_took_the_id(sqlite):
    sqlite.create()
    sqlite.insert(TEA)
    scope = sqlite.scope()
    (retired,) = delete_note(scope, "note-1.md").done
    sqlite.insert("Bo has a dog.", "bo")

    (failed,) = dream.undo(scope, [retired.id]).failed

    assert failed.status is Status.APPLIED and "memo_id" in failed.remark
    assert sqlite.texts == ["Bo has a dog."] and note_texts(scope) == []


def test_a_required_column_is_named_and_then_filled_from_the_settings(app):
    app.create(more=", rank INTEGER NOT NULL", who="INTEGER", made="BIGINT")
    with pytest.raises(ConflictError, match=r"'rank'.*new_rows"):
        LiveMemory(app.scope("7")).save_note("Tea", TEA)
    assert app.rows == []

    app.configure(new_rows={"rank": 3})
    (change,) = dream.list_changes(app.scope("7"), [Status.CONFLICT])
    dream.apply(app.scope("7"), [change.id])
    ((_, who, body, made, tag, rank),) = app.rows
    assert (who, body, tag, rank) == (7, TEA, "plain", 3) and made > 1_700_000_000

    assert note_texts(app.scope("007")) == []
    with pytest.raises(ConflictError, match="'007'"):
        LiveMemory(app.scope("007")).save_note("Cat", "Bond has a cat.")
    assert len(app.rows) == 1


def test_a_change_of_several_rows_is_written_whole_or_not_at_all(app):
    app.create()
    app.insert("Ann has a quokka.")
    app.insert("The quokka is called Sam.")
    app.sql("CREATE TABLE link (memo INTEGER REFERENCES memo)")
    app.sql("INSERT INTO link VALUES (2)")
    before, scope = app.rows, app.scope()

    with pytest.raises(ConflictError, match=r"(?i)foreign key"):
        dream.forget(scope, dream.plan_forgetting(scope, text="quokka"))

    assert app.rows == before and len(note_texts(scope)) == 2


def test_a_renamed_note_keeps_its_row(sqlite):
    sqlite.create()
    sqlite.insert(TEA, tag="mine")
    before, scope = sqlite.rows, sqlite.scope()

    LiveMemory(scope).move(note_with(scope, "tea").path, "drinks.md")

    assert sqlite.rows == before and note_with(scope, "tea").path == "drinks.md"


class Crash(BaseException):
    pass


def crash(*arguments):
    raise Crash


def commit_and_crash(connection, commit=sa.Connection.commit):
    commit(connection)
    raise Crash


@pytest.mark.parametrize(
    ("step", "stop"),
    [
        ((sa.Connection, "commit"), crash),
        ((sa.Connection, "commit"), commit_and_crash),
        ((disk, "put_in_place"), crash),
    ],
    ids=["before the commit", "after the commit", "before the files"],
)
def test_a_crash_around_the_commit_leaves_each_change_done_once(sqlite, monkeypatch, step, stop):
    sqlite.create()
    sqlite.insert(TEA, tag="mine")
    sqlite.insert("Ann lives in Leeds.")
    before, scope = sqlite.rows, sqlite.scope()
    for act in (
        lambda: LiveMemory(scope).save_note("Cat", "Ann has a cat."),
        lambda: edit_note(scope, "note-2.md", "Ann lives in York."),
        lambda: delete_note(scope, "note-1.md"),
    ):
        with monkeypatch.context() as patched, pytest.raises(Crash):
            patched.setattr(*step, stop)
            act()
        note_texts(scope)  # A reader comes before the recovery.
        dream.reject(scope, [])

    assert sorted(sqlite.texts) == note_texts(scope) == ["Ann has a cat.", "Ann lives in York."]
    applied = dream.list_changes(scope, [Status.APPLIED])
    assert len(dream.undo(scope, [change.id for change in applied]).done) == 3
    assert sqlite.rows == before
