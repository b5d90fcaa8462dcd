"""Who gets in, and how the server starts and stops."""

import stat

import httpx
import pytest

from consolidation.errors import DreamError
from consolidation.web.server import ReviewServer


def test_the_token_link_lets_a_browser_in_and_leaves_the_address_bar(scope):
    with ReviewServer(lambda: [scope], 0) as server, httpx.Client(trust_env=False) as client:
        page = client.get(server.url, follow_redirects=True)
    assert page.status_code == 200
    assert "No night has run yet" in page.text
    assert not page.url.query
    assert "httponly" in page.history[0].headers["set-cookie"].lower()


def test_a_link_without_the_token_works_after_a_restart(scope):
    with httpx.Client(trust_env=False, follow_redirects=True) as client:
        with ReviewServer(lambda: [scope], 0) as first:
            client.get(first.url)
        with ReviewServer(lambda: [scope], first.port) as second:
            assert client.get(second.address).status_code == 200
    assert stat.S_IMODE((scope.home / "review-token").stat().st_mode) == 0o600


def test_a_taken_port_is_named(scope):
    with (
        ReviewServer(lambda: [scope], 0) as first,
        pytest.raises(DreamError, match=f"cannot use port {first.port}.*another port"),
        ReviewServer(lambda: [scope], first.port),
    ):
        pass
