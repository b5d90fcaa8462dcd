"""Copy a note's Markdown into a page, so that it reads the same and can break nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

from consolidation.language import sentences

ROOM = 900
"""Characters of one note that a page shows. The link leads to the rest."""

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


def bullet(markdown: str, citation: str, lead: str = "") -> str:
    """A list item that holds the text, with the citation on its first line."""
    blocks = list(_shortened(list(_blocks(markdown))))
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


def paragraph(markdown: str, citation: str) -> str:
    """The same for a paragraph among the items of a section. One that leads into them is bare."""
    line = bullet(markdown, citation)
    if "\n" in line or _OPENS_BLOCK.match(markdown):
        return line
    leads = markdown.rstrip("*").endswith(":")
    return f"\n{line.removeprefix('- ').removesuffix(f' ({citation})' if leads else '')}\n"


def _blocks(markdown: str) -> Iterator[_Block]:
    depth, marker, head, cells = 0, "", list[str](), list[str]()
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
            cells.append(inline(token.content))
        elif token.type == "thead_close":
            head, cells = cells, []
        elif token.type == "tr_close" and tokens[number + 1].type != "thead_close":
            named = (f"{a}: {b}" if a else b for a, b in zip(head, cells, strict=False) if b)
            yield _Block("; ".join(named), "-", depth + 1)
            cells = []
        elif token.type == "inline" and (text := inline(token.content)):
            heading = parent == "heading_open"
            yield _Block(f"**{text.strip('*:')}:**" if heading else text, marker, depth)
            marker = ""


def _shortened(blocks: list[_Block]) -> Iterator[_Block]:
    """Whole blocks or sentences, never a part of one, which might say something else."""
    room = ROOM
    for block in blocks:
        if len(block.text) > room:
            ends = [] if block.code else [end for _, end in sentences(block.text) if end <= room]
            start = inline(block.text[: ends[-1]]) + " " if ends else ""
            yield _Block(f"{start}_More in the note._", block.marker, block.depth)
            return
        room -= len(block.text)
        yield block
