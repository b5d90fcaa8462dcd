"""Parse Markdown's block structure, at a speed that suits an index of thousands of lines."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from markdown_it import MarkdownIt

_DEEPEST = 100
"""How many levels of nesting are parsed. A list takes two."""
_parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST})
_parser.enable("table").disable(["inline", "text_join", "reference"])
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_PLAIN_ITEM = re.compile(r"- \[[^>\r\n]*\n")
"""A line that can neither open nor close any block but a list item. `>` could close HTML."""


class BlockToken(NamedTuple):
    """The opening of a block, with markdown-it's names."""

    type: str
    level: int
    first: int
    last: int
    """It covers the lines from `first` up to, but without, `last`."""
    tag: str
    info: str
    title: str
    """The text of a heading."""


def block_tokens(text: str) -> Iterator[BlockToken]:
    """Yield a token for each block, in order.

    Of a run of plain list items, only the first two and the last are parsed, and the second one's
    tokens are repeated for those between. That is three times as fast on a long index, which every
    change to it parses several times.
    """
    lines = LINE.findall(text)
    kept: list[int] = []
    for plain, group in groupby(range(len(lines)), lambda n: bool(_PLAIN_ITEM.match(lines[n]))):
        run = list(group)
        kept += [*run[:2], run[-1]] if plain and len(run) > 3 else run
    tokens = _parse("".join(lines[number] for number in kept))
    kept.append(len(lines))
    for first, starting in groupby(tokens, lambda token: token.first):
        here = list(starting)
        if all(token.last == first + 1 for token in here):
            for line in range(kept[first], kept[first + 1]):
                yield from (BlockToken(t.type, t.level, line, line + 1, *t[4:]) for t in here)
        else:
            yield from (t._replace(first=kept[t.first], last=kept[t.last]) for t in here)


def _parse(text: str) -> Iterator[BlockToken]:
    """Yield markdown-it's blocks. A table's first row is `thead_open`; what is too deep is code."""
    parsed = _parser.parse(text)
    for number, token in enumerate(parsed):
        heads_table = number and parsed[number - 1].type == "thead_open"
        if token.map and token.type != "inline" and not heads_table:
            title = parsed[number + 1].content if token.type == "heading_open" else ""
            first, last = token.map
            yield BlockToken(token.type, token.level, first, last, token.tag, token.info, title)
            if token.level + 1 >= _DEEPEST and token.type in ("list_item_open", "blockquote_open"):
                yield BlockToken("code_block", token.level + 1, first, last, "code", "", "")
