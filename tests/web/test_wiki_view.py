"""The Markdown of a wiki page, and the picture of its links."""

from itertools import pairwise

import pytest

from consolidation.api.notes import PageView
from consolidation.web.figures import MOST_PAGES, graph
from consolidation.web.rendering import page_html


def html(text):
    return page_html(text, "wiki/a.md", {"my note.md": "/note"}).strip()


def test_a_link_to_a_note_leads_to_it_and_our_seal_is_hidden():
    page = "# Title\n\n**See** [it](../my%20note.md#top).\n\n<!-- dream:page 12 Written. -->\n"
    assert html(page) == '<p><strong>See</strong> <a href="/note">it</a>.</p>'


@pytest.mark.parametrize(
    ("markdown", "kept"),
    [
        ("<img src=x onerror=go()>", "&lt;img src=x"),
        ("![a chart](https://notes.example/c.png)", "a chart] (https://notes.example/c.png)"),
        ("[docs](https://notes.example/)", "docs (https://notes.example/)"),
        ("[docs][1]\n\n[1]: //notes.example", "docs (//notes.example)"),
        ("<https://notes.example>", "https://notes.example"),
        ("[run](javascript:go())", "javascript:go()"),
        ("[![x](x.png)](/s/other/inbox)", "(/s/other/inbox)"),
    ],
)
def test_html_images_and_outside_links_stay_text(markdown, kept):
    shown = html(markdown)
    assert kept in shown
    assert shown.count("<") == 2  # The paragraph's own tags.


def test_a_large_wiki_shows_its_most_linked_pages_on_rows_of_their_own():
    pages = [PageView(f"{n}.md", str(n), "", (), ("99.md",) * (n < 99), False) for n in range(100)]
    picture = graph(pages)
    assert picture.left_out == 100 - MOST_PAGES
    assert len(picture.links["99.md"]) == MOST_PAGES - 1
    rows = sorted(node.y for node in picture.nodes if node.side > 0)
    assert min(below - above for above, below in pairwise(rows)) >= 20
