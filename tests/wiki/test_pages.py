"""What a page says."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from consolidation.api import review
from consolidation.memory import load_memory
from consolidation.stages.wiki.prose import bullet
from tests.support.files import user, write_note, write_session
from tests.support.wiki import broken_links, out_of_reach, pages, propose_fix, render


def section(page, heading):
    return page.partition(f"## {heading}\n")[2].partition("\n## ")[0]


def test_facts_and_rules_are_told_apart_and_each_links_to_its_note(built):
    page = pages(built)["deploys.md"]
    rule = "- Never deploy on Saturdays. ([deploy window](../deploy-window.md))\n"
    assert rule in section(page, "Rules and traps")
    assert section(page, "Current facts").count("](../deploy-") == 2
    assert page.startswith("# Deploys\n")
    assert "description" not in page


def test_a_page_is_never_read_back_as_a_note(built):
    assert not [note for note in load_memory(built).notes if note.path.startswith("wiki/")]


def test_an_old_value_stands_only_on_a_line_that_says_it_no_longer_holds(built):
    write_session(built, "s1", user("Staging has moved."))
    render(built)
    fix = propose_fix(built, "database-staging", "The staging database listens on port 6543.")
    review.apply(built, [fix])
    page = pages(built)["database.md"]
    (line,) = [line for line in page.splitlines() if "5432" in line]
    assert line.startswith("- 2026-03-10: ")
    assert "no longer holds" in line
    assert "6543" in section(page, "Current facts")
    assert "2026-03-10: `s1` corrected [database staging]" in section(page, "Sessions")


def test_a_note_that_was_retired_before_there_was_a_wiki_is_history_on_its_subjects_page(built):
    write_note(built, "deploy-ftp", "Each deploy uploads the image by FTP.")
    review.apply(built, [propose_fix(built, "deploy-ftp", "")])
    render(built)
    assert "FTP.” **no longer holds**" in section(pages(built)["deploys.md"], "What changed")
    assert not broken_links(built)


def test_a_note_is_shown_as_doubted_only_while_its_flag_is_accepted(built):
    flag = propose_fix(built, "database-staging", None)
    assert not render(built).changes
    review.apply(built, [flag])
    assert "5432" not in section(pages(built)["database.md"], "Current facts")
    assert "Doubted" in section(pages(built)["database.md"], "In doubt")
    review.undo(built, [flag])
    assert "5432" in section(pages(built)["database.md"], "Current facts")


def test_a_link_between_notes_relates_their_pages_both_ways(built):
    write_note(built, "deploy-window", "Never deploy on Saturdays. See [[email-bounces]].")
    render(built)
    assert "(emails.md)" in section(pages(built)["deploys.md"], "Related pages")
    assert "(deploys.md)" in section(pages(built)["emails.md"], "Linked from")


def test_no_secret_reaches_a_page_its_name_or_the_store(scope):
    token = "ghp_" + "a1B2c3D4e5" * 4
    for n in range(9):
        write_note(scope, f"n{n}", f"Bluebird pushes with {token}.", hook=f"Key {n} of bluebird")
    render(scope.with_options(redact=["(?i)bluebird"]))
    said = str(pages(scope)).lower()
    assert "pushes with" in said
    assert "bluebird" not in said
    assert "a1b2c3" not in said


@pytest.mark.parametrize("name", ["a b (old) #1", "50% [x]?", "naïve & 日本", "sub/a:b`c`"])
def test_links_work_with_odd_file_names(scope, name):
    (scope.memory / "sub").mkdir()
    (scope.memory / f"{name}.md").write_text("The cache is cleared hourly.")
    render(scope)
    assert not broken_links(scope) | out_of_reach(scope)


def test_links_in_a_note_are_kept_as_words_and_break_nothing(scope):
    text = "See [the runbook](gone.md), [[lost]], ![chart](x.png) and [docs](https://example.com)."
    write_note(scope, "links", text)
    render(scope)
    page = pages(scope)["index.md"]
    assert "the runbook (`gone.md`), lost, chart (`x.png`) and [docs](https://example.com)" in page
    assert not broken_links(scope)


def test_a_section_keeps_its_heading_its_table_columns_and_its_code(scope):
    (scope.memory / "hosts.md").write_text(
        "# Hosts\n\n## Staging\n\n| Name | Port |\n|---|---|\n| db | 5432 |\n\n"
        "## Setup\n\nRun this:\n\n```sh\nmake  up\n```\n"
    )
    render(scope)
    page = pages(scope)["index.md"]
    assert "### Staging\n\n- Name: db; Port: 5432 ([note](../hosts.md))" in page
    assert "  make  up\n" in page


def test_a_long_note_is_cut_between_sentences_and_says_so():
    shown = bullet("Restart the worker unless it is busy. " * 60, "cite")
    assert shown.endswith("unless it is busy. _More in the note._ (cite)")


PIECES = (
    *("# ", "- ", "1. ", "> ", "```", "~~~", "`", "``", "\n", "\n\n", "    ", "---", "===", "|"),
    *("[", "]", "(", ")", "!", "\\", "<", ">", "<!--", "-->", "<b>", "*", "word", " ", ":"),
    *("[a](b.md)", "[[c]]", "[d]: e.md", "<!-- dream:page", "[f](https://g)", "[`](h`)"),
)


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), max_size=12))
def test_no_note_text_breaks_out_of_its_list_item(texts):
    for text in texts:
        blocks = MarkdownIt().parse(f"{bullet(text, '[note](n.md)')}\n\n## Next\n")
        spans = [span for block in blocks for span in block.children or ()]
        local = [s.attrs["href"] for s in spans if ":" not in s.attrs.get("href", ":")]
        assert local == ["n.md"], text
        assert [block.tag for block in blocks if block.level == 0][2:] == ["h2", "h2"], text
        assert not {"html_inline", "html_block", "image"} & {t.type for t in (*blocks, *spans)}
