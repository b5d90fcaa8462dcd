import plistlib
import shlex
import sys

import pytest

from tests.support.served import sharing_the_server

pytestmark = sharing_the_server  # That worker has imported Prefect already.


@pytest.fixture
def config(tmp_path, monkeypatch):
    path = tmp_path / '100% "mine"' / "dream.toml"
    path.parent.mkdir()
    path.write_text('[scopes.one]\nmemory = "memory"\n')
    monkeypatch.setenv("DREAM_CONFIG", str(path))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    return path


def test_a_systemd_unit_names_this_python_and_these_settings_but_no_key(dream, config):
    unit = dream("serve", "--print-unit", "--system", "systemd", "--review-port", 5000).out
    lines = [line.replace("%%", "%").partition("=") for line in unit.splitlines()]
    values = [(key, *shlex.split(value)) for key, _, value in lines if key[:1] == "E"]

    assert values[0][:2] == ("ExecStart", sys.executable)
    assert values[0][-2:] == ("serve", "--review-port=5000")
    assert ("Environment", f"DREAM_CONFIG={config}") in values
    assert "100%%" in unit and "dummy-key" not in unit


def test_a_launchd_unit_is_a_property_list(dream, config):
    printed = dream("serve", "--print-unit", "--system", "launchd").out
    unit = plistlib.loads(printed.encode())
    assert unit["EnvironmentVariables"]["DREAM_CONFIG"] == str(config)
    assert unit["ProgramArguments"][-1] == "serve" and "dummy-key" not in printed


def test_serve_without_a_scope_says_what_to_do(dream):
    done = dream("serve")
    assert done.status == 2 and "dream init" in done.err


@pytest.mark.parametrize("line", ['cron = "at three"', 'timezone = "Mars/Olympus"'])
def test_a_bad_schedule_is_refused_by_its_key(config, prefect_home, line):
    from consolidation.errors import UsageError
    from consolidation.orchestration.deployments import read_settings

    config.write_text(f"{config.read_text()}[schedule]\n{line}\n")
    with pytest.raises(UsageError, match=f"schedule.{line.split()[0]}"):
        read_settings()
