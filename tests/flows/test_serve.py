import json
import re
import signal
import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from consolidation.api import night, review
from consolidation.api.editing import editable, edits
from consolidation.api.forgetting import erasure, plan
from consolidation.focus import Focus
from tests.support.browser import chromium, new_page
from tests.support.customers import MARK, NEW, NOTE, corrected
from tests.support.files import user, write_note, write_session
from tests.support.served import DEADLINE, Served, alive, sharing_the_server, until

pytestmark = sharing_the_server


def schedule(served, customers, moment, zone):
    """Make the night start daily at this second, and wait for `dream serve` to see the edit."""
    local = moment.astimezone(ZoneInfo(zone))
    cron = f"{local.minute} {local.hour} * * * {local.second}"
    customers.configure({"cron": cron, "timezone": zone}, apply="all")
    until(lambda: cron in str(served.api.deployment("nightly")["schedules"]), "the schedule")


def test_a_scheduled_night_fires_and_after_a_sleep_only_one_catches_up(served, customers):
    """The runner is frozen as in a sleeping laptop, while two nights fall due."""
    api, scope = served.api, customers.add("ada")
    tonight = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=6)
    schedule(served, customers, tonight, "Asia/Tokyo")
    with served.asleep():
        api.post(
            f"/deployments/{api.deployment('nightly')['id']}/schedule",
            start_time=(tonight - timedelta(hours=25)).isoformat(),
            end_time=(tonight + timedelta(hours=1)).isoformat(),
        )
        until(lambda: datetime.now(UTC) > tonight)
    due = [
        r
        for r in api.runs("nightly")
        if datetime.fromisoformat(r["expected_start_time"]) <= tonight
    ]
    missed, latest = (run["id"] for run in due[-2:])

    assert datetime.fromisoformat(due[-1]["expected_start_time"]) == tonight
    assert [api.reaches(run)["name"] for run in (missed, latest)] == ["Skipped", "Completed"]
    assert corrected(scope)
    artifact, (address, _, token) = api.artifact(latest), served.review_url.partition("?token=")
    assert f"({address})" in artifact and "$0.00" in artifact
    assert token.encode() not in served.database_bytes()


def test_rerun_takes_its_parameters_through_the_api(served, customers):
    ada, bob = customers.add("ada"), customers.add("bob")
    run = served.api.start(
        "rerun", scope=ada.name, stages=["ingest", "check"], since="2026-01-01", again=True
    )

    assert served.api.reaches(run)["type"] == "COMPLETED"
    assert [change.kind for change in review.inbox(ada)] == ["rewrite"]
    assert not bob.state.exists()


