"""What a session should load for a task: the injected list, then notes, pages and past turns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from consolidation.api import context_turns, listing, pending
from consolidation.api.context_turns import Turn
from consolidation.api.search import Layer, search_many
from consolidation.changes.edits import lines_of
from consolidation.changes.model import Kind, Status
from consolidation.errors import UsageError
from consolidation.memory import Memory, load_memory
from consolidation.memory.encoding import readable
from consolidation.memory.notes import Note
from consolidation.scope import Scope
from consolidation.search.files import notes_about, paths_in, project_path
from consolidation.stages.wiki.files import unsealed
from consolidation.store import changes as table
from consolidation.store.database import open_store
from consolidation.tally import Tally
from consolidation.text.words import estimate_tokens, normal
from consolidation.transcripts.redaction import redact

_LIST_SHARE, _SHORT_LIST = 0.1, 200
"""Beside a task, the list is sure of this share, or of so many tokens up to half the budget."""
_NOTES_SHARE = 0.25
"""Of what the list leaves. The turns have the rest, and each may use what the others do not."""
_PAGES = 2
_SHORTEST = 25
"""A search asks for one note or turn for so many tokens of the budget."""
_MOST_HITS = 1000
_DOUBTED = "(The user has accepted a doubt about this note. Check it before you rely on it.)\n"


@dataclass(frozen=True)
class Context:
    text: str
    """Markdown, with secrets masked."""
    tokens: int
    budget: int
    paths: tuple[str, ...]
    """The notes and pages that follow the list."""
    turns: int = 0
    """How many turns of past sessions follow those."""


@dataclass(frozen=True)
class Section:
    """A note or page as it is shown."""

    path: str
    text: str
    leads: bool = False
    """It is the best match or is about a given file, so it may take more than the notes' share."""
    listed_as: str = ""
    """Its words, if a list that holds them makes it needless."""


@dataclass(frozen=True)
class Candidates:
    """All that could be shown for one task, each kind with the best first."""

    listed: str
    corrections: Sequence[pending.Correction] = ()
    sections: Sequence[Section] = ()
    turns: Sequence[Turn] = ()


def context(
    scope: Scope,
    task: str = "",
    budget: int | None = None,
    tally: Tally | None = None,
    *,
    files: Sequence[str | Path] = (),
) -> Context:
    """The injected list, then the best notes, pages and dated turns for a task and its `files`.

    It has at most `budget` tokens. The default is twice the list's own budget, of which the list
    is sure of half. A note or page is given whole or not at all.
    """
    if budget is not None and budget < 1:
        raise UsageError("The budget must be 1 token or more.")
    given = [str(files)] if isinstance(files, str | Path) else [str(file) for file in files]
    paths = [project_path(name, scope.projects) for name in given if name.strip()]
    task = " ".join([task, *paths]).strip()
    tokens = budget or 2 * scope.options.budget
    if not task:
        listed = Candidates(_injected(scope), pending.corrections(scope))
        return fill(listed, tokens)
    context_turns.read_new_sessions(scope)
    (found,) = candidates(scope, [task], tokens, tally or Tally(), files=paths)
    return fill(found, tokens, _LIST_SHARE if budget else 0.5)


