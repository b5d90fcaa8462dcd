"""Copy a note's Markdown into a page, so that it reads the same and can break nothing."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt

from consolidation.text.words import sentences

ROOM = 1200
"""Characters of one note that a page shows. The link leads to the rest."""
SHORT = 600
"""Characters. A note up to this length is shown whole."""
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
    text: str
    marker: str = ""
    """Of a list item."""
    depth: int = 0
    code: bool = False
    heading: bool = False


def printable(text: str) -> str:
    """The text without escape codes and control characters, which a terminal would obey."""
    return _CONTROLS.sub("", re.sub(r"\r\n?|[\v\f\x85]", "\n", text))


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def code(text: str) -> str:
    """A name as a span of code."""
    return f"`{_one_line(text.replace('`', ''))}`"


def plain(text: str) -> str:
    """A title on one line, with nothing in it taken for Markdown."""
    return re.sub(r"[\\`*\[\]<#~]|%(?=%)|(?<!\w)_|_(?!\w)", r"\\\g<0>", _one_line(text))


def inline(text: str) -> str:
    """One line that keeps emphasis, code and web links. Other links and HTML become text."""
    line = _INLINE.sub(_defused, _one_line(text)).strip()
    return _OPENS_BLOCK.sub(r"\g<0>\\", line, count=1) if line else ""


def _defused(found: re.Match[str]) -> str:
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


def bullet(
    markdown: str, citation: str, lead: str = "", is_useful: Callable[[str], bool] = bool
) -> str:
    """A list item that holds the text, with the citation on its first line.

    Of a long text it holds the opening, the code, and the parts that are useful.
    """
    blocks = list(_shortened(_excerpt(list(_blocks(markdown)), is_useful)))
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
    depth, marker, columns = 0, "", list[str]()
    tokens = _parser.parse(printable(markdown))
    for number, token in enumerate(tokens):
        parent = tokens[number - 1].type
        if token.type == "list_item_open":
            depth, marker = depth + 1, f"{token.info}." if token.info else "-"
        elif token.type == "list_item_close":
            depth -= 1
        elif token.type in ("fence", "code_block"):
            yield _Block(token.content, depth=depth, code=True)
        elif parent in ("th_open", "td_open") and token.type == "inline":
            columns += [inline(token.content)] * (parent == "th_open")
        elif token.type == "table_close":
            names = ", ".join(filter(None, columns))
            yield _Block(f"The note has a table{names and ' of '}{names}.", marker, depth)
            marker, columns = "", []
        elif token.type == "inline" and (text := inline(token.content)):
            heading = parent == "heading_open"
            text = f"**{text.strip('*:')}:**" if heading else text
            yield _Block(text, marker, depth, heading=heading)
            marker = ""


def _excerpt(blocks: list[_Block], is_useful: Callable[[str], bool]) -> list[_Block]:
    """A block comes with those that lead into it and those that it leads into."""
    if sum(len(block.text) for block in blocks) <= SHORT:
        return blocks
    kept, leads = {0}, list[int]()
    wanted = {n for n, block in enumerate(blocks) if not n or block.code or is_useful(block.text)}
    for n, block in enumerate(blocks):
        leads = [m for m in leads if _leads_into(blocks[m], block, n - m)]
        if n in wanted or wanted.intersection(leads):
            kept.update((*leads, n))
        leads.append(n)
    if len(kept) == len(blocks):
        return blocks
    parts = (
        b if n - 1 in kept or not n else _as_item(b) for n, b in enumerate(blocks) if n in kept
    )
    return [*parts, _Block(_MORE, "-")]


def _leads_into(lead: _Block, block: _Block, distance: int) -> bool:
    if lead.heading:
        return not block.heading
    is_open = bool(lead.marker) or lead.text.rstrip("*").endswith(":")
    is_step = lead.marker[:1].isdigit() and block.marker[:1].isdigit()
    return is_step or (is_open and block.depth > lead.depth) or (block.code and distance == 1)


def _as_item(block: _Block) -> _Block:
    """After a gap, a paragraph must not seem to go on from the one before."""
    return replace(block, marker=block.marker or "-")


def _shortened(blocks: list[_Block]) -> Iterator[_Block]:
    """Whole blocks or sentences, never a part of one, which might say something else."""
    room = ROOM
    for block in blocks:
        if len(block.text) > room:
            ends = [] if block.code else [end for _, end in sentences(block.text) if end <= room]
            start = inline(block.text[: ends[-1]]) + " " if ends else ""
            yield _Block(start + _MORE, block.marker, block.depth)
            return
        room -= len(block.text)
        yield block
