"""What a session should load for a task: the injected list, then the best notes and pages."""

from dataclasses import dataclass

from consolidation.api import listing, pending
from consolidation.api.search import Hit, search_memory
from consolidation.changes.edits import lines_of
from consolidation.changes.model import Kind, Status
from consolidation.errors import UsageError
from consolidation.language import estimate_tokens, normal
from consolidation.memory import load_memory
from consolidation.memory.encoding import readable
from consolidation.scope import Scope
from consolidation.stages.wiki.files import unsealed
from consolidation.store import changes as table
from consolidation.store.database import open_store
from consolidation.tally import Tally
from consolidation.transcripts.redaction import redact

_NOTES, _PAGES = 12, 2
_DOUBTED = "(The user has accepted a doubt about this note. Check it before you rely on it.)\n"


@dataclass(frozen=True)
class Context:
    text: str
    """Markdown, with secrets masked."""
    tokens: int
    budget: int
    paths: tuple[str, ...]
    """The notes and pages that follow the list."""


def context(
    scope: Scope, task: str = "", budget: int | None = None, tally: Tally | None = None
) -> Context:
    """The injected list, then the best notes and pages for a task, within `budget` tokens.

    The default budget is twice the list's own.
    A note or page is given whole or not at all. A list that would not fit keeps its first lines,
    and leaves half of the budget to the task.
    """
    budget = 2 * scope.options.budget if budget is None else budget
    if budget < 1:
        raise UsageError("The budget must be 1 token or more.")
    text = listing.injected(scope, ranked=False).text.strip()
    text = text and f"{text}\n"
    if estimate_tokens(text) > budget:
        text = _first_lines(text, budget // 2 if task.strip() else budget)
    waiting, paths = pending.corrections(scope), []
    text = _with_corrections(text, waiting, budget)
    for path, section in _sections(scope, task, text, tally) if task.strip() else ():
        if estimate_tokens(longer := f"{text}\n{section}".lstrip("\n")) <= budget:
            text = longer
            paths.append(path)
    return Context(text, estimate_tokens(text), budget, tuple(dict.fromkeys(paths)))


def _with_corrections(listed: str, waiting: list[pending.Correction], budget: int) -> str:
    """The list, then the corrections of what every session loads, within half the budget."""
    loaded = [
        c
        for c in waiting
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


def _sections(scope: Scope, task: str, listed: str, tally: Tally | None) -> list[tuple[str, str]]:
    memory = load_memory(scope)
    with open_store(scope) as db:
        doubted = table.claims_of(db, Status.APPLIED, [Kind.FLAG])

    def section(hit: Hit) -> str:
        note = memory.by_id.get(hit.note or "")
        if not note:
            page = unsealed(memory.pages.get(hit.path or "", ""))
            return (
                f"## {hit.path}\n{page.strip()}\n{pending.as_text(hit.corrections)}" if page else ""
            )
        warning = _DOUBTED if any(claim.key in doubted for claim in note.claims) else ""
        if not warning and not note.is_file and normal(note.text) in normal(listed):
            return ""
        body = f"{note.text or note.description}\n{pending.as_text(hit.corrections)}"
        return f"## {note.title} ({note.path})\n{warning}{body}"

    hits = search_memory(scope, task, layer="notes", limit=_NOTES, tally=tally)
    hits += search_memory(scope, task, layer="wiki", limit=_PAGES, tally=tally)
    sections = ((hit.path or "", section(hit)) for hit in hits)
    return [(path, redact(readable(text), scope.options.redact)) for path, text in sections if text]
