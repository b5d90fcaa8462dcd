"""The pages of the wiki, as they are on disk."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from consolidation.memory import load_memory
from consolidation.memory.encoding import readable
from consolidation.memory.links import links
from consolidation.scope import Scope
from consolidation.stages.wiki.files import index_path, title_of, was_edited
from consolidation.transcripts.redaction import redact


@dataclass(frozen=True)
class PageView:
    """A page as it is shown, with secrets masked. Paths are relative to the memory folder."""

    path: str
    title: str
    text: str
    """Markdown. Its links are relative to the page."""
    notes: tuple[str, ...]
    """The note files that it links to."""
    pages: tuple[str, ...]
    """The other pages that it links to."""
    edited: bool
    """Someone changed it by hand, so no night replaces it without review."""


def pages(scope: Scope) -> list[PageView]:
    """The wiki's pages: the index first, then in order of path."""
    memory = load_memory(scope)
    index, found = index_path(memory), []
    for path in sorted(memory.pages, key=lambda path: path != index):
        page = memory.pages[path]
        text = redact(readable(page), scope.options.redact)
        targets = dict.fromkeys(link.target for link in links(page, path))
        known = [target for target in targets if target in memory.documents and target != path]
        found.append(
            PageView(
                path=path,
                title=title_of(text) or PurePosixPath(path).stem,
                text=text,
                notes=tuple(target for target in known if target not in memory.pages),
                pages=tuple(target for target in known if target in memory.pages),
                edited=was_edited(page),
            )
        )
    return found
