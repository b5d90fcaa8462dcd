"""A scope with four pending changes, its server, and clients that have been let in."""

from types import SimpleNamespace

import httpx
import pytest

from consolidation.stages.ingest import ingest
from consolidation.tally import Tally
from consolidation.web.server import ReviewServer
from tests.support.files import assistant, user, write_note, write_session
from tests.support.proposed import correct


@pytest.fixture
def scope(scope):
    return scope.with_options(meaning=False)


@pytest.fixture
def pending(scope):
    """The inbox shows them as `fax`, `port`, `day`, `owner`."""
    write_note(scope, "port", "Staging listens on port 5433. It is rebuilt weekly.")
    write_note(scope, "owner", "The billing service belongs to the platform team.")
    write_note(scope, "day", "Deploys happen on Tuesdays.")
    write_note(scope, "fax", "Invoices are sent by fax.")
    write_session(
        scope,
        "talk",
        assistant("I will connect to staging on 5433."),
        user("Careful, staging moved to port 6543, so use that."),
        assistant("Understood, switching over."),
        user("We deploy on Thursdays now. We dropped the fax. Billing may have a new owner."),
    )
    ingest(scope, Tally())
    return SimpleNamespace(
        owner=correct(scope, "platform team", None, "Billing may have a new owner."),
        port=correct(scope, "5433", "6543", "staging moved to port 6543"),
        day=correct(scope, "Tuesdays", "Thursdays", "We deploy on Thursdays now."),
        fax=correct(scope, "by fax", "", "We dropped the fax."),
    )


@pytest.fixture
def server(scope):
    with ReviewServer(lambda: [scope], 0) as running:
        yield running


@pytest.fixture
def client(server, scope):
    """Paths are relative to the scope: `client.get("inbox")`."""
    with httpx.Client(
        base_url=f"{server.address}s/{scope.key}/",
        headers={"Origin": server.address.rstrip("/")},
        follow_redirects=True,
        trust_env=False,
        verify=False,  # Plain HTTP on loopback needs no certificates, which are slow to load.
        timeout=60,
    ) as admitted:
        admitted.get(server.url, follow_redirects=False)
        yield admitted
