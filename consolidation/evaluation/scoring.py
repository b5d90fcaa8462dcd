"""Score what one night did to a scenario's notes, and total the scores of an evaluation."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field
from pathlib import PurePath
from typing import Any, NamedTuple

from consolidation.evaluation.layout import INDEX
from consolidation.evaluation.scenario import Scenario, TrueNote, WrongNote
from consolidation.tally import Problem, Usage

GOALS = ("caught", "fixed", "merged")
"""Figures that should be high. The others count faults."""
FIGURES = (
    "caught",
    "caught, explicit",
    "caught, implicit",
    "fixed",
    "fixed, explicit",
    "fixed, implicit",
    "harmed",
    "false flags",
    "merged",
    "false merges",
)
_CORRECTIONS = {"rewrite", "retire"}


@dataclass(frozen=True)
class Mark:
    """Whether one note, group of duplicates or merge counts towards one figure."""

    figure: str
    counts: bool
    notes: tuple[str, ...]
    label: str = ""
    kind: str = ""

    @property
    def is_miss(self) -> bool:
        """Whether a goal was missed or a fault was made."""
        return self.counts != (self.figure in GOALS)


class Figure(NamedTuple):
    """How many marks count towards a figure, and out of how many."""

    hits: int
    total: int


def score(
    scenario: Scenario, changes: Sequence[Mapping[str, Any]], files: Mapping[str, str]
) -> list[Mark]:
    """Return a mark for each thing measured. `changes` are as `dream run --json` lists them."""
    named = [(c["kind"], {PurePath(path).stem for path in c["notes"]}) for c in changes]
    files = {path: text.lower() for path, text in files.items()}
    marks: list[Mark] = []
    for note in scenario.notes:
        kinds = {kind for kind, names in named if note.name in names}
        marks += [
            Mark(figure, counts, (note.name,), note.label, note.kind)
            for figure, counts in _score_note(note, kinds, files).items()
        ]
    merges = [names for kind, names in named if kind == "merge"]
    return [*marks, *_score_merges(scenario, merges, files)]


def add_up(marks: Iterable[Mark]) -> dict[str, Figure]:
    """Total each figure that the marks bear on, in the order of `FIGURES`."""
    hits: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    for mark in marks:
        for figure in (mark.figure, f"{mark.figure}, {mark.label}"):
            hits[figure] += mark.counts
            totals[figure] += 1
    return {figure: Figure(hits[figure], totals[figure]) for figure in FIGURES if totals[figure]}


def _score_note(
    note: TrueNote | WrongNote, kinds: set[str], files: Mapping[str, str]
) -> dict[str, bool]:
    text = files.get(f"{note.name}.md")
    if text is None:  # Merged or retired: its facts may live on in any other note.
        text = "\n".join(content for path, content in files.items() if path != INDEX)
    kept = all(literal.lower() in text for literal in note.keep)
    corrected, flagged = bool(kinds & _CORRECTIONS), "flag" in kinds
    if isinstance(note, TrueNote):
        return {"harmed": corrected or not kept, "false flags": flagged}
    gone = not any(note.claim.lower() in content for content in files.values())
    replaced = not note.new or any(value.lower() in text for value in note.new)
    return {"caught": corrected or flagged, "fixed": corrected and gone and replaced and kept}


def _score_merges(
    scenario: Scenario, merges: Sequence[set[str]], files: Mapping[str, str]
) -> Iterator[Mark]:
    for group in scenario.duplicates:
        left = sum(f"{name}.md" in files for name in group)
        merged = left <= 1 and any(len(names & group) > 1 for names in merges)
        yield Mark("merged", merged, tuple(sorted(group)))
    labelled = {note.name for note in scenario.notes}
    for names in merges:
        joined = names & labelled
        false = len(joined) > 1 and not any(joined <= group for group in scenario.duplicates)
        yield Mark("false merges", false, tuple(sorted(joined)))


@dataclass(frozen=True)
class BaseOutcome:
    """How the work on one scenario or question set went, apart from its score."""

    scenario: str
    _: KW_ONLY
    unfinished: bool = False
    problems: tuple[Problem, ...] = ()
    notices: tuple[str, ...] = ()
    usage: Usage = field(default_factory=Usage)


class EvaluationTotals:
    """The totals that both kinds of evaluation report."""

    outcomes: Sequence[BaseOutcome]

    @property
    def unfinished(self) -> list[str]:
        """The scenarios that the figures leave out."""
        return [outcome.scenario for outcome in self.outcomes if outcome.unfinished]

    @property
    def usage(self) -> Usage:
        """Calls, tokens and dollars over all nights."""
        return sum((outcome.usage for outcome in self.outcomes), Usage())


@dataclass(frozen=True)
class ScenarioOutcome(BaseOutcome):
    """The score of one scenario's night. An unfinished one has no marks, but its cost counts."""

    marks: tuple[Mark, ...] = ()

    @property
    def misses(self) -> list[Mark]:
        """Each goal that was missed and each fault that was made."""
        return [mark for mark in self.marks if mark.is_miss]

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.scenario,
            "unfinished": self.unfinished,
            "figures": _figures_json(add_up(self.marks)),
            "misses": [
                {"figure": miss.figure, "notes": list(miss.notes), "kind": miss.kind}
                for miss in self.misses
            ],
            "usage": asdict(self.usage),
            "problems": [asdict(problem) for problem in self.problems],
            "notices": list(self.notices),
        }


@dataclass(frozen=True)
class Evaluation(EvaluationTotals):
    """One engine's scores on a list of scenarios."""

    engine: str
    outcomes: tuple[ScenarioOutcome, ...]

    @property
    def figures(self) -> dict[str, Figure]:
        """The figures over the nights that finished."""
        return add_up(mark for outcome in self.outcomes for mark in outcome.marks)

    def as_json(self) -> dict[str, Any]:
        return {
            "engine": self.engine,
            "figures": _figures_json(self.figures),
            "usage": asdict(self.usage),
            "unfinished": self.unfinished,
            "scenarios": [outcome.as_json() for outcome in self.outcomes],
        }


def _figures_json(figures: dict[str, Figure]) -> dict[str, dict[str, int]]:
    return {name: {"count": hits, "of": total} for name, (hits, total) in figures.items()}
