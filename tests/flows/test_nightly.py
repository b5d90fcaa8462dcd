import errno
import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from consolidation.api import night, review
from consolidation.api.locks import night_lock
from consolidation.focus import STAGES, Focus
from consolidation.stages.night import Night
from consolidation.stages.pipeline import PIPELINE
from tests.support.customers import MARK, NOTE, corrected, nothing_found
from tests.support.files import user, write_note, write_session
from tests.support.model_server import Fail, ModelServer
from tests.support.served import sharing_the_server, until

pytestmark = sharing_the_server


def endings(summary):
    return {result.scope.partition("/")[2]: str(result.ending) for result in summary.results}


def run_of(state):
    return str(state.state_details.flow_run_id)


@pytest.fixture
def before_stage(monkeypatch):
    """`before_stage(hook)` has `hook(scope, name)` called as each stage starts."""

    def install(hook):
        def run_stage(self, stage, real=Night.run_stage):
            hook(self.scope, stage.name)
            return real(self, stage)

        monkeypatch.setattr(Night, "run_stage", run_stage)

    return install


@pytest.fixture
def webhook(run_flow):
    """A notification block named `team`, and the messages that it has delivered."""
    from prefect.blocks.notifications import CustomWebhookNotificationBlock

    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        CustomWebhookNotificationBlock(
            name="team",
            url=f"http://127.0.0.1:{server.server_port}/",
            json_data={"subject": "{{subject}}", "body": "{{body}}"},
        ).save("team", overwrite=True)
        yield received
        server.shutdown()


def test_a_failing_scope_fails_the_run_but_stops_no_other_and_leaks_no_text(
    served, customers, run_flow, webhook, before_stage
):
    customers.configure({"notify": "custom-webhook/team"})
    broken, sound = customers.add("broken"), customers.add("sound")

    @before_stage
    def quote_a_note(scope, stage):
        if (scope, stage) == (broken, "merge"):
            raise ValueError((scope.memory / NOTE).read_text())

    state, summary = run_flow("nightly")

    assert state.is_failed()
    assert endings(summary) == {"broken": "failed", "sound": "done"}
    assert "customer/broken: merge failed: ValueError" in state.message
    assert "rewrite" in [change.kind for change in review.inbox(sound)]
    assert summary.pending == len(review.inbox(sound)) + len(review.inbox(broken))
    assert review.inbox(broken), "What it proposed before it failed is counted."
    (told,) = webhook
    assert "failed" in told["subject"] and "customer/broken" in told["body"]
    assert MARK not in json.dumps(told)

    wanted = ["merge: customer/broken", *(f"{stage}: customer/sound" for stage in STAGES)]
    tasks = served.api.tasks(run_of(state), *wanted)
    states = [tasks[name]["state_type"] for name in wanted]
    assert states == ["FAILED"] + ["COMPLETED"] * len(STAGES)
    started = sorted(wanted[1:], key=lambda name: tasks[name]["start_time"])
    assert started == [f"{stage.name}: customer/sound" for stage in PIPELINE], "As in `dream run`."
    logs = {"flow_run_id": {"any_": [run_of(state)]}}
    until(lambda: "Scopes: 1 failed" in str(served.api.post("/logs/filter", logs=logs)), "the logs")
    assert b"merge failed: ValueError" in served.database_bytes()
    assert MARK.encode() not in served.database_bytes()


def test_pending_changes_are_announced_once_and_a_quiet_scope_gets_no_task(
    served, customers, run_flow, webhook, before_stage
):
    customers.configure({"notify": "custom-webhook/team"})
    customers.add("ada")
    _, first = run_flow("nightly")
    stages = []
    before_stage(lambda scope, stage: stages.append(stage))
    state, second = run_flow("nightly")

    assert state.is_completed() and endings(second) == {"ada": "quiet"} and not stages
    assert second.pending == first.pending > 0
    assert [told["subject"] for told in webhook] == ["dream: changes wait for review"]
    assert f"| 1 | 1 | 0 | 0 | 0 | {second.pending} | 0 | $0.00 |" in served.api.artifact(
        run_of(state)
    )


def test_a_transient_fault_of_the_disk_or_the_model_is_retried(customers, run_flow, before_stage):
    disk, outage = [OSError(errno.ESTALE, MARK)], [Fail(503)] * 2

    @before_stage
    def fail_once(scope, stage):
        if disk:
            raise disk.pop()

    with ModelServer(lambda asked: outage.pop() if outage else nothing_found(asked)) as server:
        customers.configure(engine="openai", model="small", base_url=server.url)
        customers.add("ada")
        state, summary = run_flow("nightly")

    assert not disk and not outage
    assert state.is_completed() and endings(summary) == {"ada": "done"}


