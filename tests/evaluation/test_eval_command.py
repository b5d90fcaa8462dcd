import json

import pytest

from tests.support.files import snapshot
from tests.support.model_server import ModelServer, Say
from tests.support.scripted_model import ScriptedModel, kind


@pytest.fixture(autouse=True)
def config(home):
    """Add lines to `dream.toml`."""
    path = home / "dream.toml"
    path.write_text("meaning = false\n")
    return lambda lines: path.write_text(path.read_text() + lines)


@pytest.fixture
def server(config):
    """A configured model that finds nothing, and charges a dollar for reading the sessions."""

    def reply(asked):
        tokens = 1_000_000 if kind(asked) == "learn" else 1
        return Say(json.dumps(ScriptedModel()(asked)), usage={"output_tokens": tokens})

    with ModelServer(reply) as running:
        config(f'engine = "openai"\nbase_url = "{running.url}"\nprices = [0, 1]\n')
        yield running


@pytest.fixture
def three(case, saved):
    return [saved(case | {"id": name}) for name in ("one", "two", "three")]


def test_a_night_is_scored_and_the_users_files_are_left_alone(dream, case, saved, config, tmp_path):
    config('instructions = ["CLAUDE.md"]\nblock = true\nwiki = "pages"\nsince = 2030-01-01\n')
    (tmp_path / "home" / "CLAUDE.md").write_text("The staging database listens on port 5432.\n")
    path = saved(case)
    before = snapshot(tmp_path)
    done = dream("eval", path, "--json")
    assert (done.status, done.json["unfinished"], done.json["usage"]["calls"]) == (0, [], 0)
    assert done.json["figures"]["fixed"] == {"count": 1, "of": 1}
    assert done.json["figures"]["harmed"] == {"count": 0, "of": 3}
    assert snapshot(tmp_path) == before


def test_a_scenario_without_sessions_is_scored_and_verbose_names_each_miss(dream, case, saved):
    del case["sessions"]
    commit = {"time": "2026-03-01T10:00:00Z", "message": "Start", "files": {"a.txt": "6543"}}
    done = dream("eval", saved(case | {"commits": [commit]}), "--verbose")
    assert done.status == 0
    assert "not fixed: billing/staging (explicit, k)" in done.out
    assert "billing/cache" not in done.out


@pytest.mark.parametrize("flags", [["--engine", "oracle"], ["--max-cost", "-1"]])
def test_a_bad_flag_is_a_wrong_call(dream, flags, server):
    done = dream("eval", *flags)
    assert (done.status, done.out, server.requests) == (2, "", [])


def test_only_the_engines_settings_apply_and_flags_override_them(
    dream, case, saved, config, server
):
    config('model = "big"\ncontext_tokens = 4096\nuser = "customer"\n')
    dream("eval", saved(case), "--model", "small")
    assert {asked.model for asked in server.requests} == {"small"}
    assert max(asked.body["max_tokens"] for asked in server.requests) < 4096
    assert not any("customer" in asked.system for asked in server.requests)


def test_one_malformed_file_stops_the_evaluation_before_any_night(dream, three, server):
    three[-1].write_text("{")
    done = dream("eval", *three)
    assert (done.status, done.out, server.requests) == (2, "", [])
    assert "three.json" in done.err


def test_the_limit_covers_all_nights_and_an_unfinished_one_is_not_scored(dream, three, server):
    done = dream("eval", *three, "--max-cost", 1.5)
    assert (done.status, [kind(asked) for asked in server.requests].count("learn")) == (1, 2)
    assert "scored on 1 of 3 scenarios" in done.out and "0 of 3" in done.out
    assert f"{len(server.requests)} model calls" in done.out
    assert "$2.0000 of the $1.5 allowed" in done.out
    assert "three: Stopped before the cost limit" in done.err
    assert "did not finish: two, three." in done.err
