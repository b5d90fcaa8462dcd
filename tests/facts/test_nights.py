"""Facts through real nights: their dates, their cost, their readers, and forgetting them."""

import json
from datetime import date

import pytest

import consolidation
from consolidation.api.agent.mcp_server import mcp_server
from consolidation.focus import Focus
from consolidation.store import answers
from consolidation.store.database import open_store
from tests.agent.test_mcp import call
from tests.support.files import user, write_note, write_session
from tests.support.model_server import ModelServer
from tests.support.project import configure
from tests.support.scripted_model import ScriptedModel, finding, items, kind, night, of_kind

OLD, NEW = "The billing service is owned by Ines.", "The billing service is owned by Ravi."
SAID = "The billing service is owned by Ravi now, it changed on 1 June."
FACT_STAGES = Focus(("ingest", "check", "wiki"))


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    owners = [(name, "billing service", "is owned by", name) for name in ("Ines", "Ravi")]
    with ModelServer(ScriptedModel(facts=owners)) as running:
        yield running


@pytest.fixture
def handed_over(scope, server):
    write_note(scope, "billing", f"{OLD} Its fees are in `src/billing/fees.py`.")
    write_session(scope, "june", user(SAID), start="2026-06-10T09:00:00Z")
    server.reply.findings = [finding("owned by Ines", SAID, NEW)]
    return scope


def texts(facts):
    return [fact.text for fact in facts]


def asked_for_facts(server):
    prompts = (asked.prompt for asked in server.requests if kind(asked) == "facts")
    return [text for prompt in prompts for text in items(prompt, "c").values()]


def test_every_reader_dates_a_change_by_its_quote(handed_over, server, dream, home):
    night(handed_over, server, FACT_STAGES)
    configure(handed_over, home)
    found = dream("about", "billing service", "--json").json
    assert [(f["text"], f["since"][:10]) for f in found["facts"]] == [(NEW, "2026-06-01")]
    assert found["facts"][0]["status"] == "supported"
    periods = [(f["text"], f["since"][:10], f["until"][:10]) for f in found["history"]]
    assert periods == [(OLD, "2026-03-01", "2026-06-01")]
    assert [triple["value"] for triple in found["relations"]] == ["Ravi"]
    assert [thing["name"] for thing in found["related"]] == ["Ravi"]
    for day, held, other in (("2026-05-31", OLD, NEW), ("2026-06-01", NEW, OLD)):
        shown = dream("about", "billing service", "--as-of", day).out.partition("History")[0]
        assert f"{day}:\n  {held}" in shown and other not in shown
        listed = dream("notes", "--as-of", day).out
        assert held in listed and other not in listed
    ((_, told), (_, unknown)) = call(
        mcp_server(handed_over), ("about", {"name": "ines"}), ("about", {"name": "Ravy"})
    )
    assert told == f"History:\n- {OLD} (billing.md, 2026-03-01 to 2026-06-01) Then: {NEW}"
    assert unknown == "Nothing is known of Ravy. Similar names: Ravi."
    consolidation.export(handed_over, home / "out", "json")
    facts, relations = (
        json.loads((home / "out" / f"{name}.json").read_text()) for name in ("facts", "relations")
    )
    until = {fact["id"]: fact["held_until"] for fact in facts}
    exported = {row["value"]: until[row["fact"]] for row in relations}
    assert exported == {"Ines": "2026-06-01 00:00:00", "Ravi": None}


def test_a_claim_is_asked_about_once_and_facts_follow_each_decision(handed_over, server):
    (change,) = of_kind(night(handed_over, server, FACT_STAGES, apply="none"), "rewrite")
    (fact,) = consolidation.about(handed_over, "Ravi").facts
    assert (fact.text, fact.replacement, fact.until) == (OLD, NEW, None)
    assert consolidation.about(handed_over, "Ines").relations == []
    assert {a.model for a in server.requests if kind(a) == "facts"} == {"claude-haiku-5-5"}
    consolidation.apply(handed_over, [change.id])
    assert consolidation.about(handed_over, "Ravi").relations[0].value == "Ravi"
    server.requests.clear()
    write_note(handed_over, "tea", "Ravi drinks green tea.")
    assert consolidation.about(handed_over, "green tea").facts[0].status == "unchecked"
    night(handed_over, server, Focus(("check", "wiki")))
    assert asked_for_facts(server) == ["Ravi drinks green tea."]
    consolidation.undo(handed_over, [change.id])
    found = consolidation.about(handed_over, "Ines", date(2026, 7, 1))
    assert (texts(found.facts), found.history) == ([OLD], [])