def candidates(
    scope: Scope,
    tasks: Sequence[str],
    budget: int,
    tally: Tally,
    *,
    layers: Collection[Layer] = get_args(Layer),
    files: Sequence[str] = (),
) -> list[Candidates]:
    """Search these layers for each task. The list and the corrections come with the notes."""
    limit = min(budget // _SHORTEST + 10, _MOST_HITS)
    memory = load_memory(scope) if "notes" in layers else None
    found = [Candidates("") for _ in tasks]
    if memory:
        listed, waiting = _injected(scope), pending.corrections(scope)
        shown = _Sections(scope, memory, waiting)
        notes = search_many(scope, tasks, layer="notes", limit=limit, tally=tally)
        if "wiki" in layers and memory.pages:
            pages = search_many(scope, tasks, layer="wiki", limit=_PAGES, tally=tally)
            notes = [
                sorted(a + b, key=lambda h: -h.score) for a, b in zip(notes, pages, strict=True)
            ]
        found = [
            Candidates(
                listed, waiting, shown.of([h.note or h.path or "" for h in hits], task, files)
            )
            for task, hits in zip(tasks, notes, strict=True)
        ]
    if "transcripts" in layers:
        turns = context_turns.find_turns(scope, tasks, limit, tally, memory)
        found = [replace(one, turns=best) for one, best in zip(found, turns, strict=True)]
    return found


def fill(found: Candidates, budget: int, list_share: float = _LIST_SHARE) -> Context:
    """Give the list, the notes and the turns each their share, then whatever room is left."""
    sure = max(int(list_share * budget), min(_SHORT_LIST, budget // 2))
    if not (found.sections or found.turns):
        sure = budget
    head = _head(found, sure, budget)
    room = budget - estimate_tokens(head) - 1
    listed = normal(head)
    wanted = [s for s in found.sections if not (s.listed_as and s.listed_as in listed)]
    sections = _fitting(wanted, int(_NOTES_SHARE * room), room * 3 // 4)
    turns = _fitting_turns(found.turns, room - _tokens(sections))
    record = context_turns.as_text(turns)
    room -= estimate_tokens(record)
    more = _fitting([s for s in wanted if s not in sections], room - _tokens(sections))
    chosen = {*sections, *more}
    sections = [section for section in wanted if section in chosen]
    spare = room - _tokens(sections)
    longer = _head(found, estimate_tokens(head) + spare, budget)
    if len(head) < len(longer) and estimate_tokens(longer) <= estimate_tokens(head) + spare:
        head = longer
    text = "\n".join(filter(None, [head, *(section.text for section in sections), record]))
    paths = tuple(dict.fromkeys(section.path for section in sections))
    return Context(text, estimate_tokens(text), budget, paths, len(turns))


def _injected(scope: Scope) -> str:
    text = listing.injected(scope, ranked=False).text.strip()
    return text and f"{text}\n"


def _head(found: Candidates, room: int, budget: int) -> str:
    """The list's first lines, then the corrections of those and of the instruction files."""
    listed = _first_lines(found.listed, room)
    loaded = [
        c
        for c in found.corrections
        if c.is_instruction or c.path in listed or pending.bearing_on([c], listed)
    ]
    section = _first_lines(pending.as_text(map(str, loaded)), budget // 2)
    if section.count("\n") < 2:
        return listed
    return f"{_first_lines(listed, budget - estimate_tokens(section) - 1)}\n{section}".lstrip("\n")


def _first_lines(text: str, budget: int) -> str:
    kept = ""
    for line in lines_of(text):
        if estimate_tokens(kept + line) > budget:
            break
        kept += line
    return kept


def _tokens(sections: Sequence[Section]) -> int:
    return sum(estimate_tokens(f"{section.text}\n") for section in sections)


def _fitting(sections: Sequence[Section], room: int, leading_room: int = 0) -> list[Section]:
    kept, used = [], 0
    for section in sections:
        cost = _tokens([section])
        if used + cost <= max(room, leading_room * section.leads):
            kept.append(section)
            used += cost
    return kept


def _fitting_turns(turns: Sequence[Turn], room: int) -> list[Turn]:
    """The best that fit. Words that were repeated on one day are given once."""
    kept, days, seen, text = [], set(), set(), context_turns.HEADING
    for turn in turns:
        longer = text + ("" if turn.heading in days else turn.heading) + turn.line
        if (turn.heading, turn.line) not in seen and estimate_tokens(longer) <= room:
            kept.append(turn)
            days.add(turn.heading)
            seen.add((turn.heading, turn.line))
            text = longer
    return kept


class _Sections:
    """Renders a memory's notes and pages, each with its pending corrections."""

    def __init__(self, scope: Scope, memory: Memory, waiting: list[pending.Correction]) -> None:
        self._scope, self._memory, self._waiting = scope, memory, waiting
        self._rendered: dict[str, Section | None] = {}
        with open_store(scope) as db:
            self._doubted = table.claims_of(db, Status.APPLIED, [Kind.FLAG])

    def of(self, hits: list[str], task: str, files: Sequence[str]) -> list[Section]:
        """The notes about the task's files, then the hits: ids of notes, and paths of pages."""
        projects = self._scope.projects
        named = [*files, *(project_path(path, projects) for path in paths_in(task))]
        about = [note.id for note in notes_about(self._memory.notes, named, projects)]
        leading = {*about, *hits[:1]}
        return [
            replace(section, leads=name in leading)
            for name in dict.fromkeys([*about, *hits])
            if (section := self._section(name))
        ]

    def _section(self, name: str) -> Section | None:
        if name not in self._rendered:
            note = self._memory.by_id.get(name)
            self._rendered[name] = self._note(note) if note else self._page(name)
        return self._rendered[name]

    def _note(self, note: Note) -> Section:
        warning = _DOUBTED if any(claim.key in self._doubted for claim in note.claims) else ""
        waiting = pending.as_text(pending.bearing_on(self._waiting, note.searchable, note.path))
        day = f", {dated:%Y-%m-%d}" if (dated := note.written or note.dated) else ""
        body = note.text or note.description
        text = self._masked(f"## {note.title} ({note.path}{day})\n{warning}{body}\n{waiting}")
        return Section(note.path, text, listed_as="" if warning or note.is_file else normal(body))

    def _page(self, path: str) -> Section | None:
        if not (page := unsealed(self._memory.pages.get(path, "")).strip()):
            return None
        waiting = pending.as_text(pending.bearing_on(self._waiting, page))
        return Section(path, self._masked(f"## {path}\n{page}\n{waiting}"))

    def _masked(self, text: str) -> str:
        return redact(readable(text), self._scope.options.redact)
