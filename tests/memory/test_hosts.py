"""Each host's folder is recognised, and only what is ours to write is written."""

from dataclasses import replace

import pytest

import consolidation
from consolidation.errors import ConflictError
from consolidation.memory import load_memory
from consolidation.memory.folder import fingerprint
from consolidation.memory.hosts.layout import layout_of
from consolidation.night_context import NightContext
from consolidation.stages.check.removals import cuts
from consolidation.tally import Tally
from tests.support.files import lay, snapshot, user, write_session
from tests.support.project import MOVED, about
from tests.support.repository import Repo, with_projects

DAILY = "memory/2026-01-05.md"
STALE = "Late fees are computed in `src/billing/fees.py`."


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
        f"- café – open\n- {STALE} <!-- importance: 3 -->\n",
    ],
)
def test_an_edit_changes_only_its_own_bytes(scope, saved):
    before = saved.encode()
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


def test_gemini_s_folder_has_an_index_of_any_length_and_its_skills_are_no_notes(scope, home):
    folder = home / ".gemini/tmp/shop/memory"
    lay(folder, dict.fromkeys(["MEMORY.md", "fees.md", "skills/ship/SKILL.md"], "A fact.\n"))
    memory = load_memory(replace(scope, memory=folder))
    assert (memory.layout.index, memory.layout.max_lines) == ("MEMORY.md", None)
    assert list(memory.documents) == ["MEMORY.md", "fees.md"]


def test_cursor_s_rules_are_corrected_on_review_and_nothing_is_added_beside_them(scope):
    rule = f"---\ndescription: Fees\nglobs: *.py,*.ts\nalwaysApply: false\n---\n\n- {STALE}\n"
    lay(scope.memory, {"fees.mdc": rule})
    write_session(scope, "s", user(MOVED), user("From now on, always run the linter first."))
    report = consolidation.run(scope.with_options(meaning=False, apply="all"))
    assert [(change.kind, change.status) for change in report.changes] == [("rewrite", "proposed")]
    consolidation.apply_all(scope)
    assert snapshot(scope.memory) == {"fees.mdc": rule.replace("billing", "payments").encode()}


def test_hermes_s_entries_are_corrected_and_merged_and_get_no_list(scope):
    entries = ["The printer is called juniper.", STALE, "The printer is called juniper."]
    lay(scope.memory, {"MEMORY.md": "\n§\n".join(entries)})
    write_session(scope, "s", user(MOVED), user("From now on, always run the linter first."))
    consolidation.run(scope.with_options(meaning=False, apply="all"))
    assert [path.name for path in scope.memory.glob("*.md")] == ["MEMORY.md"]
    left = (scope.memory / "MEMORY.md").read_text(encoding="utf-8").split("\n§\n")
    assert left == [entries[0], STALE.replace("billing", "payments")]


@pytest.mark.parametrize("gone", ["a", "b", "c", "d", "ab", "ad", "bc", "bcd", "abc", "abcd"])
def test_removing_text_leaves_entries_that_hermes_can_split(gone):
    text = "a\n§\nb\nc\n§\nd"
    spans = cuts(text, [(text.index(line), text.index(line) + 1) for line in gone])
    for start, end in reversed(spans):
        text = text[:start] + text[end:]
    entries = ("\n".join(line for line in e if line not in gone) for e in ("a", "bc", "d"))
    assert text == "\n§\n".join(filter(None, entries))


def instructions(scope):
    memory = load_memory(scope)
    return {(scope.root / note.path).resolve() for note in memory.notes if note.instruction}


