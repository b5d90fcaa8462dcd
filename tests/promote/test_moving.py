"""The index is the user's. A line moves whole or stays whole, and only when it must."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from consolidation.api import listing, review
from consolidation.api.editing.edits import apply_draft
from consolidation.changes import edits, proposals
from consolidation.changes.model import Draft, Kind
from consolidation.memory import load_memory
from consolidation.scope import Scope
from consolidation.stages.wiki.files import sealed
from consolidation.text.shortening import estimate_tokens, shorten
from tests.support.files import snapshot, write_note
from tests.support.lists import all_text, reached, read, run, tokens

LONG = (
    "deploy with `make ship`; it builds the image, runs the migrations and then waits for "
    "the health check on port 8443 before it switches any of the traffic over"
)
PROSE = "".join(
    [
        "# Memory\n\n## Build\n\n",
        *(f"- Target t{n}: compiles module m{n} with flag -O{n}\n" for n in range(14)),
        "\n## Ports\n\nThe services are:\n\n| Name | Port |\n|---|---|\n",
        *(f"| svc{n} | {8000 + n} |\n" for n in range(20)),
        "\n## User preferences\n\n- Never push to main\n",
    ]
)


@pytest.fixture
def prose(scope):
    (scope.memory / "MEMORY.md").write_text(PROSE, "utf-8")
    return scope.with_options(budget=120)


def test_prose_moves_whole_under_its_headings_and_the_rules_stay(prose):
    run(prose)
    assert tokens(prose) <= 120
    assert "## User preferences\n\n- Never push to main\n" in read(prose)
    assert PROSE[PROSE.index("## Ports") : PROSE.index("\n## User")] in read(
        prose, "MEMORY-more.md"
    )
    assert reached(prose) == {"MEMORY.md", "MEMORY-more.md"}
    assert set(PROSE.splitlines()) <= set(all_text(prose).splitlines())
    assert run(prose).changes == []


def test_with_no_budget_an_index_that_fits_its_host_keeps_every_line(scope):
    write_note(scope, "rule", "Never force-push.", kind="feedback")
    index = "".join(f"- Fact {n}: {LONG}\n" for n in range(100))
    (scope.memory / "MEMORY.md").write_text(index, "utf-8")
    assert run(scope).changes == []
    listing.pin(scope, "rule")
    run(scope)
    assert read(scope) == f"{index}- [rule](rule.md) — Never force-push.\n"


@pytest.mark.parametrize(
    "index",
    [
        "- a.md: about ports\n- `ops/b.md` — about keys\n",
        "Ports are in a.md, and keys in `ops/b.md`.\n",
        "- [[a|Ports]]\n- Keys: [[ops/b#Top]]\n",
        "- [[A.md]] and ![[b]]\n",
        "- [Hub](hub.md)\n",
        "Read a.md, then all of `ops/`.\n",
    ],
)
def test_a_note_that_the_index_leads_to_in_any_way_gets_no_second_line(scope, index):
    (scope.memory / "ops").mkdir()
    files = {"a.md": "Staging is on 9000.", "ops/b.md": "Keys rotate weekly.", "MEMORY.md": index}
    for path, text in (
        files | {"hub.md": "- [[a]]\n- [b](ops/b.md)\n"} if "Hub" in index else files
    ).items():
        (scope.memory / path).write_text(text, "utf-8")
    report = run(scope, stages=("promote",))
    assert (report.changes, report.problems) == ([], [])


def test_a_pointer_to_a_missing_file_is_reported(scope):
    (scope.memory / "MEMORY.md").write_text("- gone.md: how we sign releases\n")
    report = run(scope)
    assert report.changes == [] and "gone.md" in report.problems[0].message


def test_a_restructuring_that_was_undone_stays_undone_and_the_excess_is_reported(prose):
    review.undo_run(prose, run(prose).run)
    report = run(prose)
    assert (report.changes, read(prose)) == ([], PROSE)
    assert "over its budget" in report.notices[0]


def test_line_ends_survive_a_move_and_its_undo(prose):
    data = PROSE.replace("\n", "\r\n").encode()
    (prose.memory / "MEMORY.md").write_bytes(data)
    report = run(prose)
    assert "| svc3 | 8003 |" in read(prose, "MEMORY-more.md")
    assert len((prose.memory / "MEMORY.md").read_bytes()) <= 420
    review.undo_run(prose, report.run)
    assert snapshot(prose.memory) == {"MEMORY.md": data}


def test_a_pin_follows_its_note_through_a_move(prose):
    note = next(note for note in load_memory(prose).notes if "Target t0:" in note.text)
    listing.pin(prose, note.id)
    run(prose)
    assert note.text in read(prose)
    apply_draft(
        prose,
        Draft(
            kind=Kind.REPAIR,
            slot="test",
            reason="Moved by hand.",
            edits=(
                *edits.rewrite(load_memory(prose).documents["MEMORY.md"], "# Memory\n"),
                edits.create("moved.md", f"{note.text}\n"),
            ),
        ),
    )
    assert listing.pinned(prose) == {"moved.md"}


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_pending_correction_and_a_restructuring_apply_in_either_order(prose, order):
    index = load_memory(prose).documents["MEMORY.md"]
    start = index.text.index("flag -O0")
    fix = edits.replace_span(index, start, start + 8, "flag -Os")
    draft = Draft(kind=Kind.REWRITE, slot="fix", reason="Said so.", edits=(fix,))
    changes = [proposals.record(prose, "r", "offline", draft), *run(prose, "none").changes]
    for number in order:
        assert not review.apply(prose, [changes[number].id]).failed
    assert "-Os" in all_text(prose)
    assert "-O0" not in all_text(prose)
    assert tokens(prose) <= 120


@pytest.mark.parametrize(
    ("text", "short"),
    [
        (
            "run `a; b` before each release; it takes a very long time",
            "run `a; b` before each release…",
        ),
        ("delete the old backups every single week unless legal holds them", ""),
        (
            "delete old backups weekly; but legal holds keep them for ever",
            "delete old backups weekly; but legal…",
        ),
        ("数据库端口" * 12, "数据库端口" * 7 + "数据库端…"),
    ],
)
def test_a_shortened_hook_never_loses_a_condition_or_half_a_command(text, short):
    assert shorten(text, 40) == short


_SHAPES = (
    "- [N{n}](n{k}.md) — hook h{n}\n",
    "- [N{n}](n{k}.md) — h{n} " + LONG + "\n",
    "- [N{n}](n{k}.md) — h{n}\n  - nested detail d{n}\n",
    "- [Gone{n}](gone{n}.md) — h{n} was here\n",
    "- Never touch p{n}\n",
    "\nParagraph p{n} says this:\n\n```\n# code c{n}\n\n- [x](y.md)\n```\n\n",
    "\n## Heading s{n}\n",
    "\n### Sub s{n}\n\n",
    "\n<!-- comment c{n} -->\n\n",
    "1. Step s{n}\n",
)


@settings(max_examples=4)
@given(
    shapes=st.lists(st.sampled_from(_SHAPES), min_size=12, max_size=30), budget=st.integers(70, 250)
)
def test_any_index_comes_to_fit_at_once_keeps_its_words_and_is_restored(
    tmp_path_factory, shapes, budget
):
    folder = tmp_path_factory.mktemp("any")
    scope = Scope(folder / "memory", home=folder / "state").with_options(budget=budget)
    scope.memory.mkdir()
    for k in range(8):
        write_note(scope, f"n{k}", f"Fact {k} holds.", written=f"2026-0{k + 1}-01")
    text = "".join(shape.format(n=n, k=n % 7) for n, shape in enumerate(shapes))
    (scope.memory / "MEMORY.md").write_text(text, "utf-8")
    before, report = snapshot(scope.memory), run(scope)
    assert tokens(scope) <= budget
    after = all_text(scope)
    assert all(before[f"n{k}.md"] == snapshot(scope.memory)[f"n{k}.md"] for k in range(8))
    assert [line for line in text.splitlines() if line.rpartition(" — ")[2] not in after] == []
    assert run(scope).changes == []
    assert not review.undo_run(scope, report.run).failed
    assert snapshot(scope.memory) == before


def test_status_says_what_a_budget_would_save(scope, dream):
    (scope.memory / "MEMORY.md").write_text("".join(f"- {n}: {LONG}\n" for n in range(100)))
    assert "`budget = 2000` would save 2,683" in dream("status", "--memory", scope.memory).out


def test_the_link_to_the_wiki_counts_towards_the_budget(scope):
    (scope.memory / "wiki").mkdir()
    (scope.memory / "wiki/index.md").write_text(sealed("# Wiki\n"))
    lines = "".join(f"- Shelf {number} holds the spare cables.\n" for number in range(10, 20))
    link = "- [Wiki](wiki/index.md) — all notes by subject\n"
    (scope.memory / "MEMORY.md").write_text(lines + link)
    budget = estimate_tokens(lines) + 2
    run(scope.with_options(budget=budget))
    assert estimate_tokens((scope.memory / "MEMORY.md").read_text()) <= budget


def test_a_line_that_names_the_list_does_not_come_back_the_next_night(scope):
    shelves = [f"- Shelf {number} holds the spare cables.\n" for number in range(10, 50)]
    shelves.insert(1, "- `MEMORY.md` is kept in the repository.\n")
    liked = "## User Preferences\n\n- The user prefers short answers.\n"
    (scope.memory / "MEMORY.md").write_text(f"## Store\n\n{''.join(shelves)}\n{liked}")
    assert run(scope, budget=100).changes
    assert run(scope, budget=100).changes == []
