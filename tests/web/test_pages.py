"""What each page shows, and what the forms do without a script."""

import re
from datetime import UTC, datetime

import pytest

from consolidation.api import night, review
from consolidation.api.views import cards
from consolidation.api.views.cards import in_context
from consolidation.changes import edits, proposals
from consolidation.changes.model import Draft, Kind, Status
from consolidation.focus import Focus
from consolidation.memory import load_memory
from consolidation.store import runs
from consolidation.store.database import database_path, open_store
from consolidation.store.runs import add_usage
from consolidation.tally import Usage
from tests.support.files import snapshot, write_note
from tests.support.looking_model import LookingModel, Step, grep
from tests.support.model_server import ModelServer
from tests.support.repository import Repo, with_projects
from tests.support.scripted_model import night as model_night


def propose_notes(scope, numbers, kind=Kind.ADD):
    drafts = [
        Draft(kind=kind, slot=f"s{n}", reason="New.", edits=(edits.create(f"{n}.md", "A fact.\n"),))
        for n in numbers
    ]
    return proposals.propose(scope, "night-1", "offline", drafts)


def shown(page):
    return re.findall(r'id="change-(\w+)"', page.text)


def test_every_empty_page_says_what_will_fill_it(client):
    for view in ("inbox", "history", "notes", "wiki", "list", "nights", "search", "session?id=x"):
        page = client.get(view)
        assert page.status_code == 200
        assert 'class="empty"' in page.text, view


def test_the_inbox_comes_in_pages_with_the_riskiest_first(client, scope):
    added = propose_notes(scope, range(30))
    (merge,) = propose_notes(scope, [30], Kind.MERGE)
    first, second = client.get("inbox"), client.get("inbox?page=2")
    assert len(shown(first)) == cards.PAGE_SIZE
    assert shown(first) + shown(second) == [change.id for change in (merge, *added)]
    assert shown(client.get("inbox?page=99")) == shown(second)
    assert shown(client.get("inbox?kind=merge")) == [merge.id]


def test_accept_all_leaves_what_arrived_after_the_page_was_shown(client, scope):
    propose_notes(scope, range(2))
    (through,) = re.findall(r'name="through" value="(\d+)"', client.get("inbox").text)
    (late,) = propose_notes(scope, [2])
    assert shown(client.post("accept-all", data={"through": through})) == [late.id]
    assert sorted(snapshot(scope.memory)) == ["0.md", "1.md"]
    client.post("undo-run", data={"run": "night-1"})
    assert snapshot(scope.memory) == {}


def test_a_change_decided_elsewhere_is_not_decided_again(client, scope, pending):
    review.apply(scope, [pending.port.id])
    page = client.post("decide", data={"verb": "reject", "ids": pending.port.id})
    assert "It is applied. Undo it instead." in page.text
    assert review.find(scope, [pending.port.id])[0].status is Status.APPLIED


def test_a_rejected_change_is_not_reopened_beside_a_newer_one(client, scope, pending):
    review.reject(scope, [pending.owner.id])
    again = Draft(kind=Kind.FLAG, slot=pending.owner.slot, reason="Doubted anew.")
    newer = proposals.record(scope, "night-2", "offline", again)
    page = client.post("decide", data={"verb": "reopen", "ids": pending.owner.id})
    assert f"Replaced by {newer.id}" in page.text
    assert pending.owner.id not in shown(page)


def test_a_merge_shows_the_text_that_survives(client, scope):
    write_note(scope, "one", "Never edit a merged migration; add another.")
    write_note(scope, "two", "Never edit a merged migration.")
    memory = load_memory(scope)
    one = memory.by_id["one.md"]
    required = edits.replace_span(memory.documents["one.md"], one.start, one.end, one.text)
    changed = (required, edits.delete(memory.documents["two.md"]))
    merge = Draft(kind=Kind.MERGE, slot="m", reason="The same.", edits=changed)
    proposals.propose(scope, "night-1", "offline", [merge])
    assert re.search(r"stays as it is\)</div>\s*<div>.*add another", client.get("inbox").text)


def test_a_long_diff_says_that_it_is_cut_and_is_whole_on_its_own_page(client, scope):
    created = edits.create("long.md", "".join(f"Line {n}.\n" for n in range(100)))
    draft = Draft(kind=Kind.ADD, slot="long", reason="New.", edits=(created,))
    (change,) = proposals.propose(scope, "night-1", "offline", [draft])
    assert "Show the whole diff" in client.get("inbox").text
    assert client.get("change", params={"id": change.id}).text.count("<ins>") == 100


def test_emptying_a_doubted_claim_withdraws_it(client, scope, pending):
    client.post("amend", data={"change": pending.owner.id, "text": ""})
    assert not (scope.memory / "owner.md").exists()


def test_quotes_that_follow_closely_are_shown_as_one_conversation(scope, pending):
    (scenes,) = in_context(scope, [pending.port.evidence + pending.day.evidence])
    (scene,) = scenes
    assert [turn.quoted for turn in scene.turns] == [False, True, True]


