"""The edits that take what was forgotten out of pages and list lines that were not rendered anew.

Both add no fact, so a word that only the forgotten claims had marks a line that came from them,
however it was shortened or reworded. The next night renders the rest of such a line again.
"""

from collections.abc import Collection, Iterator

from consolidation.changes import edits
from consolidation.changes.model import Edit
from consolidation.memory import Memory
from consolidation.memory.layout import BLOCK_END, BLOCK_START, PAGE_MARK
from consolidation.memory.links import links
from consolidation.memory.notes import Document
from consolidation.memory.parsing import marked_block
from consolidation.stages.wiki.files import sealed, title_of, unsealed, was_edited
from consolidation.text.words import terms
from consolidation.transcripts.erasure import TextFilter


def page_edits(
    memory: Memory,
    texts: TextFilter,
    removed: Collection[str],
    paths: Collection[str],
    rendered: Collection[str],
) -> Iterator[Edit]:
    """The claims `removed` have left the files at `paths`. Pages in `rendered` follow them."""
    remains = _Remains(memory, texts, removed, paths, rendered)
    for document in memory.documents.values():
        if document.path in remains.gone:
            yield edits.delete(document)
        elif document.is_page:
            yield from remains.page(document)
        elif document.entries or marked_block(document.text):
            yield from remains.listing(document)


class _Remains:
    def __init__(
        self,
        memory: Memory,
        texts: TextFilter,
        removed: Collection[str],
        paths: Collection[str],
        rendered: Collection[str],
    ) -> None:
        self._texts = texts
        kept = " ".join(f"{note.path} {note.searchable}" for note in memory.notes)
        self._lost = terms(" ".join(removed)) - terms(kept)
        self._stale = {
            path
            for path, text in memory.pages.items()
            if texts.spans(text) or (path not in rendered and _links_to(text, path, paths))
        }
        self.gone = {
            path
            for path, text in memory.pages.items()
            if texts.spans(path) or (path in self._stale and self._is_named_after_it(path, text))
        }
        self.gone.update(path for path in paths if path not in memory.versions)

    def page(self, page: Document) -> list[Edit]:
        """On a page that a person edited, one shared word may be chance."""
        edited = was_edited(page.text)
        lines = edits.lines_of(self._texts(page.text, "\0"))
        left = "".join(
            line
            for line in lines
            if line.startswith(PAGE_MARK)
            or not self._repeats(line, page.path, page.path in self._stale, 1 + edited)
        )
        if left == page.text:
            return []
        seal = next(line for line in edits.lines_of(page.text) if line.startswith(PAGE_MARK))
        left = "".join(seal if x.startswith(PAGE_MARK) else x for x in edits.lines_of(left))
        return edits.rewrite(page, left if edited else sealed(unsealed(left)))

    def listing(self, document: Document) -> list[Edit]:
        """Only the marked block and the lines that lead to pages are ours. The rest are notes."""
        first, last = marked_block(document.text) or (0, 0)
        pointers = {entry.start for entry in document.entries}
        start, left = 0, []
        for line in edits.lines_of(document.text):
            in_block = first <= start < last and not line.startswith((BLOCK_START, BLOCK_END))
            ours = in_block or (
                start in pointers and _links_to(line, document.path, self._stale | self.gone)
            )
            if not (ours and self._repeats(self._texts(line, "\0"), document.path, in_block, 1)):
                left.append(line)
            start += len(line)
        return edits.rewrite(document, "".join(left))

    def _repeats(self, line: str, path: str, stale: bool, enough: int) -> bool:
        if "\0" in line or _links_to(line, path, self.gone):
            return True
        stale = stale or _links_to(line, path, self._stale)
        return stale and len(self._lost & terms(line)) >= enough

    def _is_named_after_it(self, path: str, text: str) -> bool:
        name = path.rpartition("/")[2].removesuffix(".md")
        return not was_edited(text) and bool(self._lost & terms(f"{name} {title_of(text)}"))


def _links_to(text: str, path: str, targets: Collection[str]) -> bool:
    return any(link.target in targets for link in links(text, path))
