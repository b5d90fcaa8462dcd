"""Find the files, code names, people and services that a claim names."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from consolidation.checkout.references import ReferenceKind, references_in
from consolidation.text.hashing import normal
from consolidation.text.markdown import without_targets
from consolidation.text.sentences import split_sentences
from consolidation.text.tokens import CODE_SPAN, tokens
from consolidation.text.values import is_common_word, proper_names

_PRODUCT = re.compile(r"[A-Z][a-z]*(?:[A-Z]+[a-z]*)?(?:\.(?:js|io|ai|com|dev|net|org))?")
"""A name that looks like code, such as GitHub or Next.js."""


class ThingKind(StrEnum):
    FILE = "file"
    """A file or a folder."""
    CODE = "code"
    """An identifier, a setting or a command."""
    NAME = "name"
    """A person, a service, a product or a place."""
    SUBJECT = "subject"
    """Other words that a model found to be a claim's subject, such as "staging database"."""


@dataclass(frozen=True)
class Thing:
    """Something that a claim names. Two spellings of one thing are equal."""

    key: str
    name: str = field(compare=False)
    """As the text spells it."""
    kind: ThingKind = field(compare=False)


_KINDS = {ReferenceKind.PATH: ThingKind.FILE, ReferenceKind.VERSION: ThingKind.NAME}


def key_of(name: str) -> str:
    """Return a name without what varies between spellings: case, backticks, `./`, `/` or `()`."""
    return normal(name).strip("`").removeprefix("./").removesuffix("()").rstrip("/")


def things_in(text: str, known: Container[str] = ()) -> list[Thing]:
    """Return the things that the text names, each once. `known` are the keys of other texts'."""
    found = []
    for reference in references_in(text):
        name = str(reference) if reference.kind is ReferenceKind.COMMAND else reference.text
        is_word = reference.kind is ReferenceKind.VERSION and (
            name.islower() or is_common_word(name)
        )
        is_product = _PRODUCT.fullmatch(name) and f"`{name}" not in text
        kind = ThingKind.NAME if is_product else _KINDS.get(reference.kind, ThingKind.CODE)
        if reference.kind is not ReferenceKind.COMMIT and not is_word:
            found.append(Thing(key_of(name), name, kind))
    for sentence in split_sentences(_prose(text)):
        found += (Thing(key_of(n), n, ThingKind.NAME) for n in proper_names(sentence, known))
    return [thing for thing in dict.fromkeys(found) if thing.key]


def things_in_each(texts: Sequence[str]) -> list[list[Thing]]:
    """Return what each text names, using the others to tell names from words with a capital.

    A name that one text shows to be a name counts in all. A word that they more often write in
    lower case, such as "Step" or "Review", counts in none.
    """
    named = Counter(thing.key for text in texts for thing in things_in(text))
    lower = Counter(token[0] for text in texts for token in tokens(_prose(text)))

    def is_thing(thing: Thing) -> bool:
        parts = thing.key.split()
        return thing.kind is not ThingKind.NAME or any(lower[p] <= named[thing.key] for p in parts)

    return [list(filter(is_thing, things_in(text, named))) for text in texts]


def _prose(text: str) -> str:
    return CODE_SPAN.sub("`", without_targets(text[:2000]))
