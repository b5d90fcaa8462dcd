"""The files of the wiki: their names, and the seal that tells whether someone edited one."""

import re
from collections.abc import Collection, Sequence
from itertools import accumulate, count

from consolidation.memory import Memory
from consolidation.memory.layout import PAGE_MARK
from consolidation.stages.wiki.vocabulary import whole_words
from consolidation.text.words import digest

_SEAL = re.compile(rf"^{PAGE_MARK} (\w+)\b.*?(?:-->|$)", re.MULTILINE)
_DEVICES = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")
_LONGEST_NAME = 48
_BY_HAND = "## Written by hand"


def index_path(memory: Memory) -> str | None:
    """`wiki/index.md`, unless a file of the user's has that name. None where there is no wiki."""
    if memory.layout.wiki is None:
        return None
    theirs = {path.casefold() for path in memory.versions if path not in memory.pages}
    return _unused(memory, "index", theirs)


def free_path(memory: Memory, title: str, taken: Collection[str]) -> str:
    """A file for a new subject. `taken` is in lower case, as some file systems ignore case."""
    words = whole_words(title.lower().replace("'", ""))
    names = accumulate(words, lambda name, word: f"{name}-{word}")
    name = max((n for n in names if len(n) <= _LONGEST_NAME), key=len, default="notes")
    special = name in ("index", "memory", "readme") or _DEVICES.fullmatch(name)
    if special or memory.layout.is_instructions(f"{name}.md"):
        name += "-notes"
    return _unused(memory, name, taken)


def _unused(memory: Memory, name: str, taken: Collection[str]) -> str:
    layout = memory.layout
    paths = (f"{layout.wiki}/{name}{f'-{n}' if n > 1 else ''}.md" for n in count(1))
    return next(
        path
        for path in paths
        if path.casefold() not in taken
        and not ((layout.root / path).is_symlink() or (layout.root / path).is_dir())
    )


def sealed(body: str) -> str:
    """The page as it is written. Its last line keeps it from being read as a note."""
    advice = "Written by dream from the notes that it links to. Edit those, not this page."
    return f"{body.rstrip()}\n\n{PAGE_MARK} {digest(body.strip())[:12]} {advice} -->\n"


def unsealed(page: str) -> str:
    return _SEAL.sub("", page)


def was_edited(page: str) -> bool:
    """Whether the text differs from what its seal was made for."""
    seal = _SEAL.search(page)
    return not seal or sealed(page[: seal.start()]).rstrip() != page.rstrip()


def seal_of(page: str) -> str:
    seal = _SEAL.search(page)
    return seal[1] if seal else ""


def rendered_part(page: str) -> str:
    """What stands ahead of the seal."""
    return page.partition(f"\n{PAGE_MARK}")[0]


def handwritten(page: str, written: str) -> list[str]:
    """The lines of the page that were not in it as we wrote it."""
    ours = {line.strip() for line in rendered_part(written).split("\n")}
    ours.add(_BY_HAND)
    lines = unsealed(page).split("\n")
    own = "\n".join(line for line in lines if not line.strip() or line.strip() not in ours)
    return re.sub(r"\n\s*\n", "\n\n", own).strip("\n").splitlines()


def with_handwritten(page: str, lines: Sequence[str]) -> str:
    return "\n".join([page, _BY_HAND, "", *lines, ""]) if lines else page


def title_of(page: str) -> str:
    """The first heading, as plain text."""
    heading = re.search(r"^# +(.*\S)", page, re.MULTILINE)
    return re.sub(r"\\(\W|_)", r"\1", heading[1]) if heading else ""
