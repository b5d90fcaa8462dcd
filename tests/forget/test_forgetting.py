"""Forgetting is final, reaches every copy, and takes nothing else."""

import io
import json
import shutil
import sys

import pytest

import consolidation
from consolidation import Recorder, Scope
from consolidation.scope import database_in, prefect_home
from consolidation.store import database
from consolidation.store.database import open_store
from consolidation.transcripts.erasure import TextFilter
from tests.support.files import assistant, snapshot, user, write_note, write_session
from tests.support.project import about, configure
from tests.support.transcripts import save

NAME = "Zorina Quill"
RULE = "From now on, always run the quokka linter before you commit."


@pytest.fixture(autouse=True)
def uncompressed(monkeypatch):
    """Compression would hide even live text from a search of the bytes."""
    monkeypatch.setitem(database.SETTINGS, "force_compression", "uncompressed")


def holding(scope, word):
    """The files of ours, or of the memory, whose name or bytes hold the word."""
    files = snapshot(scope.memory) | snapshot(scope.home)
    return [p for p, data in files.items() if word.encode() in (p.encode() + (data or b"")).lower()]


def forget(scope, **what):
    plan = consolidation.plan_forgetting(scope, **what)
    consolidation.forget(scope, plan)
    return plan


def spread_the_name(project):
    """Put a name in notes, a file name, pages, events, a recording, answers and a backup."""
    write_note(project, "oncall", f"{NAME} is on call in March. Pages go to the ops channel.")
    write_note(project, "zorina-quill", "She prefers email. Her desk is by the window.")
    write_note(project, "visa", f"The visa of {NAME.upper()} ends in May.")
    (project.memory / "team.md").write_text(f"# {NAME}\n\n- Ask Zorina\n  Quill first.\n- Tea.\n")
    said = user(f"Ask {NAME} about the pager."), assistant(f"I will ask {NAME}.")
    write_session(project, "wednesday", *said, start="2026-03-12T09:00:00Z")
    Recorder(project, "chat").record([{"role": "user", "content": f"Call {NAME} today."}])
    consolidation.run(project.with_options(apply="all"))
    consolidation.search_memory(project, NAME)
    with open_store(project) as db:
        db.execute("INSERT INTO model_answers VALUES ('k', 'zorina, reworded', '', now())")
        database.copy_store(db, project.state / "backup-001.duckdb")


@pytest.fixture
def known(project, tmp_path_factory):
    """The project with the name in it. It is built once, and put back for each test."""
    live, kept = (tmp_path_factory.getbasetemp() / name for name in ("known", "known-kept"))
    scope = Scope(live / "memory", (live / "transcripts",), project.options, home=live / "state")
    shutil.rmtree(live, ignore_errors=True)
    if kept.exists():
        shutil.copytree(kept, live)
    else:
        shutil.copytree(project.memory, scope.memory)
        shutil.copytree(project.transcripts[0], scope.transcripts[0])
        spread_the_name(scope)
        shutil.copytree(live, kept)
    return scope


def test_a_text_goes_from_every_byte_and_a_copied_transcript_does_not_bring_it_back(known):
    assert len(holding(known, "zorina")) > 8
    transcript = known.transcripts[0] / "wednesday.jsonl"
    plan = forget(known, text=NAME)
    assert holding(known, "zorina") == []
    assert plan.remaining == (transcript,)
    shutil.copy(transcript, transcript.with_name("copy.jsonl"))
    assert consolidation.ingest(known).events == 0
    write_session(known, "later", user("Has zorina  quill replied?"), start="2026-04-01T09:00:00Z")
    Recorder(known, "chat").record([{"role": "user", "content": f"Where is {NAME}?"}])
    assert consolidation.run(known.with_options(apply="all")).pending == 0
    assert holding(known, "zorina") == []
    assert consolidation.search_memory(known, "pager")[0].text == "Ask [forgotten] about the pager."
    assert consolidation.search_memory(known, "replied")[0].text == "Has [forgotten] replied?"


