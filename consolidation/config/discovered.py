"""Keep what the last run discovered for a scope, so that other commands need not search."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from consolidation import atomic
from consolidation.scope import Scope

_FILE_NAME = "discovered.json"


@dataclass(frozen=True)
class Discovered:
    """The transcripts and the folder of notes that a scope has beyond its settings."""

    transcripts: tuple[Path, ...] = ()
    folder: Path | None = None
    is_filed_with_others: bool = False
    """Whether those transcripts hold other projects' sessions too."""

    def added_to(self, scope: Scope) -> Scope:
        """Return the scope with these paths in place of those discovered earlier."""
        named = as_written(scope).transcripts
        can_filter = scope.options.own_sessions_only or not sets_own_sessions(scope)
        usable = self.transcripts if can_filter or not self.is_filed_with_others else ()
        more = tuple(path for path in usable if path not in named)
        scope = replace(scope, transcripts=named + more, discovered=more, folder=self.folder)
        needs_filter = self.is_filed_with_others and more
        return scope.with_options(own_sessions_only=True) if needs_filter else scope


def as_written(scope: Scope) -> Scope:
    """Return the scope with only the paths that its settings name."""
    named = tuple(path for path in scope.transcripts if path not in scope.discovered)
    return replace(scope, transcripts=named, discovered=(), folder=None)


def sets_own_sessions(scope: Scope) -> bool:
    """Whether the settings give `own_sessions_only` a value, true or false."""
    return "own_sessions_only" in scope.options.model_fields_set


def load(scope: Scope) -> Discovered:
    """Return the saved paths that still exist, unless the scope's project is another by now."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = json.loads((scope.state / _FILE_NAME).read_bytes())
        if kept["project"] == str(scope.projects[0]):
            folder = kept["folder"] and Path(kept["folder"])
            return Discovered(
                tuple(filter(Path.exists, map(Path, kept["transcripts"]))),
                folder if folder and folder.is_dir() else None,
                kept["is_filed_with_others"],
            )
    return Discovered()


def save(scope: Scope, found: Discovered) -> None:
    if found != load(scope):
        saved = json.dumps(asdict(found) | {"project": scope.projects[0]}, default=str)
        atomic.write_bytes(scope.make_state() / _FILE_NAME, saved.encode())
