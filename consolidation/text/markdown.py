"""Read and write the links of a Markdown note, and tell what its headings and lists are."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from urllib.parse import quote, unquote

from consolidation.text.dates import dates_in
from consolidation.text.tokens import literals, words
from consolidation.text.wordlists import (
    ABSOLUTES,
    FACT_VERBS,
    OBJECT_OPENERS,
    QUESTION_WORDS,
    RULE_WORDS,
    STOP_WORDS,
    SUBJECT_OPENERS,
    TITLE_VERBS,
)

# Links between the files of a memory folder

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


# Headings that state something


def is_statement(title: str) -> bool:
    """Whether the title is a sentence, a name with its value, or leads up to a value."""
    title, said = title.strip("*_ "), words(title)
    if len(said) < 2 or said[0] in QUESTION_WORDS or title.endswith(("?", ":")) or dates_in(title):
        return False
    if len(said) > 2 and (title.endswith((".", "。")) or TITLE_VERBS.intersection(said[:-1])):
        return True
    parts = title.split()
    leads = any(part in STOP_WORDS or part.endswith(":") for part in parts[-3:-1])
    return leads and has_value(parts[-1])


def has_value(text: str) -> bool:
    """Whether the text holds a number, path or other literal, and no date."""
    return bool(literals(text)) and not dates_in(text)


# Steps and facts. A step that a sequence repeats is no duplicate (rule 5).

_ANNOUNCES = re.compile(
    r"\b(?:steps?|procedure|sequence|runbook|playbook|recipe|routine|checklist|walkthrough"
    r"|timeline|itinerary|how to|in (?:this |that |the following )?order)\b",
    re.IGNORECASE,
)
_ITEM_OPENING = re.compile(r"\s*(?:[-*+]|\d+[.)])?\s*(?:\[[ xX]\]\s*)?")
_ORDERED = re.compile(r"(?:then|next|first|finally|lastly|afterwards?|step \d)\b|\d\d?:\d\d", re.I)
_LABEL = re.compile(r"[^:`]{1,40}:\**\s")


def comparable_items(texts: Sequence[str], lead_in: str) -> list[list[int]]:
    """Return the sets of a list's items within which one may duplicate another, by position.

    Facts and rules are one set. Among steps, only absolute rules are. Where the words show
    neither, as in most languages, only neighbours with the same words are.
    """
    items, places = set(map(_item, texts)), range(len(texts))
    is_announced = bool(_ANNOUNCES.search(lead_in)) or len([*filter(_ORDERED.match, items)]) > 1
    if not is_announced and _are_mostly_facts(items):
        return [list(places)]
    if is_announced or (len(items) > 2 and 3 * sum(map(_is_action, items)) >= len(items)):
        return [[n for n in places if ABSOLUTES.intersection(words(texts[n])[:1])]]
    return [list(run) for _, run in groupby(places, lambda n: words(texts[n]))]


def loses_a_step(source: str, merged: str) -> bool:
    """Whether steps that both texts have word for word come less often, or in another order."""
    ours, theirs = _items(source), _items(merged)
    if _are_mostly_facts(set(ours)) and not re.search(r"(?m)^\s*\d+[.)]\s", source):
        return False
    kept = [tuple(words(item)) for item in theirs]
    shared = set(kept).intersection(steps := [tuple(words(item)) for item in ours])
    rest = iter(kept)
    return not all(step in rest for step in steps if step in shared)


def _items(text: str) -> list[str]:
    return [_item(line) for line in re.findall(r"(?m)^[ \t]*(?:[-*+]|\d+[.)])[ \t].*", text)]


def _item(text: str) -> str:
    return _ITEM_OPENING.sub("", text, count=1)


def _are_mostly_facts(items: set[str]) -> bool:
    return 2 * sum(map(_is_fact, items)) > len(items)


def _is_fact(item: str) -> bool:
    """Whether an item reads as a rule or a fact: a subject and its verb come before any object."""
    said = words(re.sub(r"`[^`]*`", "code", item))
    if (
        not said
        or RULE_WORDS.intersection(said)
        or said[0] in SUBJECT_OPENERS
        or _LABEL.match(item)
    ):
        return True
    for place, word in enumerate(said[:5]):
        following = said[place + 1 : place + 2]
        is_inflected = re.search(r"[^sui]s$", word) and following not in ([], ["again"])
        if word in FACT_VERBS or (is_inflected and not STOP_WORDS.isdisjoint(said)):
            return True
        if word in STOP_WORDS:
            break
    return bool(re.fullmatch(r"[a-z]+[^sui]s", said[0])) and len(said) > 2


def _is_action(item: str) -> bool:
    """Whether an item opens with a word that is followed at once by an object or a command."""
    said = words(re.sub(r"`[^`]*`", "it", item))
    return bool(OBJECT_OPENERS.intersection(said[1:2])) and not _is_fact(item)