def test_only_the_matching_claims_go(known):
    page = known.memory / "wiki" / "index.md"
    page.write_text(page.read_text() + f"\nMine.\n\nLunch with {NAME}.\n")
    forget(known, text=NAME)
    assert holding(known, "zorina") == []
    assert "Mine." in page.read_text()
    assert {note.path: note.text for note in consolidation.notes(known)} == {
        "fees.md": "Late fees are computed in `src/payments/fees.py`. They round down.",
        "staging.md": "Staging Postgres listens on port 6543. Connect as `ro_user`.",
        "reviews.md": "Pull requests need two approvals.",
        "oncall.md": "Pages go to the ops channel.",
        "forgotten.md": "She prefers email. Her desk is by the window.",
        "team.md": "- Tea.",
    }
    index = (known.memory / "MEMORY.md").read_text()
    assert "(forgotten.md) — She prefers email." in index
    assert "visa" not in index


def test_a_change_that_held_it_cannot_be_undone_and_others_still_can(known):
    changes = consolidation.list_changes(known)
    forget(known, text="5432")
    refused = consolidation.undo(known, [about(changes, "staging.md").id])
    assert "forgotten" in refused.failed[0].remark
    assert holding(known, "port 5432") == []
    assert consolidation.undo(known, [about(changes, "fees.md").id]).done
    assert "src/billing/" in (known.memory / "MEMORY.md").read_text()


def test_a_forgotten_session_takes_what_came_from_it_alone_and_stays_gone(project):
    """https://github.com/openai/codex/issues/30299"""
    transcript = write_session(project, "rule-session", user(RULE), start="2026-03-12T09:00:00Z")
    project = project.with_options(apply="all")
    consolidation.run(project)
    assert len(consolidation.notes(project)) == 4
    assert forget(project, session="rule-").remaining == (transcript,)
    forget(project, session="tuesday")
    transcript.with_name("copy.jsonl").write_text(transcript.read_text())
    assert consolidation.run(project).events == 0
    assert holding(project, "quokka") == holding(project, "now listens") == []
    assert [note.path for note in consolidation.notes(project)] == [
        "fees.md",
        "reviews.md",
        "staging.md",
    ]
    assert "6543" in (project.memory / "staging.md").read_text()


def test_a_note_goes_with_its_earlier_versions(known):
    forget(known, note="staging.md")
    assert holding(known, "ro_user") == holding(known, "postgres listens") == []
    assert "staging.md" not in (known.memory / "MEMORY.md").read_text()
    assert (known.memory / "fees.md").exists()


def test_a_whole_scope_goes_but_for_the_user_s_instructions(known):
    (known.memory / "CLAUDE.md").write_text("Use tabs.\n")
    write_session(known, "unread", user("An ocelot was never ingested."))
    plan = forget(known, everything=True)
    assert snapshot(known.memory) == {"CLAUDE.md": b"Use tabs.\n"}
    assert {known.memory / "CLAUDE.md", *known.transcripts[0].iterdir()} == set(plan.remaining)
    assert consolidation.run(known).events == 0
    assert holding(known, "zorina") == holding(known, "ocelot") == holding(known, "fees.py") == []
    write_session(known, "new", user("A fresh start."), start="2026-05-01T09:00:00Z")
    assert consolidation.run(known).events == 1


def test_the_command_shows_what_will_go_and_asks_first(project, dream, home, monkeypatch):
    configure(project, home)
    dream("ingest")
    before = snapshot(project.memory)
    for answer in ("", "n\n"):
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        done = dream("forget", "--text", "port 5432")
        assert (done.status, snapshot(project.memory)) == (1, before)
    assert "- Staging Postgres listens on port 5432." in done.out
    assert dream("forget", "--text", "5432", "--json").json["forgotten"] is False
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    done = dream("forget", "--text", "5432")
    assert "tuesday.jsonl" in done.out
    assert "5432" not in json.dumps(dream("notes", "--json").json)


@pytest.mark.parametrize("words", ["", "--text - ", "--session none", "--text a --all", "--note x"])
def test_an_unclear_request_forgets_nothing(project, dream, words):
    before = snapshot(project.memory)
    assert dream("forget", "--memory", project.memory, "--yes", *words.split()).status == 2
    assert snapshot(project.memory) == before


