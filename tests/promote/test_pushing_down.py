"""Prose and overlong lines move to notes, and no text is lost."""

from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from consolidation.api import curate, listing, review
from consolidation.changes import edits, proposals
from consolidation.changes.model import Draft, Kind
from consolidation.engines.offline.engine import OfflineEngine
from consolidation.memory import load_memory
from consolidation.scope import Scope
from consolidation.stages.promote.hooks import shortened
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


def test_prose_moves_word_for_word_and_leaves_pointers(prose):
    run(prose)
    assert tokens(prose) <= 120
    assert "## User preferences\n\n- Never push to main\n" in read(prose)
    assert PROSE[PROSE.index("## Ports") : PROSE.index("\n## User")] in read(prose, "ports.md")
    assert {"build.md", "ports.md"} <= reached(prose, 1)
    assert set(PROSE.splitlines()) <= set(all_text(prose).splitlines())
    assert run(prose).changes == []


def test_a_section_that_grows_again_moves_to_the_same_file(prose):
    run(prose)
    more = "".join(f"- Target u{n}: links library lib{n}.so\n" for n in range(9))
    (prose.memory / "MEMORY.md").write_text(f"{read(prose)}\n## Build\n\n{more}", "utf-8")
    assert [change.status for change in run(prose, "safe").changes] == ["applied"]
    assert "lib0.so" in read(prose, "build.md")
    assert (read(prose).count("build.md"), read(prose, "build.md").count("## Build")) == (1, 1)


def test_a_restructuring_that_was_undone_stays_undone_and_the_excess_is_reported(prose):
    review.undo_run(prose, run(prose).run)
    report = run(prose)
    assert (report.changes, read(prose)) == ([], PROSE)
    assert "over its budget" in report.notices[0]


def test_stray_bytes_and_line_ends_survive_a_move_and_its_undo(prose):
    data = PROSE.replace("\n", "\r\n").encode().replace(b"svc3", b"caf\xe9")
    (prose.memory / "MEMORY.md").write_bytes(data)
    report = run(prose)
    assert b"caf\xe9" in (prose.memory / "ports.md").read_bytes()
    assert len((prose.memory / "MEMORY.md").read_bytes()) <= 420
    review.undo_run(prose, report.run)
    assert snapshot(prose.memory) == {"MEMORY.md": data}


def test_a_pin_follows_its_note_through_a_move(prose):
    note = next(note for note in load_memory(prose).notes if "Target t0:" in note.text)
    listing.pin(prose, note.id)
    run(prose)
    assert note.text in read(prose)
    curate.commit(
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


@pytest.mark.parametrize("order", list(permutations(range(2))))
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


def overlong(scope, body):
    write_note(scope, "deploy", body, hook="How to deploy")
    (scope.memory / "MEMORY.md").write_text(f"- [Deploy](deploy.md) — {LONG}\n", "utf-8")


def test_an_overlong_line_stays_while_it_fits_and_then_gives_its_words_to_its_note(scope):
    overlong(scope, "Releases go out weekly.")
    assert run(scope).changes == []
    run(scope, budget=50)
    assert read(scope) == "- [Deploy](deploy.md) — deploy with `make ship`…\n"
    assert LONG in read(scope, "deploy.md")


def test_a_note_that_says_it_all_is_not_touched_and_an_engine_may_word_the_line(scope, monkeypatch):
    overlong(scope, f"We {LONG}.")
    note, words = read(scope, "deploy.md"), "`make ship` builds the image and runs the migrations"
    monkeypatch.setattr(OfflineEngine, "word", lambda _, asked: [(w, words) for w in asked])
    run(scope, budget=50)
    assert read(scope) == f"- [Deploy](deploy.md) — {words}\n"
    assert read(scope, "deploy.md") == note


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
    assert shortened(text, 40) == short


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


@settings(max_examples=8)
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
    assert [line for line in text.splitlines() if line.rpartition(" — ")[2] not in after] == []
    assert run(scope).changes == []
    assert not review.undo_run(scope, report.run).failed
    assert snapshot(scope.memory) == before
