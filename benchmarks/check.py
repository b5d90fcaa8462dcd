"""Time `dream check` beside ctxlint, and list what each of them finds.

    python benchmarks/check.py --ctxlint PROGRAM [--findings FILE] CHECKOUT...

PROGRAM is installed by `npm install @yawlabs/ctxlint`. Times are medians of whole commands, which
take turns. FILE gets a line of JSON for each finding, so that a reader can judge it.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROUNDS = 5


def findings(tool: str, report: dict[str, Any]) -> Iterator[tuple[str, int, str]]:
    """The file, line and message of each finding."""
    if tool == "dream":
        yield from ((one["file"], one["line"], one["reason"]) for one in report["findings"])
    else:
        for file in report["files"]:
            yield from ((file["path"], one["line"], one["message"]) for one in file["issues"])


def measure(checkout: Path, commands: dict[str, list[str]]) -> Iterator[dict[str, Any]]:
    seconds: dict[str, list[float]] = {tool: [] for tool in commands}
    output = {}
    for _ in range(ROUNDS):
        for tool, command in commands.items():
            start = time.perf_counter()
            output[tool] = subprocess.run(command, cwd=checkout, stdout=subprocess.PIPE).stdout
            seconds[tool].append(time.perf_counter() - start)
    for tool in commands:
        report = json.loads(output[tool])
        found, median = list(findings(tool, report)), statistics.median(seconds[tool])
        print(f"{checkout} {tool}: {median:.2f} s, {len(report['files'])} files, {len(found)} hits")
        for file, line, text in found:
            yield {"checkout": str(checkout), "tool": tool, "at": f"{file}:{line}", "says": text}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkouts", nargs="+", type=Path, metavar="CHECKOUT")
    parser.add_argument("--ctxlint", required=True, type=Path, metavar="PROGRAM")
    parser.add_argument("--findings", type=Path, metavar="FILE")
    args = parser.parse_args()
    commands = {
        "dream": [sys.executable, "-m", "consolidation", "check", "--json"],
        "ctxlint": [str(args.ctxlint.absolute()), "--checks", "paths,commands", "--format", "json"],
    }
    found = [one for checkout in args.checkouts for one in measure(checkout, commands)]
    if args.findings:
        args.findings.write_text("".join(f"{json.dumps(one)}\n" for one in found), "utf-8")


if __name__ == "__main__":
    main()
