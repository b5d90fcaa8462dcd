"""Rule 7: an edit lands where it was meant to, and does not depend on its neighbours' edits."""

from itertools import permutations

import pytest

from consolidation.changes import writer
from consolidation.changes.model import Edit, Status

OLD, NEW = "It listens on port 5433.", "It listens on port 6543."
SECTIONS = [
    "## {}\n\n- {}\n\n",
    "## {}\n\n### Database\n\n- {}\n\n",
    "{}\n---\n\n{}\n\n",
    "**{}**\n\n- {}\n\n",
    "- {}\n  - {}\n",
    "- {} is a cluster of ours\n  - {}\n",
    "- {}: {}\n",
    "{} runs Postgres. {}\n\n",
]


@pytest.mark.parametrize("section", SECTIONS)
def test_an_edit_and_its_undo_leave_the_same_line_elsewhere_alone(
    scope, record, replacing, section
):
    file = scope.memory / "infra.md"

    def text(staging, production):
        return section.format("Staging", staging) + section.format("Production", production)

    file.write_text(section.format("Staging", OLD))
    late, timely = (record(replacing("infra.md", OLD, NEW)) for _ in range(2))
    file.write_text(text(OLD, OLD))
    applied = writer.apply(scope, timely)
    assert writer.apply(scope, late).status is Status.CONFLICT
    assert file.read_text() == text(NEW, OLD)
    file.write_text(text("It is down.", NEW))
    assert writer.undo(scope, applied).status is Status.APPLIED
    assert file.read_text() == text("It is down.", NEW)


@pytest.mark.parametrize(
    "text",
    [
        "## Staging\n- host alpha\n- port 5433\n## Production\n- host alpha\n- port 5433\n",
        "- Staging is on host alpha\n  - port 5433\n",
        "Staging is on host alpha. It has port 5433.\n",
    ],
)
def test_neighbouring_corrections_apply_and_undo_in_any_order(scope, record, replacing, text):
    file, swaps = scope.memory / "infra.md", [("host alpha", "host beta"), ("port 5433", "port 1")]
    file.write_text(text)
    for order in permutations(swaps):
        for step in (1, -1):
            changes = [record(replacing("infra.md", *swap)) for swap in order]
            applied = [writer.apply(scope, change) for change in changes]
            assert file.read_text() == text.replace(*swaps[0], 1).replace(*swaps[1], 1)
            for change in applied[::step]:
                writer.undo(scope, change)
            assert file.read_text() == text


def test_an_edit_that_was_stored_without_a_place_applies(scope, record):
    (scope.memory / "infra.md").write_text(f"## Staging\n{OLD}\n")
    stored = Edit.model_validate({"path": "infra.md", "old": OLD, "new": NEW})
    assert writer.apply(scope, record(stored)).status is Status.APPLIED


@pytest.mark.parametrize(
    ("headings", "follows"),
    [
        ("# Memory\n## Staging\n", True),
        ("## Staging\n", True),
        ("", True),
        ("# Memory\n## Production\n", False),
    ],
)
def test_an_edit_follows_a_line_to_the_overflow_but_not_to_another_heading(
    scope, record, replacing, headings, follows
):
    index, overflow = scope.memory / "MEMORY.md", scope.memory / "MEMORY-more.md"
    index.write_text(f"# Memory\n## Staging\n- {OLD}\n")
    change = record(replacing("MEMORY.md", OLD, NEW))
    index.write_text("# Memory\n")
    overflow.write_text(f"{headings}- {OLD}\n")
    writer.apply(scope, change)
    assert overflow.read_text() == f"{headings}- {NEW if follows else OLD}\n"
