"""`dream eval --questions`: what each kind of memory shows at equal tokens."""

import re

import pytest

from consolidation.evaluation.scenario import load_question_sets
from tests.support.model_server import ModelServer


@pytest.fixture
def asked(case):
    said = "The staging database listens on port 5432, and the door code is 9071."
    case["sessions"].append({"start": "2026-03-02T08:00:00Z", "turns": [{"user": said}]})
    port = {"question": "Which port has staging?", "answer": "6543", "evidence": ["6543"]}
    door = {"question": "What is the door code?", "evidence": [["9071", "nine oh seven one"]]}
    return case | {"questions": [port | {"stale": ["listens on port 5432"]}, door]}


def test_each_arm_shows_only_its_own_layers_within_the_budget(dream, asked, saved):
    done = dream("eval", "--questions", saved(asked), "--budget", 400, "--json")
    assert {arm: (f["evidence"], f["stale"]) for arm, f in done.json["arms"].items()} == {
        "none": (0, 0),
        "transcripts": (1, 1),
        "notes": (0, 1),
        "consolidated": (0.5, 0),
        "wiki": (0.5, 0),
        "context": (1, 0),
    }
    assert max(shown["tokens"] for shown in done.json["sets"][0]["shown"]) <= 400
    assert (done.status, done.json["usage"]["calls"]) == (0, 0)


@pytest.mark.parametrize("grades_all", [True, False])
def test_a_model_answers_from_each_arm_and_every_answer_must_be_graded(
    dream, asked, saved, grades_all
):
    def model(request):
        if request.schema["title"] == "ReplyAnswer":
            ports = [port for port in ("6543", "5432") if port in request.prompt]
            return {"text": [*ports, "unknown"][0]}
        if request.schema["title"] != "GradeAnswer":
            return {name: [] for name in request.schema["properties"]}
        grades = {"6543": "right", "5432": "stale", "unknown": "wrong"}
        replies = re.findall(r'Reply (r\d): "(\w+)"', request.prompt)[not grades_all :]
        return {"grades": [{"reply": name, "grade": grades[text]} for name, text in replies]}

    with ModelServer(model) as server:
        engine = "--engine", "openai", "--base-url", server.url, "--model", "local"
        done = dream("eval", "--questions", saved(asked), *engine)
    if grades_all:
        assert re.search(r"no memory .* 0 of 1 +0\n", done.out)
        assert re.search(r"transcript search .* 1 of 1 +0\n", done.out)
        assert re.search(r"notes as they were .* 0 of 1 +1\n", done.out)
        assert (done.status, f"{len(server.requests)} model calls" in done.out) == (0, True)
    else:
        assert (done.status, "no memory" in done.out) == (1, False)
        assert "did not grade every answer" in done.err


@pytest.mark.parametrize(
    ("questions", "cause"),
    [
        ([], "at least 1"),
        ([{"question": "Why?"}], "needs an answer, evidence or a stale fact"),
        ([{"question": "Why?", "evidence": ["never said"]}], "is in no note, session or file"),
        ([{"question": "Why?", "stale": [" "]}], "questions.0.stale"),
        ([{"question": "Why?", "evidance": ["6543"]}], "evidance"),
    ],
)
def test_a_set_that_would_score_wrongly_is_refused(dream, case, saved, questions, cause):
    done = dream("eval", "--questions", saved(case | {"questions": questions}))
    said = " ".join(done.err.split())
    assert (done.status, cause in said, "no valid question set" in said) == (2, True, True)


def test_the_bundled_sets_are_valid():
    assert [asked.id for asked in load_question_sets()] == ["ferry-bookings", "home-insurance"]
