"""Carry a decision into its own lines of the list, without ranking anything again (rule 8)."""

from collections.abc import Collection

from consolidation.changes.model import Edit
from consolidation.memory import Memory
from consolidation.memory.compose import index_line
from consolidation.memory.layout import Host
from consolidation.memory.links import links
from consolidation.scope import Scope
from consolidation.stages.promote.budget import Budget
from consolidation.stages.promote.index_file import IndexFile, has_list
from consolidation.stages.promote.mending import line_mark
from consolidation.stages.promote.offers import topic_line
from consolidation.stages.promote.outline import Piece
from consolidation.stages.wiki.files import index_path
from consolidation.store import listing
from consolidation.store.database import open_store


def more_line(memory: Memory) -> str:
    return _line(memory, "More", memory.layout.overflow, "the rest of this list")


def wiki_line(memory: Memory) -> str:
    return _line(memory, "Wiki", index_path(memory), "all notes by subject")


def _line(memory: Memory, title: str, target: str | None, hook: str) -> str:
    layout = memory.layout
    return index_line(layout.index or "", title, target, hook, str(layout.root)) if target else ""


def wiki_link(scope: Scope, memory: Memory, has_wiki: bool) -> list[Edit]:
    """The edits by which a list that exists leads to the wiki, or no longer does."""
    if not (sheet := _sheet(memory)):
        return []
    line, budget = wiki_line(memory), Budget(memory, scope.options)
    texts = {piece: piece.text for piece in sheet.pieces if has_wiki or piece.text != line}
    is_linked = index_path(memory) in {link.target for link in links(budget.text, sheet.path)}
    if has_wiki and not is_linked:
        texts[sheet.new_piece(line, None)] = line
        if not budget.size(sheet.listing(texts)).within(budget.limit):
            return []
    return sheet.edits_for(texts)


def own_lines(
    scope: Scope, memory: Memory, changed: Collection[str], added: Collection[str]
) -> list[Edit]:
    """Our lines to `changed` files follow those. Each `added` note gets one if there is room."""
    if not (sheet := _sheet(memory)):
        return []
    with open_store(scope) as db:
        ours = listing.own_lines(db)
    texts: dict[Piece, str] = {}
    for piece in sheet.pieces:
        entry = sheet.entries.get(piece.start)
        is_due = entry and entry.target in changed and line_mark(piece.text) in ours
        texts[piece] = topic_line(scope, memory, entry.target) if entry and is_due else piece.text
    budget, signs = Budget(memory, scope.options), (more_line(memory), wiki_line(memory))
    end = next((piece for piece in sheet.pieces if piece.text in signs), None)
    for path in added:
        line = topic_line(scope, memory, path)
        longer = texts | {sheet.new_piece(line, end): line}
        is_new = line and path not in memory.entries_to and memory.layout.host is not Host.OPENCLAW
        if is_new and budget.size(sheet.listing(longer)).within(budget.fill):
            texts = longer
    worded = [
        text for piece, text in texts.items() if text != piece.text or piece.start == piece.end
    ]
    with open_store(scope) as db:
        listing.add_own_lines(db, [line_mark(text) for text in worded if text])
    return sheet.edits_for(texts)


def _sheet(memory: Memory) -> IndexFile | None:
    """The list, if it exists already. Only a night makes one."""
    layout = memory.layout
    sheet = (
        IndexFile.of(memory, layout.index or "", block=layout.block) if has_list(memory) else None
    )
    return sheet if sheet and sheet.pieces else None
