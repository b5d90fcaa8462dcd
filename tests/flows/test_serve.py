import json
import signal
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from consolidation.api import night, review
from tests.support.browser import chromium, new_page
from tests.support.customers import MARK, NEW, NOTE, corrected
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


def test_review_shows_the_diffs_while_it_waits_applies_the_choice_and_leaves_no_text(
    served, customers
):
    api, scopes = served.api, [customers.add(name) for name in ("ada", "bob", "cyd")]
    for scope in scopes:
        night.run(scope)
    run = api.start("review", limit=3)
    assert NEW in until(lambda: api.form(run), "the form")
    assert MARK.encode() in served.database_bytes()
    assert night.run(scopes[0]).pending, "No store or scope is held while it waits."

    choice = {"all": "apply", "change_2": "reject", "change_3": "leave"}
    assert api.post(f"/flow_runs/{run}/resume", run_input=choice)["status"] == "ACCEPT"

    assert api.reaches(run)["type"] == "COMPLETED"
    rewrites = [c for scope in scopes for c in review.list_changes(scope) if c.kind == "rewrite"]
    assert [change.status for change in rewrites] == ["applied", "rejected", "proposed"]
    assert list(map(corrected, scopes)) == [True, False, False]
    assert "| 1 | 1 | 0 |" in api.artifact(run)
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
    assert api.reaches(run["id"])["type"] == "COMPLETED"
    assert NEW in note.read_text()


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


def test_with_a_server_of_the_users_none_is_started_and_ctrl_c_leaves_it_running(
    served, client_environment, tmp_path
):
    guest = Served(tmp_path, **client_environment, DREAM_CONFIG=str(served.folder / "dream.toml"))
    guest.start()
    family = guest.family()

    assert guest.stop(signal.SIGINT) == 0
    assert len(family) == 2 and not alive(family)
    assert guest.prefect_url == served.prefect_url and "Password" not in guest.output
    assert not served.api.deployment("nightly")["paused"]
