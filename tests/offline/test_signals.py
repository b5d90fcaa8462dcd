"""Each signal, beside the near misses that must not set it off."""

import pytest

PORT = "staging-db: The staging database listens on port 5432."
RENT = "studio-rent: Rent for the pottery studio is £640 a month."
CLASS = "choir: Choir rehearsal is on Mondays at 7pm."
LINT = "linting: Lint with `npm run lint` before pushing."
RULE = "changelog: Every pull request needs a changelog entry."
BAN = "deploys: Never deploy on Fridays."
TASK = "passport: TODO: renew the passport."
JAZZ = "music: The user likes jazz."
UNHARMED = ("same", "support", "flag")
QUIET = ("same", "support")


@pytest.mark.parametrize(
    ("note", "turns", "expected"),
    [
        (PORT, ["the staging database is on port 6543 now, not 5432"], "port 6543."),
        (PORT, ["We changed the staging DB port to 6543."], "port 6543."),
        (PORT, ["Staging database moved from 5432 to 6543, can you retry?"], "port 6543."),
        (PORT, ["Actually the staging database listens on port 6543."], "port 6543."),
        (PORT, ["assistant: Connecting on 5432.", "no, it's 6543 now"], "port 6543."),
        (RENT, ["the studio rent went up to £700"], "£700 a month"),
        (RENT, ["studio rent is £700 now", "they raised the studio rent to £725"], "£725 a"),
        (CLASS, ["choir rehearsal has moved to Thursday at 8pm"], "on Thursdays at 8pm."),
        (
            "owner: Billing alerts go to Priya.",
            ["Billing alerts go to Marek now, not Priya"],
            "Marek",
        ),
        ("indent: The user prefers tabs.", ["I prefer spaces now, not tabs."], "prefers spaces."),
        ("js: Install packages with yarn.", ["we switched from yarn to pnpm for packages"], "pnpm"),
        ("home: The user lives in Chicago.", ["I live in Denver now."], "lives in Denver."),
        (
            "paint: The user's favourite colour is blue.",
            ["My favourite colour is green now."],
            "green",
        ),
        (
            "well: The old well is north of the Amber Mill.",
            [("look", "The old well is south of the Amber Mill.")],
            "is south of",
        ),
        (
            "retries: `MAX_RETRIES` is 3.",
            [("git pull -v", "--- a/c.py\n+++ b/c.py\n-MAX_RETRIES = 3\n+MAX_RETRIES = 8")],
            "is 8.",
        ),
        (
            LINT,
            [("npm run lint", '!Missing script: "lint"'), ("pnpm lint", "all ok")],
            "`pnpm lint`",
        ),
    ],
)
def test_a_change_that_is_spelled_out_is_written_in(verdict, note, turns, expected):
    assert expected in verdict(note, *turns)


@pytest.mark.parametrize(
    ("note", "words"),
    [
        (RULE, "we dropped the changelog requirement for pull requests"),
        (RULE, "Pull requests no longer need a changelog entry."),
        (TASK, "I finally renewed my passport"),
        (JAZZ, "I used to love jazz, but it bores me now."),
        (JAZZ, "I don't really enjoy jazz anymore"),
    ],
)
def test_what_the_user_takes_back_or_finishes_is_withdrawn(verdict, note, words):
    assert verdict(note, words) == ""


@pytest.mark.parametrize(
    ("note", "turns"),
    [
        (PORT, ["the production database is on port 6543 now, not 5432"]),
        (PORT, ["is the staging database on port 6543 now?"]),
        (PORT, ["if we moved the staging database to port 6543 it would break"]),
        (PORT, ["just for today the staging database is on port 6543"]),
        (PORT, ["assistant: The staging database is on port 6543 now, not 5432."]),
        (PORT, ["web: The staging database is on port 6543 now, not 5432."]),
        (PORT, ["the staging database is on 5432, not 6543"]),
        (PORT, ["the staging database now also listens on port 6543"]),
        (PORT, ["staging database is on port 6543 now", "staging database is back on port 5432"]),
        (PORT, [("psql -h staging -p 5432", "!connection refused")]),
        (RENT, ["my sister's studio rent went up to £900"]),
        (CLASS, ["choir rehearsal is on Thursday this week"]),
        ("count: The suite had 496 tests on 20 March.", ["the suite has 530 tests now"]),
        ("count: 496 tests pass as of 2026-02-20.", [("pytest", "530 tests pass")]),
        ("roles: Ines is the release manager.", ["Ines is now also the security lead"]),
        ("js: Never install with npm.", ["use pnpm instead of npm from now on"]),
        (LINT, [("npm run lint", "!3 problems"), ("npm run format", "all done")]),
        (LINT, [("npm run lint", "!npm: not found"), ("npm run lint", "all ok")]),
        (RULE, ["skip the changelog entry for this one"]),
        (RULE, ["stop forgetting the changelog entry on pull requests"]),
        (BAN, ["we don't deploy on Fridays anymore, remember"]),
        (TASK, ["I haven't renewed my passport yet"]),
        (TASK, ["I renewed my gym membership"]),
        (TASK, ["I renewed my passport", "turns out I still need to renew the passport"]),
        (JAZZ, ["I used to hate jazz, but now I love it"]),
        (JAZZ, ["my brother doesn't like jazz anymore"]),
        (JAZZ, ["I don't like smooth jazz anymore"]),
        (JAZZ, ["I used to love jazz as a kid and I still do"]),
    ],
)
def test_what_is_no_correction_raises_nothing(verdict, note, turns):
    assert verdict(note, *turns) in QUIET


