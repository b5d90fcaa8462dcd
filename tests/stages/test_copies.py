"""One correction covers every copy of the claim."""

from datetime import UTC, datetime

import pytest

from consolidation.changes.model import Verdict
from consolidation.memory import load_memory
from consolidation.memory.notes import Part
from consolidation.stages.check.corrections import drafts
from consolidation.text.phrases import follow_rewrite
from consolidation.verify.verdicts import VerifiedFinding


def written(scope, body):
    """What is written once only the description's 30 days were found to be 60."""
    file = f"---\nname: backups\ndescription: Backups are kept for 30 days\n---\n\n{body}\n"
    (scope.memory / "backups.md").write_text(file)
    (scope.memory / "MEMORY.md").write_text("- [Backups](backups.md) — nightly, for 30 days\n")
    memory = load_memory(scope)
    (claim,) = (claim for claim in memory.claims.values() if claim.part is Part.DESCRIPTION)
    new = claim.text.replace("30", "60")
    (draft,) = drafts(
        memory, [VerifiedFinding(claim, Verdict.OUTDATED, "", (), new, datetime.now(UTC))]
    )
    return {edit.new for edit in draft.edits} - {new}


def test_a_corrected_description_reaches_its_sentence_and_the_index_line(scope):
    assert written(scope, "Backups run nightly and are kept for 30 days. They are encrypted.") == {
        "Backups run nightly and are kept for 60 days.",
        "nightly, for 60 days",
    }


@pytest.mark.parametrize(
    "body",
    [
        "A restore takes 30 minutes.",
        "Backups were kept for 30 days at first.",
        "Backups are kept for 60 days, up from 30.",
        "Backups of logs are not kept for 30 days.",
        "Backups, kept for 30 days, are audited every 30 days.",
    ],
)
def test_a_sentence_that_says_something_else_with_that_value_stays(scope, body):
    assert written(scope, body) == set()


@pytest.mark.parametrize(
    ("old", "new", "summary", "expected"),
    [
        ("Use `a1`, never `print()`.", "Use `b2`.", "`a1`, never `print()`", "Use `b2`."),
        ("Call `stop()` first.", "Call `halt` first.", "needs `stop()`", "needs `halt`"),
        ("It costs $20.", "It costs €25.", "$20 a month", "€25 a month"),
        ("It costs $20.", "It costs $25.", "20 dollars", "25 dollars"),
    ],
)
def test_a_summary_takes_a_value_whole_and_its_markup_stays_paired(old, new, summary, expected):
    assert follow_rewrite(summary, old, new, new) == expected
