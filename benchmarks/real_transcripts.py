"""Check ingest and search against a folder of real transcripts.

    python benchmarks/real_transcripts.py FOLDER

FOLDER holds `expected.jsonl`. Each line names a `file`, how many `sessions` with content it holds,
and perhaps a `user_phrase`, a `queued_phrase` and a `tool_phrase` that a search must find.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from consolidation.api.ingest import ingest
from consolidation.api.search import search_memory
from consolidation.scope import Scope


def failures(folder: Path, expected: dict[str, Any], work: Path) -> Iterator[str]:
    """What does not hold when the file is ingested alone."""
    scope = Scope(work, (folder / expected["file"],), home=work / "state")
    scope = scope.with_options(meaning=False)
    tally = ingest(scope)
    if tally.sessions != expected["sessions"]:
        yield f"{tally.sessions} sessions, not {expected['sessions']}"
    yield from (problem.message for problem in tally.problems)
    for key in ("user_phrase", "queued_phrase", "tool_phrase"):
        if phrase := expected.get(key):
            hits = search_memory(scope, phrase, layer="transcripts")
            sources = {str(hit.source) for hit in hits if phrase in " ".join(hit.text.split())}
            if not (sources - {"user"} if key == "tool_phrase" else "user" in sources):
                yield f"{key} {phrase!r} was found with the sources {sorted(sources)}"


def main() -> None:
    parser = argparse.ArgumentParser(description="Check ingest against real transcripts.")
    parser.add_argument("folder", type=Path, help="the folder that holds expected.jsonl")
    folder = parser.parse_args().folder
    lines = (folder / "expected.jsonl").read_bytes().splitlines()
    held = 0
    for expected in map(json.loads, lines):
        with tempfile.TemporaryDirectory() as work:
            found = list(failures(folder, expected, Path(work)))
        held += not found
        for failure in found:
            print(f"{expected['file']}: {failure}")
    print(f"{held} of {len(lines)} lines hold.")
    sys.exit(held < len(lines))


if __name__ == "__main__":
    main()
