"""`dream doctor` finds what is broken and says how to mend it."""

from tests.support.model_server import Fail, ModelServer
from tests.support.project import configure


def faults(done):
    return {check["name"]: check["message"] for check in done.json if check["state"] != "ok"}


def test_a_broken_config_is_a_finding(dream, home):
    (home / "dream.toml").write_text("budjet = 1")
    done = dream("doctor", "--json")
    assert done.status == 1
    assert "budjet" in faults(done)["config"]


def test_a_damaged_index_is_reported_and_once_rebuilt_every_check_passes(project, dream, home):
    configure(project, home)
    dream("ingest")
    (project.cache / "events" / "meta.json").write_text("garbage")
    assert "rebuilds" in faults(dream("doctor", "--json"))["index"]
    assert dream("search", "6543", "--layer", "transcripts", "--json").json
    done = dream("doctor", "--json")
    assert (done.status, faults(done)) == (0, {})
    assert {check["name"] for check in done.json} >= {"config", "store", "index", "model", "key"}


def test_a_missing_key_is_named(project, dream, home):
    configure(project, home, engine="'claude'", base_url="'http://127.0.0.1:9'")
    done = dream("doctor", "--json")
    assert done.status == 1
    assert "ANTHROPIC_API_KEY" in faults(done)["key"]


def test_the_model_is_asked_only_on_request(project, dream, home):
    with ModelServer(lambda asked: Fail(401)) as server:
        configure(project, home, engine="'openai'", base_url=f"'{server.url}'")
        assert (dream("doctor").status, server.requests) == (0, [])
        assert "key" in faults(dream("doctor", "--ask", "--json"))
        server.reply = lambda asked: {"word": "hello"}
        assert dream("doctor", "--ask").status == 0
