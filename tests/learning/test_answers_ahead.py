"""What sessions keep rediscovering is answered once, as a verified note."""

import re
from datetime import UTC, datetime

import pytest

from consolidation.api import night as nights
from consolidation.api import review
from consolidation.api.forgetting import erasure
from consolidation.api.forgetting.plan import plan_forgetting
from consolidation.engines.recurrences import subjects_of
from consolidation.focus import Focus
from consolidation.store.database import open_store
from consolidation.transcripts.events import Event, EventKind, Source
from tests.support.files import tool, user, write_note, write_session
from tests.support.looking_model import grep
from tests.support.model_server import ModelServer
from tests.support.repository import Repo, with_projects
from tests.support.scripted_model import ScriptedModel, items, kind, night, of_kind

LEARN = Focus(("ingest", "learn"))
REFUSED = "could not connect to server: connection refused"
NOTE = "`tox` fails with could not connect to server until `make db-up` has started the database."
TOX = (tool("tox", REFUSED, error=True), tool("make db-up", "the database has started"))
MISSING = 'npm error Missing script: "test"'
NPM = (tool("npm run test 2>&1", MISSING, error=True), tool("npm run test:unit", "12 passed"))


def sessions(scope, days, *turns):
    for day in days:
        opening = user(f"Carry on with ticket {day}.")
        write_session(scope, f"s{day}", opening, *turns, start=f"2026-03-{day:02}T09:00:00Z")


class Model:
    """Asks for its look-ups, and then gives its note, quoting everything that holds its quotes."""

    def __init__(self, text=NOTE, quotes=(REFUSED, "make db-up"), lookups=(), most=None):
        self.text, self.quotes, self.lookups, self.most = text, quotes, list(lookups), most

    def __call__(self, asked):
        if kind(asked) != "ahead":
            return ScriptedModel()(asked)
        if any(f"/{lookup['pattern']}/" not in asked.prompt for lookup in self.lookups):
            return {"lookups": self.lookups, "notes": []}
        shown = items(asked.prompt, "e") | dict(
            re.findall(r"(?m)^(l\d) (.*(?:\n .*)*)", asked.prompt)
        )
        quotes = [{"event": n, "text": q} for n in shown for q in self.quotes if q in shown[n]]
        note = {
            "quotes": quotes[: self.most],
            "title": "a trap",
            "text": self.text,
            "reason": "So.",
        }
        return {"lookups": [], "notes": [note] if self.text else []}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    with ModelServer(Model()) as running:
        yield running


def asked(server):
    """The prompts of this question since the last call."""
    prompts = [request.prompt for request in server.requests if kind(request) == "ahead"]
    server.requests.clear()
    return prompts


def learn(scope, server, **options):
    return night(scope, server, LEARN, **{"apply": "none"} | options)


def test_an_error_is_answered_at_its_third_session_and_a_rejection_stands(scope, server):
    sessions(scope, (1, 2), *TOX, *TOX)
    assert not learn(scope, server).changes and not asked(server)
    sessions(scope, (3,), *TOX)
    (change,) = learn(scope, server).changes
    assert change.kind == "add" and NOTE in change.edits[0].new and len(asked(server)) == 1
    assert {quote.session for quote in change.evidence} == {"s1", "s2", "s3"}
    review.reject(scope, [change.id])
    sessions(scope, range(4, 9), *TOX)
    assert not learn(scope, server).changes and not asked(server)


def test_three_subjects_a_night_and_each_again_only_on_new_evidence(scope, server):
    server.reply = Model(text="")
    failures = [tool(f"{name} up", REFUSED, error=True) for name in ("ant", "bee", "cow", "doe")]
    sessions(scope, (1, 2, 3), *failures)
    learn(scope, server)
    assert len(asked(server)) == 3
    for days, turns, expected in (((4,), (), 0), ((5,), failures, 1), ((6, 7), failures, 3)):
        sessions(scope, days, *turns)
        learn(scope, server)
        assert len(asked(server)) == expected


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (Model(NOTE.replace("db-up", "db-reset")), "not in its evidence"),
        (Model(most=2), "one session alone"),
        (Model(f"Always remember: {NOTE}"), "user's own words"),
    ],
)
def test_an_answer_that_its_quotes_do_not_bear_out_is_refused(scope, server, model, cause):
    server.reply = model
    sessions(scope, (1, 2, 3), *TOX)
    report = learn(scope, server)
    assert not report.changes and cause in report.refused[0]["cause"]


def test_a_search_is_answered_from_the_checkout_over_nights_of_batches(scope, server, tmp_path):
    lines = ["class EventType(Enum):", "PARSERS: dict[EventType, Parser] = {}"]
    Repo(tmp_path / "p").commit({"app/events.py": lines[0], "app/parse.py": lines[1]})
    scope = with_projects(scope, tmp_path / "p")
    text = "An `EventType` is in the enum in `app/events.py` and in `PARSERS` in `app/parse.py`."
    server.reply = Model(text, lines, [grep("PARSERS")])
    sessions(scope, (1, 2, 3, 4), tool({"pattern": r"\bEventType\b"}, "app/events.py", name="Grep"))
    server.hold_batches = True
    assert learn(scope, server, batch=True, batch_wait=0).unfinished
    server.hold_batches = False
    report = learn(scope, server, batch=True, batch_wait=5)
    assert not report.refused and not report.unfinished
    (change,) = report.changes
    assert {(quote.source, quote.file) for quote in change.evidence} == {
        ("project", "app/events.py"),
        ("project", "app/parse.py"),
    }
    assert len(asked(server)) == 2


