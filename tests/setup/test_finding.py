"""`dream init` pairs each agent's transcripts with the memory that they bear on."""

import hashlib
import json
import shutil
from dataclasses import replace

import pytest
import zstandard

from consolidation.api.ingest import ingest
from consolidation.config import load_config
from consolidation.store.database import open_store
from consolidation.store.events import sessions
from tests.support import agents
from tests.support.files import snapshot
from tests.support.transcripts import gemini, pi, said, save


@pytest.fixture
def found(dream, monkeypatch):
    for name in ("COPILOT_HOME", "CURSOR_CONFIG_DIR", "HERMES_HOME", "CLINE_DIR", "CLINE_DATA_DIR"):
        monkeypatch.delenv(name, raising=False)

    def init():
        done = dream("init")
        assert done.status == 0, done.err
        return {scope.name: scope for scope in load_config().scopes}

    return init


def stored(scope):
    with open_store(scope) as db:
        return {session.id for session in sessions(db)}


def test_worktrees_and_subfolders_feed_the_memory_of_their_repository(machine, found):
    shop = machine.repository("code/my.shop", "CLAUDE.md")
    tree = machine.worktree(shop, "trees/fix")
    (shop / "web").mkdir()
    main = machine.claude(shop, notes=True)
    others = [machine.claude(place) for place in (tree, shop / "web", shop / ".claude/worktrees/x")]
    (scope,) = found().values()
    assert (scope.name, scope.memory) == ("my-shop", main / "memory")
    assert set(scope.transcripts) == {main, *others}
    assert scope.projects == (shop, tree)
    assert scope.options.instructions == (shop / "CLAUDE.md",)


def test_a_deleted_worktree_that_git_still_lists_is_paired(machine, found):
    shop = machine.repository("shop")
    tree = machine.worktree(shop, "shop-fix")
    folders = {machine.claude(shop, notes=True), machine.claude(tree)}
    shutil.rmtree(tree)
    assert set(found()["shop"].transcripts) == folders


def test_a_worktree_with_notes_of_its_own_keeps_them_apart(machine, found):
    shop = machine.repository("shop")
    tree = machine.worktree(shop, "fix")
    machine.claude(shop, notes=True)
    own = machine.claude(tree, notes=True)
    scopes = found()
    assert (scopes["fix"].memory, scopes["fix"].transcripts) == (own / "memory", (own,))
    assert scopes["shop"].projects == (shop,)


def test_a_project_whose_transcripts_expired_is_found_from_its_lossy_name(machine, found):
    (shop := machine.home / "my-code/web_shop").mkdir(parents=True)
    (machine.claude(shop, notes=True) / "s1.jsonl").unlink()
    assert found()["web_shop"].projects == (shop,)


def test_projects_with_one_name_get_a_scope_each(machine, found):
    for place in ("a/shop", "b/shop"):
        machine.claude(machine.repository(place), notes=True)
    assert list(found()) == ["shop", "b-shop"]


def test_commands_need_no_flags_inside_a_project_or_its_worktree(
    machine, found, dream, monkeypatch
):
    shop, blog = machine.repository("shop"), machine.repository("blog")
    tree = machine.worktree(shop, "fix")
    for place, session in ((shop, "s1"), (tree, "s2"), (blog, "s3")):
        machine.claude(place, session, notes=place != tree)
    scopes = found()
    monkeypatch.chdir(tree)
    assert dream("ingest").status == 0
    assert stored(scopes["shop"]) == {"s1", "s2"}


def test_the_hosts_variables_and_settings_move_their_folders(machine, found, monkeypatch):
    machine.claude_home, machine.codex_home = machine.home / "c", machine.home / "x"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "~/c")
    monkeypatch.setenv("CODEX_HOME", str(machine.codex_home))
    shop, blog = machine.repository("shop"), machine.repository("blog", "AGENTS.md")
    machine.claude(shop, notes=True)
    machine.codex(blog, "t1")
    save(shop / ".claude/settings.local.json", {"autoMemoryDirectory": "~/brain"})
    (machine.home / "brain").mkdir()
    memories = {name: scope.memory for name, scope in found().items()}
    assert memories == {"shop": machine.home / "brain", "blog": blog / "AGENTS.md"}


def test_a_codex_project_reads_only_its_own_sessions(machine, found, dream):
    shop, blog = (machine.repository(name, "AGENTS.md") for name in ("shop", "shop-blog"))
    inner = machine.repository("shop/vendor/lib")
    for place, thread in ((shop, "own"), (shop / "web", "sub"), (blog, "blog"), (inner, "lib")):
        packed = machine.codex(place, thread)
        save(packed.with_suffix(".jsonl.zst"), zstandard.compress(packed.read_bytes()))
        packed.unlink()
    scope = found()["shop"]
    machine.codex(machine.worktree(shop, "made-after-init"), "later")
    machine.codex(blog, "later-blog")
    assert dream("ingest", "--scope", "shop", "--json").json["problems"] == []
    assert (scope.memory, stored(scope)) == (shop / "AGENTS.md", {"own", "sub", "later"})


