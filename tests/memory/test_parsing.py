"""Notes and claims have exact spans, however the file was saved."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from consolidation.memory.notes import Part
from consolidation.memory.parsing import parse
from consolidation.text.dates import parse_time

NOW = datetime(2026, 3, 1, tzinfo=UTC)
TOPIC = """---
name: staging-port
description: Port used by staging
metadata:
  type: project
  modified: 2026-02-03T00:00:00Z
  originSessionId: abc
---

Staging listens on 9000. See [[deploy-steps]].
**Why:** the pooler, e.g. pgbouncer, took 8000.
"""
SAVED = {
    "bom": TOPIC.encode("utf-8-sig"),
    "utf-16": TOPIC.encode("utf-16"),
    "utf-16 without a mark": TOPIC.encode("utf-16-le"),
    "crlf": TOPIC.replace("\n", "\r\n").encode(),
    "cr": TOPIC.replace("\n", "\r").encode(),
    "blank lines": ("\n" + TOPIC.replace("name:", "\nname:") + "\n\n").encode(),
    "letter case": TOPIC.replace("name:", "Name:").replace("type: p", "Type: P").encode(),
    "flat keys": TOPIC.replace("metadata:\n", "").replace("\n  ", "\n").encode(),
    "trailing space": TOPIC.replace("metadata:", "metadata: ").encode(),
    "a spelled date": TOPIC.replace("2026-02-03T00:00:00Z", "3 February 2026").encode(),
}


def read(text, path="a.md"):
    return parse(path, text if isinstance(text, bytes) else text.encode(), NOW)


def gist(document):
    return [
        (n.name, n.type, n.written, n.origin, [(c.key, c.text) for c in n.claims])
        for n in document.notes
    ]


def test_a_topic_file_is_one_note_and_each_sentence_a_claim():
    (note,) = read(TOPIC).notes
    assert (note.type, note.origin, note.written) == ("project", "abc", NOW.replace(month=2, day=3))
    assert [claim.text for claim in note.claims] == [
        "Staging listens on 9000.",
        "See [[deploy-steps]].",
        "**Why:** the pooler, e.g. pgbouncer, took 8000.",
        "Port used by staging",
    ]


@pytest.mark.parametrize("way", SAVED)
def test_a_note_saved_another_way_reads_the_same(way):
    assert gist(read(SAVED[way])) == gist(read(TOPIC))


def test_a_longer_file_has_a_note_for_each_block_under_its_headings():
    text = (
        "# Ops\n## 2026-01-05\n- Restart with `svc up`. <!-- importance: 3 -->\n- Ask Kim.\n\n"
        "| host | port |\n|---|---|\n| db | 5432 |\n\n```sh\n# no heading\nmake all\n```\n"
    )
    notes = read(text).notes
    assert [[claim.text for claim in note.claims] for note in notes] == [
        ["Restart with `svc up`."],
        ["Ask Kim."],
        ["| db | 5432 |"],
        ["# no heading", "make all"],
    ]
    assert {(note.headings, note.dated.day) for note in notes} == {(("Ops", "2026-01-05"), 5)}


def test_front_matter_that_is_no_yaml_spoils_nothing():
    """https://github.com/anthropics/claude-code/issues/76868"""
    (note,) = read('---\nname: a\ndescription: "Say "no" to: all"\n[oops\n---\nBody.\n').notes
    assert (note.name, note.description, note.text) == ("a", 'Say "no" to: all', "Body.")


def test_a_body_with_no_heading_is_a_note():
    """https://github.com/ruvnet/ruflo/issues/2283"""
    (note,) = read("---\nname: a\n---\nOnly a line.").notes
    assert note.text == "Only a line."


def test_what_we_generated_is_never_read_as_a_note():
    assert read("<!-- dream:page 1 -->\n# Title\n\n- A fact.\n").notes == ()
    listed = "Use tabs.\n\n<!-- dream:begin -->\n- Ours.\n<!-- dream:end -->\n"
    notes = parse("CLAUDE.md", listed.encode(), NOW, instructions=True).notes
    assert [(note.text, note.instruction) for note in notes] == [("Use tabs.", True)]


@pytest.mark.parametrize("value", ["03/04/2026", "soon", "2026-13-45", "99999", "0001-01-01"])
def test_a_date_that_is_unclear_is_no_date(value):
    assert parse_time(value) is None


PIECES = ["---\n", "name: a\n", "description: ", '"', "- ", "# ", "\n", "\r\n", "\r", "```", "> "]
PIECES += [
    "<!--",
    "-->",
    "[a](b.md)",
    "[[c]]",
    "| x |",
    "One. ",
    "two",
    "日本。",
    "\t",
    "`",
    "\x0b",
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=25), st.sampled_from(["a.md", "MEMORY.md"]))
def test_any_text_parses_into_exact_spans(pieces, path):
    document = read("".join(pieces), path)
    for note in document.notes:
        assert document.text[note.start : note.end] == note.text
        for claim in (claim for claim in note.claims if claim.part is Part.BODY):
            assert document.text[claim.start : claim.end] == claim.text
            assert note.start <= claim.start < claim.end <= note.end


CLAIM = "The API listens on port 8080"


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"{'  ' * n}- Level\n" for n in range(12)) + f"\n# Later\n\n{CLAIM}\n",
        "".join(f"{'  ' * n}- Level\n" for n in range(80)) + f"\n{CLAIM}\n",
        f"{'> ' * 150}{CLAIM}\n",
        f"---\n\nOwner: Ana\n\n{CLAIM}\n---\n\nTea.\n",
        f"---\n# Notes\n\nStatus: {CLAIM}\n\n---\n",
        f"## {CLAIM} ##\n\nTea.\n",
        f"{CLAIM}\n---\nTea.\n",
        f"- Tea.\n  # {CLAIM}\n",
        f"| API | {CLAIM} |\n|---|---|\n| Tea | green |\n",
        f"[^1]: {CLAIM}\n\nTea.\n",
        f"<details>\n<summary>More</summary>\n{CLAIM}\n</details>\n",
    ],
    ids=range(11),
)
def test_no_part_of_markdown_hides_a_claim(text):
    assert any(CLAIM in claim.text for note in read(text).notes for claim in note.claims)


@pytest.mark.parametrize(
    "title", ["Phase 2 rollout", "What is staging", "Notes of 2026-01-05", "Step 1: Install", ""]
)
def test_a_title_is_no_claim(title):
    assert [note.text for note in read(f"# {title}\n\nTea.\n").notes] == ["Tea."]


def test_a_claim_after_two_opening_rules_keeps_its_key():
    ruled = read("---\n\n# Notes\n\nOwner: Ana\n\n---\n\nTea.\n")
    assert ruled.notes[-1].claims[0].key == read("Tea.\n").notes[0].claims[0].key


def test_front_matter_with_no_name_is_no_claim():
    text = "---\ntags: [a]\ndate created: today\n\npinned: true\n---\nTea.\n"
    assert [(note.text, note.pinned) for note in read(text).notes] == [("Tea.", True)]
