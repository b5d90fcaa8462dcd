"""A turn is marked only if it came before a correction and states the corrected claim."""

from datetime import UTC, datetime

import pytest

from consolidation.search.corrections import CorrectedClaim, CorrectionMatcher
from consolidation.transcripts.events import Event, EventKind, Source

LEEDS, YORK, HULL = (f"Ann lives in {town}." for town in ("Leeds", "York", "Hull"))


def day(number):
    return datetime(2026, 3, number, tzinfo=UTC)


def marks(text, steps, standing=(), said=1):
    corrections = [
        CorrectedClaim("a.md", old, new, day(10 + n)) for n, (old, new) in enumerate(steps)
    ]
    event = Event(1, "s", 0, day(said), Source.USER, EventKind.MESSAGE, text)
    return [
        found.new for found in CorrectionMatcher(corrections, standing).corrections_of(event, text)
    ]


@pytest.mark.parametrize(
    ("text", "said", "expected"),
    [
        ("I live in Leeds", 1, [YORK]),
        ("I live in Leeds again", 20, []),
        ("Leeds won on Saturday", 1, []),
        ("I live near a park", 1, []),
        ("My brother Bo lives in Leeds", 1, []),
    ],
)
def test_a_mark_needs_the_old_value_its_subject_and_an_earlier_time(text, said, expected):
    assert marks(text, [(LEEDS, YORK)], [YORK, "Bo lives in Leeds."], said) == expected


def test_a_mark_gives_the_last_word_and_a_restored_value_has_none():
    assert marks("I live in Leeds", [(LEEDS, YORK), (YORK, HULL)], [HULL]) == [HULL]
    assert marks("I live in Leeds", [(LEEDS, YORK), (YORK, LEEDS)], [LEEDS]) == []


def test_a_withdrawn_claim_is_known_by_its_own_words_and_not_those_of_its_kind():
    steps = [("Open task: renew the parking permit.", "")]
    standing = ["Open task: renew the passport.", "Open task: call the vet."]
    assert marks("I must renew my parking permit", steps, standing) == [""]
    assert marks("One open task is to renew the passport", steps, standing) == []
