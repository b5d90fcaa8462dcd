"""Time the nightly deployment on many small scopes, with one worker and with two.

    python benchmarks/scopes.py [--scopes 1000] [--dask] [--keywords-only]

Each scope is a copy of the demo's game agent: six notes and two sessions. Every run starts from
empty state under a real `dream serve`, and runs a first night and then a quiet one. The times are
Prefect's own, from the flow run's start to its end.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path
from typing import Any

import httpx
import tomlkit

from consolidation.config import load_config
from consolidation.serving.service import serving


def lay_out(folder: Path, scopes: int, schedule: dict[str, object], meaning: bool) -> Path:
    game = Path(str(files("consolidation.data"))) / "demo" / "game"
    for number in range(scopes):
        shutil.copytree(game, folder / "customers" / f"{number:05}")
    pattern = {
        "memory": "customers/{name}/memory",
        "transcripts": ["customers/{name}/transcripts"],
    }
    settings = {
        "meaning": meaning,
        "trusted_tools": ["mcp__game__*"],
        "schedule": {"cron": "0 0 29 2 *", **schedule},
        "scopes": {"customer": pattern},
    }
    (path := folder / "dream.toml").write_text(tomlkit.dumps(settings))
    return path


def call(api: httpx.Client, method: str, path: str) -> dict[str, Any]:
    """Prefect answers 503 while SQLite is busy, and expects its clients to ask again."""
    while (response := api.request(method, path, json={})).status_code == 503:
        time.sleep(1)
    return response.raise_for_status().json()


def night(api: httpx.Client, expected: str) -> float:
    """The seconds that one run of the deployment takes."""
    deployment = call(api, "GET", "/deployments/name/nightly/nightly")["id"]
    run = call(api, "POST", f"/deployments/{deployment}/create_flow_run")
    while not run["end_time"]:
        time.sleep(1)
        run = call(api, "GET", f"/flow_runs/{run['id']}")
    if expected not in (run["state"]["message"] or ""):
        sys.exit(f"Expected {expected!r}, but the run ended with: {run['state']['message']}")
    return float(run["total_run_time"])


def measure(scopes: int, schedule: dict[str, object], meaning: bool) -> tuple[float, float, int]:
    """A first night, a quiet night, and the bytes of the scopes' state."""
    with tempfile.TemporaryDirectory(prefix="dream-scopes-") as scratch:
        folder = Path(scratch)
        os.environ["DREAM_HOME"] = str(folder / "state")
        os.environ.pop("PREFECT_API_URL", None)
        with serving(load_config(lay_out(folder, scopes, schedule, meaning)), 0, 0) as service:
            name, _, secret = str(service.password).partition(":")
            url = f"{service.prefect_url}/api"
            with httpx.Client(
                base_url=url, auth=(name, secret), timeout=120, trust_env=False
            ) as api:
                first = night(api, f"Scopes: {scopes:,} done.")
                quiet = night(api, f"Scopes: {scopes:,} quiet.")
        state = (folder / "state" / "scopes").rglob("*")
        return first, quiet, sum(file.stat().st_size for file in state if file.is_file())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--scopes", type=int, default=1000)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--dask", action="store_true", help="use a local Dask cluster")
    parser.add_argument("--keywords-only", action="store_true", help="no embedding model")
    given = parser.parse_args()
    count = given.scopes
    print("| Scopes | Workers | First night | A scope | Quiet night | A scope | State, a scope |")
    print("|---|---|---|---|---|---|---|")
    for workers in given.workers:
        schedule = {"workers": workers} | ({"dask": "local"} if given.dask else {})
        first, quiet, size = measure(count, schedule, not given.keywords_only)
        print(
            f"| {count:,} | {workers} | {first:.1f} s | {first / count:.2f} s | {quiet:.2f} s "
            f"| {1000 * quiet / count:.1f} ms | {size / count / 1e6:.1f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    main()
