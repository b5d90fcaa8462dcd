"""Find the transcripts and notes that a configured project has gained, and no other project's."""

# The tests of os.path answer False where a folder may not be entered. Those of Path raise.
# ruff: noqa: PTH110

from collections.abc import Iterable, Sequence
from os.path import exists
from pathlib import Path

from consolidation.config import Config, discovered, offers
from consolidation.config.discovered import Discovered, as_written, sets_own_sessions
from consolidation.memory.hosts.agents import FILED_TOGETHER, Agent
from consolidation.memory.hosts.projects import by_project, memory_folder, with_notes
from consolidation.memory.hosts.sessions import SessionGroup, moved_memory
from consolidation.scope import Scope
from consolidation.workplaces import project_of


def search(scope: Scope, config: Config, seen: Sequence[SessionGroup]) -> Discovered:
    """Find what the scope's first project has beyond its settings.

    A scope that `dream init` wrote follows every agent. Any other follows only the agents whose
    transcripts of this project it names.
    """
    root, earlier = scope.projects[0].resolve(), discovered.load(scope)
    written = next((as_written(s) for s in config.scopes if s.name == scope.name), scope)
    others = [as_written(other) for other in config.scopes if other.name != scope.name]
    offered = offers.read(config.path) if config.path else set()
    table = config.settings.scopes.get(scope.name)  # It may name the memory by a link.
    memories = [scope.memory, *([table.memory.expanduser()] if table and table.memory else [])]
    is_from_init = any(offers.key(memory, "memory", memory) in offered for memory in memories)
    by_root = dict(by_project(seen))
    groups = by_root.get(root, [])

    agents = {g.agent for g in groups} if is_from_init else _agents_named(written, groups)
    for other in others:
        if [project.resolve() for project in other.projects[:1]] == [root]:
            agents -= _agents_named(other, groups)
    own = [g for g in groups if g.agent in agents and not _is_apart(g, scope, others)]

    folder = None
    if scope.memory.is_file() and (is_from_init or root in scope.memory.parents):
        folder = earlier.folder or _own_folder(root, own, by_root)
        folder = None if any(other.memory == folder for other in others) else folder

    if not _can_filter(scope, written, groups, is_from_init):
        own = [g for g in own if g.agent not in FILED_TOGETHER]
    # Once a directory is gone, nothing but an earlier search tells whose its sessions were.
    single = [g for g in seen if g.agent not in FILED_TOGETHER]
    gone = _paths(g for g in single if not (g.directory and exists(g.directory)))
    unplaced = gone.intersection(earlier.transcripts)
    named = {path.resolve() for path in written.transcripts}
    memories += filter(None, [folder])
    transcripts = tuple(
        path
        for path in sorted({*_paths(own), *unplaced})
        if named.isdisjoint((path.resolve(), *path.resolve().parents))
        and not offers.was_made(offered, memories, "transcripts", path)
    )
    return Discovered(transcripts, folder, not _paths(single).issuperset(transcripts))


def _paths(seen: Iterable[SessionGroup]) -> set[Path]:
    return {path for group in seen for path in group.transcripts}


def _names(scope: Scope, group: SessionGroup) -> bool:
    """Whether the scope's transcripts include any of the group's."""
    named = {path.resolve() for path in scope.transcripts}
    return any(path.resolve() in named for path in group.transcripts)


def _agents_named(scope: Scope, groups: list[SessionGroup]) -> set[Agent]:
    return {group.agent for group in groups if _names(scope, group)}


def _is_apart(group: SessionGroup, scope: Scope, others: list[Scope]) -> bool:
    """Whether a worktree or subfolder has notes of its own, or was given to another scope."""
    root, directory = scope.projects[0].resolve(), (group.directory or Path()).resolve()
    if group.agent not in FILED_TOGETHER and any(_names(other, group) for other in others):
        return True
    if directory == root:
        return False
    theirs = (project.resolve() for other in others for project in other.projects)
    holding = (p for p in theirs if directory.is_relative_to(p) and p != root)
    if any(p == directory or project_of(p) == root for p in holding):
        return True
    notes = with_notes(group.memory)
    return notes is not None and notes.resolve() != scope.memory and not moved_memory(root)


def _own_folder(
    root: Path, own: list[SessionGroup], by_root: dict[Path | None, list[SessionGroup]]
) -> Path | None:
    """Return the project's folder of notes, unless another project has it too."""
    folder = memory_folder(root, own) if own else None
    others = (memory_folder(other, groups) for other, groups in by_root.items() if other != root)
    return folder.resolve() if folder and folder not in others else None


def _can_filter(
    scope: Scope, written: Scope, groups: list[SessionGroup], is_from_init: bool
) -> bool:
    """Whether `own_sessions_only` is set, or can be set without changing what is read so far."""
    if sets_own_sessions(written) and not written.options.own_sessions_only:
        return False
    root = scope.projects[0].resolve()
    is_one_project = all(project_of(p) == root for p in scope.projects if exists(p))
    is_unfiltered = not written.options.own_sessions_only and bool(
        _agents_named(written, groups) & FILED_TOGETHER
    )
    return is_one_project and not is_unfiltered and (is_from_init or sets_own_sessions(written))
