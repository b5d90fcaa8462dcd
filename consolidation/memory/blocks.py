"""Find the blocks of a Markdown text, and the claims in each, with exact spans."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from markdown_it import MarkdownIt

from consolidation.memory.front_matter import fenced
from consolidation.text.markdown import has_value, is_statement
from consolidation.text.sentences import one_line, sentences

Span = tuple[int, int]

_MARKERS = re.compile(r"(?:[ \t>]*(?:[-*+]|\d{1,9}[.)])(?=\s))*[ \t>]*")
_COMMENT = re.compile(r"`[^`\n]*`|(<!--(?:(?!<!--).)*?-->)", re.DOTALL)
_LEAVES = ("paragraph_open", "tr_open", "fence", "code_block", "html_block")
_DEEPEST = 100
"""How many levels of nesting are parsed. A list takes two."""
_parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST})
_parser.enable("table").disable(["inline", "text_join", "reference"])
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_PLAIN_ITEM = re.compile(r"- \[[^>\r\n]*\n")
"""A line that can neither open nor close any block but a list item. `>` could close HTML."""


@dataclass
class Block:
    """A top-level paragraph, list item, quotation, table row, code block or heading."""

    start: int
    end: int
    headings: tuple[str, ...]
    claims: list[Span] = field(default_factory=list)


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


def blocks(text: str, start: int = 0) -> list[Block]:
    """Return the blocks from `start` on that hold a claim. Comments and mere titles hold none."""
    if not start and (rules := fenced(text)):
        # Claim keys include headings, and those between two opening rules reach no further.
        return [*_blocks(text, *rules.span(1)), *_blocks(text, rules.end(), len(text))]
    return _blocks(text, start, len(text))


def _blocks(text: str, start: int, end: int) -> list[Block]:
    part = text[start:end]
    lines = [start, *(start + found.end() for found in re.finditer(r"\r\n?|\n", part)), end]
    found: list[Block] = []
    headings: dict[int, str] = {}
    for token in block_tokens(part):
        first, last = lines[token.first], lines[token.last]
        last = first + len(text[first:last].rstrip())
        is_section = token.type == "heading_open" and token.level == 0
        if is_section:
            level = int(token.tag[1])
            headings = {above: title for above, title in headings.items() if above < level}
        if token.type == "heading_open":
            first, last = _title(text, first, last, token)
        is_leaf = token.type in _LEAVES or _states_something(text[first:last], token)
        if is_leaf or token.type in ("list_item_open", "blockquote_open"):
            if not found or first >= found[-1].end:
                found.append(Block(first, last, tuple(headings.values())))
            if is_leaf:
                found[-1].claims += _claims(text, first, last, token)
        if is_section:
            headings[level] = token.title
    return [block for block in found if block.claims]


def _title(text: str, start: int, end: int, heading: BlockToken) -> Span:
    """Return the span of a heading without its marks, which stay if its words are removed."""
    lines = heading.title.split("\n")
    first, last = text.find(lines[0], start, end), text.rfind(lines[-1].strip(), start, end)
    return (first, last + len(lines[-1].strip())) if 0 <= first <= last else (start, start)


def _states_something(text: str, token: BlockToken) -> bool:
    """Whether a heading or a table's first row says something, rather than naming what follows."""
    if token.type == "thead_open":
        cells = [cell.strip() for cell in text.strip("|> ").split("|")]
        is_pair = len(cells) == 2 and has_value(cells[1]) and not has_value(cells[0])
        return is_pair or any(map(is_statement, cells))
    return token.type == "heading_open" and is_statement(text)


def _claims(text: str, start: int, end: int, token: BlockToken) -> Iterator[Span]:
    """Yield each line of a code block or table row, and each sentence of any other block."""
    if token.type in ("fence", "code_block", "tr_open", "thead_open"):
        for line in re.compile(r"\S.*\S|\S").finditer(text, start, end):
            if re.search(r"\w", line[0]) and not line[0].startswith(("```", "~~~")):
                yield line.span()
        return
    markers = _MARKERS.match(text, start, end)
    start = markers.end() if markers else start
    comments = [found.span() for found in _COMMENT.finditer(text, start, end) if found[1]]
    for stop, resume in (*comments, (end, end)):
        yield from ((start + left, start + right) for left, right in sentences(text[start:stop]))
        start = resume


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


def sentences_of(markdown: str) -> list[str]:
    """Return each sentence on one line, without list markers."""
    return [one_line(markdown[slice(*span)]) for block in blocks(markdown) for span in block.claims]
