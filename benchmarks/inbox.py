"""Time the review page with 20 and with 2,000 pending changes, and with 1,000 scopes.

    python benchmarks/inbox.py [--changes N ...] [--scopes N]

Each change corrects a note of its own and quotes a stored conversation. A wiki and a list are
pending too, so an accept includes amending them. Times are medians over HTTP on loopback,
and CPU time counts both the server and the client.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import httpx

from consolidation.api import night
from consolidation.api.views import overview
from consolidation.changes import proposals
from consolidation.changes.model import Change, Evidence, Verdict
from consolidation.config import load_config
from consolidation.focus import Focus
from consolidation.memory import load_memory
from consolidation.scope import Scope
from consolidation.stages.check import corrections
from consolidation.store.database import database_path, open_store
from consolidation.store.events import events_after
from consolidation.transcripts.events import Source
from consolidation.verify.verdicts import VerifiedFinding
from consolidation.web.server import ReviewServer

ROUNDS = 9


def scope_with_changes(folder: Path, count: int) -> tuple[Scope, list[Change]]:
    scope = Scope(folder / "memory", (folder / "talk.json",)).with_options(meaning=False)
    scope.memory.mkdir(parents=True)
    messages = []
    for n in range(count):
        note = f"Service s{n} listens on port {10_000 + n}.\n"
        (scope.memory / f"service-{n:05}.md").write_text(note, "utf-8")
        messages += [
            {"role": "assistant", "content": f"I cannot reach service s{n}."},
            {"role": "user", "content": f"Service s{n} moved to port {30_000 + n}."},
        ]
    scope.transcripts[0].write_text(json.dumps(messages), "utf-8")
    night.run(scope, Focus(stages=("ingest", "wiki", "promote")))
    memory = load_memory(scope)
    with open_store(scope) as db:
        said = events_after(db, 0, count, [Source.USER])
    drafts = []
    for n, (note, event) in enumerate(zip(memory.notes, said, strict=True)):
        quote = Evidence(
            session=event.session,
            source=event.source,
            quote=event.text,
            time=event.time,
            event=event.id,
            position=event.position,
        )
        new = f"Service s{n} listens on port {30_000 + n}."
        finding = VerifiedFinding(
            note.claims[0], Verdict.OUTDATED, "It moved.", (quote,), new, event.time
        )
        drafts += corrections.drafts(memory, [finding])
    return scope, proposals.propose(scope, "benchmark", "offline", drafts)


@contextmanager
def served(scopes: Callable[[], Sequence[Scope]]) -> Iterator[httpx.Client]:
    with ReviewServer(scopes, 0) as server:
        origin = {"Origin": server.address.rstrip("/")}
        with httpx.Client(
            base_url=server.address, headers=origin, trust_env=False, timeout=600
        ) as client:
            client.get(server.url)
            client.follow_redirects = True
            yield client


def report(label: str, request: Callable[[], httpx.Response], rounds: int = ROUNDS) -> None:
    walls, cpus = [], []
    for _ in range(rounds):
        wall, cpu = time.perf_counter(), time.process_time()
        request().raise_for_status()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    wall, cpu = (1000 * statistics.median(times) for times in (walls, cpus))
    print(f"{label:44}{wall:8.0f} ms{cpu:8.0f} ms CPU", flush=True)


def time_inbox(folder: Path, count: int) -> None:
    scope, changes = scope_with_changes(folder, count)
    with served(lambda: [scope]) as client:

        def decide(verb: str) -> httpx.Response:
            return client.post(
                f"s/{scope.key}/decide", data={"verb": verb, "ids": changes.pop().id}
            )

        inbox = f"s/{scope.key}/inbox"
        report(f"{count:,} changes: inbox", lambda: client.get(inbox))
        report(
            f"{count:,} changes: its middle page",
            lambda: client.get(f"{inbox}?page={count // 40 + 1}"),
        )
        report(f"{count:,} changes: reject, then the inbox", lambda: decide("reject"), 3)
        report(f"{count:,} changes: accept, then the inbox", lambda: decide("accept"), 3)


def time_scopes(folder: Path, count: int) -> None:
    """Time the overview. All scopes share one store, and are counted once, as after a night."""
    model, _ = scope_with_changes(folder / "model", 2)
    for n in range(count):
        (folder / "customers" / str(n)).mkdir(parents=True)
    config = folder / "dream.toml"
    config.write_text('[scopes.customers]\nmemory = "customers/{name}"\n', "utf-8")
    scopes = load_config(config).scopes
    for scope in scopes:
        scope.make_state()
        database_path(scope).hardlink_to(database_path(model))
    for scope in scopes:
        overview.waiting(scope)
    with served(lambda: load_config(config).scopes) as client:
        report(f"{count:,} scopes: first view", lambda: client.get("/"), 1)
        report(f"{count:,} scopes: overview", lambda: client.get("/"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--changes", type=int, nargs="*", default=[20, 2000])
    parser.add_argument("--scopes", type=int, default=1000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DREAM_HOME"] = str(Path(scratch, "state"))
        for count in arguments.changes:
            time_inbox(Path(scratch, str(count)), count)
        if arguments.scopes:
            time_scopes(Path(scratch, "many"), arguments.scopes)


if __name__ == "__main__":
    main()
