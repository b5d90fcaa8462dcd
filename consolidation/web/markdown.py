"""Turn a wiki page into HTML. It quotes notes, so it must never load or run anything."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from consolidation.memory.front_matter import read_front_matter
from consolidation.web.rendering import visible

_OWN_COMMENT = re.compile(r"<!-- dream:.*?-->", re.DOTALL)
_parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def page_html(text: str, path: str, addresses: Mapping[str, str]) -> Markup:
    """Render a page without its title. Only links to the files in `addresses` stay links."""
    text = _OWN_COMMENT.sub("", text)
    tokens = _parser.parse(text[read_front_matter(text)[1] :])
    if tokens and tokens[0].tag == "h1":
        del tokens[:3]
    for token in tokens:
        token.attrs.pop("style", None)  # A column's alignment, which our CSP forbids.
        if token.children:
            token.children = list(_without_outside_links(token.children, path, addresses))
    return Markup(visible(_parser.renderer.render(tokens, _parser.options, {})))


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
