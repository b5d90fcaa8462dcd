"""Users' stores hold hashes and terms of their text. These figures must never be updated."""

import pytest

from consolidation.memory import load_memory
from consolidation.text.hashing import digest, normal
from consolidation.text.keywords import analyzer, spaced
from consolidation.text.sentences import sentences
from consolidation.text.tokens import words
from consolidation.text.wordlists import STOP_WORDS

TEXT = """# Deploys — it’s “Straße”

Run `make ship. now` at 9:30, e.g. on v1.2. Don’t use the
old host (see Dr. Who).
Short line
Next one。東京は晴れ！

## Port is 8080

- Renée owns   it; ask FIRST.

## Due on 3 March 2026
"""


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([normal(TEXT)], "b7800058fd8b17b49ed4"),
        (words(TEXT), "e1b17b9413539b6d92b1"),
        (list(sentences(TEXT)), "6cb9333e167503a254f1"),
        (sorted(STOP_WORDS), "dc634f63db60e12e75dc"),
        (["\udc80", 1, None], "eca0b2db497ae390ab99"),
    ],
    ids=["normal form", "words", "sentences", "stop words", "parts that are no plain text"],
)
def test_what_lies_behind_stored_keys_never_changes(parts, expected):
    assert digest(*parts) == expected


def test_claim_keys_never_change(scope):
    (scope.memory / "a.md").write_text(TEXT, encoding="utf-8")
    assert [claim.key for note in load_memory(scope).notes for claim in note.claims] == [
        "7f287072a5d27ebe0fd1",
        "4f57c1d88313b482d498",
        "96ad9db8c3be2536a290",
        "afccaebe7949076468fa",
        "121568cb246fda1e2dba",
        "b8fe08acca74b0094828",
        "f51469faa7d7c236aad9",
    ]


def test_the_terms_of_the_search_index_never_change():
    found = analyzer().analyze(spaced("Renée’s deploys: src/app_v2.py 東京"))
    assert found == ["rene", "s", "deploy", "src", "app", "v2", "py", "東", "京"]
