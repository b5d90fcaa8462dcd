"""Take forgotten claims out of the wiki and the list (rule 13).

The wiki is rendered again first. What that does not reach is cut line by line. Pages and list lines
add no fact, so a word that only the forgotten claims had marks a line that came from them, however
it was shortened. The next night renders the rest of such a line again.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from consolidation.changes import edits, writer
from consolidation.changes.model import REFRESH, Edit, Hold
from consolidation.memory import Memory
from consolidation.memory.marks import BLOCK_END, BLOCK_START, PAGE_MARK, marked_block
from consolidation.memory.notes import Document
from consolidation.night_context import NightContext
from consolidation.scope import Scope
from consolidation.stages.wiki.files import sealed, title_of, unsealed, was_edited
from consolidation.stages.wiki.stage import propose_pages
from consolidation.text.links import links
from consolidation.text.tokens import terms
from consolidation.transcripts.erasure import TextFilter

_ERASED = "\0"
"""Stands in for forgotten text while lines are compared. No page or list holds it."""


def refresh(scope: Scope, run: str) -> None:
    """Render the wiki again and write it at once, if there is one. No model is asked."""
    context = NightContext(scope, run, author=REFRESH)
    for change in propose_pages(context, None) if context.memory.pages else ():
        if change.hold is Hold.NONE:
            writer.apply(scope, change, run)


def page_edits(
    memory: Memory,
    texts: TextFilter,
    removed: Collection[str],
    paths: Collection[str],
    rendered: Collection[str],
) -> Iterator[Edit]:
    """Yield the edits that cut what is left of forgotten claims from pages and lists.

    The claims `removed` have left the files at `paths`. The pages in `rendered` are up to date.
    """
    remaining = " ".join(f"{note.path} {note.searchable}" for note in memory.notes)
    lost = terms(" ".join(removed)) - terms(remaining)
    stale, gone = set(), {path for path in paths if path not in memory.versions}
    for path, page in memory.pages.items():
        if texts.spans(page) or (path not in rendered and _links_to(page, path, paths)):
            stale.add(path)
        name = f"{path.rpartition('/')[2].removesuffix('.md')} {title_of(page)}"
        if texts.spans(path) or (path in stale and lost & terms(name) and not was_edited(page)):
            gone.add(path)
    traces = _Traces(texts, lost, stale, gone)
    for document in memory.documents.values():
        if document.path in gone:
            yield edits.delete(document)
        elif document.is_page:
            yield from traces.cut_from_page(document)
        elif document.entries or marked_block(document.text):
            yield from traces.cut_from_list(document)


@dataclass(frozen=True)
class _Traces:
    """The signs by which a line is known to come from a forgotten claim."""

    texts: TextFilter
    lost: set[str]
    """The terms that only the forgotten claims had."""
    stale: set[str]
    """The pages that may still show such a claim."""
    gone: set[str]
    """The deleted notes, and the pages that are named after what was forgotten."""

    def cut_from_page(self, page: Document) -> list[Edit]:
        """Return the edits that remove those lines from a page."""
        is_edited, is_stale = was_edited(page.text), page.path in self.stale
        enough = 2 if is_edited else 1  # In a person's own lines, one shared word may be chance.
        lines = [
            line
            for line in edits.lines_of(self.texts(page.text, _ERASED))
            if line.startswith(PAGE_MARK) or not self._is_trace(line, page.path, is_stale, enough)
        ]
        if "".join(lines) == page.text:
            return []
        seal = next(line for line in edits.lines_of(page.text) if line.startswith(PAGE_MARK))
        left = "".join(seal if line.startswith(PAGE_MARK) else line for line in lines)
        return edits.rewrite(page, left if is_edited else sealed(unsealed(left)))

    def cut_from_list(self, document: Document) -> list[Edit]:
        """Return the edits that remove those lines from the marked block and the links to pages."""
        path, (first, last) = document.path, marked_block(document.text) or (0, 0)
        entries = {entry.start for entry in document.entries}
        start, left = 0, []
        for line in edits.lines_of(document.text):
            in_block = first <= start < last and not line.startswith((BLOCK_START, BLOCK_END))
            is_ours = in_block or (
                start in entries and _links_to(line, path, self.stale | self.gone)
            )
            if not (is_ours and self._is_trace(self.texts(line, _ERASED), path, in_block, 1)):
                left.append(line)
            start += len(line)
        return edits.rewrite(document, "".join(left))

    def _is_trace(self, line: str, path: str, is_stale: bool, enough: int) -> bool:
        if _ERASED in line or _links_to(line, path, self.gone):
            return True
        is_suspect = is_stale or _links_to(line, path, self.stale)
        return is_suspect and len(self.lost & terms(line)) >= enough


def _links_to(text: str, path: str, targets: Collection[str]) -> bool:
    return any(link.target in targets for link in links(text, path))
