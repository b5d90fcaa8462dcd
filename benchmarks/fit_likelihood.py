"""Fit the weights of the offline engine's "Likely change" score, and cross-validate them.

    python benchmarks/fit_likelihood.py data/scenarios/cases data/scenarios/extra

It prints the weights for `signals/likelihood.py`, then the whole engine's figures with each
scenario scored by weights that were fitted without it. Only the weights are held out: on scenarios
that the rules were developed on, the figures are better than on new ones.
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np

from consolidation.api.evaluate import evaluate
from consolidation.engines.offline.checking.beliefs import Belief
from consolidation.engines.offline.checking.links import Linker
from consolidation.engines.offline.checking.signals import likelihood
from consolidation.evaluation.loading import load_scenarios
from consolidation.evaluation.scenario import WrongNote
from consolidation.options import Options

NAMES = list(likelihood.WEIGHTS)
FOLDS, PENALTY = 5, 1.0
OPTIONS = Options(meaning=False)


@dataclass
class Examples:
    """One scenario's rows of features. The labels name the wrong claim, but not its evidence."""

    harmless: list[list[float]]
    suspects: list[list[list[float]]]
    """For each wrong claim, the statements of which one contradicts it."""


def examples(file: Path) -> Examples:
    notes = {note.name: note for note in load_scenarios([file])[0].notes}
    harmless, near, telling = [], defaultdict(list), defaultdict(list)
    for link in links_of(file):
        note = notes.get(Path(link.belief.topic.note.path).stem)
        if not note:
            continue
        claim = link.belief.text.lower()
        if not isinstance(note, WrongNote) or note.claim.lower() not in claim:
            harmless.append(link.row)
        elif any(value.lower() in link.text.lower() for value in note.new):
            telling[note.name].append(link.row)
        elif note.label == "explicit":
            near[note.name].append(link.row)
    return Examples(harmless, list((near | telling).values()))


@dataclass
class Seen:
    belief: Belief
    text: str
    row: list[float]


def links_of(file: Path) -> list[Seen]:
    """Run a night, and note the features of each link as the signals get to see it."""
    seen, links = [], Linker.links

    def recording(linker, passage):
        for link in links(linker, passage):
            counts = link.statement.asserts and link.belief.dated.yields_to(passage.event)
            if counts and not link.is_about_another() and (found := likelihood.features(link)):
                seen.append(Seen(link.belief, passage.text, [found[name] for name in NAMES]))
            yield link

    with patch.object(Linker, "links", recording):
        evaluate([file], OPTIONS)
    return seen


def fit(data: list[Examples]) -> dict[str, float]:
    """Logistic regression, in rounds: each takes the best-scoring suspect as the evidence."""
    harmless = [row for each in data for row in each.harmless]
    suspects = [np.array(rows, float) for each in data for rows in each.suspects]
    labels = np.array([0] * len(harmless) + [1] * len(suspects))
    penalty = np.diag([PENALTY * (name != "bias") for name in NAMES])
    weights = np.ones(len(NAMES))
    for _ in range(3):
        rows = np.array([*harmless, *(some[np.argmax(some @ weights)] for some in suspects)], float)
        weights = np.zeros(len(NAMES))
        for _ in range(10):  # Newton's method
            chance = 1 / (1 + np.exp(-rows @ weights))
            slope = rows.T @ (chance - labels) + penalty @ weights
            weights -= np.linalg.solve(rows.T * chance * (1 - chance) @ rows + penalty, slope)
    return {name: round(float(weight), 1) for name, weight in zip(NAMES, weights, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path, help="folders of scenario files")
    files = [file for folder in parser.parse_args().folders for file in folder.glob("*.json")]
    if len(files) < FOLDS:
        parser.error(f"Found {len(files)} scenario files. Name folders with {FOLDS} or more.")
    data = {file: examples(file) for file in sorted(files)}
    print("WEIGHTS =", fit(list(data.values())), flush=True)
    hits, totals = Counter(), Counter()
    for fold in range(FOLDS):
        held_out = list(data)[fold::FOLDS]
        with patch.dict(likelihood.WEIGHTS, fit([data[f] for f in data if f not in held_out])):
            for name, figure in evaluate(held_out, OPTIONS).figures.items():
                hits[name] += figure.hits
                totals[name] += figure.total
    for name, total in totals.items():
        print(f"{name:18}{hits[name]:5} of {total:<5}{hits[name] / total:7.1%}")


if __name__ == "__main__":
    main()
