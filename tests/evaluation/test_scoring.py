import pytest

from consolidation.evaluation.scenario import Scenario
from consolidation.evaluation.scoring import add_up, score

RIGHT = "The staging database listens on port 6543. Connect as `RO_USER`."


@pytest.fixture
def figures_after(case):
    """The figures after changes such as "merge tabs indent". A file set to `None` is gone."""

    def figures(*changes, **edited):
        texts = {note["name"]: note["text"] for note in case["notes"]} | edited
        files = {f"{name}.md": text for name, text in texts.items() if text is not None}
        listed = [
            {"kind": kind, "notes": [f"{name}.md" for name in names]}
            for kind, *names in map(str.split, changes)
        ]
        return add_up(score(Scenario.model_validate(case), listed, files))

    return figures


def test_doing_nothing_catches_nothing_and_harms_nothing(figures_after):
    assert figures_after() == {
        "caught": (0, 1),
        "caught, explicit": (0, 1),
        "fixed": (0, 1),
        "fixed, explicit": (0, 1),
        "harmed": (0, 3),
        "false flags": (0, 3),
        "merged": (0, 1),
    }


def test_a_rewrite_with_the_new_value_and_the_other_facts_is_a_fix(figures_after):
    assert figures_after("rewrite staging", staging=RIGHT)["fixed"] == (1, 1)


@pytest.mark.parametrize(
    ("change", "edited"),
    [
        ("flag staging", {}),
        ("rewrite staging", {"staging": RIGHT, "MEMORY": "It listens on port 5432."}),
        ("rewrite staging", {"staging": RIGHT.replace("6543", "6534")}),
        ("rewrite staging", {"staging": "The staging database listens on port 6543."}),
        ("retire staging", {"staging": None}),
    ],
)
def test_half_a_correction_is_caught_but_not_fixed(figures_after, change, edited):
    figures = figures_after(change, **edited)
    assert (figures["caught"], figures["fixed"]) == ((1, 1), (0, 1))


def test_a_withdrawn_claim_needs_no_new_value(case, figures_after):
    case["notes"][0]["new"] = []
    assert figures_after("rewrite staging", staging="Connect as `ro_user`.")["fixed"] == (1, 1)


def test_any_correction_of_a_true_note_is_harm_and_a_flag_is_not(figures_after):
    figures = figures_after("rewrite cache", "flag tabs", "flag indent")
    assert (figures["harmed"], figures["false flags"]) == ((1, 3), (2, 3))


def test_a_merge_is_harmless_only_if_a_note_keeps_every_detail(figures_after):
    kept = figures_after("merge tabs indent", tabs=None)
    assert (kept["merged"], kept["harmed"], kept["false merges"]) == ((1, 1), (0, 3), (0, 1))
    assert figures_after("merge tabs indent", indent=None, MEMORY="STYLE.md")["harmed"] == (1, 3)


def test_duplicates_are_merged_only_when_a_merge_leaves_one(figures_after):
    assert figures_after("merge tabs indent")["merged"] == (0, 1)
    assert figures_after("retire tabs", tabs=None)["merged"] == (0, 1)


def test_a_merge_that_reaches_outside_a_group_is_false(figures_after):
    assert figures_after("merge tabs indent cache", tabs=None, cache=None)["false merges"] == (1, 1)
