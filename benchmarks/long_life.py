"""Simulate 100 nights of drifting facts with a noisy stand-in model, and plot the stale notes.

python -m benchmarks.long_life [--plot docs/images/long-life.svg]
"""

import argparse
import tempfile
from pathlib import Path
from statistics import mean

import matplotlib.pyplot as plt

from consolidation import Scope
from tests.support.drift import BUDGET, SERVICES, Morning, live


def plot(mornings: list[Morning], file: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "dream"})
    figure, axes = plt.subplots(figsize=(7, 3), layout="constrained")
    nights = range(1, len(mornings) + 1)
    for label, counts, colour in (
        ("Without dreaming", [morning.stale_without for morning in mornings], "#c2571a"),
        ("With dreaming", [morning.stale for morning in mornings], "#2563ad"),
    ):
        axes.step(nights, counts, where="post", label=label, color=colour, linewidth=2)
    axes.set(xlabel="Night", ylabel=f"Stale notes, of {len(SERVICES)} that drift")
    axes.set_ylim(-0.3, len(SERVICES) + 0.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
    figure.savefig(file)


def main() -> None:
    parser = argparse.ArgumentParser(description="Simulate a project's long life.")
    parser.add_argument("--nights", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        memory, transcripts, home = (Path(work, name) for name in ("memory", "sessions", "home"))
        memory.mkdir()
        transcripts.mkdir()
        mornings = list(live(Scope(memory, (transcripts,), home=home), given.nights, given.seed))
    print(
        f"Stale notes on an average morning: {mean(m.stale for m in mornings):.2f} with dreaming,"
    )
    print(f"{mean(m.stale_without for m in mornings):.2f} without.")
    print(f"Facts lost: {sorted({fact for m in mornings for fact in m.lost})}")
    print(f"Values invented or flipped back: {sorted({v for m in mornings for v in m.false})}")
    print(f"Notes: {mornings[0].notes} at first, {max(m.notes for m in mornings)} at most.")
    print(f"List: at most {max(m.tokens for m in mornings)} of {BUDGET} tokens.")
    if given.plot:
        plot(mornings, given.plot)


if __name__ == "__main__":
    main()
