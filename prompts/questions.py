"""What the questions share: rendering, and the way that events and quotes are written."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import BaseModel, ConfigDict

CUT = "[…]"
"""Stands where a text was shortened."""
ID, SENTENCE = 6, 300
LARGEST_BOUND = 1500
"""llama.cpp rejects a grammar that repeats a rule much more often."""
CITATIONS = {"Citation.event": ID, "Citation.text": SENTENCE}
_LINE_BREAKS = str.maketrans({char: f"\\u{ord(char):04x}" for char in "\x85\u2028\u2029"})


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
class Passage:
    """Events of one session and one day."""

    session: str
    when: str
    branch: str
    events: list[ShownEvent]


@dataclass(frozen=True)
class Question(ABC):
    """The fields of a subclass are the variables of its template's `prompt` block."""

    template: ClassVar[str]

    @classmethod
    def system(cls, *, examples: bool, customer: bool, checkout: bool) -> str:
        """The instructions. They hold no user text, so every request shares them."""
        variables = {"examples": examples, "customer": customer, "checkout": checkout}
        return _render(cls.template, "system", dict(variables))

    def prompt(self) -> str:
        return _render(self.template, "prompt", vars(self))

    @abstractmethod
    def bounds(self) -> dict[str, int]:
        """The characters or items that no sound answer exceeds, for each `Model.field`."""


def as_data(text: str) -> str:
    """A JSON string on one line, so that no text can pass for a part of the prompt's structure."""
    plain = text.encode("utf-8", "replace").decode()
    return json.dumps(plain, ensure_ascii=False).translate(_LINE_BREAKS)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data"] = as_data
    return environment


def _render(name: str, block: str, variables: dict[str, object]) -> str:
    template = _environment().get_template(name)
    return "".join(template.blocks[block](template.new_context(variables))).strip()
