"""Set the demo up in a scratch folder, and run the nightly flow on it with a private server."""

import json
import os
import secrets
import shlex
import shutil
import sys
import tempfile
from dataclasses import dataclass, replace
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import TypeAdapter

from consolidation.config import FILE_NAME, load_config
from consolidation.errors import DreamError, UsageError
from consolidation.evaluation.layout import write_checkout
from consolidation.evaluation.scenario import ScenarioCommit
from consolidation.scope import Scope
from consolidation.serving.children import child
from consolidation.serving.local import local_server

SCOPES: dict[str, dict[str, object]] = {
    "coding": {"projects": ["coding/project"], "budget": 600},
    "game": {"trusted_tools": ["mcp__game__*"]},
}


@dataclass(frozen=True)
class Demo:
    """A copy of the demo, with settings, state and a Prefect server apart from the user's."""

    folder: Path

    @property
    def variables(self) -> dict[str, str]:
        return {
            "DREAM_CONFIG": str(self.folder / FILE_NAME),
            "DREAM_HOME": str(self.folder / "state"),
            "DREAM_PROGRAM": self.program,
        }

    @property
    def program(self) -> str:
        """The command that is `dream` for this demo, from any directory."""
        launcher = self.folder / "dream"
        return shlex.join(
            [str(launcher)] if os.access(launcher, os.X_OK) else ["sh", str(launcher)]
        )

    @property
    def scopes(self) -> list[Scope]:
        scopes = load_config(self.folder / FILE_NAME).scopes
        return [replace(scope, home=self.folder / "state") for scope in scopes]

    def run_flow(self) -> dict[str, Any]:
        """Run the nightly flow, and return its `Summary` as JSON data."""
        home, password = self.folder / "state" / "temporary-prefect", secrets.token_urlsafe()
        home.parent.mkdir(mode=0o700, exist_ok=True)
        with local_server(home, 0, password, lasting=False) as server:
            settings = server.environment | self.variables
            with child("once", [Path.cwd()], settings, home / "flow.log", grace=0) as flow:
                assert flow.stdout
                line = flow.stdout.readline()
        if not line:
            raise DreamError(f"The Prefect flow did not finish. The logs in {home} say why.")
        summary: dict[str, Any] = json.loads(line)
        return summary


def set_up(folder: Path | None, options: dict[str, object]) -> Demo:
    """Copy the data, build its checkout, and write its launcher and its `dream.toml`."""
    given = {key: value for key, value in options.items() if value is not None}
    Scope(Path()).with_options(**given)
    if folder and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder. Name a new one, or leave --folder out.")
    demo = Demo((folder or Path(tempfile.mkdtemp(prefix="dream-demo-"))).resolve())
    with as_file(files("consolidation.data")) as data:
        for source in (data / "demo").rglob("*"):
            target = demo.folder / source.relative_to(data / "demo")
            if source.name == "commits.json":
                commits = TypeAdapter(list[ScenarioCommit]).validate_json(source.read_bytes())
                write_checkout(commits, target.with_name("project"))
            elif source.is_file():  # Contents only: an installed package may be read-only.
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
    scopes = {
        name: {"memory": f"{name}/memory", "transcripts": [f"{name}/transcripts"], **own}
        | {"discover": False}
        for name, own in SCOPES.items()
    }
    settings = given | {"schedule": {"workers": 1}, "scopes": scopes}
    (demo.folder / FILE_NAME).write_text(tomlkit.dumps(settings), encoding="utf-8")
    launcher = demo.folder / "dream"
    launcher.touch(mode=0o700)
    exports = "".join(f"export {k}={shlex.quote(value)}\n" for k, value in demo.variables.items())
    start = f'exec {shlex.quote(sys.executable)} -P -m consolidation "$@"\n'
    launcher.write_bytes(os.fsencode(f"#!/bin/sh\n{exports}{start}"))
    return demo
