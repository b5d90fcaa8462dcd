"""The wiki's files: their names, the seal on their last line, and the dates on their entries.

The seal is a comment with a hash of the page. It keeps the page from being read as a note, and
shows whether someone has edited it. A stamp is the date that ends an entry, as in
`([deploys](../deploys.md), verified 2026-05-01)`.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from datetime import date, timedelta
from itertools import accumulate, count

from consolidation.changes import edits
from consolidation.changes.model import Edit
from consolidation.memory import Memory
from consolidation.memory.parsing import PAGE_MARK
from consolidation.text.hashing import digest
from consolidation.text.tokens import whole_words

LONGEST_NAME = 48
STAMP_LAG = timedelta(days=30)
"""How far a page's newest stamp may fall behind before the page is rewritten for that alone."""

_SEAL = re.compile(rf"^{PAGE_MARK} (\w+)\b.*?(?:-->|$)", re.MULTILINE)
_STAMP = re.compile(
    r"(?<=\)), (?:(?:partly )?verified|written) (\d{4}-\d\d-\d\d)(?=\)$)", re.MULTILINE
)
_RESERVED = re.compile(r"index|memory|readme|con|prn|aux|nul|(?:com|lpt)\d")
"""Names that mean something to a host or to Windows."""
_BY_HAND = "## Written by hand"


def index_path(memory: Memory) -> str | None:
    """Return the path of the wiki's index page, or None if the host can have no wiki."""
    if memory.layout.wiki is None:
        return None
    theirs = {path.casefold() for path in memory.versions.keys() - memory.pages.keys()}
    return _unused_path(memory, "index", theirs)


def new_page_path(memory: Memory, title: str, taken: Collection[str]) -> str:
    """Return a path for a new page. `taken` is in lower case, as some file systems ignore case."""
    words = whole_words(title.lower().replace("'", ""))
    names = accumulate(words, lambda name, word: f"{name}-{word}")
    name = max((name for name in names if len(name) <= LONGEST_NAME), key=len, default="notes")
    if _RESERVED.fullmatch(name) or memory.layout.is_instructions(f"{name}.md"):
        name += "-notes"
    return _unused_path(memory, name, taken)


def _unused_path(memory: Memory, name: str, taken: Collection[str]) -> str:
    layout = memory.layout
    paths = (f"{layout.wiki}/{name}{f'-{n}' if n > 1 else ''}.md" for n in count(1))
    return next(
        path
        for path in paths
        if path.casefold() not in taken
        and not ((layout.root / path).is_symlink() or (layout.root / path).is_dir())
    )


def title_of(page: str) -> str:
    """Return the page's first heading as plain text."""
    heading = re.search(r"^# +(.*\S)", page, re.MULTILINE)
    return re.sub(r"\\(\W|_)", r"\1", heading[1]) if heading else ""


def page_edits(memory: Memory, texts: Mapping[str, str | None]) -> list[Edit]:
    """Return the edits that give the pages these texts. None removes a page.

    A page is replaced whole, so that the edit fits only the page that it was made for.
    """
    found = []
    for path, text in sorted(texts.items()):
        if not (document := memory.documents.get(path)):
            found += [edits.create(path, text)] if text else []
        elif text is None:
            found.append(edits.delete(document))
        elif text != document.text:
            found.append(edits.replace_span(document, 0, len(document.text), text))
    return found


def sealed(body: str) -> str:
    advice = "Written by dream from the notes that it links to. Edit those, not this page."
    return f"{body.rstrip()}\n\n{PAGE_MARK} {digest(body.strip())[:12]} {advice} -->\n"


def unsealed(page: str) -> str:
    return _SEAL.sub("", page)


def seal_of(page: str) -> str:
    """Return the hash in the page's seal, or "" if it has none."""
    seal = _SEAL.search(page)
    return seal[1] if seal else ""


def was_edited(page: str) -> bool:
    """Whether the page differs from the text that its seal was made for."""
    seal = _SEAL.search(page)
    return not seal or sealed(page[: seal.start()]).rstrip() != page.rstrip()


def above_seal(page: str) -> str:
    """Return the part of the page that we rendered."""
    return page.partition(f"\n{PAGE_MARK}")[0]


def with_handwritten(new: str, edited: str, original: str) -> str:
    """Return the new page, followed by the lines that a person added to the original."""
    ours = {_BY_HAND, *(line.strip() for line in above_seal(original).split("\n"))} - {""}
    theirs = "\n".join(line for line in unsealed(edited).split("\n") if line.strip() not in ours)
    lines = re.sub(r"\n\s*\n", "\n\n", theirs).strip("\n").splitlines()
    return "\n".join([new, _BY_HAND, "", *lines, ""]) if lines else new


def unstamped(page: str) -> str:
    """Return the page without its stamps and its seal."""
    return _STAMP.sub("", unsealed(page))


def restamped(text: str, *pages: str) -> str:
    """Return the text with the stamps that its lines have in the pages. A later page wins."""
    lines = {_STAMP.sub("", line): line for page in pages for line in page.split("\n")}
    return "\n".join(lines.get(line, line) for line in text.split("\n"))


def equivalent(page: str, earlier: Iterable[str]) -> str | None:
    """Return an earlier text that differs from the page only by stamps that are recent enough."""
    bare, newest = unstamped(page), max(_STAMP.findall(page), default="")
    too_old = newest and str(date.fromisoformat(newest) - STAMP_LAG)
    for text in earlier:
        is_recent = not newest or max(_STAMP.findall(text), default="") > too_old
        if is_recent and unstamped(text) == bare:
            return text
    return None
