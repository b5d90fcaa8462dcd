import pytest

from consolidation.api import night
from consolidation.api.report import Report
from consolidation.store.usage import Usage
from consolidation.tally import Problem
from tests.support.files import snapshot


@pytest.fixture(autouse=True)
def config(home):
    """Add lines to `dream.toml`."""
    path = home / "dream.toml"
    path.write_text("meaning = false\n")
    return lambda lines: path.write_text(path.read_text() + lines)


@pytest.fixture
def nights(monkeypatch):
    """Nights that need a dollar each and stop short without it. Lists the options of each."""
    given = []

    def run(scope):
        given.append(scope.options)
        if scope.options.max_cost >= 1:
            return Report("run", usage=Usage(calls=2, cost=1.0))
        problems = [Problem("claude engine", "Stopped before the cost limit.")]
        return Report("run", usage=Usage(calls=1, cost=0.25), problems=problems, unfinished=True)

    monkeypatch.setattr(night, "run", run)
    return given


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
    assert done.json["figures"]["fixed"]["of"] == 1
    assert done.json["figures"]["harmed"] == {"count": 0, "of": 3}
    assert snapshot(tmp_path) == before


def test_verbose_names_each_miss(dream, case, saved):
    case["sessions"][0]["turns"] = [{"assistant": "Perhaps it is 6543."}]
    done = dream("eval", saved(case), "--verbose")
    assert done.status == 0
    assert "not fixed: billing/staging (explicit, k)" in done.out
    assert "billing/cache" not in done.out


@pytest.mark.parametrize("flags", [["--engine", "oracle"], ["--max-cost", "-1"]])
def test_a_bad_flag_is_a_wrong_call(dream, flags, nights):
    done = dream("eval", *flags)
    assert (done.status, done.out, nights) == (2, "", [])


def test_flags_override_the_configured_engine(dream, case, saved, config, nights):
    config('engine = "openai"\nmodel = "big"\ncontext_tokens = 4096\nuser = "customer"\n')
    dream("eval", saved(case), "--model", "small")
    (used,) = nights
    assert (used.engine, used.model, used.context_tokens) == ("openai", "small", 4096)
    assert (used.apply, used.user) == ("all", "owner")


def test_one_malformed_file_stops_the_evaluation_before_any_night(dream, three, nights):
    three[-1].write_text("{")
    done = dream("eval", *three)
    assert (done.status, done.out, nights) == (2, "", [])
    assert "three.json" in done.err


def test_the_cost_limit_covers_all_nights_together(dream, three, nights):
    done = dream("eval", *three, "--max-cost", 1.5, "--json")
    assert [options.max_cost for options in nights] == [1.5, 0.5, 0.25]
    assert (done.json["usage"]["calls"], done.json["usage"]["cost"]) == (4, 1.5)
    assert (done.status, done.json["unfinished"]) == (1, ["two", "three"])


def test_an_unfinished_night_is_named_and_left_out_of_the_figures(dream, three, nights):
    done = dream("eval", *three, "--max-cost", 2.5)
    assert done.status == 1
    assert "scored on 2 of 3 scenarios" in done.out
    assert "0 of 6" in done.out
    assert "5 model calls" in done.out
    assert "$2.2500 of the $2.5 allowed" in done.out
    assert "three: Stopped before the cost limit." in done.err
    assert "did not finish: three." in done.err