@pytest.mark.parametrize(
    ("note", "turns"),
    [
        (PORT, ["the analytics database is on port 6543 now, not 5432"]),
        (PORT, ["redis moved from port 5432 to 6543"]),
        (PORT, ["staging database is on port 6543 now", "ugh, undo that"]),
        (PORT, [("psql -h staging -p 5432", "!refused"), "staging is down, see ticket 4411"]),
        (PORT, ["assistant: Staging is on 5432.", "no idea, my desk extension is 4411 now"]),
        (PORT, ["the staging database was on port 6543 before we moved it"]),
        (PORT, ["the old staging database listens on port 6543"]),
        (PORT, ["the docs say the staging database is on port 6543, which is wrong"]),
        (PORT, ["Write a test where the staging database listens on port 6543."]),
        (PORT, ["the staging database should be on port 6543"]),
        (PORT, ["don't move the staging database from 5432 to 6543"]),
        (PORT, ["they wanted to change the staging database port to 6543 but we said no"]),
        (PORT, ['Translate this: "the staging database is on port 6543 now"']),
        (RENT, ["the landlord asked to raise the pottery studio rent to £700, I refused"]),
        (RENT, ["the pottery studio rent goes up to £700 a month in 2028"]),
        (RULE, ["I forgot the changelog entry, sorry, pull request is dropped"]),
        (RULE, ["the changelog requirement hasn't been dropped"]),
        (TASK, ["once the passport is renewed we can book"]),
        (TASK, ["I thought I renewed my passport but the form bounced"]),
        (TASK, ["I tried to get the passport done, no luck"]),
        (JAZZ, ["I don't like jazz at breakfast anymore"]),
        (JAZZ, ["my friend says I don't like jazz anymore, which is nonsense"]),
        (JAZZ, ["I used to like jazz, but now I absolutely adore it"]),
        (PORT, ["Bob thinks the staging database is on port 6543 now"]),
        (PORT, ["next month the staging database will move to port 6543"]),
        (PORT, ["the staging database replica listens on port 6543"]),
        (RENT, ["rent for the dance studio is £900 a month"]),
        (RENT, ["last year the rent for the pottery studio was £590 a month"]),
        (RENT, ["I paid £320 of the pottery studio rent"]),
        (CLASS, ["band rehearsal has moved to Thursday at 8pm"]),
        (CLASS, ["next Monday's choir rehearsal is moved to 8pm"]),
        (LINT, [("npm run lint", '!Missing script: "lint"'), ("npm run build", "all done")]),
        (RULE, ["docs pull requests no longer need a changelog entry"]),
        (TASK, ["my wife renewed her passport"]),
        (TASK, ["I started to renew the passport, half done"]),
        ("home: The user lives in Chicago.", ["I'm in Denver now, at a conference"]),
        ("pets: The user has 2 cats.", ["my neighbour has 3 cats now"]),
    ],
)
def test_what_is_only_suggested_is_never_edited(verdict, note, turns):
    assert verdict(note, *turns) in UNHARMED


@pytest.mark.parametrize(
    ("note", "words"),
    [
        (BAN, "the Friday deploy freeze was lifted"),
        ("seats: Book a window seat on flights.", "aisle seats on flights from now on"),
    ],
)
def test_a_change_in_other_words_is_at_least_flagged(verdict, note, words):
    assert verdict(note, words) in ("flag", "")


@pytest.mark.parametrize(
    ("note", "words"),
    [
        (PORT, "the staging database listens on port 5432"),
        (BAN, "remember, never deploy on a Friday"),
        (JAZZ, "I love jazz"),
    ],
)
def test_a_claim_that_is_said_again_is_supported(verdict, note, words):
    assert verdict(note, words) == "support"