def test_a_scope_reads_what_its_agents_load_now(scope, tmp_path, home):
    repo = Repo(tmp_path / "work" / "shop")
    tracked = ["api/CLAUDE.md", "docs/a.md", ".cursor/rules/a.mdc", ".github/a.instructions.md"]
    imports = {"CLAUDE.md": "@docs/a.md\n@../outside.md\n\n- @../../memory/own.md\n"}
    repo.commit(dict.fromkeys([*tracked, "README.md"], STALE) | imports)
    repo.git("worktree", "add", "-q", tmp_path / "side")
    untracked = ["api/AGENTS.override.md", ".claude/agent-memory-local/qa/MEMORY.md"]
    repo.write(dict.fromkeys(untracked, STALE))
    shared = [tmp_path / "work/CLAUDE.md", home / ".claude/rules/a.md", home / "style.md"]
    others = ["work/outside.md", "memory/own.md", "home/.codex/AGENTS.md"]
    lay(tmp_path, dict.fromkeys([*shared, *others], STALE))
    lay(home, {".claude/CLAUDE.md": "@~/style.md\n"})
    scope = with_projects(scope, repo.folder, tmp_path / "side")
    own = {repo.folder / path for path in (*tracked, *untracked)}
    assert instructions(scope) == own
    seen = fingerprint(scope)
    repo.commit({"web/AGENTS.md": STALE})
    assert fingerprint(scope) != seen
    claudes = replace(scope, transcripts=(home / ".claude/projects/shop",))
    assert instructions(claudes) == {*own, repo.folder / "web/AGENTS.md", *shared}


def test_the_cached_listing_of_a_large_tree_follows_each_commit(scope, tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"api/AGENTS.md": STALE} | {f"data/{n}.csv": "1\n" for n in range(1_000)})
    scope = with_projects(scope, repo.folder)
    scope.make_state()
    assert instructions(scope) == {repo.folder / "api/AGENTS.md"}
    assert any(b"api/AGENTS.md" in file.read_bytes() for file in scope.cache.iterdir())
    repo.move("api/AGENTS.md", "web/AGENTS.md")
    assert instructions(scope) == {repo.folder / "web/AGENTS.md"}


def test_a_checkout_corrects_no_file_that_projects_share(scope, tmp_path, home):
    repo = Repo(tmp_path / "work" / "shop")
    repo.commit({"src/billing/fees.py": "RATE = 2\n", "AGENTS.md": "See `src/billing/fees.py`.\n"})
    shared = [home / ".claude/CLAUDE.md", tmp_path / "work/CLAUDE.md"]
    lay(tmp_path, dict.fromkeys(shared, STALE))
    repo.move("src/billing/fees.py", "src/payments/fees.py")
    (sessions := home / ".claude/projects/shop").mkdir(parents=True)
    scope = with_projects(replace(scope, transcripts=(sessions,)), repo.folder)
    report = consolidation.run(scope)
    doubts = [change.notes for change in report.changes if change.kind in ("rewrite", "flag")]
    assert doubts == [("../work/shop/AGENTS.md",)]
    assert ["share this file" in refusal["cause"] for refusal in report.refused] == [True, True]


def test_discovered_files_are_no_evidence_and_shared_ones_get_no_copy_or_page(scope, tmp_path):
    repo = Repo(tmp_path / "mono")
    own = {"shop/AGENTS.md": f"@docs/a.md\n\n{STALE}\n", "shop/docs/a.md": "Use tabs.\n"}
    repo.commit({"AGENTS.md": STALE, "shop/src/billing/fees.py": "RATE = 2\n", **own})
    repo.move("shop/src/billing/fees.py", "shop/src/payments/fees.py")
    scope = with_projects(scope, repo.folder / "shop")
    assert [c.notes for c in consolidation.run(scope).changes] == [("../mono/shop/AGENTS.md",)]
    assert not NightContext(scope, "run").inspector.checkout.is_evidence("docs/a.md")
    assert {note.path for note in load_memory(scope).named("AGENTS.md")} == {
        "../mono/shop/AGENTS.md"
    }


def test_a_correction_that_would_overfill_hermes_s_file_is_a_flag(scope):
    lay(scope.memory, {"USER.md": f"{STALE}\n§\n".ljust(1_375, "x")})
    write_session(scope, "s", user(MOVED))
    report = consolidation.run(scope.with_options(meaning=False))
    assert [c.kind for c in report.changes if c.kind != "page"] == ["flag"]
