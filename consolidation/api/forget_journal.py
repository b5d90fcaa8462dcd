"""Keep a forgetting on disk until it is done, since it erases what it was planned from."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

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
    """What will go. `forget` carries it out."""

    texts: tuple[str, ...] = ()
    """Cut from stored events, and from all that is ingested later."""
    echoes: tuple[str, ...] = ()
    """The claims and summaries that go with them, which pages and old diffs repeat."""
    sessions: tuple[str, ...] = ()
    everything: bool = False
    sweeps_notes: bool = False
    """Any claim that holds one of the texts goes, not only the chosen ones."""
    claims: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Topic files that go whole."""
    edits: tuple[Edit, ...] = ()
    diff: str = ""
    events: int = 0
    changes: int = 0
    """Logged changes that are scrubbed."""
    remaining: tuple[Path, ...] = ()
    """Files and folders that are not ours to change, and that may still hold it."""
    warnings: tuple[str, ...] = ()
    """A sentence for each copy that has no known path."""
    paths: tuple[str, ...] = ()
    """The memory files that are edited or deleted."""
    removed: tuple[str, ...] = ()
    """Every claim, summary and title that goes, however short."""
    request: str = ""
    """A hash of what was asked for."""
    run: str = field(default_factory=new_run_id)
    resumed: bool = False
    """It finishes one that was interrupted."""

    @property
    def scrub(self) -> Scrub:
        return Scrub(TextFilter.of((*self.texts, *self.echoes)), self.sessions, self.files)

    def resuming(self, earlier: Self) -> Self:
        """This plan, with all that an interrupted attempt set out to erase."""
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


def begin(scope: Scope, found: Forgetting) -> None:
    draft = scope.forgettings / "draft"
    draft.parent.mkdir(0o700, exist_ok=True)
    draft.touch(0o600)
    draft.write_text(json.dumps({name: getattr(found, name) for name in _SAVED}), "ascii")
    draft.replace(_file(scope, found))


def end(scope: Scope, found: Forgetting) -> None:
    _file(scope, found).unlink()


def unfinished(scope: Scope) -> list[Forgetting]:
    """Those that were begun and not ended. They have no edits, which go stale."""
    saved = (json.loads(file.read_bytes()) for file in sorted(scope.forgettings.glob("*.json")))
    return [Forgetting(**one | {name: tuple(one[name]) for name in _LISTS}) for one in saved]


def _file(scope: Scope, found: Forgetting) -> Path:
    return scope.forgettings / f"{found.request}.json"
