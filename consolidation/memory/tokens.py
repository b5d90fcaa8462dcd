"""Markdown's block structure, at a speed that suits an index of thousands of lines."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from markdown_it import MarkdownIt

_DEEPEST = 100
"""Levels that are parsed. A list takes two."""
_parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST})
_parser.enable("table").disable(["inline", "text_join", "reference"])
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_PLAIN_ITEM = re.compile(r"- \[[^>\r\n]*\n")
"""A line that can neither open nor close any block but a list item. `>` could close HTML."""


class Token(NamedTuple):
    """The opening of a block, with markdown-it's names."""

    type: str
    level: int
    first: int
    last: int
    """With `first`, its range of lines."""
    tag: str
    info: str
    title: str
    """Of a heading."""


def block_tokens(text: str) -> Iterator[Token]:
    """In a run of plain list items, the second is parsed for all but the first and the last."""
    lines = _LINE.findall(text)
    kept: list[int] = []
    for plain, group in groupby(range(len(lines)), lambda n: bool(_PLAIN_ITEM.match(lines[n]))):
        run = list(group)
        kept += [*run[:2], run[-1]] if plain and len(run) > 3 else run
    tokens = _parsed("".join(lines[number] for number in kept))
    kept.append(len(lines))
    for first, starting in groupby(tokens, lambda token: token.first):
        here = list(starting)
        if all(token.last == first + 1 for token in here):
            for line in range(kept[first], kept[first + 1]):
                yield from (Token(t.type, t.level, line, line + 1, *t[4:]) for t in here)
        else:
            yield from (t._replace(first=kept[t.first], last=kept[t.last]) for t in here)


def _parsed(text: str) -> Iterator[Token]:
    """The row that heads a table is its `thead_open`. What lies too deep is taken as code."""
    parsed = _parser.parse(text)
    for number, token in enumerate(parsed):
        heads_table = number and parsed[number - 1].type == "thead_open"
        if token.map and token.type != "inline" and not heads_table:
            title = parsed[number + 1].content if token.type == "heading_open" else ""
            first, last = token.map
            yield Token(token.type, token.level, first, last, token.tag, token.info, title)
            if token.level + 1 >= _DEEPEST and token.type in ("list_item_open", "blockquote_open"):
                yield Token("code_block", token.level + 1, first, last, "code", "", "")