def test_the_estimate_counts_the_question_until_it_is_answered(handed_over, server):
    assert night(handed_over, server, Focus(("wiki",))).usage.calls == 0  # Nothing is checked.
    night(handed_over, server, Focus(("ingest", "learn", "check")))
    server.requests.clear()
    dry = Focus(dry_run=True)
    assert (night(handed_over, server, dry).estimate.calls, server.requests) == (1, [])
    night(handed_over, server)
    assert night(handed_over, server, dry).estimate.calls == 0
    assert night(handed_over, server, FACT_STAGES).usage.calls == 0


@pytest.mark.parametrize("is_clash", [True, False])
def test_a_pair_is_checked_once_and_flagged_only_by_that_check_even_with_no_wiki(
    scope, server, is_clash
):
    write_note(scope, "teams", OLD)
    write_note(scope, "invoices", NEW, written="2026-04-01T09:00:00Z")
    night(scope, server, Focus(("check",)))
    if is_clash:
        server.reply.findings = [finding("Ines", "", verdict="clash", other_note="n2")]
    server.requests.clear()
    report = night(scope, server, Focus(("wiki",)), apply="none", render_wiki=False)
    assert list(map(kind, server.requests)) == ["facts", "check"]
    assert [c.notes for c in report.changes] == [("teams.md", "invoices.md")] * is_clash
    assert {fact.status for fact in consolidation.about(scope, "billing").facts} == {"unverified"}
    again = night(scope, server, Focus(("wiki",)), render_wiki=False)
    assert again.usage.calls == 0


def test_facts_are_forgotten_with_their_claims(handed_over, server):
    night(handed_over, server, FACT_STAGES)
    with open_store(handed_over) as db:
        before = len(answers.triples(db))
    consolidation.forget(handed_over, consolidation.plan_forgetting(handed_over, text="Ravi"))
    assert consolidation.about(handed_over, "Ravi").sections() == {}
    assert "Ravi" not in str(consolidation.about(handed_over, "billing"))
    assert len(consolidation.about(handed_over, "fees.py").facts) == 1
    with open_store(handed_over) as db:
        assert (before, len(answers.triples(db))) == (3, 1)


def test_offline_a_moved_file_has_its_history_under_both_names(project):
    key = "sk-ant-api03-" + "a1B2" * 12
    write_note(project, "keys", f"The key for `fees.py` is {key} here.")
    consolidation.run(project.with_options(apply="all"))
    new, old = (consolidation.about(project, f"src/{p}/fees.py") for p in ("payments", "billing"))
    assert texts(new.facts) == ["Late fees are computed in `src/payments/fees.py`."]
    assert texts(new.history) == texts(old.history) != []
    assert old.facts == []
    by_name = consolidation.about(project, "fees.py")
    assert len(by_name.facts) == 2 and key not in str(by_name)
    assert consolidation.about(project, "user").facts == []  # Not `ro_user`.


def test_an_unusable_answer_about_facts_fails_no_night_and_is_asked_again(handed_over, server):
    sound = server.reply
    server.reply = lambda asked: {"findings": []} if kind(asked) == "facts" else sound(asked)
    report = night(handed_over, server, FACT_STAGES)
    assert report.problems and not report.unfinished
    server.reply = sound
    write_note(handed_over, "tea", "Ravi drinks green tea.")
    night(handed_over, server, FACT_STAGES)
    assert consolidation.about(handed_over, "billing service").relations
