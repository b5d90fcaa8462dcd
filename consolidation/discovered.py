"""What the last run found for a scope beyond its table, kept so that no other command searches."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import NamedTemporaryFile

from consolidation.scope import Scope

FILE_NAME = "discovered.json"


@dataclass(frozen=True)
class Discovered:
    transcripts: tuple[Path, ...] = ()
    folder: Path | None = None
    is_filed_with_others: bool = False
    """Whether those transcripts hold other projects' sessions too."""

    def added_to(self, scope: Scope) -> Scope:
        """The scope with these finds in place of its earlier ones."""
        named = as_written(scope).transcripts
        can_filter = scope.options.own_sessions_only or not sets_own_sessions(scope)
        usable = self.transcripts if can_filter or not self.is_filed_with_others else ()
        more = tuple(path for path in usable if path not in named)
        scope = replace(scope, transcripts=named + more, discovered=more, folder=self.folder)
        needs_filter = self.is_filed_with_others and more
        return scope.with_options(own_sessions_only=True) if needs_filter else scope


def as_written(scope: Scope) -> Scope:
    """The scope with only the paths that its table names."""
    named = tuple(path for path in scope.transcripts if path not in scope.discovered)
    return replace(scope, transcripts=named, discovered=(), folder=None)


def sets_own_sessions(scope: Scope) -> bool:
    return "own_sessions_only" in scope.options.model_fields_set


def recall(scope: Scope) -> Discovered:
    """The kept finds that still exist. Those of another project count for nothing."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = json.loads((scope.state / FILE_NAME).read_bytes())
        if kept["project"] == str(scope.projects[0]):
            folder = kept["folder"] and Path(kept["folder"])
            return Discovered(
                tuple(filter(Path.exists, map(Path, kept["transcripts"]))),
                folder if folder and folder.is_dir() else None,
                kept["is_filed_with_others"],
            )
    return Discovered()


def keep(scope: Scope, found: Discovered) -> None:
    if found != recall(scope):
        with NamedTemporaryFile("w", encoding="ascii", dir=scope.make_state(), delete=False) as new:
            json.dump(asdict(found) | {"project": scope.projects[0]}, new, default=str)
        Path(new.name).replace(scope.state / FILE_NAME)
