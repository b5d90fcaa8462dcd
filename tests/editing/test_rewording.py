"""A summary follows a person's edit exactly, stays because it holds, or is handed back (None)."""

import pytest

from consolidation.api.editing.summaries import reword_summary

WINDOW = "Do not deploy to production on Saturdays."
FRIDAYS = WINDOW.replace("Saturdays", "Fridays")
ROLLBACK = "To roll back a deploy, `./scripts/rollback.sh` restores the previous image."
JUST = "To roll back a deploy, run `just rollback`."
KEPT = "Backups are kept for 30 days."
SIXTY = KEPT.replace("30", "60")
EMAIL = "Reminders go out 2 days before the due date."


@pytest.mark.parametrize(
    ("old", "new", "summary", "expected"),
    [
        (WINDOW, FRIDAYS, "never to production on a Saturday", "never to production on a Friday"),
        (
            WINDOW,
            "Deploy to production on Saturdays.",
            "never on a Saturday",
            "Deploy to production on Saturdays",
        ),
        (WINDOW, "Ship any day.", "never on a Saturday, says Ana", None),
        (ROLLBACK, JUST, "`./scripts/rollback.sh` restores the previous image", JUST[:-1]),
        (ROLLBACK, JUST, "How to roll back a deploy", "How to roll back a deploy"),
        (ROLLBACK, "Run `just undo`.", "How to roll back a deploy", None),
        (KEPT, SIXTY, "30 days; a restore takes 30 minutes", None),
        (KEPT, SIXTY, "a restore takes 30 minutes", None),
        (KEPT, SIXTY, "30-day retention", "60-day retention"),
        (
            KEPT,
            "Backups go to S3 for safety.",
            "30 days; ask Ana",
            "Backups go to S3 for safety; ask Ana",
        ),
        (
            f"{KEPT} Logs stay 30 hours.",
            f"{SIXTY} Logs stay 30 hours.",
            "nightly, 30 days",
            "nightly, 60 days",
        ),
        (f"{KEPT} Ask Ana.", "Ask Ana.", "kept for 30 days; ask Ana", "ask Ana"),
        (KEPT, f"{KEPT} Ask Ana.", "a month of copies", "a month of copies"),
        (
            EMAIL,
            EMAIL.replace("before", "after"),
            "sent 2 days before it is due",
            "sent 2 days after it is due",
        ),
        ("Fees stop at $20 a loan.", "Fees stop at €25 a loan.", "capped at $20", "capped at €25"),
        (
            "Always log with `print()`.",
            "Always log with `loguru`.",
            "just `print()`",
            "just `loguru`",
        ),
        ("We deploy by hand.", "We ship by hand.", "see `bin/deploy.sh`", None),
        ("备份保留30天。", "备份保留60天。", "每晚，保留30天", "每晚，保留60天"),
    ],
)
def test_a_description_or_index_line_follows_only_where_that_is_safe(old, new, summary, expected):
    title = "Rolling back a deploy"
    assert reword_summary(summary, old, new, new, title, is_title=False) == expected


@pytest.mark.parametrize(
    ("old", "new", "title", "expected"),
    [
        (WINDOW, FRIDAYS, "No Saturday deploys", "No Friday deploys"),
        (WINDOW, "Ship any day.", "Saturday freeze", None),
        (WINDOW, "Deploy to production on Saturdays.", "No Saturday deploys", None),
        (KEPT, "We hold two months of snapshots.", "Backups", "Backups"),
        (ROLLBACK, JUST, "Rolling back a deploy", "Rolling back a deploy"),
    ],
)
def test_a_title_never_becomes_a_sentence(old, new, title, expected):
    assert reword_summary(title, old, new, new, title, is_title=True) == expected
