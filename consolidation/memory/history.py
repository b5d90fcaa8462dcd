"""When git says that the lines of a note file were written."""

import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path


def line_dates(file: Path) -> dict[int, datetime]:
    """By line number from 0. Lines that are not committed, and files outside git, have none."""
    if not any((folder / ".git").exists() for folder in file.parents):
        return {}
    command = ["git", "-c", "core.fsmonitor=false", "blame", "--no-textconv", "--line-porcelain"]
    try:
        done = subprocess.run(
            [*command, "--", file.name], cwd=file.parent, capture_output=True, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired):
        return {}
    record = rb"^([0-9a-f]{40,}) \d+ (\d+).*\n.*\n.*\nauthor-time (\d+)"
    return {
        int(line) - 1: datetime.fromtimestamp(int(seconds), UTC)
        for commit, line, seconds in re.findall(record, done.stdout, re.MULTILINE)
        if commit.strip(b"0")
    }