@pytest.mark.parametrize(
    ("forgotten", "text", "left"),
    [
        ("Ann", "planning with ANN's team", "planning with #'s team"),
        ("5432", "54321 or :5432.", "54321 or :#."),
        ("Jo Doe", "jo-doe.md, JO_DOE, Jo\n **Doe**", "#.md, #, #**"),
        ("café", "Cafe\u0301!", "#!"),
        ("quill", 'getQuillId("a\\nquill")', 'get#Id("a\\n#")'),
        ("田中", "担当は田中さん", "担当は#さん"),
        ("forgotten", "[forgotten]", "[forgotten]"),
        ("José Ruiz", r'{"a": "Jos\u00e9\nRuiz", "b": "Jos\\u00E9 Ruiz"}', '{"a": "#", "b": "#"}'),
        ("José Ruiz", "?q=to%20Jos%C3%A9+Ruiz&r=Jos%25C3%25A9%2520Ruiz", "?q=to%20#&r=#"),
        ("Jo O'Neil", "&lt;Jo&nbsp;O&#39;Neil&gt;", "&lt;#&gt;"),
        ("José", r"Jos\303\251.md, Jos=C3=A9, JosÃ©, Jos\xe9", "#.md, #, #, #"),
        ("Jo Doe", "fix/JoDoe, jo.doe@x.org, Jo. Doe, JoDoes", "fix/#, #@x.org, Jo. Doe, JoDoes"),
    ],
)
def test_a_text_is_found_in_any_spelling_but_not_inside_a_word(forgotten, text, left):
    assert TextFilter.of([forgotten])(text, "#") == left


def test_retention_drops_old_events_and_keeps_cited_quotes(project):
    write_session(project, "old", user("An ocelot crossed the yard."))
    project = project.with_options(retention_days=30)
    consolidation.run(project)
    assert holding(project, "ocelot")
    write_session(project, "new", user("Good morning."), start="2026-06-01T09:00:00Z")
    consolidation.run(project)
    assert holding(project, "ocelot") == []
    assert consolidation.search_memory(project, "6543", layer="transcripts") == []
    change = about(consolidation.inbox(project), "staging.md")
    assert "6543" in change.evidence[0].quote
    assert consolidation.apply(project, [change.id]).done
    (project.transcripts[0] / "old.jsonl").touch()
    assert consolidation.run(project).events == 0


def test_a_text_that_is_nowhere_is_not_reported_as_erased(project, dream, home):
    configure(project, home)
    said = dream("forget", "--text", "Stagign Postgres", "--yes").out
    assert "Nothing was erased" in said
    assert "Forgotten" not in said


def test_a_branch_a_folder_and_a_session_named_after_it_go_from_the_store(project):
    folder = project.transcripts[0] / "-home-zorina-quill"
    folder.mkdir()
    write_session(project, "a", user("Fix the css."), branch="fix/ZorinaQuill")
    write_session(project, "b", user("Fix the footer.")).rename(folder / "b.jsonl")
    write_session(project, "zorina_quill", user("Fix the header."))
    consolidation.ingest(project)
    plan = forget(project, text=NAME)
    assert holding(project, "zorina") == []
    assert folder in plan.remaining
    assert consolidation.search_memory(project, "header")[0].text == "Fix the header."
    (folder / "broken.jsonl").write_text("{no\n")
    write_session(project, "zorina_quill", user("Fix the header."), user("Fix the menu."))
    write_session(project, "c", user("Fix the logo.")).rename(folder / "c.jsonl")
    consolidation.run(project)
    assert holding(project, "zorina") == []
    header, menu, logo = (
        consolidation.search_memory(project, word)[0] for word in ("header", "menu", "logo")
    )
    assert (menu.session, logo.text) == (header.session, "Fix the logo.")
    read = []
    tally = consolidation.ingest(project, lambda label, done, files: read.append(files))
    assert (tally.events, set(read)) == (0, {1})
    assert [problem.path.endswith("broken.jsonl") for problem in tally.problems] == [True]


def test_each_copy_that_is_not_erased_is_named(scope, tmp_path):
    name, memory, scope = "Renée 田中", scope.memory, scope.with_options(meaning=False)
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared" / "team.md").write_text(f"{name} owns billing.")
    (memory / "linked").symlink_to(tmp_path / "shared")
    (memory / "loop").symlink_to(tmp_path)
    copies = {
        ".trash.md": f"Ask {name}.".encode(),
        "chinese.md": f"Ask {name}.".encode("gb18030"),
        "cache.bin": b"HEAD1\0\0" + name.encode("utf-16-le"),
        "state.json": json.dumps(name).encode(),
        "renée-田中.png": b"",
    }
    for file, data in (copies | {".other.md": b"Tea.", "note.md": name.encode("utf-16")}).items():
        (memory / file).write_bytes(data)
    (memory / "alias.md").symlink_to("note.md")
    (tmp_path / "twin.md").hardlink_to(memory / "note.md")
    plan = forget(scope, text=name)
    assert set(plan.remaining) == {memory / file for file in (*copies, "linked/team.md")}
    assert "note.md has a hard link" in plan.warnings[0]
    assert not (memory / "note.md").exists()


