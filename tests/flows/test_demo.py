import re
import subprocess
from pathlib import Path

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


def test_the_demo_never_writes_into_a_folder_that_holds_something(dream, home):
    (home / "mine.md").write_text("Mine.")
    done = dream("demo", "--folder", home)
    assert done.status == 2 and "not an empty folder" in done.err
    assert list(snapshot(home)) == ["mine.md"]
