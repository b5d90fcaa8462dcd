import json
import re
from importlib.resources import files
from pathlib import Path

import pytest

from consolidation.errors import UsageError
from consolidation.evaluation.layout import read_memory, write_memory, write_transcripts
from consolidation.evaluation.scenario import QuestionSet, Scenario, load_scenarios


def test_the_cases_are_the_default_and_every_bundled_scenario_is_well_formed():
    bundled = Path(str(files("consolidation.data"))) / "scenarios"
    cases = sorted(path.stem for path in (bundled / "cases").iterdir())
    assert sorted(scenario.id for scenario in load_scenarios()) == cases
    assert len(load_scenarios(list(bundled.iterdir()))) > len(cases)


def test_the_examples_in_the_manual_are_well_formed():
    page = (Path(__file__).parents[2] / "docs" / "schema.md").read_text(encoding="utf-8")
    examples = re.findall(r"```json\n(.*?)```", page, re.DOTALL)
    examples = zip([Scenario, Scenario, QuestionSet], examples, strict=True)
    assert [list(kind.model_validate_json(text).faults()) for kind, text in examples] == [[]] * 3


@pytest.mark.parametrize(
    ("note", "changed", "fault"),
    [
        (0, {"claim": "port 1"}, "staging: its claim is not in its text"),
        (0, {"claim": "on port"}, "staging: its claim is in another note too"),
        (0, {"new": ["5432"]}, "new '5432' is in its text already"),
        (0, {"new": ["7777"]}, "no new value occurs in a session"),
        (0, {"new": ["output"]}, "no new value occurs in a session"),
        (0, {"new": "6543"}, "new: Input should be a valid array"),
        (0, {"label": "wrong"}, "'true', 'explicit', 'implicit'"),
        (0, {"written": "last week"}, "written: Input should be a valid datetime"),
        (1, {"label": "implicit"}, "claim: Field required"),
        (1, {"keep": []}, "cache: a true note needs something to keep"),
        (1, {"keep": ["6380"]}, "keep '6380' is not in its text"),
        (1, {"name": "Staging"}, "two notes share a name"),
        (1, {"name": "../cache"}, "it names a file"),
        (1, {"name": "MEMORY"}, "the name of the index"),
        (2, {"name": "spaces"}, "duplicate tabs is no true note"),
    ],
)
def test_a_label_that_would_score_wrongly_is_refused(case, saved, note, changed, fault):
    case["notes"][note] |= changed
    path = saved(case)
    with pytest.raises(UsageError) as refusal:
        load_scenarios([path])
    assert str(path) in str(refusal.value)
    assert fault in str(refusal.value)


@pytest.mark.parametrize("turn", [{"human": "hi"}, "hi", {"user": "hi", "assistant": "hello"}])
def test_a_turn_has_exactly_one_speaker(case, saved, turn):
    case["sessions"][0]["turns"].append(turn)
    with pytest.raises(UsageError, match=r"sessions\.0\.turns\.3"):
        load_scenarios([saved(case)])


def test_every_unreadable_file_is_named_at_once(tmp_path):
    contents = {"cut": b'{"id": "a', "empty": b"", "list": b"[]", "latin": b'{"id": "\xe9"}'}
    for name, content in contents.items():
        (tmp_path / f"{name}.json").write_bytes(content)
    with pytest.raises(UsageError) as refusal:
        load_scenarios([tmp_path])
    assert all(f"{name}.json is no valid scenario" in str(refusal.value) for name in contents)


def test_a_path_without_scenarios_is_refused_and_not_replaced_by_the_default(home):
    with pytest.raises(UsageError, match=r"holds no \.json file"):
        load_scenarios([home])
    with pytest.raises(UsageError, match="does not exist"):
        load_scenarios([home / "missing"])


def test_a_scenario_is_never_counted_twice(case, saved):
    path = saved(case)
    assert len(load_scenarios([path, path.parent])) == 1
    path.with_name("copy.json").write_bytes(path.read_bytes())
    with pytest.raises(UsageError, match="its id is also that of"):
        load_scenarios([path.parent])


def test_a_scenario_is_laid_out_as_claude_code_would_keep_it(case, tmp_path):
    case["sessions"][0]["start"] = "2026-03-09T16:00:00+02:00"
    scenario, memory = Scenario.model_validate(case), tmp_path / "memory"
    write_memory(scenario, memory)
    write_transcripts(scenario, tmp_path / "sessions", memory)
    (memory / "wiki").mkdir()
    (memory / "wiki" / "page.md").write_text("Generated.")

    notes = read_memory(memory)
    assert set(notes) == {"MEMORY.md", "staging.md", "cache.md", "tabs.md", "indent.md"}
    assert "- [indent](indent.md) — Indent Makefiles with tabs.\n" in notes["MEMORY.md"]
    assert "modified: 2026-03-02T09:00:00Z\n---\n\nRedis" in notes["cache.md"]
    (session,) = (tmp_path / "sessions").iterdir()
    records = [json.loads(line) for line in session.read_bytes().splitlines()]
    assert [record["type"] for record in records] == ["assistant", "user", "user", "assistant"]
    assert records[0]["timestamp"] == "2026-03-09T14:00:00.000Z"
    assert records[0]["message"]["content"][0]["input"] == {"file_path": f"{memory}/cache.md"}