def test_a_note_saved_in_windows_1252_is_named_and_left_alone(scope):
    file = save(scope.memory / "a.md", data := "Renée is away. Tea.\n".encode("cp1252"))
    assert (forget(scope, text="Renée").remaining, file.read_bytes()) == ((file,), data)


@pytest.mark.parametrize("what", [{"note": "health.md"}, {"text": NAME}])
def test_a_page_that_a_person_edited_loses_what_it_repeats_of_it(project, what):
    write_note(project, "health", f"Reviews wait: {NAME} takes [zolpidem](fees.md) for insomnia.")
    write_note(project, "review-days", "Reviews are done on Mondays.")
    consolidation.run(project.with_options(apply="all"))
    assert any(path.startswith("wiki/") for path in holding(project, "zolpidem"))
    page = project.memory / "wiki" / "reviews.md"
    page.write_text(f"{page.read_text()}\nMine.\n")
    forget(project, **what)
    assert [holding(project, word) for word in ("zolpidem", "insomnia")] == [[], []]
    assert not any(b"health" in (data or b"") for data in snapshot(project.memory).values())
    assert "two approvals" in page.read_text() and "Mine." in page.read_text()


@pytest.mark.parametrize("what", [{"note": "health.md"}, {"text": NAME}])
def test_pages_and_the_list_lose_it_even_if_nothing_is_rendered(project, monkeypatch, what):
    write_note(project, "health", f"Reviews wait: {NAME} takes [zolpidem](fees.md) for insomnia.")
    write_note(project, "review-days", "Reviews are done on Mondays.")
    consolidation.run(project.with_options(apply="all"))
    assert any(path.startswith("wiki/") for path in holding(project, "zolpidem"))
    monkeypatch.setattr("consolidation.api.forgetting.erasure.propose_pages", lambda *given: [])
    forget(project, **what)
    assert [holding(project, word) for word in ("zolpidem", "insomnia")] == [[], []]
    assert not any(b"health" in (data or b"") for data in snapshot(project.memory).values())
    assert consolidation.run(project.with_options(apply="all")).pending == 0
    assert "two approvals" in "".join(f.read_text() for f in project.memory.glob("wiki/*"))


def interrupt_at_the_notes(scope, plan):
    (scope.memory / "health.md").write_text("The owner takes zolpidem at night. Since May.\n")
    consolidation.forget(scope, plan)


def interrupt_at_the_events(scope, plan):
    consolidation.forget(scope, plan, lambda label, done, total: sys.exit())


def interrupt_at_the_end(scope, plan):
    damaged = save(database_in(prefect_home()), b"not a database" * 100)
    try:
        consolidation.forget(scope, plan)
    finally:
        damaged.unlink()


@pytest.mark.parametrize(
    ("interrupt", "then"),
    [
        (interrupt_at_the_events, "reviews.md"),
        (interrupt_at_the_events, "health.md"),
        (interrupt_at_the_end, "health.md"),
    ],
)
def test_the_next_forget_finishes_one_that_was_interrupted(project, interrupt, then):
    write_note(project, "health", "The owner takes zolpidem at night.")
    write_session(project, "said", user("The owner takes zolpidem at night."))
    consolidation.run(project.with_options(apply="all"))
    with pytest.raises((SystemExit, consolidation.DreamError)):
        interrupt(project, consolidation.plan_forgetting(project, note="health.md"))
    assert "interrupted" in consolidation.status(project).problems[0].message
    forget(project, note=then)
    assert holding(project, "zolpidem") == consolidation.status(project).problems == []


def test_a_night_finishes_a_forgetting_before_it_stores_a_branch_named_after_it(project):
    write_note(project, "health", f"{NAME} is away in May.")
    with pytest.raises(consolidation.DreamError):
        interrupt_at_the_notes(project, consolidation.plan_forgetting(project, text=NAME))
    write_session(project, "later", user("Fix the css."), branch="fix/zorina-quill")
    consolidation.run(project)
    assert holding(project, "zorina") == []
