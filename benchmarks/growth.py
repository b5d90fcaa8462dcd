"""How the cost of each command grows from 100 MB with 500 notes to 1 GB with 5,000.

    python benchmarks/growth.py [--megabytes 100] [--keep FOLDER]

The targets: a first night costs at most 12 times as much, under 2 GB of memory. A quiet night, a
night with one new session and a search each cost at most twice as much. Each is the whole command,
start-up included, with the offline engine and the embedding model. All but the first night are
medians of rounds in which the two scopes take turns.
"""

import argparse
import os
import statistics
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from corpus import Corpus, write_sessions
from measuring import Run, run

MB = 1_000_000
NOTES_PER_MB = 5
TARGETS = {"first night": 12, "quiet night": 2, "one new session": 2, "search": 2}
TARGET_MEMORY = 2000 * MB
FACTS = (
    "The {0} {1} service listens on port {n}.",
    "The {0} {1} code lives in `src/{0}/{1}.py`.",
    "Run `make {0}-{1}` before you release {2}.",
    "The {0} {1} job times out after {n} seconds.",
    "Never deploy {0} while the {1} {2} queue is full.",
)


class Bench:
    """A scope whose notes use the words of its sessions, so that each finds evidence to weigh."""

    def __init__(self, folder: Path, megabytes: float) -> None:
        self.folder, self.memory, self.sessions = folder, folder / "memory", folder / "sessions"
        write_sessions(self.sessions, int(megabytes * MB))
        self.memory.mkdir()
        corpus, lines = Corpus(1), []
        for number in range(int(megabytes * NOTES_PER_MB)):
            words = [max(corpus.words(3), key=len) for _ in range(3)]
            fact = corpus.random.choice(FACTS).format(*words, n=corpus.random.randint(1000, 9999))
            name = f"{words[0]}-{words[1]}-{number}"
            (self.memory / f"{name}.md").write_text(
                f"---\nname: {name}\ndescription: {fact}\nmetadata:\n  type: project\n"
                f"  modified: 2026-01-01T09:00:00Z\n---\n\n{fact} {corpus.prose(0)}\n"
            )
            lines.append(f"- [{words[0]} {words[1]}]({name}.md) — {fact}\n")
        (self.memory / "MEMORY.md").write_text("".join(lines))

    def dream(self, *words: str) -> Run:
        command = [sys.executable, "-m", "consolidation", *words, "--memory", str(self.memory)]
        return run(command, self.folder / "state")

    def night(self) -> Run:
        return self.dream("run", "--transcripts", str(self.sessions), "--apply", "all")

    def add_session(self, number: int) -> None:
        """The same session for both scopes."""
        corpus, start = Corpus(100 + number), datetime(2026, 6, 1, tzinfo=UTC) + timedelta(number)
        lines = corpus.session(name := corpus.uuid(), start)
        (self.sessions / f"{name}.jsonl").write_bytes(b"".join(lines))


def measure(benches: list[Bench], rounds: int) -> dict[str, list[list[Run]]]:
    """For each kind of work, the runs of each scope."""
    runs: dict[str, list[list[Run]]] = {name: [[] for _ in benches] for name in TARGETS}
    for size, bench in enumerate(benches):
        runs["first night"][size].append(bench.night())
        bench.night()  # It reads back what the first night wrote.
    for number in range(rounds):
        for size, bench in enumerate(benches):
            runs["quiet night"][size].append(bench.night())
            runs["search"][size].append(bench.dream("search", "deploy timeout on staging"))
            bench.add_session(number)
            runs["one new session"][size].append(bench.night())
            bench.night()
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure how costs grow with a scope.")
    parser.add_argument("--megabytes", type=float, default=100, help="of the small scope")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="leave the scopes in this new folder")
    given = parser.parse_args()
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
    with tempfile.TemporaryDirectory() as scratch:
        work = given.keep or Path(scratch)
        sizes = {"small": given.megabytes, "large": 10 * given.megabytes}
        runs = measure([Bench(work / name, size) for name, size in sizes.items()], given.rounds)
    met = True
    heads = ("small s", "large s", "ratio", "CPU ratio", "target", "peak MB")
    print(" " * 16 + "".join(f"{head:>10}" for head in heads))
    for name, target in TARGETS.items():
        small, large = (statistics.median(r.seconds for r in done) for done in runs[name])
        peak = max(r.peak for r in runs[name][1])
        less, more = (statistics.median(r.cpu for r in done) for done in runs[name])
        figures = "".join(f"{n:10.2f}" for n in (small, large, large / small, more / less))
        print(f"{name:16}{figures}{target:10}{peak // MB:10}")
        met &= large <= target * small and peak < TARGET_MEMORY
    print("The targets are met." if met else "A target is missed.")
    sys.exit(not met)


if __name__ == "__main__":
    main()
