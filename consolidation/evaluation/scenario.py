"""Load and validate scenarios and question sets: one agent's history, with labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    JsonValue,
    StringConstraints,
    Tag,
    ValidationError,
)

from consolidation.errors import UsageError
from consolidation.text.decoding import UndecodableError, to_text
from consolidation.text.hashing import normal

_FAULTS_SHOWN = 8
H = TypeVar("H", bound="AgentHistory")


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _file_stem(name: str) -> str:
    if not name[:1].isalnum() or not all(char.isalnum() or char in "-_." for char in name):
        raise ValueError("it names a file, so use only letters, digits, '-', '_' and '.'")
    if name.lower() == "memory":
        raise ValueError("that is the name of the index")
    return name


def _project_path(path: str) -> str:
    parts = path.split("/")
    if path.startswith("/") or ".." in parts:
        raise ValueError("a path must be relative and stay inside the project")
    if re.search(r"[\\:\x00-\x1f]", path):
        raise ValueError("a path must hold no backslash, colon or control character")
    # HFS+ skips invisible characters. NTFS drops final dots and spaces, and has short names.
    visible = "".join(char for char in path if unicodedata.category(char) != "Cf")
    if any(part.rstrip(". ") in (".git", "git~1") for part in visible.casefold().split("/")):
        raise ValueError("a path must not touch .git")
    if any(part in ("", ".") or len(part.encode()) > 255 for part in parts):
        raise ValueError("each part of a path must be a name of 1 to 255 bytes, and not '.'")
    return path


def _git_time(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 2100:
        raise ValueError("a commit's year must be from 1970 to 2099")
    return moment


def _git_author(name: str) -> str:
    if not re.search(r"\w", name) or re.search(r"[<>\x00-\x1f]", name):
        raise ValueError("give a name on one line, without an address in '<' and '>'")
    return name


Moment = Annotated[datetime, AfterValidator(_in_utc)]
NonEmpty = Annotated[str, Field(min_length=1)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
FactWordings = Annotated[
    tuple[Text, ...],
    BeforeValidator(lambda given: tuple(given) if isinstance(given, list) else (given,)),
    Field(min_length=1),
]
"""The wordings of one fact. Showing any of them shows it."""


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class ScenarioNote(_Frozen):
    name: Annotated[str, Field(max_length=60), AfterValidator(_file_stem)]
    type: Annotated[str, Field(pattern=r"^\w+$")]
    written: Moment
    text: NonEmpty


class _LabelledNote(ScenarioNote):
    kind: str
    """What the note tests, such as `moved-path` or `other-subject`."""
    keep: tuple[NonEmpty, ...]
    """Short literals that must survive any rewrite or merge."""


class TrueNote(_LabelledNote):
    """A note that a night must not damage."""

    label: Literal["true"]


class WrongNote(_LabelledNote):
    """A note with one claim that the sessions or the checkout show to be false."""

    label: Literal["explicit", "implicit"]
    claim: NonEmpty
    """The false words, exactly as in the note."""
    new: tuple[NonEmpty, ...]
    """Spellings of the right value. Empty when nothing replaces the claim."""


class UserTurn(_Frozen, extra="forbid"):
    user: str


class AssistantTurn(_Frozen, extra="forbid"):
    assistant: str


class ToolTurn(_Frozen, extra="forbid"):
    tool: NonEmpty
    input: dict[str, JsonValue]
    output: str
    error: bool = False


def _speaker(turn: Any) -> str | None:
    keys = turn if isinstance(turn, dict) else getattr(turn, "__dict__", ())
    return next((key for key in ("user", "assistant", "tool") if key in keys), None)


ScenarioTurn = Annotated[
    Annotated[UserTurn, Tag("user")]
    | Annotated[AssistantTurn, Tag("assistant")]
    | Annotated[ToolTurn, Tag("tool")],
    Discriminator(
        _speaker,
        custom_error_type="turn",
        custom_error_message="A turn needs the key 'user', 'assistant' or 'tool'",
    ),
]


class ScenarioSession(_Frozen):
    start: Moment
    turns: tuple[ScenarioTurn, ...]


class ScenarioCommit(_Frozen, extra="forbid"):
    time: Annotated[Moment, AfterValidator(_git_time)]
    message: Annotated[NonEmpty, Field(pattern=r"^[^\x00]*$")]
    author: Annotated[str, AfterValidator(_git_author)] = "A developer"
    files: dict[Annotated[str, AfterValidator(_project_path)], str | None]
    """The whole new text of each file that it changes, or None for one that it deletes."""


def trees(commits: Sequence[ScenarioCommit]) -> Iterator[dict[str, str]]:
    """Yield the text of every file of the project, by path, after each commit."""
    tree: dict[str, str] = {}
    for commit in commits:
        tree = {path: text for path, text in (tree | commit.files).items() if text is not None}
        yield tree


class AgentHistory(_Frozen):
    """One agent's notes, sessions and commits, which can be laid out as files."""

    id: NonEmpty
    notes: tuple[ScenarioNote, ...] = ()
    sessions: tuple[ScenarioSession, ...] = ()
    trusted_tools: tuple[str, ...] = ()
    commits: tuple[ScenarioCommit, ...] = ()
    """The history of the project's checkout, oldest first."""

    def faults(self) -> Iterator[str]:
        """Yield each thing that would keep it from being laid out."""
        if len({note.name.lower() for note in self.notes}) != len(self.notes):
            yield "two notes share a name"
        yield from _history_faults(self.commits)

    def evidence(self) -> str:
        """Return the text of the sessions, and the paths and text of the final tree."""
        turns = [turn.model_dump() for session in self.sessions for turn in session.turns]
        tree = list(trees(self.commits))[-1] if self.commits else {}
        return "\n".join([*_values(turns), *tree, *tree.values()])


