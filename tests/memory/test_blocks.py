"""The shortcut through long lists finds the blocks that a whole parse does."""

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from consolidation.memory.blocks import block_tokens

ITEMS = ["- [a](a.md) — one\n", "- [ ] two | three\n", "- [b]: c\n", "- [`c\n"]
OTHERS = ["\n", "text\n", "  - [nested](n.md)\n", "    code\n", "```\n", "<!--\n", "- [a] -->\n"]
OTHERS += ["<div>\n", "# Title\n", "===\n", "---|---\n", "a | b\n", "> quote\n", "1. first\n"]
OTHERS += ["- [cr]\r", "- [crlf]\r\n", "- [unended]", "* [star]\n", "-\n", "\f\n", " "]
RUNS = st.lists(st.sampled_from(ITEMS), min_size=3, max_size=7).map("".join)
WHOLE = MarkdownIt("commonmark").enable("table").disable("reference")


@settings(max_examples=200)
@given(st.lists(RUNS | st.sampled_from(OTHERS), max_size=10).map("".join))
def test_a_long_list_has_the_blocks_of_a_whole_parse(text):
    whole = [(t.type, t.level, *t.map) for t in WHOLE.parse(text) if t.map]
    found = [(t.type, t.level, t.first, t.last) for t in block_tokens(text)]
    left_out = ("inline", "tr_open")
    assert [t for t in found if t[0] not in left_out] == [t for t in whole if t[0] not in left_out]
