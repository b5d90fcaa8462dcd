"""What a session proves, what it only contradicts, and what it confirms."""

import pytest

PORT = "staging-db: The staging database listens on port 5432."
RENT = "studio-rent: Rent at Pottery Studio is £640 a month."
BINS = "bins: The bins are collected on Tuesdays."
LINT = "linting: Lint with `npm run lint` before pushing."
TASK = "passport: TODO: renew the passport."
JAZZ = "music: The user likes jazz."
OLD, NEW = "lib/tax/rates.rb", "app/pricing/vat.rb"
PATH = f"vat-table: The VAT table is built in `{OLD}`."
DONE = "(completed with no output)"
NO_SCRIPT = ("npm run lint", '!Missing script: "lint"')

EDITS = [
    (PORT, ["the staging database is on port 6543 now, not 5432"], "port 6543."),
    (PORT, ["The staging database now listens on port 6543."], "port 6543."),
    (RENT, ["Rent at Pottery Studio went from £640 to £700"], "£700 a month"),
    (BINS, ["The bins are collected on Friday, not Tuesday."], "on Fridays."),
    ("trial: The trial lasts 3 months.", ["The trial lasts 1 month now"], "1 month."),
    (
        "boss: The user's manager is Alice Wong.",
        ["My manager is Bob Marsh now, not Alice Wong"],
        "is Bob Marsh.",
    ),
    ("indent: The user prefers tabs.", ["I prefer spaces now, not tabs."], "prefers spaces."),
    (
        "log: Log with `structlog`, never `print()`.",
        ["We switched from structlog to loguru for logging"],
        "`loguru`, never",
    ),
    (PATH, [f"{OLD} has moved to {NEW}"], NEW),
    (PATH, [(f"git mv {OLD} {NEW}", DONE)], NEW),
    (PATH, [("git pull", f" rename {OLD} => {NEW} (97%)")], NEW),
    (PATH, [("git mv lib/tax lib/levies", DONE)], "lib/levies/rates.rb"),
    (PATH, [(f"git mv {OLD} lib/a.rb", DONE), (f"git mv lib/a.rb {NEW}", DONE)], NEW),
    (LINT, [NO_SCRIPT, ("pnpm lint", "all ok")], "`pnpm lint`"),
    (
        "well: The stone well is north of Amber Mill.",
        [("look", "The stone well is south of Amber Mill.")],
        "south",
    ),
    (
        PORT,
        [
            "staging database is now on port 6543, not 5432",
            "staging database is now on port 7000, not 6543",
        ],
        "port 7000.",
    ),
]
FLAGS = [
    (BINS, ["The bins are collected on Thursday over Diwali, not Tuesday"]),
    (PORT, ["the staging database is on port 6543 now, not 5432", "ugh, undo that"]),
    (
        PORT,
        [
            "the staging database is on port 6543 now, not 5432",
            "ok",
            "staging database went from 6543 to 7000 at lunch",
        ],
    ),
    ("sync: The warehouse sync runs at 9am.", ["The warehouse sync runs at 9pm."]),
    (
        "cert: The signing certificate expires on 2027-06-30.",
        ["The signing certificate expires on 2028-06-30."],
    ),
    (RENT, [("ledger", "Pottery Studio rent: £700 (was £640)")]),
    (PATH, [(f"mv {OLD} {NEW}", DONE)]),
    (PATH, [(f"cd ../other && git mv {OLD} {NEW}", DONE)]),
    (PATH, [(f"git mv {OLD} {NEW}", DONE), ("git reset --hard", "HEAD is now at 1a2b3c4")]),
    (TASK, ["I finally renewed my passport"]),
    (JAZZ, ["I used to love jazz, but it bores me now."]),
]
QUIET = [
    (PORT, ["the production database is on port 6543 now, not 5432"]),
    (PORT, ["is the staging database on port 6543 now?"]),
    (PORT, ["assistant: The staging database is on port 6543 now, not 5432."]),
    (PORT, ["the staging database is slow"]),
    (PORT, [("psql -h staging -p 5432", "!connection refused")]),
    (PATH, [(f"git mv {OLD} {NEW}", "!fatal: bad source")]),
    (PATH, [(f"mv {OLD} {OLD}.bak", DONE)]),
    (PATH, [f"We moved {NEW} to {OLD}"]),
    (LINT, [("npm run lint", "!npm: command not found"), ("pnpm lint", "all ok")]),
    (JAZZ, ["I used to like blues, but now it is all about jazz"]),
]


@pytest.mark.parametrize(("note", "turns", "expected"), EDITS)
def test_a_plain_statement_or_a_command_with_its_result_is_written_in(
    verdict, note, turns, expected
):
    assert expected in verdict(note, *turns)


def test_a_plain_withdrawal_retires_the_claim(verdict):
    assert verdict(JAZZ, "I no longer like jazz.") == ""


@pytest.mark.parametrize(("note", "turns"), FLAGS)
def test_a_contradiction_that_is_no_proof_is_a_flag(verdict, note, turns):
    assert verdict(note, *turns) == "flag"


@pytest.mark.parametrize(("note", "turns"), QUIET)
def test_a_mention_neither_doubts_nor_confirms(verdict, note, turns):
    assert verdict(note, *turns) == "same"


def test_a_rename_on_a_side_branch_is_a_flag(verdict):
    assert verdict(PATH, (f"git mv {OLD} {NEW}", DONE), branch="spike/layout") == "flag"


@pytest.mark.parametrize(
    ("note", "turns"),
    [
        (PORT, ["the staging database listens on port 5432"]),
        ("sync: The warehouse sync runs at 9pm.", ["The warehouse sync runs at 21:00."]),
        (TASK, ["I renewed my passport", "turns out I still need to renew the passport"]),
    ],
)
def test_a_claim_that_is_said_again_is_supported(verdict, note, turns):
    assert verdict(note, *turns) == "support"
