"""How far a hedge, a doubt or an undoing reaches, and what the fitted score may do."""

import pytest

PORT = "staging-db: The staging database listens on port 5432."
POOL = "worker-pool: The worker pool has 12 threads."
RENT = "studio-rent: Rent for the pottery studio is £640 a month."
OWNER = "releases: Releases are approved by Priya."
CLASS = "choir: Choir rehearsal is on Mondays."
RULE = "mockups: Attach a mockup to each design ticket."
GROW = "raise the worker pool from 12 to 32 threads"
UNHARMED = ("same", "support", "flag")
QUIET = ("same", "support")


@pytest.mark.parametrize(
    ("note", "turns", "expected"),
    [
        (POOL, ["The worker pool is 32 threads now, not 12. Skip the linter this once."], "32"),
        (RENT, ["The landlord rang (again, who knew) and studio rent is £700, not £640."], "£700"),
        (RENT, ["I was thinking of moving out - the pottery studio rent is £700 now"], "£700"),
        (POOL, ["12 threads starves the worker pool. Make it 32 threads."], "32 threads"),
        (PORT, [("psql -p 5432", "!staging: refused"), "staging got repatched, port 6543"], "6543"),
        (OWNER, ["assistant: Asking Priya.", "no, Marek approves releases now"], "by Marek"),
        (CLASS, ["choir rehearsal moved from mondays to thurs"], "on Thursdays."),
        ("clock: The clock chip is at address 0x68.", ["clock chip is 0x6F, not 0x68"], "0x6F"),
        (POOL, ["Decisions, in no real order: worker pool goes 12 -> 32 threads"], "32 threads"),
        (POOL, [GROW, "I could go for a day on the back porch"], "32 threads"),
        ("trip: Spend two nights in Ghent.", ["scrap ghent, spend two nights in Lille"], "Lille"),
        (POOL, [GROW, "paint the login banner orange", "ugh, undo"], "32 threads"),
        (
            "docs: Build the docs with `make docs`.",
            [
                ("make docs", "!No rule to make target 'docs'"),
                ("just docs && open site/index.html", "12 pages built"),
            ],
            "`just docs`",
        ),
    ],
)
def test_a_change_is_written_in_whatever_else_the_turn_says(verdict, note, turns, expected):
    assert expected in verdict(note, *turns)


@pytest.mark.parametrize(
    ("note", "turns"),
    [
        (POOL, ["Make the worker pool 32 threads. Just this once."]),
        (POOL, [GROW, "run the benchmark", "undo"]),
        (POOL, [GROW, "how does latency look on the dashboard?", "no good, back it out"]),
        (POOL, [GROW, "worse", ("poolctl set worker threads 12", "saved")]),
        (POOL, [GROW, "load test the checkout page", ("helm rollback api", "Rollback done")]),
        (POOL, [GROW, "hm, 32 threads thrashes the worker pool. 12 was right"]),
        (POOL, [GROW, "no, leave the worker pool how it was"]),
        (POOL, ["assistant: The pool has 12 threads.", "the mailer has 4 threads now"]),
        (POOL, ["The worker pool has 12 threads. Give the mailer 4 threads now."]),
        (POOL, ["run the import with 4 threads", ("import --threads 4", "done")]),
        (POOL, [("poolctl status", "!worker pool has 3 threads")]),
        (PORT, [("psql -p 5432", "!staging: refused"), "use the tunnel on port 9000 for now"]),
        (PORT, [("psql -p 5432", "!staging: refused"), "the proxy on port 9000 is dead too"]),
        (OWNER, ["assistant: I'll ask Priya.", "Priya is away, Marek approves this release"]),
        (OWNER, ["assistant: Priya approves releases.", "Marek approves expenses now"]),
        (RENT, ["assistant: Studio rent is £640.", "pay the kiln repair, £90", ("pay 90", "ok")]),
        (RENT, [("inbox", "Northgate Kilns: hire went from £640 to £700")]),
        (RENT, [("inbox", "Pottery Studio: kiln hire went from £640 to £700")]),
    ],
)
def test_a_change_that_may_not_last_or_be_this_one_is_never_edited(verdict, note, turns):
    assert verdict(note, *turns) in UNHARMED


@pytest.mark.parametrize(
    ("note", "turns"),
    [
        (RULE, ["Mockups were a waste, we killed that. A sketch will do on design tickets."]),
        (RULE, ["assistant: Attaching a mockup to the design ticket.", "we quit making those"]),
        (RULE, ["A mockup slows design down. I hate that. Sketch it."]),
        (
            "sales: Sales are in `daily_sales`.",
            [("git status", "R  daily_sales.sql -> takings.sql")],
        ),
        (POOL, [GROW, "paint the login banner orange", "undo", ("git restore a.css", "Updated")]),
        ("lift: The goods lift is broken.", [("status", "goods lift: repair completed")]),
    ],
)
def test_a_likely_change_is_flagged_and_not_edited(verdict, note, turns):
    assert verdict(note, *turns) == "flag"


@pytest.mark.parametrize(
    ("note", "turns"),
    [
        (RULE, ["the mockup on this design ticket should be in colour"]),
        (RULE, ["the design ticket has a lovely mockup"]),
        (RULE, ["The rest is fine. Keep attaching a mockup to design tickets."]),
        (RULE, [("edit design/mockup.md", "The file design/mockup.md has been updated.")]),
        (POOL, [GROW, ("git restore pool.yaml", "Updated 1 path")]),
        (POOL, [GROW, "put it back", ("poolctl set worker threads 12", "saved")]),
        ("oven: The proving oven is set to 28 C.", [("probe", "proving oven: 28.0 C")]),
    ],
)
def test_shared_words_and_undone_changes_raise_nothing(verdict, note, turns):
    assert verdict(note, *turns) in QUIET