def test_a_refused_key_fails_the_run_and_says_so_without_the_servers_words(customers, run_flow):
    with ModelServer(lambda asked: Fail(401, MARK)) as server:
        customers.configure(engine="openai", model="small", base_url=server.url)
        customers.add("ada")
        state, _ = run_flow("nightly")

    assert state.is_failed() and "refused the API key" in state.message
    assert MARK not in state.message and len(server.requests) == 1


def test_a_scope_that_another_run_holds_waits_while_the_others_go_on(
    customers, run_flow, before_stage
):
    held, _ = customers.add("ada"), customers.add("bob")
    lock, order = night_lock(held), []

    @before_stage
    def release_after_the_other(scope, stage):
        if stage == "promote":
            order.append(scope.name)
            if scope != held:
                lock.__exit__(None, None, None)

    lock.__enter__()
    state, _ = run_flow("nightly")

    assert state.is_completed() and order == ["customer/bob", "customer/ada"]


def test_a_policy_applies_changes_holds_an_unusual_scope_and_one_undo_covers_all(
    customers, run_flow, dream
):
    customers.configure(policy={"kinds": ["rewrite"], "sources": ["user"], "min_notes": 1})
    ada, bob, unusual = map(customers.add, ("ada", "bob", "unusual"))
    write_note(unusual, "seed", "The seed data is in `db/seed.sql`.")
    write_session(unusual, "unusual-2", user("I moved db/seed.sql to fixtures/seed.sql."))
    _, summary = run_flow("nightly")

    assert endings(summary) == {"ada": "done", "bob": "done", "unusual": "held"}
    assert list(map(corrected, (ada, bob, unusual))) == [True, True, False]
    assert dream("undo", "--run", summary.run, "--all-scopes").status == 0
    assert not corrected(ada) and not corrected(bob)


@pytest.mark.parametrize(
    ("flow", "parameters", "told"),
    [
        ("rerun", {"scope": "customer/eve"}, "no scope named 'customer/eve'"),
        ("rerun", {}, "Say which scope to run"),
        ("nightly", {"only": "staff/*"}, "fits 'staff/*'"),
        ("rerun", {"scope": "customer/ada", "note": "typo"}, "has no note 'typo'"),
        ("rerun", {"scope": "customer/ada", "note": "a", "stages": ["wiki"]}, "Only the check"),
        ("rerun", {"scope": "customer/ada", "model": "small"}, "takes no model"),
    ],
)
def test_a_wrong_parameter_fails_the_run_with_advice_that_is_announced(
    customers, run_flow, webhook, flow, parameters, told
):
    customers.configure({"notify": "custom-webhook/team"})
    ada, _ = customers.empty("ada"), customers.empty("bob")
    state, _ = run_flow(flow, **parameters)
    assert state.is_failed() and told in state.message
    assert [told in message["body"] for message in webhook] == [True]
    assert not ada.state.exists(), "A wrong call is no night."


def test_a_broken_file_is_announced_through_the_block_that_it_last_named(
    customers, run_flow, webhook
):
    from consolidation.orchestration.plans import configured

    customers.configure({"notify": "custom-webhook/team"})
    configured()
    (customers.folder / "dream.toml").write_text("[broken")
    state, _ = run_flow("nightly")
    customers.configure()

    assert state.is_failed()
    assert ["is not valid TOML" in told["body"] for told in webhook] == [True]


def test_a_rerun_of_one_note_gives_its_verdict_also_when_nothing_is_new(customers, run_flow):
    scope = customers.add("ada")
    (scope.memory / NOTE).rename(scope.memory / "export.md")  # Parameters are stored.
    night.run(scope, Focus(("ingest", "check")))
    (change,) = review.inbox(scope)
    state, _ = run_flow("rerun", note="export")
    assert state.message.startswith(f"Verdict: outdated. The rewrite {change.id} waits for review.")


def test_a_review_without_an_answer_says_so_and_what_still_waits(
    served, customers, run_flow, monkeypatch, capsys
):
    monkeypatch.setattr(
        "consolidation.orchestration.review_form.timedelta", lambda minutes: timedelta()
    )
    night.run(customers.add("ada"), Focus(("ingest", "check")))
    state, _ = run_flow("review")

    told = served.api.state(run_of(state))
    assert told["type"] == "FAILED" and "1 left. No answer came in time." in told["message"]
    assert told["message"] in capsys.readouterr().out
    assert MARK.encode() not in served.database_bytes()


def test_the_rerun_form_offers_every_stage(served):
    form = served.api.deployment("rerun")["parameter_openapi_schema"]
    assert form["properties"]["stages"]["items"]["enum"] == [stage.name for stage in PIPELINE]
