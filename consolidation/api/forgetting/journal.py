"""The plan of an erasure, and the journal that keeps it on disk until it has been carried out.

An erasure destroys what it was planned from, so an interrupted one could not be planned again.
"""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from consolidation import atomic
from consolidation.changes.edits import paths_of
from consolidation.changes.model import Edit
from consolidation.changes.scrubbing import Scrub
from consolidation.focus import new_run_id
from consolidation.scope import Scope
from consolidation.transcripts.erasure import TextFilter

_LISTS = ("texts", "echoes", "sessions", "claims", "files", "paths", "removed")
_SAVED = (*_LISTS, "everything", "sweeps_notes", "request", "run")


@dataclass(frozen=True)
class Forgetting:
    """All that `forget` will erase, and the copies that it cannot reach."""

    texts: tuple[str, ...] = ()
    """These are cut from stored events, and from all that is ingested later."""
    echoes: tuple[str, ...] = ()
    """The claims and summaries that go with the texts. Pages and old diffs repeat them."""
    sessions: tuple[str, ...] = ()
    everything: bool = False
    sweeps_notes: bool = False
    """Any claim that holds one of the texts goes, and not only those in `claims`."""
    claims: tuple[str, ...] = ()
    """The keys of the claims that go."""
    files: tuple[str, ...] = ()
    """The topic files that go whole."""
    edits: tuple[Edit, ...] = ()
    diff: str = ""
    events: int = 0
    changes: int = 0
    """How many stored events and logged changes lose text."""
    remaining: tuple[Path, ...] = ()
    """Files and folders that may still hold the text, and that dream must not change."""
    warnings: tuple[str, ...] = ()
    """A sentence for each copy that has no known path."""
    paths: tuple[str, ...] = ()
    """The memory files that are edited or deleted."""
    removed: tuple[str, ...] = ()
    """The text of every claim, summary and title that goes, however short."""
    request: str = ""
    """A hash of what was asked for."""
    run: str = field(default_factory=new_run_id)
    resumed: bool = False
    """This plan finishes one that was interrupted."""

    @property
    def scrub(self) -> Scrub:
        """What to erase from the change log."""
        return Scrub(TextFilter.of((*self.texts, *self.echoes)), self.sessions, self.files)

    def resuming(self, earlier: Self) -> Self:
        """Return this plan, with all that an interrupted attempt set out to erase."""
        joined: dict[str, Any] = {
            name: tuple(dict.fromkeys(getattr(earlier, name) + getattr(self, name)))
            for name in _LISTS
        }
        return replace(self, **joined, run=earlier.run, resumed=True)

    def as_json(self) -> dict[str, Any]:
        return {
            "notes": paths_of(self.edits),
            "diff": self.diff,
            "sessions": list(self.sessions),
            "events": self.events,
            "changes": self.changes,
            "remaining": list(map(str, self.remaining)),
            "warnings": list(self.warnings),
        }


def begin(scope: Scope, plan: Forgetting) -> None:
    scope.forgettings.mkdir(0o700, exist_ok=True)
    saved = json.dumps({name: getattr(plan, name) for name in _SAVED})
    atomic.write_bytes(scope.forgettings / f"{plan.request}.json", saved.encode())


def end(scope: Scope, plan: Forgetting) -> None:
    """Delete the saved plan, and any half-written one that a killed process has left."""
    for file in scope.forgettings.iterdir():
        if file.suffix != ".json" or file.stem == plan.request:
            file.unlink()


def unfinished(scope: Scope) -> list[Forgetting]:
    """Read the plans that were begun and not ended. Their edits go stale, so none are kept."""
    saved = (json.loads(file.read_bytes()) for file in sorted(scope.forgettings.glob("*.json")))
    return [Forgetting(**one | {name: tuple(one[name]) for name in _LISTS}) for one in saved]
