"""Tell from file statuses, branches and rows alone that a night has nothing to do (rule 10)."""

import json
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version as installed
from pathlib import Path

from consolidation.memory.folder import fingerprint, refresh_mirror, version
from consolidation.scope import Scope
from consolidation.stages.report import ClaimCounts, Report
from consolidation.tally import Problem, Tally
from consolidation.text.hashing import digest
from consolidation.transcripts.discovery import transcript_files


def inputs(scope: Scope) -> str:
    """A hash of everything outside the store that a night depends on."""
    refresh_mirror(scope, unread := Tally())
    settings = (_release(), scope.options.model_dump_json(), scope.projects, *unread.problems)
    return digest(*settings, fingerprint(scope), _statuses(transcript_files(scope)), _heads(scope))


def recall(scope: Scope, run: str, seen: str) -> Report | None:
    """The report of a quiet night, if nothing has changed since one finished with these inputs."""
    try:
        stamp = json.loads(_stamp(scope).read_bytes())
        if stamp["state"] != digest(seen, _store(scope)):
            return None
        _stamp(scope).write_text(json.dumps(stamp | {"run": run}), encoding="utf-8")
        problems = [Problem(**problem) for problem in stamp["problems"]]
        counts = ClaimCounts(**stamp["claims"])
        return Report(
            run, claims=counts, pending=stamp["pending"], problems=problems, held=stamp["held"]
        )
    except (OSError, ValueError, KeyError, TypeError):
        return None


def remember(scope: Scope, seen: str, report: Report) -> None:
    """Record that a night has finished with these inputs.

    `seen` is from the night's start, so whatever was written meanwhile wakes the next one.
    """
    stamp = {
        "state": "" if report.unfinished else digest(seen, _store(scope)),
        "since": waiting_since(scope),
        "pending": report.pending,
        "claims": asdict(report.claims),
        "held": report.held,
        "problems": [asdict(problem) for problem in report.problems],
    }
    scope.cache.mkdir(mode=0o700, exist_ok=True)
    _stamp(scope).touch(mode=0o600)
    _stamp(scope).write_text(json.dumps(stamp), encoding="utf-8")


def was_quiet(scope: Scope, run: str) -> bool:
    """Whether this is the latest quiet night, which left no record in the store."""
    try:
        return bool(json.loads(_stamp(scope).read_bytes())["run"] == run)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def last_night(scope: Scope) -> datetime | None:
    """When an ordinary night last ran on the scope, quiet ones included. Opens no database."""
    try:
        return datetime.fromtimestamp(_stamp(scope).stat().st_mtime, UTC)
    except OSError:
        return None


def waiting_since(scope: Scope) -> float:
    """When a night last left the scope with no work. 0 if none has."""
    try:
        stamp = json.loads(_stamp(scope).read_bytes())
        return _stamp(scope).stat().st_mtime if stamp["state"] else float(stamp["since"])
    except (OSError, ValueError, KeyError, TypeError):
        return 0.0


def _heads(scope: Scope) -> str:
    if not scope.projects:
        return ""
    from consolidation.checkout.files import open_checkout  # Only such a scope pays for libgit2.

    return open_checkout(scope).state


@cache
def _release() -> str:
    return installed("agent-dreaming")


def _stamp(scope: Scope) -> Path:
    return scope.cache / "last-night.json"


def _store(scope: Scope) -> str:
    return _statuses(sorted(scope.state.glob("dream.duckdb*")))


def _statuses(files: list[Path]) -> str:
    statuses = []
    for file in files:
        try:
            statuses.append((file, version(file.stat())))
        except OSError:
            continue
    return digest(*statuses)
