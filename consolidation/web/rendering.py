"""Fill the templates. Every value is escaped, unless it is `Markup` that this package built."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import islice
from urllib.parse import unquote

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from consolidation.api.display import subject
from consolidation.changes.diff import DiffLine, marked_lines
from consolidation.changes.model import citation
from consolidation.memory.front_matter import read_front_matter
from consolidation.scope import Scope
from consolidation.tally import counted
from consolidation.text.hashing import digest

_BRIEF_DIFF_LINES = 30
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_STANDS_ALONE = re.compile(r"\s*(?:$|---$|[-*+] |\d+[.)] |[a-z_]+:(?: |$))")
"""A blank line, a list item or front matter, none of which helps to read the line beside it."""
_OWN_COMMENT = re.compile(r"<!-- dream:.*?-->", re.DOTALL)
_markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def render(template: str, status_code: int = 200, /, **context: object) -> HTMLResponse:
    page = _templates.get_template(f"{template}.html").render(context)
    return HTMLResponse(page.encode("utf-8", "replace"), status_code)


def message_page(status_code: int, title: str, text: str) -> HTMLResponse:
    return render("message", status_code, title=title, text=text)


def visible(text: str) -> str:
    """Replace control characters, which could hide or reorder words that a person approves."""
    return _CONTROL.sub("\ufffd", text)


def scope_name(scope: Scope) -> str:
    return scope.name or "/".join(scope.memory.parts[-2:])


def dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def _day(time: datetime) -> str:
    """Spell a day in the machine's time zone, which on loopback is the reader's."""
    return f"{time.astimezone():%d %b %Y}".lstrip("0")


def _diff_lines(diff: str, whole: bool) -> tuple[list[DiffLine], bool]:
    """Return the lines of a diff that a card shows, and whether they stop before its end."""
    if whole:
        return list(marked_lines(diff)), False
    lines = list(islice(_brief_lines(diff), _BRIEF_DIFF_LINES + 1))
    return lines[:_BRIEF_DIFF_LINES], len(lines) > _BRIEF_DIFF_LINES


def _brief_lines(diff: str) -> Iterator[DiffLine]:
    """Yield a diff without needless context. A `hunk` line marks each gap within a file."""
    previous, skipped = "file", False
    for line in marked_lines(diff):
        is_needless = line.role == "context" and _STANDS_ALONE.match(line.parts[0][0])
        if is_needless or line.role == "hunk":
            skipped = True
            continue
        if skipped and "file" not in (previous, line.role):
            yield DiffLine("hunk", ())
        yield line
        previous, skipped = line.role, False


def _finalize(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


_templates = Environment(
    loader=PackageLoader("consolidation.web"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_finalize,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(
    counted=counted,
    day=_day,
    diff_lines=_diff_lines,
    digest=digest,
    dollars=dollars,
    moment=lambda time: f"{_day(time)}, {time.astimezone():%H:%M}",
    number="{:,}".format,
    place=citation,
    scope_name=scope_name,
    subject=subject,
)


def page_html(text: str, path: str, addresses: Mapping[str, str]) -> Markup:
    """Render a wiki page without its title. Only links to the files in `addresses` stay links.

    A page quotes notes, so it must never load or run anything.
    """
    text = _OWN_COMMENT.sub("", text)
    tokens = _markdown.parse(text[read_front_matter(text)[1] :])
    if tokens and tokens[0].tag == "h1":
        del tokens[:3]
    for token in tokens:
        token.attrs.pop("style", None)  # A column's alignment, which our CSP forbids.
        if token.children:
            token.children = list(_without_outside_links(token.children, path, addresses))
    return Markup(visible(_markdown.renderer.render(tokens, _markdown.options, {})))


def _without_outside_links(
    inline: list[Token], path: str, addresses: Mapping[str, str]
) -> Iterator[Token]:
    """Replace each image, and each link that leads elsewhere, by its words and address as text."""
    closing = None
    for token in inline:
        if token.type == "image":
            yield _text(f"[image: {token.content}] ({token.attrs['src']})")
        elif token.type == "link_open":
            written = str(token.attrs["href"])
            file = posixpath.join(posixpath.dirname(path), unquote(written.partition("#")[0]))
            if known := addresses.get(posixpath.normpath(file)):
                token.attrs = {"href": known}
                yield token
            else:
                closing = _text("" if token.markup == "autolink" else f" ({written})")
        elif token.type == "link_close" and closing:
            yield closing
            closing = None
        else:
            yield token


def _text(words: str) -> Token:
    return Token("text", "", 0, content=words)