def test_a_quote_outlives_its_conversation(client, scope, pending):
    address = f"session?id=talk&at=1&change={pending.port.id}"
    assert "Careful, <mark>staging moved to port 6543</mark>, so" in client.get(address).text
    with open_store(scope) as db:
        db.execute("DELETE FROM events")
    page = client.get("change", params={"id": pending.port.id}).text
    assert "<mark>staging moved to port 6543</mark>" in page
    assert "no longer stored" in page


def test_a_card_gives_the_file_line_and_commit_of_a_quote_from_the_checkout(
    client, scope, tmp_path, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    write_note(scope, "schema", "The schema's current version: V7.")
    repo, schema = Repo(tmp_path / "project"), "// The schema.\n\nconst SCHEMA_VERSION = {};\n"
    repo.commit({"db/schema.ts": schema.format(7)})
    commit = repo.commit({"db/schema.ts": schema.format(9)})
    new = "The schema's current version: V9."
    model = LookingModel(Step("V7", [grep("schema_version")], ["SCHEMA_VERSION = 9"], new))
    with ModelServer(model) as server:
        model_night(with_projects(scope, repo.folder), server, Focus(("check",)), apply="none")
    page = client.get("inbox").text
    assert f"db/schema.ts:3 at commit {commit[:7]}" in page
    assert "<mark>const SCHEMA_VERSION = 9;</mark>" in page


def test_a_note_shows_the_evidence_of_its_accepted_rewrite(client, scope, pending):
    review.apply(scope, [pending.port.id])
    note = client.get("note?id=port.md").text.partition("Changes to this file")[0]
    assert "<mark>staging moved to port 6543</mark>" in note
    assert "No session has confirmed" not in note


def test_search_shows_pages_and_notes_as_plain_text(client, scope):
    write_note(scope, "cache", "**Never** clear the `redis` cache in __init__.py, see [why](x.md).")
    write_note(scope, "cache-size", "It holds 9 GB.")
    night.run(scope.with_options(apply="safe"), Focus(stages=("wiki",)))
    for layer in ("wiki", "notes"):
        page = client.get("search", params={"q": "clear", "layer": layer}).text
        found = re.sub("</?mark>", "", " ".join(re.findall(r'<p dir="auto">(.*)</p>', page)))
        assert "Never clear the redis cache in __init__.py, see why" in found
        assert not re.search(r"[#*`]|\]\(", found)


def test_notes_are_filtered_by_verdict_and_lead_to_their_evidence(client, pending):
    disputed = client.get("notes?verdict=disputed").text
    assert "owner.md" in disputed
    assert "port.md" not in disputed
    assert "<mark>Billing may have a new owner.</mark>" in client.get("note?id=owner.md").text


def test_a_secret_in_a_note_is_masked_and_survives_an_edit(client, scope):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    file = write_note(scope, "deploy", f"The token is {secret} for now.")
    for view in ("notes", "note?id=deploy.md", "list", "search?q=token"):
        assert secret not in client.get(view).text
    (was,) = re.findall(r'name="was" value="([^"]+)"', client.get("notes").text)[:1]
    form = {"note": "deploy.md", "was": was, "text": was.replace("for now", "until May")}
    client.post("edit-note", data=form)
    assert file.read_text().endswith(f"The token is {secret} until May.\n")


def test_the_list_is_shown_against_its_budget(client, scope):
    for number in range(80):
        write_note(scope, f"note-{number}", f"Fact {number} takes {'many words ' * 8}to say.")
    assert re.search(r"of 2,000 tokens\s.*over the budget", client.get("list").text)


def test_the_chart_has_each_nights_changes_stale_notes_and_cost(client, scope):
    with open_store(scope) as db:
        for day, changes in ((1, 3), (2, 6)):
            started = datetime(2026, 3, day, 12, tzinfo=UTC)
            runs.save(db, runs.Run(f"r{day}", started, "claude", changes=changes, doubted=day))
        add_usage(db, "r2", "some-model", Usage(calls=1, cost=0.25))
    bars = re.findall(r'height="([\d.]+)" rx.*?: (.*?)</title>', client.get("nights").text)
    assert [value for _, value in bars] == ["3", "6", "1", "2", "$0.00", "$0.25"]
    assert float(bars[1][0]) == 2 * float(bars[0][0])


def test_search_marks_the_words_and_leads_to_the_conversation(client, pending):
    page = client.get("search", params={"q": "6543", "layer": "transcripts"}).text
    assert "<mark>6543</mark>" in page
    assert "session?id=talk&amp;at=1#at" in page


@pytest.mark.parametrize("broken", [False, True])
def test_a_bad_address_or_store_gets_a_message(client, scope, broken):
    views = ["change?id=nope", "note?id=../x", "wiki?path=x", "inbox?page=x", "../other/inbox"]
    if broken:
        scope.make_state()
        database_path(scope).write_text("not a database" * 1000)
        views = ["inbox"]
    for view in views:
        page = client.get(view)
        assert page.status_code in ((503,) if broken else (400, 404)), view
        assert ("dream doctor" if broken else "Go to the inbox") in page.text
