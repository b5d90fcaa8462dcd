"""These change the shared server's deployments or stop it, so they come last."""

import os
import shutil
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from consolidation.api import night, review
from tests.support import release
from tests.support.customers import MARK, corrected
from tests.support.served import DEADLINE, alive, sharing_the_server, until

pytestmark = sharing_the_server


def test_the_deployments_of_a_release_apply_its_inbox_and_run_on_its_store(served, customers):
    api, scope = served.api, release.unpack_scope(served.folder)
    note = scope.memory / "running-tests.md"
    before = note.read_bytes()
    until(lambda: scope.name in str(api.deployment("review")), "the new settings to be read")
    for old in release.deployments():
        api.post("/deployments/", flow_id=api.deployment(old["name"])["flow_id"], **old)
        assert api.deployment(old["name"])["version"] == old["version"]

    run = api.start("review")
    until(lambda: api.form(run), "the form")
    api.post(f"/flow_runs/{run}/resume", run_input={"all": "apply"})
    assert "4 applied" in api.reaches(run)["message"] and "just test" in note.read_text()
    assert len(review.undo(scope, release.PENDING).done) == 3 and note.read_bytes() == before

    run = api.start("nightly", only="*", max_cost=1)
    assert "Scopes: 1 done" in api.reaches(run)["message"]


def test_after_a_kill_runs_are_crashed_their_text_and_programs_go_and_no_night_is_missed(
    served, customers
):
    api, nightly = served.api, served.api.deployment("nightly")["id"]
    night.run(customers.add("ada"))
    customers.configure(engine="command", command="sleep 600")
    api.patch(f"/deployments/{nightly}", parameters={"max_cost": 0.25})
    runs = [api.start("review"), api.start("rerun", again=True)]
    until(lambda: api.form(runs[0]), "the form")
    until(lambda: any(p.name() == "sleep" for p in alive(served.family())), "the program")
    family = served.family()

    served.stop(signal.SIGKILL)
    until(lambda: not alive(family), "every process to end")
    due = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=6)
    customers.configure({"cron": f"{due.minute} {due.hour} * * * {due.second}"})
    served.start()

    api = served.api
    assert [api.state(run)["type"] for run in runs] == ["CRASHED", "CRASHED"]
    assert "killed with 2 runs under way" in served.output and "max_cost = 0.25" in served.output
    assert MARK.encode() not in served.database_bytes()
    (run,) = (
        r for r in api.runs("nightly") if datetime.fromisoformat(r["expected_start_time"]) == due
    )
    assert run["parameters"]["max_cost"] == 0.25
    assert api.reaches(run["id"])["type"] == "COMPLETED"


def test_prefect_deploy_and_a_process_worker_run_the_night_of_dream_toml(
    served, customers, client_environment, home
):
    from prefect.workers.process import ProcessWorker

    def prefect(*words, without=()):
        variables = {k: v for k, v in (os.environ | client_environment).items() if k not in without}
        command = [sys.executable, "-m", "prefect", "--no-prompt", *words]
        subprocess.run(command, env=variables, check=True, timeout=DEADLINE)

    api, scope = served.api, customers.add("ada")
    shutil.copy(Path(__file__).parents[2] / "prefect.yaml", home)
    template = ProcessWorker.get_default_base_job_template()
    api.post("/work_pools/", name="dream", type="process", base_job_template=template)
    with served.asleep():
        customers.configure({"cron": "30 2 29 2 *", "timezone": "Europe/Paris"}, apply="all")
        prefect("deploy", "--all")
        deployed = {name: api.deployment(name) for name in ("nightly", "rerun", "review")}
        run = api.start("nightly")
        prefect(
            "worker", "start", "-p", "dream", "--run-once", without=("DREAM_HOME", "DREAM_CONFIG")
        )

    assert {deployment["work_pool_name"] for deployment in deployed.values()} == {"dream"}
    (schedule,) = (entry["schedule"] for entry in deployed["nightly"]["schedules"])
    assert (schedule["cron"], schedule["timezone"]) == ("30 2 29 2 *", "Europe/Paris")
    assert api.reaches(run)["type"] == "COMPLETED"
    assert corrected(scope) and scope.state.exists()


def test_sigterm_stops_every_process_and_a_waiting_review_takes_its_text_along(served, customers):
    night.run(customers.add("ada"))
    run = served.api.start("review")
    until(lambda: served.api.form(run), "the form")
    family = served.family()

    assert served.stop() == 0
    assert len(family) >= 4 and until(lambda: not alive(family), "every process to end")
    assert "Traceback" not in served.output
    assert run.encode() in served.database_bytes() and MARK.encode() not in served.database_bytes()
