"""What the questions share: rendering, and the way that events and quotes are written."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import BaseModel, ConfigDict

ID, SENTENCE = 6, 300
"""The most characters of a short id in an answer, and of a sentence."""
LARGEST_BOUND = 1500
"""The largest bound that is sent, since llama.cpp rejects a grammar with a much larger one."""
CITATIONS = {"Citation.event": ID, "Citation.text": SENTENCE}
_LINE_BREAKS = str.maketrans({char: f"\\u{ord(char):04x}" for char in "\x85\u2028\u2029"})


# An answer model has no docstring, since that would enter its schema and so the cache key.
class Answer(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True, coerce_numbers_to_str=True)


class Citation(Answer):
    event: str
    text: str


@dataclass(frozen=True)
class ShownEvent:
    id: str
    speaker: str
    text: str
    after_gap: bool


@dataclass(frozen=True)
class ShownPassage:
    """Events of one session and one day."""

    session: str
    when: str
    branch: str
    events: list[ShownEvent]


@dataclass(frozen=True)
class Question(ABC):
    """A prompt. The fields of a subclass are the variables of its template's `prompt` block."""

    template: ClassVar[str]

    @classmethod
    def system(cls, *, examples: bool, customer: bool, checkout: bool) -> str:
        """Render the instructions. They hold no user text, so every request shares them."""
        variables = {"examples": examples, "customer": customer, "checkout": checkout}
        return _render(cls.template, "system", variables)

    def prompt(self) -> str:
        return _render(self.template, "prompt", vars(self))

    @abstractmethod
    def bounds(self) -> dict[str, int]:
        """Return the characters or items that no sound answer exceeds, for each `Model.field`."""


def as_data(text: str) -> str:
    """Quote a text as a JSON string on one line, so that it cannot pass for prompt structure."""
    plain = text.encode("utf-8", "replace").decode()
    return json.dumps(plain, ensure_ascii=False).translate(_LINE_BREAKS)


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["data"] = as_data


def _render(name: str, block: str, variables: dict[str, Any]) -> str:
    template = _TEMPLATES.get_template(name)
    return "".join(template.blocks[block](template.new_context(variables))).strip()
