"""Words that resemble a correction, and are none, edit nothing."""

import random

from consolidation.engines.offline.checking import plain

RENT = "studio-rent: Rent at Pottery Studio is £640 a month."
STUDIO = "pottery-studio: The Pottery Studio rent is £640 a month."
WAIT = "api-timeout: The API request timeout is 30 seconds."
FEES = "late-fee-cap: Late fees stop growing at $20 per loan."
LINT = "linting: Lint with `flake8`."
NODE = "node-version: The project runs on Node 18."
MEET = "standup: The team standup is at 9:30."
BOSS = "manager: The user's manager is Alice Wong."
KEEP = "backups: Backups are kept for 14 days."
HOST = "hosting: The website is hosted on Heroku."
BINS = "bins: The bins are collected on Tuesdays."
MAIL = "support-address: The support address is help@acme.com."
SEND = "reminders: We send reminder emails."

NEAR_MISSES = {
    "another attribute": [
        (RENT, ("inbox", "Pottery Studio: kiln hire went from £640 to £700")),
        (STUDIO, ("inbox", "Pottery Studio: kiln hire went from £640 to £700")),
        (RENT, "Pottery Studio: kiln hire went from £640 to £700"),
        (STUDIO, "the Pottery Studio deposit went from £640 to £700"),
        (STUDIO, "Kiln hire at the Pottery Studio is £700 now, not £640"),
        (WAIT, "The API cache lifetime went from 30 seconds to 60 seconds"),
        (WAIT, "We raised the API retry delay from 30 to 45 seconds"),
        (WAIT, "The API request interval is 60 seconds now, not 30"),
        (WAIT, "The API rate limit went from 30 to 60"),
        (STUDIO, "Pottery Studio now charges £700 for kiln hire, not £640"),
        (STUDIO, "Pottery Studio rent is due. Kiln hire went from £640 to £700."),
        (STUDIO, "assistant: Studio rent is £640.", "kiln hire went from £640 to £700"),
        (STUDIO, ("inbox", "Pottery Studio: kiln hire £700 (was £640)")),
        (MEET, "The team retro moved from 9:30 to 10:00"),
        (FEES, "The deposit per loan went from $20 to $25"),
        (
            "team: The team of 10 led by Ana is half women.",
            "Ana's is a team with 6 women of 10 people now",
        ),
        (BOSS, "My dentist is Bob Marsh now, not Alice Wong"),
    ],
    "another subject": [
        (WAIT, "The database timeout went from 30 seconds to 60 seconds"),
        (WAIT, "The webhook request timeout is 60 seconds now, not 30"),
        (KEEP, "Logs are kept for 30 days now, not 14"),
        (FEES, "Damage fees now stop growing at $25 per loan"),
        (NODE, "Their project moved from Node 18 to Node 20"),
        (HOST, "We moved the blog from Heroku to Render"),
        (HOST, "Our competitor switched from Heroku to Render"),
        (LINT, "The other team switched from flake8 to ruff"),
        (LINT, "Django switched from flake8 to ruff"),
        (LINT, "At my last job we switched from flake8 to ruff"),
        (BOSS, "Tom's manager is Bob Marsh now, not Alice Wong"),
        (WAIT, "The API request timeout for uploads went from 30 to 60 seconds"),
        (KEEP, "Laptop backups are kept for 30 days now, not 14"),
        (MEET, "In Berlin the team standup is at 10:00, not 9:30"),
        (HOST, "We moved the website analytics from Heroku to Render"),
        (SEND, "They no longer send reminder emails"),
        ("oncall: Database alerts go to Priya.", "Billing alerts go to Marek now, not Priya"),
        (BINS, "Yoga moved from Tuesdays to Thursdays"),
        (MAIL, "The sales address changed from help@acme.com to sales@acme.com"),
    ],
    "question": [
        (WAIT, "Did the API request timeout go from 30 to 60 seconds"),
        (LINT, "Have we switched from flake8 to ruff?"),
        (KEEP, "Check whether backups are kept for 30 days now"),
        (MEET, "Any idea when the team standup moved from 9:30 to 10:00"),
    ],
    "supposition": [
        (FEES, "Say late fees now stop growing at $25 per loan"),
        (KEEP, "Assume backups are kept for 30 days instead of 14"),
        (WAIT, "Pretend the API request timeout is 60 seconds, not 30"),
        (LINT, "Had we switched from flake8 to ruff, lint would be quick"),
        (MEET, "Ideally the team standup is at 10:00 instead of 9:30"),
        (KEEP, "For example, backups are kept for 30 days"),
    ],
    "one occasion": [
        (MEET, "Tomorrow the team standup is at 10:00 instead of 9:30"),
        (MEET, "The team standup is at 10:00 today, not 9:30"),
        (BINS, "The bins are collected on Thursday over Christmas, not Tuesday"),
        (WAIT, "During the migration the API request timeout is 60 seconds, not 30"),
        (LINT, "Lint with ruff instead of flake8 for this commit"),
        (MEET, "The team standup is at 10:00 on Friday, not 9:30"),
        (MEET, "The team standup is at 10:00 on the last day, not 9:30"),
        (MEET, "On Fridays the team standup is at 10:00, not 9:30"),
    ],
    "passing failure": [
        (LINT, ("flake8", "!Killed"), ("ruff check", "All checks passed")),
        (WAIT, ("curl api", "!API request timeout after 60 seconds")),
        (HOST, "Heroku is down, so the website is dead"),
    ],
    "second value": [
        (MEET, "There is a second team standup at 16:00 now"),
        (KEEP, "Monthly backups are kept for 90 days"),
        (HOST, "The website is now hosted on Render as well"),
        (NODE, "The project now runs on Node 20 too"),
        (FEES, "Late fees stop growing at $10 per loan for students"),
    ],
    "dated": [
        (KEEP, "In 2019 backups were kept for 7 days"),
        (KEEP, "Backups used to be kept for 7 days"),
        (WAIT, "Back in 2021 we changed the API request timeout from 10 to 20 seconds"),
        ("users: We had 120 users on 3 March 2026.", "Users went from 120 to 150"),
    ],
    "denied change": [
        (LINT, "We never switched from flake8 to ruff"),
        (HOST, "We haven't moved the website from Heroku to Render"),
        (KEEP, "We decided against keeping backups for 30 days instead of 14"),
        (WAIT, "It's not true that the API request timeout went from 30 to 60 seconds"),
        (FEES, "The board rejected raising the late fee cap from $20 to $25"),
        (NODE, "We failed to upgrade the project from Node 18 to Node 20"),
        (SEND, "We haven't stopped sending reminder emails"),
    ],
    "reported": [
        (MEET, "Someone claimed the team standup moved from 9:30 to 10:00"),
        (KEEP, "Bob believes backups are kept for 30 days now, not 14"),
        (HOST, "I heard the website moved from Heroku to Render"),
        (FEES, "A customer insists late fees now stop growing at $25 per loan"),
        (WAIT, "According to ChatGPT the API request timeout is 60 seconds, not 30"),
        (SEND, "A member complained that we no longer send reminder emails"),
    ],
    "sarcasm": [
        (MEET, "Oh sure, the team standup is at 3:00 now, not 9:30"),
        (MEET, "The team standup is at 3:00 now, not 9:30 🙄"),
        (MEET, "The team standup is at 3:00 now, not 9:30. And pigs fly."),
        (MEET, "The team standup is at 3:00 now, not 9:30", "just kidding"),
    ],
    "another language": [
        ("müll: Der Müll wird um 7:00 abgeholt.", "Der Müll wird um 9:00 abgeholt"),
        ("puerto: El puerto del servidor es 5432.", "El puerto del servidor no es 6543"),
        (MEET, "The team standup is at 10:00, not 9:30, nur heute"),
    ],
    "an order": [("dupes: Check for duplication.", "don't check this in")],
    "a prohibition": [("js: Never install with `npm`.", "Install with pnpm instead of npm")],
    "plan": [
        (HOST, "We will move the website from Heroku to Render, it is getting replaced"),
        (LINT, "We intend to switch from flake8 to ruff"),
        (NODE, "The plan is to upgrade the project from Node 18 to Node 20"),
        (KEEP, "We talked about keeping backups for 30 days instead of 14"),
        (MEET, "Once the team standup moves from 9:30 to 10:00, tell Sam"),
        (MEET, "We need to move the team standup from 9:30 to 10:00"),
        (STUDIO, "Pottery Studio is threatening to raise the rent from £640 to £700"),
        (WAIT, "We are evaluating raising the API request timeout from 30 to 60 seconds"),
        (KEEP, "TODO: change backups from 14 days to 30 days"),
        (HOST, "Next month the website moves from Heroku to Render"),
        (FEES, "Draft a proposal to raise the late fee cap from $20 to $25"),
        (SEND, "We will stop sending reminder emails"),
    ],
}


def test_what_is_no_correction_is_never_edited(outcomes):
    found = outcomes(row for rows in NEAR_MISSES.values() for row in rows)
    assert {row: new for row, new in found.items() if new not in ("flag", "same")} == {}


def test_any_word_left_over_in_any_place_stops_an_edit(outcomes):
    turn = "The bins are collected on Thursday now, not Tuesday"
    assert outcomes([(BINS, turn)]) == {(BINS, turn): "The bins are collected on Thursdays."}
    title, claim = BINS.split(": ")
    assert plain.edit(claim, title, turn)
    dice, said = random.Random(14), turn.split()
    for _ in range(200):
        word = "".join(dice.choices(dice.choice(["bcdkmzaeiou", "бвгджаеи", "祭日週"]), k=5))
        place = dice.randrange(len(said) + 1)
        word = dice.choice([word, word.title(), f"for {word}"])
        assert not plain.edit(claim, title, " ".join([*said[:place], word, *said[place:]]))
