"""`dream.toml` names the scopes, and a slip in it is explained."""

import pytest

from consolidation.config import load_config


def test_a_scope_inherits_the_top_level_and_paths_are_relative_to_the_file(home):
    (home / "dream.toml").write_text(
        "budget = 500\nengine = 'claude'\n[scopes.a]\nmemory = 'notes'\nbudget = 900\n"
    )
    (scope,) = load_config().scopes
    assert (scope.memory, scope.options.budget) == (home / "notes", 900)
    assert scope.options.engine == "claude"


def test_inside_a_project_no_flag_is_needed(home, monkeypatch):
    tables = (f"[scopes.{n}]\nmemory = 'm/{n}'\nprojects = ['{n}']\n" for n in "ab")
    (home / "dream.toml").write_text("".join(tables))
    (home / "b" / "src").mkdir(parents=True)
    monkeypatch.chdir(home / "b" / "src")
    assert load_config().scope().name == "b"


def test_one_pattern_names_every_customer(home):
    for name in ("acme", "b [1]"):
        (home / "data" / name / "memory").mkdir(parents=True)
    (home / "dream.toml").write_text(
        "[scopes.c]\nmemory = 'data/{name}/memory'\ntranscripts = ['logs/{name}']\n"
    )
    config = load_config()
    assert [scope.name for scope in config.scopes] == ["c/acme", "c/b [1]"]
    assert config.scope("c/b [1]").transcripts == (home / "logs" / "b [1]",)


def test_a_key_in_the_environment_never_chooses_the_engine(home, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    assert load_config().scope(memory=home).options.engine == "offline"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("budjet = 5", "budjet: there is no such key"),
        ("redact = 'x'", "redact: it must be a list"),
        ("budget = 'many'", "budget"),
        ("redact = ['(']", "no regular expression"),
        ("[scopes.a]", "scopes.a.memory"),
        ("engine = ", "not valid TOML"),
    ],
)
def test_a_slip_is_named_with_its_file(home, dream, text, named):
    (home / "dream.toml").write_text(text)
    done = dream("changes", "--memory", home)
    assert done.status == 2
    assert str(home / "dream.toml") in done.err
    assert named in done.err
