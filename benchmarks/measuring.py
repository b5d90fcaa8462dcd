"""Run a command in a home of its own, and measure its time and memory."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# A child starts with its parent's peak, so a small process in between does the measuring.
MEASURE = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
output = subprocess.run(sys.argv[1:], check=True, stdout=subprocess.PIPE, text=True).stdout
seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([seconds, used.ru_utime + used.ru_stime, peak, output]))
"""


@dataclass
class Run:
    seconds: float
    cpu: float
    peak: int = 0
    """Bytes in the largest process. Ingest has only one."""
    output: str = ""


def run(command: list[str], state: Path) -> Run:
    state.mkdir(exist_ok=True)
    places = {"HOME": state, "DREAM_HOME": state, "CLAUDE_CODE_LOG_CACHE_PATH": state / "cache.db"}
    environment = {
        k: v for k, v in os.environ.items() if k.startswith(("PATH", "PYTHONPATH", "HF_"))
    }
    environment |= {k: str(v) for k, v in places.items()}
    measured = [sys.executable, "-c", MEASURE, *command]
    return Run(*json.loads(subprocess.check_output(measured, env=environment, cwd=state)))
