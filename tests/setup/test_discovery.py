"""Every run finds what a known project has gained, and never what is another project's."""

import shutil
from pathlib import Path

import pytest

from consolidation.api.agent.live_memory import LiveMemory
from consolidation.config import default_path, load_config
from consolidation.store.database import open_store
from consolidation.store.events import sessions
from tests.support.files import snapshot
from tests.support.transcripts import claude, gemini, save, turn


@pytest.fixture
def shop(machine):
    return machine.repository("shop", "CLAUDE.md")


@pytest.fixture
def read(dream):
    """The sessions that a scope holds after an ingest."""

    def ingest(name="shop", *flags):
        done = dream("ingest", "--scope", name, *flags)
        assert done.status == 0, done.err
        with open_store(load_config().scope(name)) as db:
            return {session.id for session in sessions(db)}

    return ingest


def configure(text):
    save(default_path(), f"meaning = false\n{text}".encode())


def test_a_new_worktree_finds_its_scope_and_a_night_reads_its_sessions(
    shop, machine, dream, monkeypatch
):
    configure("")
    machine.claude(shop, "main", notes=True)
    machine.claude(blog := machine.repository("blog"), "blog", notes=True)
    dream("init")
    written, state = default_path().read_bytes(), load_config().scope("shop").state
    assert dream("run", "--scope", "shop", "--json").json["sessions"] == 1
    machine.claude(tree := machine.worktree(shop, "blog/trees/fix"), "tree")
    machine.codex(tree, "codex")
    for place in (blog, machine.worktree(blog, "shop-blog"), machine.repository("shop/lib")):
        machine.claude(place, f"claude-{place.name}")
        machine.codex(place, f"codex-{place.name}")
    monkeypatch.chdir(tree)
    assert dream("run", "--json").json["sessions"] == 2
    with open_store(scope := load_config().scope()) as db:
        assert {session.id for session in sessions(db)} == {"main", "tree", "codex"}
    assert (scope.state, default_path().read_bytes()) == (state, written)


def test_a_worktree_that_was_found_is_still_read_after_git_removes_it(shop, machine, dream, read):
    machine.claude(shop, "main")
    dream("init")
    machine.claude(tree := machine.worktree(shop, "fix"), "early")
    dream("status")
    machine.claude(tree, "late")
    machine.git(shop, "worktree", "remove", tree)
    machine.codex(deleted := machine.worktree(shop, "deleted"), "codex")
    shutil.rmtree(deleted)
    assert read() == {"main", "early", "late", "codex"}


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ('transcripts = ["{main}"]\nprojects = ["~/shop", "~/blog"]', {"main", "tree"}),
        ('transcripts = ["{main}"]\nprojects = ["~/shop"]\ndiscover = false', {"main"}),
        ('transcripts = ["{main}"]\nprojects = ["~/blog"]', {"main"}),
        ('transcripts = ["{main}"]\nprojects = ["~"]', {"main"}),
        ('transcripts = ["{main}"]', {"main"}),
        ('projects = ["~/shop"]', set()),
    ],
)
def test_a_table_written_by_hand_gains_only_its_own_project_and_agent(
    shop, machine, read, table, expected
):
    main = machine.claude(shop, "main")
    machine.claude(machine.worktree(shop, "fix"), "tree")
    machine.claude(machine.repository("blog"), "blog")
    machine.codex(shop, "codex")
    configure(f'[scopes.shop]\nmemory = "~/shop/CLAUDE.md"\n{table.format(main=main)}')
    assert read() == expected


def test_what_is_removed_named_by_a_flag_or_kept_apart_is_not_read(shop, machine, dream, read):
    main = machine.claude(shop, "main", notes=True)
    removed = machine.claude(machine.worktree(shop, "removed"), "removed")
    dream("init")
    lines = default_path().read_text().splitlines(True)
    default_path().write_text("".join(line for line in lines if removed.name not in line))
    machine.claude(machine.worktree(shop, "apart"), "apart", notes=True)
    machine.claude(machine.worktree(shop, "new"), "new")
    assert read("shop", "--transcripts", main) == {"main"}
    assert read() == {"main", "new"}


