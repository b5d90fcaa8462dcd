"""Find files of scenarios and of questions, and refuse those that cannot be scored."""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from consolidation.errors import UsageError
from consolidation.evaluation.questions import QuestionSet
from consolidation.evaluation.scenario import AgentHistory, Scenario
from consolidation.text.decoding import UndecodableError, to_text

_FAULTS_SHOWN = 8

H = TypeVar("H", bound=AgentHistory)


def load_scenarios(paths: Sequence[Path] = ()) -> list[Scenario]:
    """Load the scenarios in these files and folders, or else the bundled cases.

    Every bad file is named in one error, before any night has been paid for.
    """
    return _load(Scenario, "scenario", paths, files("consolidation.data") / "scenarios" / "cases")


def load_question_sets(paths: Sequence[Path] = ()) -> list[QuestionSet]:
    """Load the question sets in these files and folders, or else the bundled ones."""
    return _load(QuestionSet, "question set", paths, files("consolidation.data") / "questions")


def _load(model: type[H], noun: str, paths: Sequence[Path], bundled: Traversable) -> list[H]:
    named: list[Traversable] = [path.expanduser().resolve() for path in paths]
    sources = {str(file): file for place in named or [bundled] for file in _files(place, noun)}
    scenarios, refusals = [], []
    first_with_id: dict[str, str] = {}
    for name, file in sources.items():
        try:
            scenario = model.model_validate_json(to_text(file.read_bytes()))
        except OSError as error:
            faults = [error.strerror or str(error)]
        except UndecodableError as error:
            faults = [str(error)]
        except ValidationError as error:
            faults = list(_shape_faults(error))
        else:
            scenarios.append(scenario)
            faults = list(scenario.faults())
            if (first := first_with_id.setdefault(scenario.id, name)) != name:
                faults.append(f"its id is also that of {first}")
        if len(faults) > _FAULTS_SHOWN:
            faults[_FAULTS_SHOWN:] = [f"and {len(faults) - _FAULTS_SHOWN} more"]
        if faults:
            refusals.append("\n  ".join([f"{name} is no valid {noun}:", *faults]))
    if refusals:
        remedy = "Nothing was run. Correct that: docs/schema.md describes the format."
        raise UsageError("\n".join([*refusals, remedy]))
    return scenarios


def _files(place: Traversable, noun: str) -> list[Traversable]:
    if place.is_file():
        return [place]
    if not place.is_dir():
        raise UsageError(f"{place} does not exist. Name a {noun} file, or a folder of them.")
    found = [file for file in place.iterdir() if file.name.endswith(".json")]
    if not found:
        raise UsageError(f"{place} holds no .json file. Name the folder that the {noun}s are in.")
    return sorted(found, key=lambda file: file.name)


def _shape_faults(error: ValidationError) -> Iterator[str]:
    for fault in error.errors():
        where = ".".join(map(str, fault["loc"]))
        yield f"{where}: {fault['msg']}" if where else fault["msg"]
