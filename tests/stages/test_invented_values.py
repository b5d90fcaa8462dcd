"""Rule 1 allows for spelling, and for nothing else."""

from datetime import UTC, datetime

import pytest

from consolidation.verify.values import invented

TUESDAY = [datetime(2026, 3, 10, 9, tzinfo=UTC)]


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("The limit is $12,000.", "limit is 12k now"),
        ("The limit is $12,000.", "limit is twelve thousand"),
        ("It lasts 36 hours.", "make it 36h"),
        ("It is a 21-day cover.", "cover is twenty-one days"),
        ("It is on Thursdays at 14:00.", "move it to thurs 2pm"),
        ("Her best is 25:50.", "25 minutes and 50 seconds"),
        ("She has tried three.", "tried 3 of them"),
        ("It is due on 2026-03-13.", "it's due friday"),
        ("It is due on 2026-04-02.", "due April 2nd"),
        ("It is due on 13 March.", "it's due friday"),
        ("It is due on 2026-03-31.", "due in three weeks"),
        ("It is due on 2026-04-30.", "due at the end of next month"),
        ("It is due on 2026-03-21.", "due on the twenty-first"),
        ("It is due on 2026-04-02.", "due 4/2"),
        ("It is due on 2026-04-02.", "fällig am 2. April"),
        ("It ends on 2027-11-17.", "It ends on 2026-11-17. Renewed for another year"),
        ("It ends on 2028-06-30.", "It ends on 2027-06-30. Make that 2028"),
        ("It is on June 20.", "It is on June 3. It moved to the 20th"),
        ("It starts on 3 May.", "we go 3-5 May"),
        ("It runs at 9pm.", "runs at 21:00"),
        ("It runs at 9 p.m. daily.", "runs daily at nine in the evening"),
        ("It runs at 10am.", "It runs at 9am. Move it to 10"),
        ("It runs at 21:30.", "cron: 30 21 * * *"),
        ("It runs at 12pm.", "runs at noon"),
        ("It is open 9am to 5pm.", "open 9-5pm"),
        ("It was decided on 2026-03-10.", "we decided"),
        ("Mark the ticket. Currently it is open.", "the ticket is open"),
        ("It is in `./src/app.py`.", "src/app.py:12"),
        ("It is in `src/new/x.py`.", "git mv src/old src/new, and src/old/x.py"),
    ],
)
def test_another_spelling_is_no_invention(text, source):
    assert invented(text, [source], TUESDAY) == []


@pytest.mark.parametrize(
    ("text", "source", "value"),
    [
        ("It is on 543.", "port 6543", "543"),
        ("It lasts 3 hours.", "make it 36h", "3"),
        ("It runs in eu-west-2.", "2 nodes in eu-west-1", "eu-west-2"),
        ("It is version 3.12.4.", "3.12.1 has 4 bugs", "3.12.4"),
        ("It is at 15:00.", "move it to 2pm", "15:00"),
        ("It takes forty days.", "it takes 14 days", "forty"),
        ("It is due on 2026-03-12.", "it's due friday", "2026-03-12"),
        ("It is due on 2026-09-01.", "it's due tomorrow", "2026-09-01"),
        ("It ends on 2027-11-17.", "Renewed for another year", "2027-11-17"),
        ("It is due on 2026-03-26.", "due in 3 weeks", "2026-03-26"),
        ("It is due on 2026-03-17.", "there are 17 nodes", "2026-03-17"),
        ("It is due on 2027-04-02.", "due on 2 April 2026", "2027-04-02"),
        ("It is on June 20.", "It is on June 3. It moved to May 20", "June 20"),
        ("It runs at 9pm.", "runs at 9am", "9pm"),
        ("It runs at 9 am.", "I am told it runs at 9 pm", "9 am"),
        ("It runs at 21:00.", "runs at 9 a.m. on 21 hosts", "21:00"),
        ("It runs at 09:30.", "runs at 9:30pm", "09:30"),
        ("It runs at 7am.", "runs at seven in the evening", "7am"),
        ("Marco approves it.", "Ines approves it", "Marco"),
        ("It is in `src/lib/x.py`.", "the lib is in src/old/x.py", "src/lib/x.py"),
        ("Use `make check`.", "use make test", "check"),
    ],
)
def test_a_value_that_the_source_lacks_is_found(text, source, value):
    assert invented(text, [source], TUESDAY) == [value]


def test_a_release_vouches_for_its_version_and_an_address_for_nothing():
    assert invented("It uses react 19 and vite 6.2.", ['react "19.1.0", vite "^6.2.3"']) == []
    assert invented("It uses react 10.", ["react at 10.2.3.4"]) == ["10"]
