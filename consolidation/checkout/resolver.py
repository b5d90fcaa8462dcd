"""Resolve references to exists, changed, renamed or missing. Both engines start from this."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

import pygit2

from consolidation.checkout.constants import Constants
from consolidation.checkout.files import Checkout
from consolidation.checkout.manifests import resolve_task, resolve_version
from consolidation.checkout.names import resolve_names, whole_word
from consolidation.checkout.paths import PathResolver
from consolidation.checkout.references import Reference, ReferenceKind
from consolidation.checkout.repository import UNREADABLE, Commit
from consolidation.checkout.resolution import Resolution, State
from consolidation.checkout.unmerged import UnmergedEdit, unmerged_edits

SHORTEST_NAME, LONGEST_EXTENSION = 3, 4
"""The last part of a dotted name is looked for alone unless it is too short, or an extension."""


class Resolver:
    """Resolves references in one checkout, each once.

    With `brief`, only what is gone is traced, and no other branch is looked at.
    """

    def __init__(self, checkout: Checkout, *, brief: bool = False) -> None:
        self.checkout, self._brief = checkout, brief
        self._known: dict[Reference, Resolution] = {}

    def resolve(self, references: Iterable[Reference]) -> dict[Reference, Resolution]:
        """Resolve references. Many cost about as much as one, so ask for them together."""
        asked = list(dict.fromkeys(references))
        new = {r: self._directly(r) for r in asked if r not in self._known}
        # What looks like a path may be a branch, a package or a dotted key, which code spells out.
        spellings = {r: _spellings(r) for r, found in new.items() if not found}
        spelled_names = {name for own in spellings.values() for name in own}
        names = resolve_names(self.checkout, spelled_names, self._brief)
        for reference, found in new.items():
            spelled = [names[name] for name in spellings.get(reference, ()) if name in names]
            spelled.sort(key=lambda one: one.state in (State.MISSING, State.RENAMED))
            found = found or next(iter(spelled), None) or self._never_seen(reference)
            is_unmerged = self._is_unmerged(reference, found)
            self._known[reference] = Resolution(State.UNKNOWN) if is_unmerged else found
        return {reference: self._known[reference] for reference in asked}

    @cached_property
    def paths(self) -> PathResolver:
        return PathResolver(self.checkout)

    @cached_property
    def constants(self) -> Constants:
        return Constants(self.checkout)

    @cached_property
    def unmerged(self) -> list[UnmergedEdit]:
        return [] if self._brief else unmerged_edits(self.checkout)

    def _directly(self, reference: Reference) -> Resolution | None:
        """Resolve a reference by its kind. None if it has to be searched for as a name."""
        match reference.kind:
            case ReferenceKind.PATH:
                return self.paths.resolve(reference.text)
            case ReferenceKind.COMMAND:
                return resolve_task(self.checkout, reference.detail, reference.text)
            case ReferenceKind.VERSION:
                return resolve_version(self.checkout, reference.text, reference.detail)
            case ReferenceKind.COMMIT:
                return self._commit(reference.text)
        return None

    def _never_seen(self, reference: Reference) -> Resolution:
        """Resolve a reference that no commit ever had."""
        near = self.paths.near(reference.text)
        if (
            reference.kind is not ReferenceKind.PATH
        ):  # A module or an agent is named after its file.
            return Resolution(State.EXISTS if near else State.MISSING, lines=near)
        if self.checkout.is_untracked(self.checkout.relative(reference.text)):
            return Resolution(State.UNKNOWN)
        return Resolution(State.MISSING, lines=near)

    def _commit(self, prefix: str) -> Resolution:
        """Resolve a commit. One outside HEAD's history may be unmerged or another project's."""
        for repository in self.checkout.repositories:
            with suppress(*UNREADABLE):
                commit = repository.git[prefix].peel(pygit2.Commit)
                if repository.git.merge_base(repository.head.id, commit.id) == commit.id:
                    return Resolution(State.EXISTS, record=self.checkout.record(Commit.of(commit)))
        return Resolution(State.UNKNOWN)

    def _is_unmerged(self, reference: Reference, found: Resolution) -> bool:
        """Whether what is gone from HEAD stands in later work that is not merged (rule 3)."""
        if found.state not in (State.MISSING, State.RENAMED):
            return False
        pattern = whole_word(reference.text.removeprefix("./"))
        return any(
            pattern.search(edit.added)
            or (pattern.search(edit.path) and edit.path not in self.checkout.files)
            for edit in self.unmerged
            if not found.commit or edit.time > found.commit.time
        )


def _spellings(reference: Reference) -> list[str]:
    """Return how code may spell it: whole, or without its package, receiver or dashes."""
    text = reference.text
    if "/" in text or "*" in text:
        bare = text.removeprefix("./").rstrip("/")
        return [bare if "/" in bare else text]
    last = re.split(r"\.|::", text.lstrip("-"))[-1]
    is_extension = reference.kind is ReferenceKind.PATH and len(last) <= LONGEST_EXTENSION
    return [text] if is_extension or len(last) < SHORTEST_NAME else [text, last]
