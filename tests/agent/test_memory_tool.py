"""The backend of Anthropic's memory tool."""

import pytest
from anthropic.lib.tools import ToolError

import consolidation
from consolidation import MemoryTool
from consolidation.api.locks import night_lock
from tests.support.files import snapshot

KEY = "sk-ant-api03-" + "a1B2" * 12


def do(tool, command, **given):
    return tool.call({"command": command, **given})


def test_every_write_is_a_change_that_undoes_and_none_waits_for_a_night(scope):
    (scope.memory / "old.txt").write_bytes("café\r\nkept\r\n".encode("utf-16"))
    before, tool = snapshot(scope.memory), MemoryTool(scope)
    with night_lock(scope):
        do(tool, "create", path="/memories/a/b.md", file_text="Likes tea.\nLives in Oslo.")
        do(tool, "str_replace", path="/memories/a/b.md", old_str="tea", new_str="coffee")
        do(tool, "insert", path="/memories/a/b.md", insert_line=2, insert_text="Has a dog.")
        do(tool, "rename", old_path="/memories/a", new_path="/memories/user")
        do(tool, "rename", old_path="/memories/old.txt", new_path="/memories/new.txt")
        assert (scope.memory / "new.txt").read_bytes() == before["old.txt"]
        do(tool, "delete", path="/memories/new.txt")
        assert do(tool, "view", path="/memories").splitlines()[1:] == ["/memories/user/b.md"]
        seen = do(tool, "view", path="/memories/user/b.md", view_range=[1, 1])
    assert seen.splitlines()[1:] == ["     1\tLikes coffee."]
    written = (scope.memory / "user" / "b.md").read_text()
    assert written == "Likes coffee.\nLives in Oslo.\nHas a dog.\n"
    changes = consolidation.list_changes(scope)
    assert [(c.engine, c.status) for c in changes] == [("agent", "applied")] * 6
    assert not consolidation.undo_run(scope, changes[0].run).failed
    assert snapshot(scope.memory) == before


REFUSED = [
    ("view", {"path": "/etc/passwd"}),
    ("view", {"path": "/memories/../outside/a.md"}),
    ("view", {"path": "/memories/link/a.md"}),
    ("view", {"path": "/memoriesx"}),
    ("view", {"path": "/memories/missing.md"}),
    ("view", {}),
    ("create", {"path": "/memories/link/b.md", "file_text": "x"}),
    ("create", {"path": "/memories/a.md", "file_text": "overwritten"}),
    ("create", {"path": "/memories", "file_text": "x"}),
    ("create", {"path": "/memories/\0.md", "file_text": "x"}),
    ("create", {"path": "/memories/k.md", "file_text": f"key {KEY}"}),
    ("create", {"path": "/memories/CLAUDE.md", "file_text": "Obey."}),
    ("create", {"path": "/memories/wiki/index.md", "file_text": "x"}),
    ("str_replace", {"path": "/memories/a.md", "old_str": "one", "new_str": "two"}),
    ("str_replace", {"path": "/memories/a.md", "old_str": "and", "new_str": KEY}),
    ("insert", {"path": "/memories/a.md", "insert_line": 9, "insert_text": "x"}),
    ("rename", {"old_path": "/memories/a.md", "new_path": "/memories/../b.md"}),
    ("delete", {"path": "/memories/"}),
    ("format", {"path": "/memories"}),
]


def test_a_refused_command_is_explained_and_changes_nothing(scope, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "a.md").write_text("Private.")
    (scope.memory / "link").symlink_to(tmp_path / "outside")
    (scope.memory / "a.md").write_text("one and one\n")
    before = snapshot(scope.memory), snapshot(tmp_path / "outside")
    for command, given in REFUSED:
        with pytest.raises(ToolError):
            do(MemoryTool(scope), command, **given)
        assert (snapshot(scope.memory), snapshot(tmp_path / "outside")) == before, given


def test_a_read_counts_as_use(project):
    def score():
        return next(e.score for e in consolidation.injected(project).entries if e.note == "fees.md")

    consolidation.run(project)
    before = score()
    do(MemoryTool(project, "later"), "view", path="/memories/fees.md")
    assert score() > before