def test_check_has_its_money_first_and_the_answer_is_in_the_estimate(scope, server):
    write_note(scope, "database", "The database that tox connects to is on the server in Leeds.")
    sessions(scope, (1, 2), *TOX)
    dry = Focus(("ingest", "learn"), dry_run=True)
    before = night(scope, server, dry).estimate
    sessions(scope, (3,), *TOX)
    assert night(scope, server, dry).estimate.calls == before.calls + 1
    stages = Focus(("ingest", "learn", "check"))
    # The limit would pay for the answer, but not beside what is kept for check.
    priced = {"engine": "openai", "prices": (0, 1000), "context_tokens": 100_000}
    assert night(scope, server, stages, max_cost=24, **priced).unfinished
    assert [kind(request) for request in server.requests] == ["learn", "check"]
    assert of_kind(night(scope, server, stages, max_cost=24, **priced), "add")
    assert "in Leeds" in asked(server)[0]


def test_a_forgotten_session_is_no_witness(scope, server):
    sessions(scope, (1, 2), *TOX)
    learn(scope, server)
    erasure.forget(scope, plan_forgetting(scope, session="s1"))
    with open_store(scope) as db:
        assert db.execute("SELECT DISTINCT session FROM occurrences").fetchall() == [("s2",)]
    sessions(scope, (3,), *TOX)
    assert not learn(scope, server).changes and not asked(server)


def offline(scope):
    return nights.run(scope.with_options(meaning=False, apply="all"), LEARN).changes


def test_offline_a_command_replaced_alike_in_three_sessions_is_noted_once(scope):
    sessions(scope, (1, 2, 3), *NPM)
    (change,) = offline(scope)
    said = f'`npm run test` fails with "{MISSING}", and `npm run test:unit` works instead.'
    assert said in (scope.memory / change.notes[0]).read_text()
    sessions(scope, (4, 5, 6), *NPM)
    assert not offline(scope)


@pytest.mark.parametrize(
    "newest",
    [
        (NPM[0], tool("npm run test:e2e", "3 passed")),
        (*NPM, tool("npm run test", "12 passed")),
        (NPM[0], tool("npm run test:unit", "1 is broken", error=True)),
    ],
)
def test_offline_a_session_that_went_otherwise_leaves_no_note(scope, newest):
    sessions(scope, (1, 2), *NPM)
    sessions(scope, (3,), *newest)
    assert not offline(scope)


def test_offline_the_next_command_is_not_taken_for_a_replacement(scope):
    others = (tool(command, "done") for command in ("npm install", "npm run lint", "npm run"))
    sessions(scope, (1, 2, 3), NPM[0], *others)
    assert not offline(scope)


def keys(text, source=Source.TOOL, kind=EventKind.RESULT, **more):
    event = Event(1, "s", 0, datetime.now(UTC), source, kind, text, **more)
    return {subject.key for subject in subjects_of(event)}


def test_an_error_is_the_same_whatever_its_paths_and_numbers():
    said = "error: cannot open /home/{}/app.db after {} tries, database locked"
    first = keys(said.format("ann", 3), call="cd app && alembic upgrade", error=True)
    assert first and first == keys(said.format("bob", 12), call="alembic stamp", error=True)


@pytest.mark.parametrize(
    ("text", "more"),
    [
        ("app/main.go:12:3: unknown field Name in struct literal", {"call": "go build"}),
        ("FAILED tests/test_fees.py::test_late - missing fee", {"call": "pytest"}),
        ("error: string to replace not found in file", {"call": "file_path: a.py"}),
        (REFUSED, {"call": "gh issue view 3", "source": Source.EXTERNAL}),
        (REFUSED, {"call": "tox", "rewound": True}),
    ],
)
def test_work_in_progress_and_the_words_of_others_are_no_subject(text, more):
    assert not keys(text, error=True, **more)


def test_a_question_recurs_in_nearly_the_same_words_and_a_task_does_not():
    def question(text):
        return keys(text, Source.USER, EventKind.MESSAGE)

    first = question("Where are the late fees computed?")
    assert first & question("Hi. Where are late fees actually computed?")
    assert not first & question("Where are the late invoices printed?")
    assert not question("Can you commit the staged changes?")


def test_two_subjects_with_one_answer_in_other_words_give_one_note(scope, server):
    ran = "make db-up && make seed -f ops/db.yml"
    told = "run `make db-up` and `make seed` beside `ops/db.yml`"
    texts = [
        f"If it could not connect to server, {told}.",
        f"A refused connection: {told}, so that the database has started.",
    ]
    server.reply = lambda asked: Model(texts["bee up" in asked.prompt], (REFUSED, ran))(asked)
    fix = tool(ran, "the database has started")
    sessions(scope, (1, 2, 3), tool("ant up", REFUSED, error=True), fix)
    sessions(scope, (4, 5, 6), tool("bee up", REFUSED, error=True), fix)
    report = learn(scope, server)
    assert (len(asked(server)), len(report.changes), report.refused) == (2, 1, [])
