"""Find the blocks of a Markdown text, and the claims in each, with exact spans."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from consolidation.language import sentences
from consolidation.memory.tokens import Token, block_tokens

Span = tuple[int, int]

_MARKERS = re.compile(r"(?:[ \t>]*(?:[-*+]|\d{1,9}[.)])(?=\s))*[ \t>]*")
_COMMENT = re.compile(r"`[^`\n]*`|(<!--(?:(?!<!--).)*?-->)", re.DOTALL)
_LEAVES = ("paragraph_open", "tr_open", "fence", "code_block", "html_block")


@dataclass
class Block:
    """A top-level paragraph, list item, quotation, table row or code block."""

    start: int
    end: int
    headings: tuple[str, ...]
    claims: list[Span] = field(default_factory=list)


def blocks(text: str, start: int = 0) -> list[Block]:
    """The blocks from `start` on that hold a claim. Comments and table headers hold none."""
    lines = [start, *(start + end.end() for end in re.finditer(r"\r\n?|\n", text[start:]))]
    lines.append(len(text))
    found: list[Block] = []
    headings: dict[int, str] = {}
    for token in block_tokens(text[start:]):
        first, last = lines[token.first], lines[token.last]
        last = first + len(text[first:last].rstrip())
        if token.type == "heading_open" and token.level == 0:
            level = int(token.tag[1])
            headings = {above: title for above, title in headings.items() if above < level}
            headings[level] = token.title
        elif token.type in (*_LEAVES, "list_item_open", "blockquote_open"):
            if not found or first >= found[-1].end:
                found.append(Block(first, last, tuple(headings.values())))
            if token.type in _LEAVES:
                found[-1].claims += _claims(text, first, last, token)
    return [block for block in found if block.claims]


def _claims(text: str, start: int, end: int, token: Token) -> Iterator[Span]:
    if token.type in ("fence", "code_block", "tr_open"):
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