def test_a_wrong_call_gets_one_plain_message_and_starts_although_sqlite_is_busy(served, customers):
    api = served.api
    customers.add("ada")
    path = served.folder / "state" / "prefect" / "prefect.db"
    with closing(sqlite3.connect(path, timeout=DEADLINE, check_same_thread=False)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        threading.Timer(0.5, writer.rollback).start()
        run = api.start("nightly", only="staff/*")

    state = api.reaches(run)
    assert state["type"] == "FAILED" and state["message"].startswith("No scope in")
    assert f"nightly failed: {state['message']}" in served.output
    until(lambda: len(alive(served.family())) == 3, "the run's process to end")
    assert "Finished in state" in api.logs(run) and "Traceback" not in api.logs(run)


def test_a_retried_review_asks_again_and_applies_only_what_still_waits_as_it_was_shown(
    served, customers
):
    api, names = served.api, ("ada", "bob", "cyd", "dan", "eve", "fay")
    scopes = [customers.add(name) for name in names]
    for scope in scopes:
        night.run(scope, Focus(("ingest", "check")))
    run = api.start("review")
    until(lambda: api.form(run), "the form")
    api.post(f"/flow_runs/{run}/set_state", state={"type": "CANCELLED"})
    until(lambda: MARK.encode() not in served.database_bytes(), "the cancelled form to go")
    api.post(f"/flow_runs/{run}/set_state", state={"type": "SCHEDULED"}, force=True)
    assert NEW in until(lambda: api.form(run), "the second form")
    assert night.run(scopes[0], Focus(("check",))).pending, "Nothing is held while it waits."

    rejected, undone, edited = ([review.inbox(scope)[0].id] for scope in scopes[3:])
    review.reject(scopes[3], rejected)
    review.apply(scopes[4], undone), review.undo(scopes[4], undone)
    texts = [
        f"Mine: {p.text}" for p in editable.editable_texts(scopes[5], review.inbox(scopes[5])[0])
    ]
    edits.amend(scopes[5], edited[0], texts)
    choice = {"all": "apply", "change_2": "reject", "change_3": "leave"}
    assert api.post(f"/flow_runs/{run}/resume", run_input=choice)["status"] == "ACCEPT"

    state, left = api.reaches(run), sum(len(review.inbox(scope)) for scope in scopes)
    assert state["type"] == "COMPLETED"
    assert f"1 applied, 1 rejected, {left} left. Skipped 3 " in state["message"]
    statuses = [review.list_changes(scope)[0].status for scope in scopes]
    assert statuses == ["applied", "rejected", "proposed", "rejected", "undone", "superseded"]
    assert list(map(corrected, scopes[:5])) == [True, False, False, False, False]
    assert "Mine: " in (scopes[5].memory / NOTE).read_text()
    assert f"| 1 | 1 | 0 | {left} | 3 |" in api.artifact(run)
    assert MARK.encode() not in served.database_bytes()


def test_a_rerun_is_started_by_clicking_in_prefects_ui(served, customers):
    api, scope = served.api, customers.add("ada")
    own = {"memory": str(scope.memory), "transcripts": [str(scope.transcripts[0])]}
    customers.configure(scopes={"other": {"memory": "other"}, "ada": own}, apply="all")
    until(lambda: "ada" in json.dumps(api.deployment("rerun")["parameter_openapi_schema"]))
    note = (scope.memory / NOTE).rename(scope.memory / "export.md")  # Parameters are stored.

    with chromium() as browser, new_page(browser) as page:
        page.set_default_timeout(DEADLINE * 1000)
        page.goto(
            f"{served.prefect_url}/v2/deployments/deployment/{api.deployment('rerun')['id']}/run"
        )
        page.locator("input[type=password]").fill(api.password)
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Select scope").click()
        page.get_by_role("option", name="ada").click()
        page.get_by_role("textbox", name="note").fill(note.name)
        page.get_by_role("switch", name="again").click()
        with page.expect_response("**/create_flow_run") as created:
            page.get_by_role("button", name="Submit").click()
        run = created.value.json()
        assert page.blocked == []

    assert {"scope": "ada", "note": note.name, "again": True}.items() <= run["parameters"].items()
    state = api.reaches(run["id"])
    assert state["type"] == "COMPLETED"
    assert re.match(r"Verdict: outdated\. The rewrite \w+ was applied\.", state["message"])
    assert NEW in note.read_text()


def test_each_choice_stands_beside_its_diff_and_forgotten_text_leaves_the_waiting_form(
    served, customers
):
    api, scope = served.api, customers.add("ada")
    write_note(scope, "seed", "The seed data is in `db/seed.sql`.")
    write_session(scope, "ada-2", user("I moved db/seed.sql to fixtures/seed.sql."))
    night.run(scope, Focus(("ingest", "check")))
    number = 1 + [change.notes for change in review.inbox(scope)].index(("seed.md",))
    run = api.start("review")
    assert MARK in until(lambda: api.form(run), "the form")

    erasure.forget(scope, plan.plan_forgetting(scope, text=MARK))
    assert MARK.encode() not in served.database_bytes()

    with chromium() as browser, new_page(browser) as page:
        page.set_default_timeout(DEADLINE * 1000)
        page.goto(f"{served.prefect_url}/v2/runs/flow-run/{run}")
        page.locator("input[type=password]").fill(api.password)
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Open menu").first.click()
        page.get_by_role("menuitem", name="Resume").click()
        diff = page.get_by_role("textbox", name="rewrite seed.md")
        choice = page.get_by_label(f"Choice for {number}")
        assert "\n+ The seed data is in `fixtures/seed.sql`." in diff.input_value()
        assert diff.evaluate("box => box.scrollHeight <= box.offsetHeight"), "All of it shows."
        above, below = diff.bounding_box(), choice.bounding_box()
        assert 0 < below["y"] - above["y"] - above["height"] < 150
        choice.click()
        page.get_by_role("option", name="apply").click()
        with page.expect_response("**/resume"):
            page.get_by_role("button", name="Resume").click()

    state = api.reaches(run)
    assert state["type"] == "COMPLETED" and "1 applied, 0 rejected" in state["message"]
    assert "fixtures/seed.sql" in (scope.memory / "seed.md").read_text()
    assert b"seed.sql" not in served.database_bytes()


def test_everything_listens_on_loopback_only(served):
    connections = [c for process in alive(served.family()) for c in process.net_connections()]
    assert {c.laddr.ip for c in connections if c.status == "LISTEN"} == {"127.0.0.1"}
    assert {c.raddr.ip for c in connections if c.raddr} <= {"127.0.0.1"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "example.com", "Origin": "http://example.com"},
    ],
)
def test_another_site_cannot_drive_prefect_even_with_the_password(served, headers):
    refused = served.api.http.post("/flows/filter", headers=headers)
    assert refused.status_code == 403 and "access-control-allow-origin" not in refused.headers


