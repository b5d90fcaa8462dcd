"""Copy a note's Markdown into a page, so that it reads the same and can break nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt

from consolidation.text.cues import is_actionable
from consolidation.text.sentences import one_line, sentences

SHOWN_WHOLE, MOST_SHOWN = 600, 1200
"""A note of up to the first number of characters is shown whole, and none beyond the second."""
_MORE = "_More in the note._"

_parser = MarkdownIt("commonmark").enable("table").disable(["inline", "html_block", "reference"])
_CODE = r"(?<!`)(?P<ticks>`+)(?!`).*?(?<!`)(?P=ticks)(?!`)"
_INLINE = re.compile(
    rf"\\[^\w\s]|{_CODE}|(?P<comment><!--.*?-->)|<https?://[^\s<>]+>"
    r"|!?\[\[(?P<name>[^\[\]]+)\]\]"
    r"|!?\[(?P<title>(?:\[[^\[\]]*\]|[^\[\]])*)\]\((?P<target>(?:\([^()]*\)|[^()])*)\)"
    r"|(?P<sign>[`\[\]]|<(?=\S)|%(?=%)|\\$)"
)
_CONTROLS = re.compile(
    r"\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"
    r"|[\x00-\x08\x0e-\x1f\x7f-\x9f]"
)
_OPENS_BLOCK = re.compile(r"^(\d+)(?=[.)](?:\s|$))|^(?=[>#]|[-+*](?:\s|$)|~~~|[-=_*\s]+$)")


@dataclass(frozen=True)
class _Block:
    """A paragraph, heading or block of code, at some depth in a list."""

    text: str
    marker: str = ""
    """The bullet or number, if it starts a list item."""
    depth: int = 0
    code: bool = False
    heading: bool = False


def _printable(text: str) -> str:
    """Return the text without escape codes and control characters, which terminals obey."""
    return _CONTROLS.sub("", re.sub(r"\r\n?|[\v\f\x85]", "\n", text))


def _printable_line(text: str) -> str:
    return one_line(_printable(text))


def code(text: str) -> str:
    return f"`{_printable_line(text.replace('`', ''))}`"


def plain(text: str) -> str:
    """Return a title on one line, with nothing in it taken for Markdown."""
    return re.sub(r"[\\`*\[\]<#~]|%(?=%)|(?<!\w)_|_(?!\w)", r"\\\g<0>", _printable_line(text))


def inline(text: str) -> str:
    """Return the text on one line, keeping emphasis, code and web links but no other markup."""
    line = _INLINE.sub(_defused, _printable_line(text)).strip()
    return _OPENS_BLOCK.sub(r"\g<0>\\", line, count=1) if line else ""


def _defused(found: re.Match[str]) -> str:
    """Return what replaces a piece of inline markup, so that it can break nothing around it."""
    if found["comment"]:
        return ""
    if found["sign"]:
        return f"\\{found['sign']}"
    if found["name"]:
        return plain(found["name"].rpartition("|")[2])
    if found["target"] is None:
        return found[0]
    title = _INLINE.sub(_defused, found["title"])
    target = re.sub(r'\s+"[^"]*"$', "", found["target"]).strip("<> ")
    if re.fullmatch(r"(?:https?://|mailto:)[^\s<>`\\]+", target) and "](" not in title:
        return f"[{title}]({target})"
    needless = not target or target in title or target.startswith(("#", "data:"))
    return title if needless else f"{title} ({code(target)})"


def bullet(markdown: str, citation: str, lead: str = "") -> str:
    """Return the text, or an excerpt, as one list item with the citation on its first line."""
    blocks = list(_shortened(_excerpt(list(_blocks(markdown)))))
    first = blocks.pop(0) if blocks and not blocks[0].code else _Block("Code:" if blocks else "")
    marker, opening = first.marker or "-", [lead, first.text]
    while blocks and not (first.marker or blocks[0].marker or blocks[0].code):
        opening.append(blocks.pop(0).text)
    lines = [" ".join(filter(None, (marker, *opening, f"({citation})")))]
    widths = [len(marker) + 1]
    for block in blocks:
        level = max(block.depth - first.depth, 1)
        indent = " " * sum(widths[:level])
        if block.code:
            fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", block.text)))
            lines += [indent + line for line in (fence, *block.text.splitlines(), fence)]
        else:
            lines.append(f"{indent}{block.marker or '-'} {block.text}")
            widths[level:] = [len(block.marker or "-") + 1]
    return "\n".join(line.rstrip() for line in lines)


def _blocks(markdown: str) -> Iterator[_Block]:
    """Yield the blocks of a text. A table becomes a sentence that names its columns."""
    depth, marker, columns = 0, "", list[str]()
    tokens = _parser.parse(_printable(markdown))
    for number, token in enumerate(tokens):
        parent = tokens[number - 1].type
        if token.type == "list_item_open":
            depth, marker = depth + 1, f"{token.info}." if token.info else "-"
        elif token.type == "list_item_close":
            depth -= 1
        elif token.type in ("fence", "code_block"):
            yield _Block(token.content, depth=depth, code=True)
        elif parent == "th_open":
            columns.append(inline(token.content))
        elif token.type == "table_close":
            names = ", ".join(filter(None, columns))
            yield _Block(f"The note has a table{names and ' of '}{names}.", marker, depth)
            marker, columns = "", []
        elif token.type == "inline" and parent != "td_open" and (text := inline(token.content)):
            heading = parent == "heading_open"
            text = f"**{text.strip('*:')}:**" if heading else text
            yield _Block(text, marker, depth, heading=heading)
            marker = ""


def _excerpt(blocks: list[_Block]) -> list[_Block]:
    """Cut a long text down to its opening, its code and what can be acted on.

    Each of those comes with the blocks that introduce it, and with those that it introduces.
    """
    if sum(len(block.text) for block in blocks) <= SHOWN_WHOLE:
        return blocks
    kept, leads = {0}, list[int]()
    wanted = {0} | {n for n, block in enumerate(blocks) if block.code or is_actionable(block.text)}
    for n, block in enumerate(blocks):
        leads = [m for m in leads if _introduces(blocks[m], block, n - m)]
        if n in wanted or wanted.intersection(leads):
            kept.update((*leads, n))
        leads.append(n)
    if len(kept) == len(blocks):
        return blocks
    # After a gap, a paragraph becomes an item, so that it does not seem to continue the last.
    parts = (
        blocks[n] if n - 1 in kept or not n else replace(blocks[n], marker=blocks[n].marker or "-")
        for n in sorted(kept)
    )
    return [*parts, _Block(_MORE, "-")]


def _introduces(lead: _Block, block: _Block, distance: int) -> bool:
    """Whether `lead` introduces the block, as its heading, parent item, earlier step or caption."""
    if lead.heading:
        return not block.heading
    is_open = bool(lead.marker) or lead.text.rstrip("*").endswith(":")
    is_step = lead.marker[:1].isdigit() and block.marker[:1].isdigit()
    return is_step or (is_open and block.depth > lead.depth) or (block.code and distance == 1)


def _shortened(blocks: list[_Block]) -> Iterator[_Block]:
    """Yield the blocks that fit. A sentence is never cut, as a part might say something else."""
    room = MOST_SHOWN
    for block in blocks:
        if len(block.text) > room:
            ends = [] if block.code else [end for _, end in sentences(block.text) if end <= room]
            start = inline(block.text[: ends[-1]]) + " " if ends else ""
            yield _Block(start + _MORE, block.marker, block.depth)
            return
        room -= len(block.text)
        yield block
