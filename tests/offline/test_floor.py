"""Accuracy on the bundled scenarios must not fall back."""

from consolidation.api.evaluate import evaluate
from consolidation.options import Options


def test_the_bundled_cases_meet_the_targets_and_no_true_note_is_harmed():
    figures = evaluate(options=Options(meaning=False)).as_json()["figures"]
    share = {name: each["count"] / each["of"] for name, each in figures.items()}
    assert figures["harmed"]["count"] == 0
    assert share["false flags"] <= 0.05
    assert share["caught, explicit"] >= 0.5
