"""Who gets in, and how the server starts and stops."""

import stat

import httpx
import pytest

from consolidation.errors import DreamError
from consolidation.web.server import ReviewServer
from tests.support.files import snapshot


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


def test_without_the_token_nothing_is_shown_or_done(client, scope, pending):
    before = snapshot(scope.memory)
    client.cookies.clear()
    for answer in (
        client.get("inbox"),
        client.get("inbox", params={"token": "güess"}),
        client.post("decide", data={"verb": "accept", "ids": pending.port.id}),
    ):
        assert answer.status_code == 401
        assert "dream review --web" in answer.text
        assert "5433" not in answer.text
    assert snapshot(scope.memory) == before


def test_another_host_name_or_origin_is_refused_even_with_the_cookie(client, scope, pending):
    before, form = snapshot(scope.memory), {"verb": "accept", "ids": pending.port.id}
    for host in ("notes.example", "127.0.0.1.notes.example", "localhost:1@notes.example"):
        headers = {"Host": host, "Origin": f"http://{host}"}
        assert client.get("inbox", headers=headers).status_code == 403
    for origin in ("https://notes.example", "http://127.0.0.1:1", "null"):
        assert client.post("decide", data=form, headers={"Origin": origin}).status_code == 403
    del client.headers["Origin"]
    assert client.post("decide", data=form).status_code == 403
    assert client.get("decide", params=form).status_code == 405
    assert snapshot(scope.memory) == before


def test_pages_load_nothing_from_elsewhere_and_are_not_framed_or_stored(client):
    headers = client.get("inbox").headers
    assert "default-src 'none'; script-src 'self';" in headers["content-security-policy"]
    assert "frame-ancestors 'none'" in headers["content-security-policy"]
    assert headers["cache-control"] == "no-store"


def test_a_form_leads_back_only_to_our_own_pages(client, scope):
    form = {"verb": "reject", "back": "//notes.example/"}
    answer = client.post("decide", data=form, follow_redirects=False)
    assert answer.headers["location"].startswith(f"/s/{scope.key}/inbox?")
