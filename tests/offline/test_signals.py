"""What a session proves, what it only contradicts, and what it confirms."""

PORT = "staging-db: The staging database listens on port 5432."
RENT = "studio-rent: Rent at Pottery Studio is £640 a month."
BINS = "bins: The bins are collected on Tuesdays."
LINT = "linting: Lint with `npm run lint` before pushing."
TASK = "passport: TODO: renew the passport."
JAZZ = "music: The user likes jazz."
SYNC = "sync: The warehouse sync starts at 9pm."
BOSS = "boss: The manager is Alice Wong."
WELL = "well: The stone well is north of Amber Mill."
OLD, NEW = "lib/tax/rates.rb", "app/pricing/vat.rb"
PATH = f"vat-table: The VAT table is built in `{OLD}`."
MOVED = f"The VAT table is built in `{NEW}`."
DONE = "(completed with no output)"
GIT_MV = (f"git mv {OLD} {NEW}", DONE)
NO_SCRIPT = ("npm run lint", '!Missing script: "lint"')
NEW_PORT = "the staging database is on port 6543 now, not 5432"
ON_PORT = "The staging database listens on port {}.".format

EDITS = {
    (PORT, NEW_PORT): ON_PORT(6543),
    (PORT, "The staging database now listens on port 6543."): ON_PORT(6543),
    (PORT, NEW_PORT, "staging database is now on port 7000, not 6543"): ON_PORT(7000),
    (PORT, NEW_PORT, "We no longer print the weekly stock labels."): ON_PORT(6543),
    (RENT, "Rent at Pottery Studio went from £640 to £700"): (
        "Rent at Pottery Studio is £700 a month."
    ),
    (BINS, "The bins are collected on Friday, not Tuesday."): "The bins are collected on Fridays.",
    ("trial: The trial lasts 3 months.", "The trial lasts 1 month now"): "The trial lasts 1 month.",
    (BOSS, "My manager is Bob Marsh now, not Alice Wong"): "The manager is Bob Marsh.",
    ("indent: The user prefers tabs.", "I prefer spaces now, not tabs."): (
        "The user prefers spaces."
    ),
    (
        "log: Log with `structlog`, never `print()`.",
        "We switched from structlog to loguru for logging",
    ): "Log with `loguru`, never `print()`.",
    (JAZZ, "I no longer like jazz."): "",
    (JAZZ, "I don't like jazz anymore."): "",
    (PATH, f"{OLD} has moved to {NEW}"): MOVED,
    (PATH, GIT_MV): MOVED,
    (PATH, ("git pull", f" rename {OLD} => {NEW} (97%)")): MOVED,
    (PATH, ("git mv lib/tax lib/levies", DONE)): "The VAT table is built in `lib/levies/rates.rb`.",
    (PATH, (f"git mv {OLD} lib/a.rb", DONE), (f"git mv lib/a.rb {NEW}", DONE)): MOVED,
    (LINT, NO_SCRIPT, ("pnpm lint", "all ok")): "Lint with `pnpm lint` before pushing.",
    (WELL, ("look", "The stone well is south of Amber Mill.")): (
        "The stone well is south of Amber Mill."
    ),
}
FLAGS = [
    (BINS, "The bins are collected on Thursday over Diwali, not Tuesday"),
    (BINS, "Translate this into French:", "The bins are collected on Friday, not Tuesday."),
    (PORT, NEW_PORT, "ugh, undo that"),
    (PORT, NEW_PORT, "That no longer holds."),
    (PORT, NEW_PORT, "ok", "staging database went from 6543 to 7000 at lunch"),
    (BOSS, "My manager is Bob Marsh now, not Alice Wong", "ok", "ask my manager Alice Wong first"),
    (SYNC, "The warehouse sync starts at 9am."),
    (
        "cert: The signing certificate expires on 2027-06-30.",
        "The signing certificate expires on 2028-06-30.",
    ),
    (RENT, ("ledger", "Pottery Studio rent: £700 (was £640)")),
    (WELL, ("cat maps/old.txt", "The stone well is south of Amber Mill.")),
    (PATH, (f"mv {OLD} {NEW}", DONE)),
    (PATH, (f"cd ../other && git mv {OLD} {NEW}", DONE)),
    (PATH, GIT_MV, ("git reset --hard", "HEAD is now at 1a2b3c4")),
    (TASK, "I finally renewed my passport"),
    (JAZZ, "I used to love jazz, but it bores me now."),
]
MENTIONS = [
    (PORT, "the production database is on port 6543 now, not 5432"),
    (PORT, "is the staging database on port 6543 now?"),
    (PORT, "assistant: The staging database is on port 6543 now, not 5432."),
    (PORT, "the staging database is slow"),
    (PORT, ("psql -h staging -p 5432", "!connection refused")),
    (PATH, (f"git mv {OLD} {NEW}", "!fatal: bad source")),
    (PATH, (f"mv {OLD} {OLD}.bak", DONE)),
    (PATH, f"We moved {NEW} to {OLD}"),
    (LINT, ("npm run lint", "!npm: command not found"), ("pnpm lint", "all ok")),
    (JAZZ, "I used to like blues, but now it is all about jazz"),
    (
        "reviews: A small bug fix (< 40 lines) needs no review.",
        "skip the review, it is a small 3 line bug fix",
    ),
]
CONFIRMATIONS = [
    (PORT, "the staging database listens on port 5432"),
    (SYNC, "The warehouse sync starts at 21:00."),
    (TASK, "I renewed my passport", "turns out I still need to renew the passport"),
]


def test_a_plain_statement_or_a_command_with_its_result_is_written_in(outcomes):
    assert outcomes(EDITS) == EDITS


def test_a_contradiction_that_is_no_proof_is_a_flag(outcomes):
    assert outcomes(FLAGS) == dict.fromkeys(FLAGS, "flag")


def test_a_command_on_a_side_branch_is_a_flag(outcomes):
    rows = [(PATH, GIT_MV), (LINT, NO_SCRIPT, ("pnpm lint", "all ok"))]
    assert outcomes(rows, branch="spike/layout") == dict.fromkeys(rows, "flag")


def test_a_mention_neither_doubts_nor_confirms(outcomes):
    assert outcomes(MENTIONS) == dict.fromkeys(MENTIONS, "same")


def test_a_claim_that_is_said_again_is_supported(outcomes):
    assert outcomes(CONFIRMATIONS) == dict.fromkeys(CONFIRMATIONS, "support")
