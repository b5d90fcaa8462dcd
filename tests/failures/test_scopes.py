from consolidation.api import night, review
from consolidation.focus import Focus, new_run_id
from tests.support.customers import Customers, nothing_found
from tests.support.files import user, write_note, write_session
from tests.support.model_server import ModelServer

RULES = {
    "ada": "Always squash commits before merging a pull request.",
    "bob": "Never squash commits before merging a pull request.",
}


def test_opposite_rules_in_two_scopes_never_meet(tmp_path, dream, monkeypatch):
    """https://github.com/openai/codex/issues/23658"""
    customers = Customers(tmp_path)
    monkeypatch.setenv("DREAM_CONFIG", str(tmp_path / "dream.toml"))
    customers.configure(apply="all")
    for day, (name, rule) in enumerate(RULES.items(), 10):
        scope = customers.empty(name)
        write_note(scope, "squashing", rule, kind="feedback")
        write_session(scope, "chat", user(rule), start=f"2026-03-{day}T09:00:00Z")

    with ModelServer(nothing_found) as server:
        for engine in ({}, {"engine": "openai", "model": "small", "base_url": server.url}):
            focus = Focus(again=True, run=new_run_id())
            for name in RULES:
                night.run(customers.scope(name).with_options(**engine), focus)

    heard = [[rule in asked.prompt for rule in RULES.values()] for asked in server.requests]
    assert [True, False] in heard and [False, True] in heard and [True, True] not in heard
    for name, other in (("ada", "bob"), ("bob", "ada")):
        scope = customers.scope(name)
        assert {change.kind for change in review.list_changes(scope)} <= {"page", "inject"}
        written = "".join(path.read_text() for path in scope.memory.rglob("*.md"))
        found = dream("search", "squash commits", "--scope", scope.name, "--json").out
        assert RULES[name] in written and RULES[name] in found
        assert RULES[other] not in written + found
