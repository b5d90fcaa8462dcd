"""A systemd or launchd unit that keeps `dream serve` running."""

import os
import plistlib
import sys
from collections.abc import Sequence
from pathlib import Path

from consolidation.scope import dream_home

LABEL = "agent-dreaming.serve"
CARRIED = ("PATH", "HF_HOME", "PREFECT_API_URL")
"""Variables that the unit takes over. Keys are not among them: a unit is no place for secrets."""


def _command(flags: Sequence[str]) -> list[str]:
    return [sys.executable, "-P", "-m", "consolidation", "serve", *flags]


def _variables(config: Path) -> dict[str, str]:
    carried = {name: os.environ[name] for name in CARRIED if os.environ.get(name)}
    return {"DREAM_CONFIG": str(config), "DREAM_HOME": str(dream_home())} | carried


def systemd_unit(config: Path, flags: Sequence[str]) -> str:
    start = " ".join(_quoted(word).replace("$", "$$") for word in _command(flags))
    variables = (
        f"Environment={_quoted(f'{k}={value}')}" for k, value in _variables(config).items()
    )
    lines = [
        "# Save this as ~/.config/systemd/user/dream.service, then run:",
        "#   systemctl --user enable --now dream",
        "# The addresses and the password: journalctl --user -u dream",
        "[Unit]",
        "Description=dream: nightly checks of agents' notes",
        "",
        "[Service]",
        f"ExecStart={start}",
        *variables,
        "# Put keys such as ANTHROPIC_API_KEY=... in this file, readable by you alone.",
        "EnvironmentFile=-%E/dream/keys.env",
        "KillMode=mixed",
        "Restart=on-failure",
        "RestartSec=30",
        "RestartPreventExitStatus=2",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return "\n".join(lines) + "\n"


def _quoted(word: str) -> str:
    for special, written in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("%", "%%")):
        word = word.replace(special, written)
    return f'"{word}"'


def launchd_unit(config: Path, flags: Sequence[str]) -> str:
    log = str(Path.home() / "Library" / "Logs" / "dream.log")
    unit = {
        "Label": LABEL,
        "ProgramArguments": _command(flags),
        "EnvironmentVariables": _variables(config),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 30,
        "ExitTimeOut": 45,
        "StandardOutPath": log,
        "StandardErrorPath": log,
    }
    path = f"~/Library/LaunchAgents/{LABEL}.plist"
    advice = f"<!-- Save this as {path}, then run: launchctl load {path} -->"
    return plistlib.dumps(unit).decode().replace("<plist", f"{advice}\n<plist", 1)
