"""Read and write the Markdown links between the files of a memory folder."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import quote, unquote

_LINK = re.compile(
    r"^[ \t]*(?P<fence>```|~~~)[\s\S]*?(?:^[ \t]*(?P=fence)|\Z)|`[^`\n]*`"
    r"|\[\[(?P<name>[^\[\]|#\\\n]+)(?:(?:#|\\?\|)[^\[\]\n]*)?\]\]"
    r"|\[(?P<title>(?:\\.|\[[^\[\]\n]*\]|[^\[\]\\\n])*)\]"
    r"\(<?(?P<path>(?:\([^()\n]*\)|[^()<>#\"\n])*?)(?:#[^()<>\s]*)?>?(?:\s+\"[^\"\n]*\")?\)",
    re.MULTILINE,
)
_TARGET = re.compile(r"(?<=\])\([^)\n]*\)")
_LOCAL_LINK = re.compile(r"!?\[([^\[\]]*)\]\((?![a-z]+:)[^()]*\)|\[\[([^\[\]]*)\]\]")
_REMOTE = re.compile(r"[a-zA-Z][\w+.-]*:|//")
_PLAIN_NAME = re.compile(r"\w[\w.-]*", re.ASCII)
"""Between files at the top of the folder, such a name is its own address."""


@dataclass(frozen=True, slots=True)
class Link:
    """A link in the form `[title](path)` or `[[name]]`."""

    start: int
    end: int
    title: str
    target: str
    """A path relative to the memory folder, or the name in a `[[name]]` link."""
    target_span: tuple[int, int]
    by_name: bool


def links(text: str, path: str) -> Iterator[Link]:
    """Yield the local links in the text of the file at `path`, outside code."""
    for link in _LINK.finditer(text):
        if link["name"]:
            yield Link(*link.span(), link["name"], link["name"].strip(), link.span("name"), True)
        elif link["path"] and not _REMOTE.match(link["path"]):
            target = link["path"]
            if "/" in path or not _PLAIN_NAME.fullmatch(target):
                joined = posixpath.join(posixpath.dirname(path), unquote(target.strip()))
                target = posixpath.normpath(joined)
            yield Link(*link.span(), link["title"], target, link.span("path"), False)


def without_targets(text: str) -> str:
    """Return the text with each `[title](target)` as `[title]`."""
    return _TARGET.sub("", text)


def unlinked(text: str) -> str:
    """Return the text with each local link or image replaced by its title."""
    return _LOCAL_LINK.sub(r"\1\2", text)


@lru_cache(maxsize=20_000)
def address(target: str, source: str, root: str = "/") -> str:
    """Return the address of `target` in a link from `source`. Give `root` if either is outside."""
    if "/" not in source and _PLAIN_NAME.fullmatch(target):
        return target
    start = posixpath.dirname(posixpath.join(root, source))
    return quote(posixpath.relpath(posixpath.join(root, target), start))


def link_to(title: str, target: str, source: str, root: str = "/") -> str:
    """Return a Markdown link whose title stays text."""
    escaped = re.sub(r"[\[\]\\<]", r"\\\g<0>", " ".join(title.split()))
    return f"[{escaped}]({address(target, source, root)})"
