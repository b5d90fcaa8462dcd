"""Start the real `dream serve`, and talk to its Prefect server as any client would."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest

sharing_the_server = pytest.mark.xdist_group("prefect")

DEADLINE = 240
"""Seconds. Far more than any step needs, so that a loaded machine fails nothing."""
FINAL = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")
SHOWN = ("description", "schema")


def until(probe, what="it"):
    """The first true value that `probe` gives."""
    end = time.monotonic() + DEADLINE
    while not (found := probe()):
        assert time.monotonic() < end, f"Waited in vain for {what}."
        time.sleep(0.25)
    return found


def alive(processes):
    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living


class Api:
    """Prefect's REST API."""

    def __init__(self, address, password):
        self.address, self.password = address, password
        self.http = httpx.Client(
            base_url=f"{address}/api",
            auth=tuple(password.split(":", 1)),
            timeout=DEADLINE,
            trust_env=False,
            headers={"Connection": "close"},
        )

    def get(self, path):
        return self._call("GET", path, None)

    def post(self, path, /, **body):
        return self._call("POST", path, body)

    def patch(self, path, **body):
        return self._call("PATCH", path, body)

    def _call(self, method, path, body):
        response = self.http.request(method, path, json=body).raise_for_status()
        return response.json() if response.content else None

    def deployment(self, name):
        return self.get(f"/deployments/name/{name}/{name}")

    def start(self, name, **parameters):
        path = f"/deployments/{self.deployment(name)['id']}/create_flow_run"
        return self.post(path, parameters=parameters)["id"]

    def state(self, run):
        return self.get(f"/flow_runs/{run}")["state"]

    def reaches(self, run, *kinds):
        """The run's state, once it is final or of one of these kinds."""

        def probe():
            return (state := self.state(run))["type"] in (*kinds, *FINAL) and state

        return until(probe, f"run {run}")

    def runs(self, name):
        own = {"id": {"any_": [self.deployment(name)["id"]]}}
        return self.post("/flow_runs/filter", deployments=own, sort="EXPECTED_START_TIME_ASC")

    def tasks(self, run, *names):
        """Task runs by name. They are recorded a little late, so name those to wait for."""

        def probe():
            found = self.post("/task_runs/filter", flow_runs={"id": {"any_": [run]}})
            ended = {task["name"]: task for task in found if task["state_type"] in FINAL}
            return ended.keys() >= set(names) and ended

        return until(probe, f"the tasks {names}")

    def form(self, run):
        """What a paused run's form shows, once it has one."""
        state = self.state(run)
        assert state["type"] not in FINAL, state
        keys = state["state_details"].get("run_input_keyset") or {}
        found = [self.http.get(f"/flow_runs/{run}/input/{keys[k]}") for k in SHOWN if keys]
        return all(part.is_success for part in found) and "".join(part.text for part in found)

    def logs(self, run):
        found = self.post("/logs/filter", logs={"flow_run_id": {"any_": [run]}})
        return "\n".join(record["message"] for record in found)

    def artifact(self, run):
        (found,) = self.post("/artifacts/filter", artifacts={"flow_run_id": {"any_": [run]}})
        return found["data"]


class Served:
    """`dream serve` for the `dream.toml` in `folder`, which also holds its state."""

    def __init__(self, folder, **variables):
        self.folder = folder
        self.environment = os.environ | {
            "HOME": str(folder),
            "DREAM_HOME": str(folder / "state"),
            "DREAM_CONFIG": str(folder / "dream.toml"),
            **variables,
        }
        self.process = None
        self._output = folder / "serve.txt"

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def start(self):
        ports = ["--prefect-port", "0", "--review-port", "0"]
        with self._output.open("w") as output:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "consolidation", "serve", *ports],
                env=self.environment,
                cwd=self.folder,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        try:
            until(lambda: "Ctrl-C" in self.output or self.process.poll() is not None, "dream serve")
            assert self.process.poll() is None, self.output
        except BaseException:
            self.process.kill()
            raise
        said = dict(re.findall(r"^([\w ]+): +(\S+)$", self.output, re.MULTILINE))
        self.review_url, self.prefect_url = said["Review page"], said["Prefect"]
        if "Password" in said:
            self.api = Api(self.prefect_url, said["Password"])

    @contextmanager
    def asleep(self):
        """Freeze the process that picks up runs."""
        (runner,) = (
            p for p in alive(self.family()) if "consolidation.serving.runner" in p.cmdline()
        )
        runner.suspend()
        try:
            yield
        finally:
            runner.resume()

    @property
    def output(self):
        return self._output.read_text()

    def family(self):
        own = psutil.Process(self.process.pid)
        return [own, *own.children(recursive=True)]

    def stop(self, number=signal.SIGTERM):
        if not self.running:
            return None
        self.process.send_signal(number)
        return self.process.wait(DEADLINE)

    def database_bytes(self):
        """Prefect's database as it lies on disk, with its log and any deleted rows."""
        files = (self.folder / "state" / "prefect").glob("prefect.db*")
        return b"".join(file.read_bytes() for file in files)
