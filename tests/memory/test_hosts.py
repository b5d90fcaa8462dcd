"""Each host's folder is recognised, and only what is ours to write is written."""

from dataclasses import replace

import pytest

import consolidation
from consolidation.errors import ConflictError
from consolidation.memory import load_memory
from consolidation.memory.layout import layout_of
from consolidation.tally import Tally
from tests.support.files import snapshot, user, write_session
from tests.support.project import MOVED, about

DAILY = "memory/2026-01-05.md"
STALE = "Late fees are computed in `src/billing/fees.py`."


def lay(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text if isinstance(text, bytes) else text.encode())


@pytest.mark.parametrize(
    ("files", "host", "read"),
    [
        (["MEMORY.md", "a.md", "logs/day.md"], "claude-code", ["MEMORY.md", "a.md"]),
        (["SOUL.md", DAILY, "app/x.md"], "openclaw", ["SOUL.md", DAILY]),
        (["activeContext.md", "progress.md"], "cline", ["activeContext.md", "progress.md"]),
        ([".git/HEAD", "system/human.md"], "letta", ["system/human.md"]),
        (["a/b/c.txt", "d.MD", "e.py"], "folder", ["a/b/c.txt", "d.MD"]),
    ],
)
def test_a_host_is_known_by_its_files(scope, files, host, read):
    lay(scope.memory, dict.fromkeys(files, "A fact.\n"))
    memory = load_memory(scope)
    assert (memory.layout.host, list(memory.documents)) == (host, read)


def test_a_link_that_leads_out_is_neither_read_nor_written(scope, tmp_path):
    lay(tmp_path, {"outside/secret.md": "Private.\n"})
    (scope.memory / "out").symlink_to(tmp_path / "outside")
    (scope.memory / "a.md").symlink_to(tmp_path / "outside" / "secret.md")
    tally = Tally()
    assert load_memory(scope, tally).notes == ()
    assert {problem.path for problem in tally.problems} == {"out", "a.md"}
    for path in ("a.md", "out/new.md", "../outside/secret.md"):
        with pytest.raises(ConflictError, match="leads out"):
            layout_of(scope).target(path)


@pytest.mark.parametrize(
    "saved",
    [
        f"---\nname: fees\nodd: [1,\ndescription: a: b\n---\n<!-- mine -->\n{STALE}\n```\nx  \n```",
        f"\ufeff---\r\nname: fees\r\n---\r\n{STALE}\r\nMixed\n",
        f"- caf\udce9 \udc96 open\n- {STALE} <!-- importance: 3 -->\n",
    ],
)
def test_an_edit_changes_only_its_own_bytes(scope, saved):
    before = saved.encode("utf-8", "surrogateescape")
    lay(scope.memory, {"fees.md": before})
    write_session(scope, "s", user(MOVED))
    scope = scope.with_options(meaning=False)
    change = about(consolidation.run(scope).changes, "fees.md")
    consolidation.apply(scope, [change.id])
    assert (scope.memory / "fees.md").read_bytes() == before.replace(b"/billing/", b"/payments/")
    consolidation.undo(scope, [change.id])
    assert (scope.memory / "fees.md").read_bytes() == before


def test_an_instruction_file_is_only_rewritten_on_review_and_gets_no_wiki(scope):
    lay(scope.memory, {"CLAUDE.md": f"# Rules\n\n- {STALE}\n- Use tabs.\n", "README.md": "Hi.\n"})
    write_session(scope, "s", user(MOVED), user("From now on, always run the linter first."))
    alone = replace(scope, memory=scope.memory / "CLAUDE.md").with_options(meaning=False)
    before = snapshot(scope.memory)
    report = consolidation.run(alone.with_options(apply="all"))
    assert [(change.kind, change.status) for change in report.changes] == [("rewrite", "proposed")]
    assert snapshot(scope.memory) == before
    consolidation.apply_all(alone)
    moved = before["CLAUDE.md"].replace(b"/billing/", b"/payments/")
    assert snapshot(scope.memory) == before | {"CLAUDE.md": moved}


def test_codex_s_generated_store_is_never_edited(scope):
    lay(
        scope.memory, {"raw_memories.md": f"- {STALE}\n- Other.\n", "MEMORY.md": "- [a](gone.md)\n"}
    )
    write_session(scope, "s", user(MOVED))
    before = snapshot(scope.memory)
    report = consolidation.run(scope.with_options(meaning=False, apply="all"))
    assert [change.kind for change in report.changes] == ["flag"]
    assert snapshot(scope.memory) == before


def test_a_secret_in_a_note_is_reported_and_masked_but_never_edited(scope):
    key = "sk-ant-api03-" + "a1B2" * 12
    lay(scope.memory, {"fees.md": f"---\nname: fees\n---\n{STALE} The key is {key} here.\n"})
    write_session(scope, "s", user(MOVED))
    report = consolidation.run(scope.with_options(meaning=False, apply="all"))
    assert [problem.path for problem in report.problems] == ["fees.md"]
    assert about(report.changes, "fees.md").status == "applied"
    assert key not in str(report.as_json())
    assert [p for p, data in snapshot(scope.memory).items() if key.encode() in (data or b"")] == [
        "fees.md"
    ]
