"""Find the constants that the code defines, and the values that they had before."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import re2

from consolidation.checkout.files import Checkout, Excerpt
from consolidation.checkout.repository import Commit
from consolidation.checkout.roles import Role, role
from consolidation.text.tokens import stem, terms

_DEFINITION = re2.compile(
    rb"(?m)^[ \t]*(?:(?:export|pub|public|private|static|final|readonly|const|let|var|val|int|long"
    rb"|String) +)*([A-Za-z_]\w*)(?: *: *[\w&' ]+| +\w+)? *= *"
    rb"""("[^"\n]*"|'[^'\n]*'|\d[\d_.]*)(?: as const)?[ \t]*;?[ \t\r]*(?://|#|$)"""
)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_GENERIC = terms("current default")


@dataclass(frozen=True)
class Constant:
    """A name that the code sets to a number or a string."""

    name: str
    value: str
    """The number, or the string without its quotes."""
    file: str
    offset: int


class Constants:
    """A checkout's constants: names that start with a capital, or are declared `const`."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self._past: dict[str, dict[tuple[str, str], Commit]] = {}

    @cached_property
    def by_name(self) -> dict[str, Constant]:
        """The constants that have one value throughout the code. A shell's variables are none."""
        found = defaultdict(list)
        for path, data in self.checkout.contents.items():
            is_program = role(path) is Role.CODE and not path.endswith((".sh", ".env"))
            for constant in _defined(path, data) if is_program else ():
                found[constant.name].append(constant)
        return {name: own[0] for name, own in found.items() if len({c.value for c in own}) == 1}

    def line(self, constant: Constant) -> Excerpt:
        number = self.checkout.contents[constant.file].count(b"\n", 0, constant.offset) + 1
        return self.checkout.excerpt(constant.file, number)

    def replaced(self, constant: Constant, value: str) -> Commit | None:
        """Return the commit that replaced this value of the constant, if it ever had it."""
        if value == constant.value:
            return None
        if constant.file not in self._past:
            self._past[constant.file] = {
                (old.name, old.value): change.commit
                for change in reversed(self.checkout.history(constant.file))
                for old in _defined(constant.file, (change.old and change.old.read()) or b"")
            }
        return self._past[constant.file].get((constant.name, value))

    def once_holding(self, text: str) -> list[Constant]:
        """Return the constants whose value was this text, if no constant has that value now."""
        if any(constant.value == text for constant in self.by_name.values()):
            return []
        parts = set(re.split(r"\W+", text))
        alike = (c for c in self.by_name.values() if parts & set(re.split(r"\W+", c.value)))
        return [constant for constant in alike if self.replaced(constant, text)]

    def described_by(self, said: set[str], word: str) -> list[Constant]:
        """Return the numeric constants whose name has the word, and no term but those said."""
        return [constant for constant, own in self._numbers if stem(word) in own and own <= said]

    @cached_property
    def _numbers(self) -> list[tuple[Constant, set[str]]]:
        """The numeric constants whose names have several words, each with their terms."""
        numbers = (c for c in self.by_name.values() if c.value.replace(".", "").isdigit())
        named = ((c, terms(_WORD_START.sub(" ", c.name)) - _GENERIC) for c in numbers)
        return [(constant, own) for constant, own in named if len(own) > 1]


def _defined(path: str, data: bytes) -> Iterator[Constant]:
    for match in _DEFINITION.finditer(data):
        name, value = (group.decode(errors="replace") for group in match.groups())
        if name[0].isupper() or b"const " in match.group():
            plain = value.replace("_", "") if value[0].isdigit() else value[1:-1]
            yield Constant(name, plain, path, match.start())