def test_notes_that_appear_are_checked_with_the_same_store(shop, machine, dream, monkeypatch):
    configure("")
    (shop / "CLAUDE.md").write_text("---\nmodified: 2020-01-01\n---\n- Run `bin/lint.sh` first.\n")
    folder = machine.claude(shop)
    said = "I moved bin/lint.sh to tools/lint.sh.", "I moved bin/ship.sh to tools/ship.sh."
    save(folder / "s2.jsonl", claude(*(turn("user", s) for s in said), session="s2", cwd=shop))
    dream("init")
    monkeypatch.chdir(shop)
    (first,) = dream("run", "--json").json["changes"]
    state = load_config().scope().state

    memory = folder / "memory"
    note = b"---\nname: ship\nmodified: 2020-01-01\n---\nThe release script is at `bin/ship.sh`.\n"
    save(memory / "ship.md", note)
    save(memory / "MEMORY.md", b"- [Ship](Ship.md) \xe2\x80\x94 releases\n")
    save(memory / "logs/day.md", b"Not a note.\n")
    save(shop / "CLAUDE.local.md", b"- Prefer tabs.\n")
    save(shop / "README.md", b"Not a note.\n")
    before, project = snapshot(memory), snapshot(shop)
    run = dream("run", "--apply", "all", "--json").json
    assert run["problems"] == []
    assert "tools/ship.sh" in (memory / "ship.md").read_text()
    assert "(ship.md)" in (memory / "MEMORY.md").read_text()
    assert snapshot(shop) == project
    listed = dream("notes").out
    assert "Prefer tabs" in listed
    assert "Not a note" not in listed
    assert "releases" in dream("context").out
    assert dream("run", "--json").json["changes"] == []
    assert dream("undo", "--run", run["run"]).status == 0
    assert snapshot(memory) == before

    assert "keeps its memory, ~/shop/CLAUDE.md, and checks ~/.claude/" in dream("init").out
    (scope,) = load_config().scopes
    assert scope.state == state == load_config().scope(memory=memory).state
    assert dream("apply", first["id"]).status == 0
    assert "tools/lint.sh" in (shop / "CLAUDE.md").read_text()
    LiveMemory(scope).save_note("Tea", "The team drinks tea on Fridays.")
    assert (memory / "tea.md").is_file()
    assert dream("forget", "--text", "drinks tea", "--yes").status == 0
    assert not any(b"drinks tea" in file.read_bytes() for file in memory.rglob("*.md"))


def test_a_folder_of_notes_that_two_projects_share_joins_neither(shop, machine, dream, read):
    machine.claude(shop)
    machine.claude(machine.repository("blog", "CLAUDE.md"))
    dream("init")
    save(machine.claude_home / "settings.json", {"autoMemoryDirectory": "~/brain"})
    save(machine.home / "brain/MEMORY.md", b"- Likes tea.\n")
    read()
    assert load_config().scope("shop").folder is None


def test_the_private_notes_of_gemini_are_its_memory(machine, dream):
    site, folder = machine.repository("site"), machine.home / ".gemini/tmp/site"
    save(folder / ".project_root", bytes(site))
    save(folder / "chats/session-1.jsonl", gemini())
    save(folder / "memory/MEMORY.md", b"- Likes tea.\n")
    dream("init")
    assert load_config().scope("site").memory == folder / "memory"


def test_status_mentions_new_projects_and_not_removed_ones(shop, machine, dream):
    machine.claude(shop)
    machine.claude(machine.repository("zoo"), notes=True)
    dream("init")
    default_path().write_text(default_path().read_text().partition("[scopes.zoo]")[0])
    assert "new project" not in dream("status").out
    machine.claude(machine.repository("blog"), notes=True)
    assert "1 new project with no scope yet\n  ~/blog (1 session)" in dream("status").out


def test_a_removed_worktree_is_no_problem_and_a_missing_project_is(shop, machine, dream):
    machine.claude(shop, notes=True)
    tree = machine.worktree(shop, "fix")
    dream("init")
    machine.git(shop, "worktree", "remove", tree)
    assert "missing" not in dream("status").out
    shutil.rmtree(shop)
    assert "missing" in dream("status").out


def test_a_search_opens_only_changed_files_and_a_session_start_opens_none(
    shop, machine, dream, monkeypatch
):
    machine.claude(shop)
    dream("init")
    new = machine.codex(shop, "new")
    opened, real_open = [], Path.open

    def open_and_record(path, *arguments, **options):
        if path.suffix == ".jsonl":
            opened.append(path)
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_and_record)
    assert (dream("hook").status, dream("context").status, opened) == (0, 0, [])
    dream("status")
    assert opened == [new]
