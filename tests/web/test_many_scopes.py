"""The overview of many scopes, and `dream review --web`."""

import re
import shutil
import signal
import subprocess
import sys

import httpx

from consolidation.api import review
from consolidation.api.views import overview
from consolidation.changes import edits, proposals
from consolidation.changes.model import Draft, Kind
from consolidation.scope import Scope
from consolidation.store.database import database_path


def scope_with(folder, *kinds):
    folder.mkdir(parents=True)
    scope = Scope(folder, name=folder.name)
    for number, kind in enumerate(kinds):
        created = (edits.create(f"{number}.md", "A fact.\n"),)
        draft = Draft(kind=kind, slot=str(number), reason=f"For {folder.name}.", edits=created)
        proposals.propose(scope, "night-1", "offline", [draft])
    return scope


def totals(scopes):
    return [
        (r.scope.name, r.total if r.kinds is not None else None)
        for r in overview.count_pending(scopes)
    ]


def test_scopes_are_counted_a_few_at_a_time_and_again_after_a_write(tmp_path):
    idle = scope_with(tmp_path / "idle")
    calm = [scope_with(tmp_path / f"calm-{n}") for n in range(overview.MOST_OPENED)]
    adding = scope_with(tmp_path / "adding", Kind.ADD, Kind.ADD)
    risky = scope_with(tmp_path / "risky", Kind.RETIRE)
    for scope in calm:
        shutil.copy(database_path(adding), scope.make_state())
    scopes, counted = [idle, *calm, risky], [(scope.name, 2) for scope in calm]
    assert totals(scopes) == [*counted, ("risky", None), ("idle", 0)]
    assert totals(scopes) == [("risky", 1), *counted, ("idle", 0)]
    review.reject(risky, [change.id for change in review.inbox(risky)])
    assert overview.waiting(risky).total == 0
    assert not idle.state.exists()


def test_a_broken_store_comes_first_and_hides_no_other_scope(tmp_path):
    sound, broken = scope_with(tmp_path / "sound", Kind.ADD), scope_with(tmp_path / "broken")
    broken.make_state()
    database_path(broken).write_text("not a database" * 1000)
    first, second = overview.count_pending([sound, broken])
    assert "cannot be used" in first.problem
    assert second.total == 1


def test_review_web_serves_every_configured_scope_until_ctrl_c(home):
    scope_with(home / "all" / "acme", Kind.ADD)
    scope_with(home / "all" / "zenith", Kind.RETIRE)
    (home / "dream.toml").write_text('[scopes.customers]\nmemory = "all/{name}"\n')
    command = [sys.executable, "-m", "consolidation", "review", "--web"]
    deaf = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]  # As a background job starts.
    with subprocess.Popen(deaf + command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[-1]
            with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as client:
                listed = client.get(url).text
                one = client.get(f"{url}&scope=customers/acme").text
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert re.findall(r">customers/(\w+)<", listed) == ["zenith", "acme"]
    assert "For acme." in one
    assert "zenith" not in one


def test_review_web_without_any_scope_says_what_to_do(dream):
    done = dream("review", "--web")
    assert done.status == 2
    assert "dream init" in done.err
