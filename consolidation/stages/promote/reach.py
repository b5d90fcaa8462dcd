"""Which notes an index leads to, however its owner points to them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from consolidation.memory import Memory
from consolidation.memory.links import links

_FILE = re.compile(r"(?<![\w./~-])[\w~./-]*\w\.(?:md|markdown|txt)\b(?![\w/-])")
_FOLDER = re.compile(r"(?<![\w./~-])[\w./-]*\w/(?![\w.*<{])")


class Reach:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    def named(self, text: str, source: str) -> list[str]:
        """The note files that a text of `source` links to, or names by their file or folder."""
        found = [link.target for link in links(text, source)]
        found += (self._beside(source, name) for name in _FILE.findall(text))
        files = [path for name in found for path in self._files(name)]
        for folder in (self._beside(source, name) for name in _FOLDER.findall(text)):
            files += self._folders.get(folder, ())
        return [path for path in dict.fromkeys(files) if path != source]

    def from_lists(self, lists: Iterable[str]) -> set[str]:
        """What these files lead to, also by way of hubs: files that lead to several others."""
        documents, found = self.memory.documents, set[str]()
        todo = [path for path in lists if path in documents]
        first = set(todo)
        while todo:
            named = self.named(documents[path := todo.pop()].text, path)
            if path in first or len(named) > 1:
                todo += set(named) - found
                found.update(named)
        return found

    def missing(self, path: str) -> Iterator[str]:
        """The files that lines of a list point to without a link, and that are nowhere."""
        document = self.memory.documents.get(path)
        for entry in document.entries if document else ():
            if not entry.title and not self._files(entry.target) and not self.memory.is_live(entry):
                yield entry.target

    @staticmethod
    def _beside(source: str, name: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(source), name))

    def _files(self, name: str) -> list[str]:
        """By path, or else by the end of a path or a front matter name, if only one file fits."""
        if name in self.memory.documents:
            return [] if self.memory.documents[name].is_page else [name]
        bare = name.casefold().removesuffix(".md")
        fitting = self._names.get(bare) or self._names.get(bare.rpartition("/memory/")[2], [])
        return fitting if len(fitting) == 1 else []

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path, document in self.memory.documents.items():
            parts = path.casefold().removesuffix(".md").split("/")
            names = {"/".join(parts[start:]) for start in range(len(parts))}
            for name in (
                () if document.is_page else names | {n.name.casefold() for n in document.notes}
            ):
                found[name].append(path)
        return dict(found)

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.memory.documents.keys() - self.memory.pages.keys():
            found[str(PurePosixPath(path).parent)].append(path)
        return {folder: sorted(paths) for folder, paths in found.items() if folder != "."}
