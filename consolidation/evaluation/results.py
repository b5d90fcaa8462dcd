"""What an evaluation found, scenario by scenario and in all."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field
from typing import Any

from consolidation.evaluation.scoring import Figure, Mark, add_up
from consolidation.store.usage import Usage
from consolidation.tally import Problem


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