def test_neither_server_answers_without_its_secret_or_under_another_name(served):
    with httpx.Client(trust_env=False, timeout=DEADLINE) as stranger:
        assert stranger.post(f"{served.prefect_url}/api/flows/filter").status_code == 401
        assert stranger.get(served.review_url.partition("?")[0]).is_client_error
        assert stranger.get(served.review_url, headers={"Host": "example.com"}).is_client_error
        assert stranger.get(served.review_url, follow_redirects=True).status_code == 200
    events = f"ws{served.prefect_url.removeprefix('http')}/api/events/out"
    with pytest.raises(InvalidStatus, match="403"):
        connect(events, origin="https://example.com", subprotocols=["prefect"], proxy=None)


def test_a_second_serve_for_the_same_state_is_refused(served, dream):
    done = dream("serve", "--prefect-port", 0, "--review-port", 0)
    assert done.status == 1 and "already running" in done.err


def test_a_server_of_the_users_keeps_its_saved_schedule_and_outlives_ctrl_c(
    served, client_environment, tmp_path
):
    guest = Served(tmp_path, **client_environment, DREAM_CONFIG=str(served.folder / "dream.toml"))
    api = served.api
    until(lambda: "29 2" in str(api.deployment("nightly")["schedules"]), "the usual schedule")
    (usual,) = api.deployment("nightly")["schedules"]
    entry = f"/deployments/{usual['deployment_id']}/schedules/{usual['id']}"
    api.patch(entry, schedule={"cron": "5 5 29 2 *", "timezone": "UTC"}, active=False)
    guest.start()
    family, (kept,) = guest.family(), api.deployment("nightly")["schedules"]
    assert (kept["schedule"]["cron"], kept["active"]) == ("5 5 29 2 *", False)
    assert "No night will start" in guest.output and "night starts" not in guest.output
    api.patch(entry, active=True)
    until(lambda: "'5 5 29 2 *' (UTC), as saved in Prefect's UI" in served.output, "the news")

    assert guest.stop(signal.SIGINT) == 0
    assert len(family) == 2 and not alive(family)
    assert guest.prefect_url == served.prefect_url and "Password" not in guest.output
    assert not served.api.deployment("nightly")["paused"]
