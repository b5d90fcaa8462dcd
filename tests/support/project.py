"""A small project with two notes that a session has outdated, and one that is true."""

import pytest

from tests.support.files import user, write_note, write_session

MOVED = "We moved src/billing/fees.py to src/payments/fees.py."
REPLACED = "Staging Postgres now listens on port 6543, not 5432."


@pytest.fixture
def project(scope):
    write_note(scope, "fees", "Late fees are computed in `src/billing/fees.py`. They round down.")
    write_note(scope, "staging", "Staging Postgres listens on port 5432. Connect as `ro_user`.")
    write_note(scope, "reviews", "Pull requests need two approvals.")
    write_session(scope, "monday", user(MOVED))
    write_session(scope, "tuesday", user(REPLACED), start="2026-03-11T09:00:00Z")
    return scope.with_options(meaning=False)


def about(changes, path, kind="rewrite"):
    """The one change of that kind to the note."""
    (change,) = [c for c in changes if c.kind == kind and path in c.notes]
    return change


def configure(scope, home, **options):
    """Make the scope the only one in the user's dream.toml, so that commands need no flags."""
    lines = [f"{key} = {value}" for key, value in ({"meaning": "false"} | options).items()]
    lines += ["[scopes.shop]", f"memory = '{scope.memory}'"]
    lines += [f"transcripts = ['{scope.transcripts[0]}']"]
    (home / "dream.toml").write_text("\n".join(lines))
