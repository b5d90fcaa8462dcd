"""Find the transcripts and notes that a configured project has gained, and no other project's."""

# The tests of os.path answer False where a folder may not be entered. Those of Path raise.
# ruff: noqa: PTH110

from collections.abc import Iterable, Sequence
from os.path import exists
from pathlib import Path

from consolidation.config import Config
from consolidation.discovered import Discovered, as_written, recall, sets_own_sessions
from consolidation.memory.hosts import offers
from consolidation.memory.hosts.pairing import by_project, memory_folder, with_notes
from consolidation.memory.hosts.sightings import FILED_TOGETHER, Sighting, moved_memory
from consolidation.scope import Scope
from consolidation.workplaces import project_of


def search(scope: Scope, config: Config, seen: Sequence[Sighting]) -> Discovered:
    """What the scope's first project has beyond its table.

    A table that `dream init` wrote follows every agent. Any other follows the agents whose
    transcripts of this project it names.
    """
    root, earlier = scope.projects[0].resolve(), recall(scope)
    table = next((as_written(s) for s in config.scopes if s.name == scope.name), scope)
    others = [as_written(other) for other in config.scopes if other.name != scope.name]
    offered = offers.read(config.path) if config.path else set()
    memories = _spellings(scope, config)
    is_from_init = any(offers.key(memory, "memory", memory) in offered for memory in memories)
    groups = dict(by_project(seen))
    group = groups.get(root, [])

    hosts = {s.host for s in group} if is_from_init else _hosts_named(table, group)
    for other in others:
        if [project.resolve() for project in other.projects[:1]] == [root]:
            hosts -= _hosts_named(other, group)
    own = [s for s in group if s.host in hosts and not _is_apart(s, scope, others)]

    folder = None
    if scope.memory.is_file() and (is_from_init or root in scope.memory.parents):
        folder = earlier.folder or _own_folder(root, own, groups)
        folder = None if any(other.memory == folder for other in others) else folder

    if not _can_filter(scope, table, group, is_from_init):
        own = [s for s in own if s.host not in FILED_TOGETHER]
    # Once a directory is gone, nothing but an earlier search tells whose its sessions were.
    single = [s for s in seen if s.host not in FILED_TOGETHER]
    gone = _paths(s for s in single if not (s.directory and exists(s.directory)))
    unplaced = gone.intersection(earlier.transcripts)
    named = {path.resolve() for path in table.transcripts}
    memories += filter(None, [folder])
    transcripts = tuple(
        path
        for path in sorted({*_paths(own), *unplaced})
        if named.isdisjoint((path.resolve(), *path.resolve().parents))
        and not offers.was_made(offered, memories, "transcripts", path)
    )
    return Discovered(transcripts, folder, not _paths(single).issuperset(transcripts))


def _spellings(scope: Scope, config: Config) -> list[Path]:
    """The memory's real path, and the one in its table, which may lead through a link."""
    table = config.settings.scopes.get(scope.name)
    return [scope.memory, *([table.memory.expanduser()] if table and table.memory else [])]


def _paths(seen: Iterable[Sighting]) -> set[Path]:
    return {path for sighting in seen for path in sighting.transcripts}


def _names(scope: Scope, sighting: Sighting) -> bool:
    named = {path.resolve() for path in scope.transcripts}
    return any(path.resolve() in named for path in sighting.transcripts)


def _hosts_named(scope: Scope, group: list[Sighting]) -> set[str]:
    return {sighting.host for sighting in group if _names(scope, sighting)}


def _is_apart(sighting: Sighting, scope: Scope, others: list[Scope]) -> bool:
    """Whether a worktree or subfolder has notes of its own, or was given to another scope."""
    root, directory = scope.projects[0].resolve(), (sighting.directory or Path()).resolve()
    if sighting.host not in FILED_TOGETHER and any(_names(other, sighting) for other in others):
        return True
    if directory == root:
        return False
    theirs = (project.resolve() for other in others for project in other.projects)
    holding = (p for p in theirs if directory.is_relative_to(p) and p != root)
    if any(p == directory or project_of(p) == root for p in holding):
        return True
    notes = with_notes(sighting.memory)
    return notes is not None and notes.resolve() != scope.memory and not moved_memory(root)


def _own_folder(
    root: Path, own: list[Sighting], groups: dict[Path | None, list[Sighting]]
) -> Path | None:
    """The project's folder of notes, unless a setting gives it to another project too."""
    folder = memory_folder(root, own) if own else None
    others = (memory_folder(other, group) for other, group in groups.items() if other != root)
    return folder.resolve() if folder and folder not in others else None


def _can_filter(scope: Scope, table: Scope, group: list[Sighting], is_from_init: bool) -> bool:
    """Whether `own_sessions_only` is set, or can be set without changing what is read so far."""
    if sets_own_sessions(table) and not table.options.own_sessions_only:
        return False
    root = scope.projects[0].resolve()
    is_one_project = all(project_of(p) == root for p in scope.projects if exists(p))
    is_unfiltered = not table.options.own_sessions_only and bool(
        _hosts_named(table, group) & FILED_TOGETHER
    )
    return is_one_project and not is_unfiltered and (is_from_init or sets_own_sessions(table))