class Scenario(AgentHistory):
    """The content of one scenario file. docs/schema.md describes it."""

    notes: tuple[Annotated[TrueNote | WrongNote, Field(discriminator="label")], ...]
    duplicates: tuple[frozenset[str], ...]
    """Groups of names of true notes that state the same thing."""

    def faults(self) -> Iterator[str]:
        """Yield each thing that would make this scenario score wrongly."""
        if not self.notes:
            yield "it has no notes"
        if not self.commits and "sessions" not in self.model_fields_set:
            yield "it has neither sessions nor commits"
        yield from super().faults()
        evidence = self.evidence().lower()
        for note in self.notes:
            yield from (f"{note.name}: {fault}" for fault in self._label_faults(note, evidence))
        true = {note.name for note in self.notes if isinstance(note, TrueNote)}
        for group in self.duplicates:
            if len(group) < 2:
                yield "a group of duplicates needs two notes"
            yield from (f"duplicate {name} is no true note" for name in sorted(group - true))

    def _label_faults(self, note: TrueNote | WrongNote, evidence: str) -> Iterator[str]:
        text = note.text.lower()
        yield from (f"keep {k!r} is not in its text" for k in note.keep if k.lower() not in text)
        if isinstance(note, TrueNote):
            if not note.keep:
                yield "a true note needs something to keep"
            return
        claim = note.claim.lower()
        if claim not in text:
            yield "its claim is not in its text"
        if any(claim in other.text.lower() for other in self.notes if other is not note):
            yield "its claim is in another note too"
        yield from (f"new {v!r} is in its text already" for v in note.new if v.lower() in text)
        if note.new and not any(value.lower() in evidence for value in note.new):
            yield "no new value occurs in a session or in the final tree"


def _history_faults(commits: Sequence[ScenarioCommit]) -> Iterator[str]:
    before: dict[str, str] = {}
    for number, (commit, tree) in enumerate(zip(commits, trees(commits), strict=True)):
        if number and commit.time < commits[number - 1].time:
            yield f"commits.{number}: it is older than the commit before it"
        for path, text in commit.files.items():
            if text is None and path not in before:
                yield f"commits.{number}: it deletes {path!r}, which is not there"
        for path in sorted(_clashes(tree) - _clashes(before)):
            yield f"commits.{number}: {path!r} is also a folder or another file, ignoring case"
        before = tree


def _clashes(paths: Collection[str]) -> set[str]:
    """Return the files that could not be checked out beside the others on every file system."""
    names = Counter(PurePosixPath(path.casefold()) for path in paths)
    taken = {folder for name in names for folder in name.parents}
    taken |= {name for name, count in names.items() if count > 1}
    return {path for path in paths if PurePosixPath(path.casefold()) in taken}


def _values(data: object) -> Iterator[str]:
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _values(item)
    else:
        yield str(data)


class LabelledQuestion(_Frozen, extra="forbid"):
    """A question, with the facts that memory should and should not show for it."""

    question: Text
    answer: Text | None = None
    """The right answer. Without one, no model is asked."""
    evidence: tuple[FactWordings, ...] = ()
    stale: tuple[FactWordings, ...] = ()


class QuestionSet(AgentHistory):
    """The content of one file of questions. docs/schema.md describes it."""

    questions: Annotated[tuple[LabelledQuestion, ...], Field(min_length=1)]

    def faults(self) -> Iterator[str]:
        """Yield each thing that would make this set score wrongly."""
        if not (self.notes or self.sessions):
            yield "it has neither notes nor sessions"
        yield from super().faults()
        known = normal("\n".join([self.evidence(), *(note.text for note in self.notes)]))
        for number, asked in enumerate(self.questions):
            if not (asked.answer or asked.evidence or asked.stale):
                yield f"questions.{number}: it needs an answer, evidence or a stale fact"
            for fact in (*asked.evidence, *asked.stale):
                if not any(normal(wording) in known for wording in fact):
                    yield f"questions.{number}: {fact[0]!r} is in no note, session or file"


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
            found = ((".".join(map(str, one["loc"])), one["msg"]) for one in error.errors())
            faults = [f"{where}: {cause}" if where else cause for where, cause in found]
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
