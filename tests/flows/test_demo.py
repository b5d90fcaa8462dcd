import re
import subprocess
from pathlib import Path

import pygit2

from consolidation.serving.demo import set_up
from tests.support.files import snapshot

README = Path(__file__).parents[2] / "README.md"


def test_the_demo_shows_its_corrections_and_commands_that_work_when_pasted(
    dream, tmp_path, home, monkeypatch
):
    """The user's own settings are all unusable, so the demo fails if it reads any of them."""
    for name in ("dream.toml", "prefect.toml", ".prefect/profiles.toml"):
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text("[broken")
    monkeypatch.setenv("PREFECT_PROFILE", "absent")
    folder, untouched = tmp_path / "it's a demo", snapshot(home)
    done = dream("demo", "--folder", folder)

    assert (done.status, done.err) == (0, "")
    assert re.search(r"rewrite +proposed +shrine-location\.md", done.out)
    assert re.search(r"rewrite +proposed +test-factories\.md", done.out)
    assert re.search(r"rewrite +proposed +running-tests\.md", done.out)
    assert done.out.index("rewrite") < done.out.index("wiki/")
    (advertised,) = re.findall(r"```diff\n(.*?)```", README.read_text(), re.DOTALL)
    assert set(advertised.splitlines()) <= set(done.out.splitlines())
    assert "Finished in state" not in done.out
    assert snapshot(home) == untouched and not (tmp_path / "state").exists()

    def paste(verb):
        command = re.search(rf"^  (.* {verb}.*)$", done.out, re.MULTILINE)[1]
        subprocess.run(command, shell=True, check=True, capture_output=True)

    before = snapshot(folder / "game")
    paste("apply --all")
    assert snapshot(folder / "game") != before
    paste("undo --run")
    assert snapshot(folder / "game") == before


def test_the_coding_demo_has_a_clean_checkout_as_its_project(tmp_path):
    demo = set_up(tmp_path / "demo", {})
    project = demo.folder / "coding" / "project"
    assert {s.name: s.projects for s in demo.scopes} == {"coding": (project,), "game": ()}
    repository = pygit2.Repository(project)
    assert (repository.head.shorthand, repository.status()) == ("main", {})
    assert not list(demo.folder.rglob("commits.json"))


def test_the_demos_checkout_lacks_only_the_noted_paths_that_were_moved(tmp_path):
    coding = set_up(tmp_path / "demo", {}).folder / "coding"
    notes = "".join(path.read_text() for path in (coding / "memory").iterdir())
    paths = re.findall(r"`((?:\./)?\w+/[\w./]*)`", notes)
    missing = {path for path in paths if not (coding / "project" / path).exists()}
    assert missing == {"toolshed/utils/fees.py", "tests/factories.py"}
    assert not any("factories" in path.read_text() for path in (coding / "transcripts").iterdir())


def test_the_demo_never_writes_into_a_folder_that_holds_something(dream, home):
    (home / "mine.md").write_text("Mine.")
    done = dream("demo", "--folder", home)
    assert done.status == 2 and "not an empty folder" in done.err
    assert list(snapshot(home)) == ["mine.md"]
