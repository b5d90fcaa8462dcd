"""Vetoes, the offline decision and the detail check, on pairs of texts."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from consolidation.engines.offline.merging import merge
from consolidation.engines.protocol import NotePair
from consolidation.memory.parsing import parse
from consolidation.night_context import NightContext
from consolidation.stages.merge.groups import check_details
from consolidation.verify.refusals import Refused
from consolidation.verify.vetoes import difference
from tests.support.merging import examples


def pair_of(one, other, names=("a", "b")):
    files = [
        (f"{n}.md", f"---\nname: {n}\n---\n{t}\n") for n, t in zip(names, (one, other), strict=True)
    ]
    return NotePair(
        *(parse(path, text.encode(), datetime.now(UTC)).notes[0] for path, text in files)
    )


def decide(scope, *pairs):
    """Return the offline engine's decision on each pair."""
    for note in (pairs[0].first, pairs[0].second):
        (scope.memory / note.path).write_text(f"---\nname: x\n---\n{note.text}\n", encoding="utf-8")
    return list(merge(NightContext(scope, "run"), pairs))


def merged(scope, pair):
    """Return the survivor's text, which is empty if the notes stay apart."""
    return decide(scope, pair)[0].text


def test_another_subject_value_or_negation_is_a_veto():
    vetoed = [lines for lines in examples("different") if lines[2:]]
    assert [lines for lines in vetoed if difference(*lines[:2]) != lines[2]] == []


def test_no_veto_stops_a_true_duplicate():
    assert [one for one, other, _ in examples("same") if difference(one, other)] == []


def test_offline_keeps_notes_apart_that_only_look_alike(scope):
    asked = [pair_of(*lines[:2]) for lines in examples("different") if not difference(*lines[:2])]
    assert [answer.text for answer in decide(scope, *asked) if answer.survivor] == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ann managed the billing team.", "Ann manages the billing team."),
        ("Ann used to manage the billing team.", "Ann manages the billing team."),
        ("Run the tests before a release.", "Run the integration tests before a release."),
        ("Invoices go to the finance team.", "Invoices go to the finance team lead."),
    ],
)
def test_another_tense_or_a_narrower_word_keeps_notes_apart(scope, one, other):
    assert difference(one, other) or not merged(scope, pair_of(one, other))


def test_offline_joins_many_duplicates_and_keeps_their_details(scope):
    answers = decide(scope, *(pair_of(one, other) for one, other, _ in examples("same")))
    joined = [answer for answer in answers if answer.survivor]
    assert len(joined) >= 0.4 * len(answers)
    for answer in joined:
        check_details(answer.pair, answer.text)


def test_a_subject_that_only_the_file_name_gives_keeps_notes_apart(scope):
    text = "Listens on port 5432."
    assert not merged(scope, pair_of(text, text, ("orders-db", "billing-db")))
    assert merged(scope, pair_of(text, text, ("orders-db", "orders-db-2")))


BRIEF = "Pass `--context` on every kubectl call rather than trusting the current one."
WORDY = "Never rely on kubectl's current context: spell out `--context` each time. Kim switches it."


def test_a_paraphrase_is_kept_word_for_word_and_the_short_one_leads(scope):
    assert merged(scope, pair_of(WORDY, BRIEF)) == f"{BRIEF} {WORDY}"


def test_a_paraphrase_needs_the_embedding_model(scope):
    assert not merged(scope.with_options(meaning=False), pair_of(WORDY, BRIEF))


def test_notes_that_one_session_wrote_are_no_paraphrases(scope):
    pair = pair_of(WORDY, BRIEF)
    notes = (replace(note, origin="s1") for note in (pair.first, pair.second))
    assert not merged(scope, NotePair(*notes))


def test_notes_are_compared_by_their_point_and_not_by_their_reasons(scope):
    form = "{}\n\n**Why:** the user reads the diff.\n\n**How to apply:** {}"
    recap = form.format("Don't recap changes in a reply.", "finish with a single line.")
    commit = form.format("Commit messages should list no changed files.", "write one line.")
    assert not merged(scope, pair_of(recap, commit))


@pytest.mark.parametrize(
    "limit", ["Only admins approve large refunds.", "Admins approve large refunds first."]
)
def test_a_sentence_is_not_dropped_for_one_without_its_limit(scope, limit):
    lead = "Refunds go back to the original card."
    fuller = f"{lead} Admins approve large refunds. The ledger is closed monthly."
    assert limit in merged(scope, pair_of(f"{lead} {limit}", fuller))


def test_a_careful_wording_passes_the_detail_check():
    def refused(one, other, text):
        try:
            check_details(pair_of(one, other), text)
        except Refused:
            return True
        return False

    assert [lines[2] for lines in examples("same") if refused(*lines)] == []


RULE = "Never deploy to `eu-1` on Fridays, except for security fixes."
FULLER = f"{RULE} Ask Omar first. Rollbacks take 20 minutes. The pager is quiet at weekends."


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (FULLER, ""),
        (FULLER, RULE),
        ("Omar", "someone"),
        ("20", "30"),
        ("`eu-1`", "`eu-2`"),
        ("Never", "Always"),
        (", except for security fixes", ""),
        (" The pager is quiet at weekends.", ""),
        ("is quiet", "is not quiet"),
        ("weekends.", "weekends. See docs/deploys.md."),
        ("weekends.", "weekends. Managers waive freezes."),
        ("Omar", "Omar and Lena"),
    ],
)
def test_a_wording_that_loses_turns_or_adds_a_detail_is_refused(old, new):
    with pytest.raises(Refused):
        check_details(pair_of(RULE, FULLER), FULLER.replace(old, new))
