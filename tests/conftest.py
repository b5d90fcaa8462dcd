"""Every test runs in a temporary home, with no model variables and no telemetry."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.support.project"]

for _name in list(os.environ):
    if _name.startswith(("ANTHROPIC_", "OPENAI_", "CLAUDE_", "CODEX_", "DREAM_", "PREFECT_")):
        del os.environ[_name]
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
os.environ.update(DO_NOT_TRACK="1", HF_HUB_DISABLE_TELEMETRY="1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("DREAM_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("COLUMNS", "120")
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def scope(tmp_path):
    """An empty memory folder with an empty folder of transcripts."""
    from consolidation.scope import Scope

    for name in ("memory", "transcripts"):
        (tmp_path / name).mkdir()
    return Scope(tmp_path / "memory", (tmp_path / "transcripts",))


@pytest.fixture
def with_model():
    """Skips the test if the embedding model cannot be had."""
    from consolidation.search import model

    try:
        model.load()
    except model.NoModelError as error:
        pytest.skip(str(error))


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def dream(capsys):
    """Run the real command line in this process: `dream("changes", "--memory", path).out`."""
    from consolidation.cli import main

    def call(*words):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(word) for word in words])
        return Done(stopped.value.code or 0, *capsys.readouterr())

    return call
