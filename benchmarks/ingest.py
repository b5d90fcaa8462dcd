"""Time `dream ingest` against bare JSON parsing, and measure its memory.

    python benchmarks/ingest.py [--claude-code-log PYTHON] [--large]

PYTHON is that of a throw-away environment:

    uv venv rival && uv pip install --python rival/bin/python claude-code-log

The targets: 100 MB of Claude Code sessions in at most 15 times the time of `orjson.loads` over
the same lines, and under 1.5 GB of memory on 1 GB of sessions and on one export of 500 MB.
Each time is the median of rounds that take turns. Start-up, redaction and the index are included.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import orjson
from corpus import write_export, write_sessions
from measuring import Run, run

MB = 1_000_000
TARGET_RATIO = 15
TARGET_MEMORY = 1500 * MB

# What its command does before it renders any HTML: parse the sessions and write its cache.
FILL_CACHE = """
import sys
from pathlib import Path
from claude_code_log.cache import CacheManager, get_library_version
from claude_code_log.converter import ensure_fresh_cache
folder = Path(sys.argv[1])
assert ensure_fresh_cache(folder, CacheManager(folder, get_library_version()), silent=True)
"""


def ingest(transcripts: Path, state: Path) -> Run:
    (memory := state.with_name("memory")).mkdir(exist_ok=True)
    flags = ["--memory", str(memory), "--transcripts", str(transcripts), "--json"]
    done = run([sys.executable, "-m", "consolidation", "ingest", *flags], state)
    if problems := json.loads(done.output)["problems"]:
        sys.exit(f"Ingest reported problems: {problems}")
    return done


def parse_only(lines: list[bytes]) -> Run:
    start, cpu = time.perf_counter(), time.process_time()
    for line in lines:
        orjson.loads(line)
    return Run(time.perf_counter() - start, time.process_time() - cpu)


def speed(work: Path, megabytes: int, rounds: int, rival: str | None) -> bool:
    folder, state = work / "sessions", work / "state"
    paths = write_sessions(folder, megabytes * MB)
    lines = [line for path in paths for line in path.read_bytes().splitlines()]
    runs: dict[str, list[Run]] = {}
    for _ in range(rounds):
        runs.setdefault("orjson.loads", []).append(parse_only(lines))
        runs.setdefault("dream ingest", []).append(ingest(folder, state))
        runs.setdefault("dream ingest, nothing new", []).append(ingest(folder, state))
        if rival:
            filled = run([rival, "-c", FILL_CACHE, str(folder)], state)
            runs.setdefault("claude-code-log, to its cache", []).append(filled)
        shutil.rmtree(state)
    events = json.loads(runs["dream ingest"][0].output)["events"]
    print(f"{megabytes} MB, {len(paths):,} sessions, {len(lines):,} lines, {events:,} events")
    seconds = {name: statistics.median(r.seconds for r in done) for name, done in runs.items()}
    print(f"{'':30} {'seconds':>8} {'ratio':>6} {'CPU s':>6} {'peak MB':>8}")
    for name, done in runs.items():
        ratio, cpu = seconds[name] / seconds["orjson.loads"], statistics.median(r.cpu for r in done)
        peak = max(r.peak for r in done) // MB or ""
        print(f"{name:30} {seconds[name]:8.2f} {ratio:6.1f} {cpu:6.2f} {peak:>8}")
    shutil.rmtree(folder)
    return seconds["dream ingest"] <= TARGET_RATIO * seconds["orjson.loads"]


def memory(work: Path) -> bool:
    peaks = []
    for label in ("1 GB of sessions", "one export of 500 MB"):
        (folder := work / "large" / "input").mkdir(parents=True)
        if "export" in label:
            write_export(folder / "conversations.json", 500 * MB)
        else:
            write_sessions(folder, 1000 * MB)
        done = ingest(folder, folder.with_name("state"))
        events = json.loads(done.output)["events"]
        print(f"{label}: {events:,} events, {done.seconds:.1f} s, peak {done.peak // MB:,} MB")
        peaks.append(done.peak)
        shutil.rmtree(folder.parent)
    return max(peaks) < TARGET_MEMORY


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the speed and memory of ingest.")
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--claude-code-log",
        metavar="PYTHON",
        type=os.path.abspath,
        help="an interpreter that has it installed",
    )
    parser.add_argument("--large", action="store_true", help="also 1 GB, and a 500 MB export")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        met = speed(Path(work), given.megabytes, given.rounds, given.claude_code_log)
        met = (memory(Path(work)) if given.large else True) and met
    print("The targets are met." if met else "A target is missed.")
    sys.exit(not met)


if __name__ == "__main__":
    main()