def test_a_codex_session_is_read_once_its_directory_joins_the_projects(machine, found, dream):
    shop = machine.repository("shop", "AGENTS.md")
    machine.codex(shop, "own")
    machine.codex("/old/place", "moved")
    scope, file = found()["shop"], load_config().path
    assert dream("ingest", "--json").json["sessions"] == 1
    file.write_text(file.read_text().replace('["~/shop"]', '["~/shop", "/old/place"]'))
    assert dream("ingest", "--json").json["sessions"] == 1
    assert stored(scope) == {"own", "moved"}


def test_the_generated_store_of_codex_is_never_a_scope(machine, dream):
    store = machine.codex_home / "memories"
    for name in ("memory_summary.md", "MEMORY.md", "AGENTS.md"):
        save(store / name, b"Generated.\n")
    machine.codex(store, "t1")
    report = dream("init", "--json").json
    assert report["scopes"] == []
    assert "generated store" in report["left_out"][0]["reason"]


def test_two_agents_in_one_project_share_one_scope(machine, found):
    shop = machine.repository("shop", "AGENTS.md")
    (shop / "CLAUDE.md").symlink_to("AGENTS.md")
    folder = machine.claude(shop, notes=True)
    machine.codex(shop, "t1")
    (scope,) = found().values()
    assert scope.transcripts == (folder, machine.codex_home / "sessions")
    assert scope.options.instructions == (shop / "AGENTS.md",)
    assert scope.options.own_sessions_only


@pytest.mark.parametrize("moved", [False, True])
def test_openclaw_gemini_and_pi_are_found(machine, found, monkeypatch, moved):
    home = machine.home
    claw, gem, agent = home / ".openclaw", home / ".gemini", home / ".pi/agent"
    if moved:
        claw, gem, agent = home / "o", home / "g/.gemini", home / "p"
        monkeypatch.setenv("OPENCLAW_STATE_DIR", str(claw))
        monkeypatch.setenv("GEMINI_CLI_HOME", str(gem.parent))
        monkeypatch.setenv("PI_CODING_AGENT_DIR", str(agent))
    save(claw / "workspace/MEMORY.md", b"- Likes tea.\n")
    save(home / "desk/SOUL.md", b"Be brief.\n")
    save(claw / "agents/main/sessions/a.jsonl", pi(said("user", "Hi."), cwd=claw / "workspace"))
    save(claw / "agents/work/sessions/b.jsonl", pi(said("user", "Hi."), cwd=home / "desk"))
    site, cli = machine.repository("site", "GEMINI.md"), machine.repository("cli", "AGENTS.md")
    save(gem / "tmp/site/.project_root", bytes(site))
    hashed = gem / "tmp" / hashlib.sha256(bytes(cli)).hexdigest() / "chats"
    for chats in (gem / "tmp/site/chats", hashed):
        save(chats / "session-1.jsonl", gemini())
    save(agent / "sessions/--cli--/c.jsonl", pi(said("user", "Hi."), cwd=cli))
    assert {name: (s.memory, s.transcripts) for name, s in found().items()} == {
        "openclaw": (claw / "workspace", (claw / "agents/main/sessions",)),
        "desk": (home / "desk", (claw / "agents/work/sessions",)),
        "site": (site / "GEMINI.md", (gem / "tmp/site/chats",)),
        "cli": (cli / "AGENTS.md", (agent / "sessions/--cli--", hashed)),
    }


def test_what_is_left_out_is_shown_with_its_reason_and_no_agent_file_changes(machine, dream):
    machine.claude(machine.repository("bare"))
    machine.codex(machine.home / "gone", "t1")
    save(machine.claude_home / "projects/-nowhere/bad.jsonl", b"\xff\x00 not json\n")
    save(machine.claude_home / "settings.json", b"{ broken")
    save(machine.codex_home / "sessions/odd.jsonl", json.dumps({"cwd": "\0"}).encode())
    before = snapshot(machine.claude_home), snapshot(machine.home / "bare")
    done = dream("init")
    assert done.status == 0
    assert "~/bare (1 session): no memory folder or instruction file yet" in done.out
    assert "~/gone (1 session): the directory is gone" in done.out
    assert "-nowhere (1 session): its project's directory is unknown" in done.out
    assert before == (snapshot(machine.claude_home), snapshot(machine.home / "bare"))


def test_every_agent_is_found_and_a_project_gets_only_its_own_sessions(machine, found):
    shop, blog = (machine.repository(name, "AGENTS.md") for name in ("shop", "blog"))
    for agent in agents.IN_PROJECTS:
        agent(machine.home, shop, agent.__name__)
        agent(machine.home, blog, f"other-{agent.__name__}")
    scope = found()["shop"]
    assert ingest(scope.with_options(meaning=False)).problems == []
    assert stored(scope) == {agent.__name__ for agent in agents.IN_PROJECTS}
    ingest(replace(scope, projects=(shop, blog)).with_options(meaning=False))
    assert stored(scope) >= {"other-goose", "other-copilot"}


def test_an_assistants_database_is_paired_with_its_own_memory(machine, found):
    folders = {"openclaw": ".openclaw/workspace", "hermes": ".hermes/memories"}
    databases = {name: getattr(agents, name)(machine.home, "", "s1") for name in folders}
    for folder in folders.values():
        save(machine.home / folder / "MEMORY.md", b"- Staging listens on port 8081.\n")
    assert {name: (scope.memory, scope.transcripts) for name, scope in found().items()} == {
        name: (machine.home / folder, (databases[name],)) for name, folder in folders.items()
    }
