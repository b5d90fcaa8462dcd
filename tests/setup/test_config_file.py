"""`dream init` writes a commented file, and a rerun only ever adds to it."""

import re
import tomllib

import pytest

from consolidation.config import default_path, load_config
from consolidation.config.settings import Settings
from tests.support.files import snapshot
from tests.support.transcripts import save


@pytest.fixture
def shop(machine):
    machine.claude(folder := machine.repository("shop"), notes=True)
    return folder


def test_init_shows_what_it_found_and_the_next_command(shop, dream, monkeypatch):
    out = dream("init").out
    assert "1 Claude Code session" in out
    assert "~/shop" in out
    assert out.endswith("dream run --scope shop\n")
    monkeypatch.chdir(shop)
    assert dream("init").out.endswith("dream run\n")


def test_with_nothing_found_the_file_is_a_template_whose_examples_are_valid(dream):
    assert "No agent's notes were found in ~/.claude" in dream("init").out
    examples = re.findall(r"(?m)^# (\w+ = .*|\[scopes.*)", default_path().read_text())
    assert list(Settings.model_validate(tomllib.loads("\n".join(examples))).scopes) == ["my-agent"]


def test_a_dry_run_writes_nothing(shop, dream, tmp_path):
    before = snapshot(tmp_path)
    assert dream("init", "--dry-run", "--json").json["scopes"][0]["name"] == "shop"
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_rerun_keeps_every_edit_and_adds_what_is_new(shop, machine, dream, start, line_end):
    dream("init")
    file = default_path()
    edited = file.read_text().replace("[scopes.shop]", "[scopes.mine]  # Renamed.\nbudget   = 900")
    file.write_bytes((start + edited.replace("\n", line_end)).encode())
    file.chmod(0o600)
    before = file.read_bytes()
    assert (dream("init", "--json").json["written"], file.read_bytes()) == (False, before)

    tree = machine.worktree(shop, "fix")
    folder = machine.claude(tree)
    machine.codex(shop, "t1")
    machine.claude(machine.repository("blog"), notes=True)
    outcomes = {each["name"]: each["outcome"] for each in dream("init", "--json").json["scopes"]}
    assert outcomes == {"mine": "extended", "blog": "new"}
    mine = load_config().scope("mine")
    assert (mine.options.budget, mine.projects) == (900, (shop, tree))
    assert mine.options.own_sessions_only
    assert folder in mine.transcripts
    lost = set(before.splitlines(True)) - set(file.read_bytes().splitlines(True))
    assert {line.split()[0] for line in lost} == {b"transcripts", b"projects"}
    assert file.stat().st_mode & 0o777 == 0o600


def test_what_the_user_removed_stays_removed(shop, machine, dream):
    (shop / "CLAUDE.md").write_text("Be brief.\n")
    machine.claude(machine.repository("zoo"), notes=True)
    dream("init")
    file = default_path()
    kept = re.sub(r"(?m)^instructions = .*\n", "", file.read_text().partition("[scopes.zoo]")[0])
    file.write_text(kept)
    assert "removed by you" in dream("init").out
    assert file.read_text() == kept
    file.unlink()
    dream("init")
    assert [scope.name for scope in load_config().scopes] == ["shop", "zoo"]


def test_a_project_that_the_user_gave_another_memory_keeps_it(shop, dream):
    save(default_path(), b'[scopes.own]\nmemory = "~/notes"\nprojects = ["~/shop"]')
    assert "own keeps its memory, ~/notes" in dream("init").out
    (scope,) = load_config().scopes
    assert (scope.memory.name, len(scope.transcripts)) == ("notes", 1)


@pytest.mark.parametrize("text", [b"engine = ", b"enigne = 'x'", b"scopes = {a = {memory = 'm'}}"])
def test_a_file_that_cannot_be_added_to_is_left_as_it_is(shop, dream, text):
    save(default_path(), text)
    done = dream("init")
    assert (done.status, default_path().read_bytes()) == (2, text)
    assert str(default_path()) in done.err


def test_the_file_goes_where_dream_config_says_and_a_link_stays_a_link(shop, dream, monkeypatch):
    real, link = save(shop / "dotfiles/dream.toml", b""), shop / "link.toml"
    link.symlink_to(real)
    monkeypatch.setenv("DREAM_CONFIG", str(link))
    dream("init")
    assert link.is_symlink()
    assert "[scopes.shop]" in real.read_text()


def test_a_nearer_file_that_hides_the_new_one_is_pointed_out(shop, home, dream):
    nearer = save(home / "dream.toml", b"budget = 500\n")
    assert "commands read ~/dream.toml instead" in dream("init").out
    assert nearer.read_bytes() == b"budget = 500\n"


def test_odd_characters_in_a_path_survive_the_file(machine, dream):
    odd = machine.repository('ça "va" [1] #\\x', "AGENTS.md")
    machine.codex(odd, "t1")
    dream("init")
    assert load_config().scopes[0].memory == odd / "AGENTS.md"
