"""What code reads in a claim or a quote: things, triples, and the day of a change."""

from datetime import UTC, datetime

import pytest

from consolidation.changes.model import Evidence
from consolidation.memory.things import things_in, things_in_each
from consolidation.stages.wiki.contradictions import nominated
from consolidation.stages.wiki.facts import Fact, FactStatus
from consolidation.verify.evidence import changed_on
from consolidation.verify.findings import Triple
from consolidation.verify.refusals import Refused
from consolidation.verify.triples import locate

SAID = datetime(2026, 6, 10, 9, tzinfo=UTC)  # A Wednesday.
PORTS = "Staging listens on port 5432.", "Staging listens on port 6543."


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Ask Ines before you edit `src/app.py`.", {"Ines": "name", "src/app.py": "file"}),
        ("Deploys go to Fly.io on Tuesdays in March.", {"Fly.io": "name"}),
        ("Zoë's jobs call `retry_job()`.", {"Zoë": "name", "retry_job": "code"}),
        ("Use GitHub in New York, and Don't ask.", {"GitHub": "name", "New York": "name"}),
        ("Billing belongs to Ravi Menon.", {"Ravi Menon": "name"}),
        ("**Error Handling**: Always log it, and NEVER retry.", {}),
    ],
)
def test_a_capital_makes_a_name_only_where_nothing_else_explains_it(text, named):
    assert {thing.name: thing.kind for thing in things_in(text, {"ines"})} == named


def test_other_claims_tell_a_name_from_a_word():
    texts = ["Ravi takes each step.", "At Step 2, tell Ravi.", "Skip no step."]
    assert [[t.name for t in own] for own in things_in_each(texts)] == [["Ravi"], ["Ravi"], []]


@pytest.mark.parametrize(
    ("quote", "day"),
    [
        ("Staging is on 6543 now; it changed on 1 June.", "2026-06-01"),
        ("On June 2nd, we moved staging to 6543.", "2026-06-02"),
        ("Staging has been on 6543 since 2026-05-20.", "2026-05-20"),
        ("The port was switched on Monday, 1 June.", "2026-06-01"),
        ("We moved staging to 6543 on 28 December.", "2025-12-28"),
        ("We moved staging to 6543 yesterday.", "2026-06-09"),
        ("Staging moved to 6543 last Friday.", "2026-06-05"),
        ("It is 6543. That changed 3 days ago.", "2026-06-07"),
        ("Starting 1 July, staging is on 6543.", "2026-07-01"),
        ("Staging is on 6543, and Ravi left on 1 June.", None),
        ("I checked on 1 June and staging is on 6543.", None),
        ("Staging is on 6543, it hasn't changed since 1 June.", None),
        ("Staging moved to 6543 for the demo on 20 June.", None),
        ("Staging moved to 6543 for the demo on 2 June.", None),
        ("Staging is on 6543 from 1 June to 5 June.", None),
        ("Staging moved on 1 June. The port changed on 3 June.", None),
        ("It changed on 31 June.", None),
    ],
)
def test_a_change_takes_a_date_only_if_its_quote_dates_that_change(quote, day):
    found = changed_on([Evidence(source="user", quote=quote, time=SAID)], *PORTS)
    assert (found and f"{found:%Y-%m-%d}") == day


@pytest.mark.parametrize(
    ("quote", "new", "source"),
    [
        ("The launch moved, it is on 1 June.", "The launch is on 1 June.", "user"),
        ("We moved the launch so it opens on 1 June.", "The launch is on 1 June.", "user"),
        ("The launch runs from 1 June.", "The launch runs from 1 June.", "user"),
        ("We changed to a launch on Monday.", "The launch is on Monday.", "user"),
        ("The launch changed on 1 June.", "The launch is off.", "external"),
    ],
)
def test_a_date_that_is_the_value_or_an_outsiders_word_dates_nothing(quote, new, source):
    evidence = [Evidence(source=source, quote=quote, time=SAID)]
    assert changed_on(evidence, "The launch is on 4 May.", new) is None


@pytest.mark.parametrize(
    ("claim", "given", "kept"),
    [
        ("The **API** listens on port 80.", "api|listens on|port 80", "API|listens on|port 80"),
        ("`a/b.py`: late fees", "a/b.py||late fees", "`a/b.py`||late fees"),
        ("Ann uses vim and likes tea.", "Ann|likes|tea", "Ann|likes|tea"),
        ("Ann uses vim, not nano.", "Ann|uses|vim", "Ann|uses|vim"),
        ("Ann does not use vim.", "Ann|does not use|vim", "Ann|does not use|vim"),
        ("田中は大阪に住む", "田中|は|大阪に住む", "田中|は|大阪に住む"),
        ("Ann uses vim.", "Ann|prefers|vim", None),
        ("Ann uses vim and Bob uses nano.", "Ann|uses|nano", None),
        ("Ann uses vim, not nano.", "Ann|uses|nano", None),
        ("Ann does not use vim.", "Ann|use|vim", None),
        ("Ann may use vim.", "Ann|use|vim", None),
        ("No service uses Redis.", "service|uses|Redis", None),
        ("Ann manages Bob.", "Bob|manages|Ann", None),
        ("Fees live in src/fees.py.", "Fees|live in|src", None),
        ("It listens on port 80.", "It|listens on|port 80", None),
    ],
)
def test_a_triple_is_kept_only_if_the_claim_says_just_that(claim, given, kept):
    try:
        spans = locate(claim, Triple(*given.split("|")))
    except Refused:
        assert kept is None
    else:
        assert "|".join(claim[start:end] for start, end in spans) == kept


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ("staging|listens on|port 1", "Staging|uses|port 2", 1),
        ("billing|is owned by|Ann", "billing|is owned by|Bob", 1),
        ("Ann|reviews|CSS", "Ann|does not review|CSS", 1),
        ("staging|listens on|port 1", "production|listens on|port 2", 0),
        ("billing|is owned by|Ann", "billing|is owned by|Ann Lee", 0),
        ("billing|is owned by|Ann", "billing|is written in|Go", 0),
        ("Ann|reviews|CSS", "Ann|does not review|SQL", 0),
    ],
)
def test_only_different_values_for_one_subject_and_relation_are_nominated(first, second, count):
    facts = [
        Fact(t, t, t, t, FactStatus.UNVERIFIED, SAID, triples=(Triple(*t.split("|")),))
        for t in (first, second)
    ]
    assert len(nominated(facts)) == count
