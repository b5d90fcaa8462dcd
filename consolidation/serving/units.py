"""Units for systemd and launchd, which keep `dream serve` running or start a night each day."""

import os
import plistlib
import sys
from collections.abc import Mapping, Sequence
from datetime import time
from pathlib import Path

from consolidation.memory.hosts.agents import FOLDER_VARIABLES
from consolidation.scope import dream_home

LABEL = "agent-dreaming.serve"
TIMER_LABEL = "agent-dreaming.night"
CARRIED = ("PATH", "HF_HOME", "PREFECT_API_URL", *FOLDER_VARIABLES)
"""Variables that the unit takes over. Keys are not among them: a unit is no place for secrets."""
_NIGHT = ("run", "--all-scopes")


def _command(words: Sequence[str]) -> list[str]:
    return [sys.executable, "-P", "-m", "consolidation", *words]


def _variables(config: Path) -> dict[str, str]:
    carried = {name: os.environ[name] for name in CARRIED if os.environ.get(name)}
    return {"DREAM_CONFIG": str(config), "DREAM_HOME": str(dream_home())} | carried


def _service(config: Path, words: Sequence[str]) -> list[str]:
    """The lines of a systemd service that say what to run."""
    start = " ".join(_quoted(word).replace("$", "$$") for word in _command(words))
    variables = (
        f"Environment={_quoted(f'{k}={value}')}" for k, value in _variables(config).items()
    )
    return [
        "[Unit]",
        "Description=dream: nightly checks of agents' notes",
        "",
        "[Service]",
        f"ExecStart={start}",
        *variables,
        "# Put keys such as ANTHROPIC_API_KEY=... in this file, readable by you alone.",
        "EnvironmentFile=-%E/dream/keys.env",
    ]


def systemd_unit(config: Path, flags: Sequence[str]) -> str:
    lines = [
        "# Save this as ~/.config/systemd/user/dream.service, then run:",
        "#   systemctl --user enable --now dream",
        "# The addresses and the password: journalctl --user -u dream",
        *_service(config, ["serve", *flags]),
        "KillMode=mixed",
        "Restart=on-failure",
        "RestartSec=30",
        "RestartPreventExitStatus=2",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return "\n".join(lines) + "\n"


def systemd_timer(config: Path, start: time, zone: str | None) -> str:
    """Write a service and its timer, which makes up a night that the machine missed."""
    lines = [
        "# Save this part as ~/.config/systemd/user/dream-night.service",
        *_service(config, _NIGHT),
        "Type=oneshot",
        "",
        "# Save this part as ~/.config/systemd/user/dream-night.timer, then run:",
        "#   systemctl --user enable --now dream-night.timer",
        "# What each night did: journalctl --user -u dream-night",
        "[Unit]",
        "Description=dream: start a night",
        "",
        "[Timer]",
        f"OnCalendar=*-*-* {start:%H:%M}:00 {zone or ''}".rstrip(),
        "Persistent=true",
        "",
        "[Install]",
        "WantedBy=timers.target",
    ]
    return "\n".join(lines) + "\n"


def _quoted(word: str) -> str:
    for special, written in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("%", "%%")):
        word = word.replace(special, written)
    return f'"{word}"'


def launchd_unit(config: Path, flags: Sequence[str]) -> str:
    keep_running = {
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 30,
        "ExitTimeOut": 45,
    }
    return _agent(LABEL, config, ["serve", *flags], keep_running)


def launchd_timer(config: Path, start: time) -> str:
    """Write a daily agent. A night that the machine slept through starts when it wakes."""
    daily = {"StartCalendarInterval": {"Hour": start.hour, "Minute": start.minute}}
    return _agent(TIMER_LABEL, config, _NIGHT, daily)


def _agent(label: str, config: Path, words: Sequence[str], when: Mapping[str, object]) -> str:
    log = str(Path.home() / "Library" / "Logs" / "dream.log")
    unit = {
        "Label": label,
        "ProgramArguments": _command(words),
        "EnvironmentVariables": _variables(config),
        "StandardOutPath": log,
        "StandardErrorPath": log,
        **when,
    }
    path = f"~/Library/LaunchAgents/{label}.plist"
    advice = f"<!-- Save this as {path}, then run: launchctl load {path} -->"
    return plistlib.dumps(unit).decode().replace("<plist", f"{advice}\n<plist", 1)
