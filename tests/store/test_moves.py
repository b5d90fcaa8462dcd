"""A scope keeps its store through a move, never gets another's, and can be removed."""

import re
import shlex
import shutil
from dataclasses import replace

import pytest

import consolidation
from consolidation import DreamError, Recorder
from consolidation.api.scopes import create_scope, delete_scope
from consolidation.config import load_config
from consolidation.store import erasing
from consolidation.store.database import open_store
from tests.support.application import Application
from tests.support.customers import Customers
from tests.support.files import snapshot, write_note
from tests.support.project import configure


def mark(scope):
    with open_store(scope) as db:
        erasing.forget_text(db, "Jane Doe")


def is_marked(scope):
    with open_store(scope) as db:
        return bool(erasing.text_filter(db))


def moved(scope):
    return replace(scope, memory=scope.memory.rename(scope.memory.with_name("notes")))


def test_a_configured_scope_keeps_its_store_and_recordings(project, home):
    configure(project, home)
    mark(before := load_config().scope())
    recording = Recorder(before, "chat").record([{"role": "user", "content": "Hello."}])
    configure(moved(project), home)
    assert is_marked(after := load_config().scope())
    assert (after.recordings / recording.name).exists()
    assert not before.state.exists()


def test_a_project_that_moves_with_its_config_keeps_its_store(home):
    (home / "a" / "logs").mkdir(parents=True)
    (home / "a" / "AGENTS.md").write_text("- Use pnpm for installs.\n")
    (home / "a" / "dream.toml").write_text("meaning = false\n[scopes.s]\nmemory = 'AGENTS.md'")
    consolidation.run(scope := load_config(home / "a" / "dream.toml").scope())
    mark(scope)
    assert is_marked(load_config((home / "a").rename(home / "b") / "dream.toml").scope())


@pytest.mark.parametrize("has_marker", [True, False])
def test_an_unproved_move_stops_and_names_the_command(project, dream, has_marker):
    consolidation.run(project)
    mark(project)
    if not has_marker:
        (project.state / "scope.json").unlink()
    after = replace(moved(project), transcripts=())
    stopped = dream("run", "--memory", after.memory)
    assert stopped.status == 1
    assert f"dream remove {project.key}" in dream("doctor").out
    assert dream(*shlex.split(re.search("run: dream (.*)", stopped.err)[1])).status == 0
    assert is_marked(after)
    assert "orphan" not in dream("doctor").out


def test_another_memory_under_the_same_name_gets_no_store_unasked(project, home, dream):
    configure(project, home)
    mark(load_config().scope())
    configure(replace(project, memory=home), home)
    assert "dream reconnect --new --scope shop" in dream("changes").err
    assert dream("reconnect", "--new").status == 0
    assert (is_marked(load_config().scope()), is_marked(project)) == (False, True)


def test_a_customer_never_gets_the_store_of_one_who_left(tmp_path):
    customers = Customers(tmp_path)
    ann, bob = customers.empty("ann"), customers.empty("bob")
    for scope in (ann, bob):
        write_note(scope, "welcome", "Greet the customer by name.")
    consolidation.run(ann)
    mark(ann)
    shutil.rmtree(ann.memory)
    assert not is_marked(bob)


def test_remove_deletes_the_state_and_no_note(project, dream):
    mark(project)
    before = snapshot(project.memory)
    assert dream("remove", "--memory", project.memory).status == 1
    assert dream("remove", "..", "--yes").status == 2
    assert is_marked(project)
    assert dream("remove", "--memory", project.memory, "--yes").status == 0
    assert (snapshot(project.state.parent), snapshot(project.memory)) == ({}, before)
    mark(project)
    assert dream("remove", project.key, "--yes").status == 0
    assert not project.state.exists()


def test_a_service_creates_a_customer_and_deletes_all_that_is_theirs(home):
    (home / "dream.toml").write_text(
        "[scopes.c]\nmemory = 'data/{name}/notes'\ntranscripts = ['data/{name}/chats', 'shared']"
    )
    (home / "shared").mkdir()
    create_scope("c/bob")
    before = snapshot(home)
    ann = create_scope("c/ann@x.json")
    write_note(ann, "tea", "Ann drinks tea.")
    Recorder(ann).record([{"role": "user", "content": "Hello."}])
    assert create_scope("c/ann@x.json") == load_config().scope("c/ann@x.json") == ann
    delete_scope("c/ann@x.json")
    delete_scope("c/ann@x.json")
    assert (snapshot(home), snapshot(ann.state.parent)) == (before, {})
    for name in ("c", "c/", "c/..", "c/a/b", "c/a\0", "c/{name}", "d/ann"):
        for function in (create_scope, delete_scope):
            with pytest.raises(DreamError):
                function(name)
    assert snapshot(home) == before


@pytest.mark.parametrize("renamed", [True, False])
def test_a_table_that_moves_with_its_config_keeps_each_owner_s_store(home, renamed):
    (old := home / "a").mkdir()
    app = Application(old, f"sqlite:///{old / 'app.db'}")
    app.create(url="sqlite:///app.db")
    for owner in ("ann", "bob"):
        app.insert("Greet the customer by name.", owner)
    consolidation.notes(ann := app.scope("ann"))
    mark(ann)
    if renamed:
        old.rename(home / "b")
    else:
        shutil.copytree(old, home / "b")
        shutil.rmtree(old)
    config = load_config(home / "b" / "dream.toml")
    assert not is_marked(config.scope("customer/bob"))
    after = config.scope("customer/ann")
    if not renamed:
        with pytest.raises(DreamError, match=f"dream reconnect {ann.key} --scope customer/ann"):
            consolidation.run(after)
        consolidation.reconnect(after, ann.key)
    assert is_marked(after)
    assert [note.text for note in consolidation.notes(after)] == ["Greet the customer by name."]
    assert not ann.state.exists()
