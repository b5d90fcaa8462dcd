"""What a page says."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from consolidation.api import review
from consolidation.memory import load_memory
from consolidation.stages.wiki.prose import bullet
from consolidation.store import claims
from consolidation.store.database import open_store
from tests.support.files import snapshot, user, write_note, write_session
from tests.support.wiki import broken_links, out_of_reach, pages, propose_fix, render, write_notes


def section(page, heading):
    return page.partition(f"## {heading}\n")[2].partition("\n## ")[0]


def confirm(scope, name, day):
    """A session on that day bears out every claim of the note."""
    note, time = load_memory(scope).by_id[f"{name}.md"], datetime.fromisoformat(day)
    found = [
        claims.Support(claim.key, day, "tool", time.replace(tzinfo=UTC), 1, "so")
        for claim in note.claims
    ]
    with open_store(scope) as db:
        claims.add_support(db, found)


def test_commands_failures_and_decisions_are_told_apart_and_each_links_to_its_note(built):
    write_note(built, "deploy-host", "We deploy from one host. **Why:** the key stays there.")
    write_note(built, "deploy-rsync", "Copying the build with rsync did not work.")
    render(built)
    page = pages(built)["deploy.md"]
    failed = section(page, "What failed, and what to avoid")
    assert "- Never deploy on Saturdays. ([deploy window](../deploy-window.md), " in failed
    assert "rsync" in failed
    assert "`./deploy.sh`" in section(page, "Commands")
    assert "the key stays there" in section(page, "Decisions and reasons")
    assert "(../deploy-rollback.md)" in section(page, "Facts")
    assert "description" not in page


def test_a_loaded_file_is_pointed_to_and_never_copied(scope):
    write_notes(scope)
    (scope.memory / "CLAUDE.md").write_text("# Rules\n\n## Deploying\n\n- Tell Ines first.\n")
    with (scope.memory / "MEMORY.md").open("a") as index:
        index.write("\n# Memory\n\n## Email footers\n\n- Footers are grey.\n")
    render(scope)
    assert "Ines" not in str(pages(scope)) and "grey" not in str(pages(scope))
    pointer = "[CLAUDE.md](../CLAUDE.md), under “Deploying”"
    assert pointer in section(pages(scope)["deploy.md"], "Already loaded")
    assert "“Email footers”" in section(pages(scope)["email.md"], "Already loaded")
    assert "Already loaded" not in pages(scope)["database.md"]


@pytest.mark.parametrize("apply", ["all", "none"])
def test_a_new_date_alone_rewrites_a_page_at_most_monthly(scope, apply):
    write_notes(scope)
    confirm(scope, "deploy-steps", "2026-05-01")
    assert "(../deploy-steps.md), verified 2026-05-01)" in render(scope, apply).changes[0].diff
    for day in ("2026-05-02", "2026-05-30"):
        confirm(scope, "deploy-steps", day)
        assert not render(scope, apply).changes
    confirm(scope, "deploy-steps", "2026-06-01")
    assert "verified 2026-06-01" in render(scope, apply).changes[0].diff


def test_a_correction_reaches_a_line_whose_date_has_fallen_behind(built):
    confirm(built, "database-staging", "2026-03-05")
    assert not render(built).changes
    before = snapshot(built.memory)
    fix = propose_fix(built, "database-staging", "The staging database listens on port 6543.")
    review.apply(built, [fix])
    assert "- The staging database listens on port 6543." in pages(built)["database.md"]
    assert not render(built).changes
    review.undo(built, [fix])
    assert snapshot(built.memory) == before


def test_a_page_is_never_read_back_as_a_note(built):
    assert pages(built)
    assert not [note for note in load_memory(built).notes if note.path.startswith("wiki/")]


def test_an_old_value_stands_only_on_a_line_that_says_it_no_longer_holds(built):
    write_session(built, "s1", user("Staging has moved."))
    render(built, stages=("ingest", "wiki"))
    fix = propose_fix(built, "database-staging", "The staging database listens on port 6543.")
    review.apply(built, [fix])
    page = pages(built)["database.md"]
    (line,) = [line for line in page.splitlines() if "5432" in line]
    assert line.startswith("- 2026-03-10: ")
    assert "no longer holds" in line
    assert "6543" in section(page, "Facts")
    assert "partly verified 2026-03-10" in section(page, "Facts")


def test_a_note_that_was_retired_before_there_was_a_wiki_is_history_on_its_subjects_page(built):
    write_note(built, "deploy-ftp", "Each deploy uploads the image by FTP.")
    review.apply(built, [propose_fix(built, "deploy-ftp", "")])
    render(built)
    assert "FTP.” **no longer holds**" in section(pages(built)["deploy.md"], "What changed")
    assert not broken_links(built)


def test_a_note_is_shown_as_doubted_only_while_its_flag_is_accepted(built):
    flag = propose_fix(built, "database-staging", None)
    assert not render(built).changes
    review.apply(built, [flag])
    assert "5432" not in section(pages(built)["database.md"], "Facts")
    assert "Doubted" in section(pages(built)["database.md"], "In doubt")
    review.undo(built, [flag])
    assert "5432" in section(pages(built)["database.md"], "Facts")


def test_a_link_between_notes_relates_their_pages(built):
    write_note(built, "deploy-window", "Never deploy on Saturdays. See [[email-bounces]].")
    render(built)
    assert "(email.md)" in section(pages(built)["deploy.md"], "Related pages")


def test_no_secret_reaches_a_page_its_name_or_the_store(scope):
    token = "ghp_" + "a1B2c3D4e5" * 4
    for n in range(9):
        write_note(
            scope, f"n{n}", f"Bluebird pushes to Redis with {token}.", hook=f"Key {n} of bluebird"
        )
    render(scope.with_options(redact=["(?i)bluebird"]))
    said = str(pages(scope)).lower()
    assert "pushes to redis with" in said
    assert "bluebird" not in said
    assert "a1b2c3" not in said


def test_links_work_with_odd_file_names(scope):
    (scope.memory / "sub").mkdir()
    for stem in ("a b (old) #1", "50% [x]?", "naïve & 日本", "sub/a:b`c`"):
        (scope.memory / f"{stem}.md").write_text("The cache in Redis is cleared hourly.")
    render(scope)
    assert not broken_links(scope) | out_of_reach(scope)


def test_links_in_a_note_are_kept_as_words_and_break_nothing(built):
    text = "See [the runbook](gone.md), [[lost]], ![chart](x.png) and [docs](https://example.com)."
    write_note(built, "deploy-links", text)
    render(built)
    page = pages(built)["deploy.md"]
    assert "the runbook (`gone.md`), lost, chart (`x.png`) and [docs](https://example.com)" in page
    assert not broken_links(built)


def test_a_section_keeps_its_heading_and_its_code_and_its_table_is_not_recited(built):
    (built.memory / "hosts.md").write_text(
        "# Hosts\n\n## Database hosts\n\n| Name | Port |\n|---|---|\n| db | 1111 |\n| ro | 22 |\n\n"
        "## Deploy by hand\n\nRun this:\n\n```sh\nmake  up\n```\n"
    )
    render(built)
    page = pages(built)["database.md"]
    assert page.count("- **Database hosts:** The note has a table of Name, Port. ([hosts.md]") == 1
    assert "1111" not in page
    assert "  make  up\n" in section(pages(built)["deploy.md"], "Commands")


def test_of_a_long_note_a_page_shows_what_is_useful_with_what_leads_into_it(built):
    filler = "The desk is busy in the morning. " * 20
    steps = "On the old host only:\n\n- Stop it with `svc stop web`.\n- Wait."
    write_note(built, "deploy-notes", f"Deploys take an hour.\n\n{filler}\n\n{steps}")
    render(built)
    page = pages(built)["deploy.md"]
    assert "busy" not in page
    assert page.index("On the old host only:") < page.index("`svc stop web`") < page.index("_More")


def test_a_long_note_is_cut_between_sentences_and_says_so():
    shown = bullet("Restart the worker unless it is busy. " * 60, "cite")
    assert shown.endswith("unless it is busy. _More in the note._ (cite)")


PIECES = (
    *("# ", "- ", "1. ", "> ", "```", "~~~", "`", "``", "\n", "\n\n", "    ", "---", "===", "|"),
    *("[", "]", "(", ")", "!", "\\", "<", ">", "<!--", "-->", "<b>", "*", "word", " ", ":"),
    *("[a](b.md)", "[[c]]", "[d]: e.md", "<!-- dream:page", "[f](https://g)", "[`](h`)"),
)


@settings(max_examples=30)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), max_size=12))
def test_no_note_text_breaks_out_of_its_list_item(texts):
    for text in texts:
        blocks = MarkdownIt().parse(f"{bullet(text, '[note](n.md)')}\n\n## Next\n")
        spans = [span for block in blocks for span in block.children or ()]
        local = [s.attrs["href"] for s in spans if ":" not in s.attrs.get("href", ":")]
        assert local == ["n.md"], text
        assert [block.tag for block in blocks if block.level == 0][2:] == ["h2", "h2"], text
        assert not {"html_inline", "html_block", "image"} & {t.type for t in (*blocks, *spans)}
