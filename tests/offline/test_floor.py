"""The offline engine's accuracy on its own development data must not fall back.

The engine was tuned on `data/scenarios/cases`, so this guards against regressions. It is no
estimate for new notes, on which the engine catches far fewer: `docs/figures.md` has those figures.
"""

from consolidation.api.evaluate import evaluate
from consolidation.options import Options

MOST_FALSE_FLAGS = 0.05
"""The share of true notes that may be flagged."""
FEWEST_CAUGHT = 0.5
"""The share of explicitly corrected notes that must be edited or flagged."""


def test_the_development_cases_keep_their_accuracy_and_no_true_note_is_harmed():
    figures = evaluate(options=Options(meaning=False)).as_json()["figures"]
    share = {name: each["count"] / each["of"] for name, each in figures.items()}
    assert figures["harmed"]["count"] == 0
    assert share["false flags"] <= MOST_FALSE_FLAGS
    assert share["caught, explicit"] >= FEWEST_CAUGHT
