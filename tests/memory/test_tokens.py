"""The shortcut through long lists finds the blocks that a whole parse does."""

from hypothesis import given, settings
from hypothesis import strategies as st

from consolidation.memory import tokens

ITEMS = ["- [a](a.md) — one\n", "- [ ] two | three\n", "- [b]: c\n", "- [`c\n"]
OTHERS = ["\n", "text\n", "  - [nested](n.md)\n", "    code\n", "```\n", "<!--\n", "- [a] -->\n"]
OTHERS += ["<div>\n", "# Title\n", "===\n", "---|---\n", "a | b\n", "> quote\n", "1. first\n"]
OTHERS += ["- [cr]\r", "- [crlf]\r\n", "- [unended]", "* [star]\n", "-\n", "\f\n", " "]
RUNS = st.lists(st.sampled_from(ITEMS), min_size=3, max_size=7).map("".join)


@settings(max_examples=400)
@given(st.lists(RUNS | st.sampled_from(OTHERS), max_size=10).map("".join))
def test_a_long_list_has_the_blocks_of_a_whole_parse(text):
    assert list(tokens.block_tokens(text)) == list(tokens._parsed(text))
