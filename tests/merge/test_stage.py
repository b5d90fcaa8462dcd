"""What a merge does to a memory folder, and what the stage remembers."""

import shutil
from pathlib import Path

import pytest

from consolidation.changes import log, proposals, writer
from consolidation.changes.model import Draft, Kind, Status
from consolidation.store import runs
from consolidation.store.database import open_store
from tests.support.files import snapshot, write_note
from tests.support.merging import Scripted, merge_stage

SHORT = "Run `make lint` before pushing."
LONG = "Before you push, run `make lint`. CI rejects unformatted code."


@pytest.fixture
def twins(scope):
    write_note(scope, "lint", SHORT)
    write_note(scope, "pushing", LONG)
    return scope


def text(scope, name):
    return (scope.memory / name).read_text(encoding="utf-8")


def edit(scope, name, old, new):
    (scope.memory / name).write_text(text(scope, name).replace(old, new), encoding="utf-8")


def test_links_index_lines_and_front_matter_follow_and_undo_is_exact(twins):
    edit(twins, "lint.md", "metadata:\n", "owner: ines\nmetadata:\n  area: ci\n")
    write_note(twins, "onboarding", "Read the handbook. See [[lint|this]] and [it](lint.md#top).")
    before = snapshot(twins.memory)
    (change,) = merge_stage(twins)
    applied = writer.apply(twins, change)
    assert not (twins.memory / "lint.md").exists()
    assert "(lint.md" not in text(twins, "MEMORY.md")
    assert text(twins, "MEMORY.md").count("(pushing.md)") == 1
    assert "[[pushing|this]] and [it](pushing.md#top)" in text(twins, "onboarding.md")
    assert "metadata:\n  area: ci\n" in text(twins, "pushing.md")
    assert text(twins, "pushing.md").endswith(f"owner: ines\n---\n\n{LONG}\n")
    assert writer.undo(twins, applied).status is Status.UNDONE
    assert snapshot(twins.memory) == before
    assert merge_stage(twins) == []


def test_a_survivor_without_an_index_line_takes_over_the_other(twins):
    (twins.memory / "MEMORY.md").write_text("- [Lint](lint.md) — lint before pushing\n", "utf-8")
    writer.apply(twins, *merge_stage(twins))
    assert text(twins, "MEMORY.md") == "- [Lint](pushing.md) — lint before pushing\n"


def test_a_detail_that_only_an_index_line_holds_is_kept(twins):
    edit(twins, "MEMORY.md", f"— {SHORT}", "— needs Node 22")
    writer.apply(twins, *merge_stage(twins))
    assert "Node 22" in text(twins, "pushing.md")


def test_a_pinned_note_is_the_survivor(twins):
    edit(twins, "lint.md", "metadata:\n", "metadata:\n  pinned: true\n")
    writer.apply(twins, *merge_stage(twins))
    assert text(twins, "lint.md").endswith(f"{LONG}\n")


def test_apply_and_undo_depend_on_the_survivor(twins):
    (change,) = merge_stage(twins)
    edit(twins, "pushing.md", "rejects", "fixes")
    assert writer.apply(twins, change).status is Status.CONFLICT
    applied = writer.apply(twins, *merge_stage(twins))
    edit(twins, "pushing.md", "fixes", "ignores")
    assert writer.undo(twins, applied).status is Status.APPLIED


def test_two_merges_apply_in_either_order(twins):
    write_note(twins, "cents", "Prices are integer cents.")
    write_note(twins, "money", "Prices are integer cents. Floats lose pennies.")
    before = snapshot(twins.memory)
    applied = [writer.apply(twins, change) for change in reversed(merge_stage(twins))]
    assert [change.status for change in applied] == [Status.APPLIED] * 2
    for change in reversed(applied):
        writer.undo(twins, change)
    assert snapshot(twins.memory) == before


def test_a_doubt_withdraws_a_pending_merge_until_it_is_settled(twins):
    (change,) = merge_stage(twins)
    doubt = Draft(kind=Kind.FLAG, slot="doubt", reason="Doubted.", notes=("lint.md",))
    flag = proposals.record(twins, "run", "offline", doubt)
    assert merge_stage(twins) == []
    with open_store(twins) as db:
        assert log.get(db, change.id).status is Status.SUPERSEDED
        log.update(db, flag, status=Status.REJECTED)
    assert len(merge_stage(twins)) == 1


def test_an_unanswered_pair_is_asked_again_and_a_decided_one_only_after_an_edit(twins):
    silent, apart = Scripted(lambda pair: None), Scripted(lambda pair: "")
    for engine in (silent, silent, apart, apart):
        merge_stage(twins, engine)
    assert (len(silent.asked), len(apart.asked)) == (2, 1)
    edit(twins, "pushing.md", "rejects", "refuses")
    merge_stage(twins, apart)
    assert len(apart.asked) == 2


def test_a_lossy_wording_changes_nothing_and_is_recorded(twins):
    assert merge_stage(twins, Scripted(lambda pair: SHORT)) == []
    with open_store(twins) as db:
        assert [refusal["path"] for refusal in runs.refusals(db, "run")] == ["lint.md"]


def test_only_the_items_of_one_list_are_duplicates(scope):
    item = "- Deploys need two approvals.\n"
    elsewhere = f"\n## Mobile\n{item}\nOn call:\n{item}\n## 2026-03-01\n{item}{item}"
    (scope.memory / "notes.md").write_text(f"## Web\n{item}- Use pnpm.\n{item}{elsewhere}")
    (scope.memory / "2026-03-02.md").write_text(item * 2)
    (scope.memory / "CLAUDE.md").write_text(item * 2)
    before = snapshot(scope.memory)
    applied = writer.apply(scope, *merge_stage(scope))
    assert text(scope, "notes.md").count(item) == 5
    assert text(scope, "notes.md").endswith(elsewhere)
    writer.undo(scope, applied)
    assert snapshot(scope.memory) == before


@pytest.mark.parametrize(
    ("lead_in", "items"),
    [
        ("## Firmware", ["Switch off the mains.", "Flash the image.", "Switch off the mains."]),
        ("## Reset", ["Open the menu.", "Press the knob.", "Press the knob.", "Close the lid."]),
        ("## Cache", ["Restart nginx.", "Flush caches.", "Restart nginx."]),
        ("## Ofen", ["Strom ausschalten.", "Kabel anschließen.", "Strom ausschalten."]),
        ("In this order:", ["The lamp is green.", "The lamp is red.", "The lamp is green."]),
    ],
)
def test_a_step_that_a_sequence_repeats_is_no_duplicate(scope, lead_in, items):
    listed = "".join(f"- {item}\n" for item in items)
    (scope.memory / "notes.md").write_text(f"{lead_in}\n\n{listed}", "utf-8")
    assert merge_stage(scope, Scripted(lambda pair: pair.first.text)) == []


def test_a_merged_procedure_keeps_its_repeated_step(scope):
    once = "- Switch off the mains.\n- Flash the image."
    write_note(scope, "flash", once)
    write_note(scope, "flashing", f"{once}\n- Switch off the mains.")
    engine = Scripted(lambda pair: once)
    assert (merge_stage(scope, engine), len(engine.asked)) == ([], 1)


def test_many_copies_are_one_small_change_and_cost_few_questions(scope):
    lines = "- Run the linter before every commit.\n- Prices are integer cents.\n"
    (scope.memory / "notes.md").write_text(lines * 150)
    for number in range(32):
        write_note(scope, f"copy{number}", SHORT)
    engine = Scripted(lambda pair: SHORT if pair.first.is_file else "")
    changes = merge_stage(scope, engine)
    assert len(engine.asked) < 3 * 32
    assert sorted(len(change.notes) for change in changes) == [1, 1, 32]
    writer.apply(scope, next(change for change in changes if len(change.edits) == 1))
    assert len(text(scope, "notes.md").splitlines()) == 151


def test_every_form_of_link_follows_a_merge(scope):
    (scope.memory / "ci").mkdir()
    (scope.memory / "ci/lint.md").write_text(SHORT)
    (scope.memory / "ci/pushing.md").write_text(LONG)
    forms = (
        "[[@]], [[@|alias]], [[@#Why]], ![[ci/@.md#^a|b]], `[[@]]`, [@.md](ci/@.md#top).\n\n"
        f"See @.md, `ci/@.md`, **memory/ci/@.md** and {scope.memory}/ci/@.md.\n\n"
        '| a |\n|---|\n| [[@\\|b]] |\n\n[ref]: ./ci/@.md\n\n<a href="ci/@.md">it</a>\n\n'
        "```\ncat ci/@.md\n```\n"
    )
    others = "Not docs/lint.md, eslint.md, lint.md.bak, lint or https://example.com/ci/lint.md.\n"
    (scope.memory / "hub.md").write_text(forms.replace("@", "lint") + others)
    before = snapshot(scope.memory)
    applied = writer.apply(scope, *merge_stage(scope))
    assert text(scope, "hub.md") == forms.replace("@", "pushing") + others
    writer.undo(scope, applied)
    assert snapshot(scope.memory) == before


@pytest.mark.parametrize(
    ("source", "link"),
    [("AGENTS.md", "Read `lint_rule.md`."), ("old/a.md", "[[lint_rule]]"), ("a.md", "lint_rule")],
)
def test_a_note_stays_if_a_link_to_it_cannot_be_edited(scope, source, link):
    write_note(scope, "lint_rule", SHORT)
    write_note(scope, "pushing", LONG)
    (scope.memory / "old").mkdir()
    (scope.memory / source).write_text(link)
    writer.apply(scope, *merge_stage(scope))
    assert (text(scope, source), LONG in text(scope, "lint_rule.md")) == (link, True)


def test_notes_that_must_both_stay_merge_once_one_is_free(twins):
    (twins.memory / "MEMORY (conflicted copy).md").write_text(text(twins, "MEMORY.md"), "utf-8")
    assert merge_stage(twins) == []
    (twins.memory / "MEMORY (conflicted copy).md").unlink()
    assert len(merge_stage(twins)) == 1


def test_a_pending_merge_is_redone_for_a_new_link(twins):
    merge_stage(twins)
    write_note(twins, "onboarding", "New starters read [[lint]].")
    writer.apply(twins, *merge_stage(twins))
    assert "[[pushing]]" in text(twins, "onboarding.md")


def test_a_note_with_a_secret_is_put_to_no_engine(twins):
    edit(twins, "pushing.md", "code.", "code for ticket ZX-991.")
    engine = Scripted(lambda pair: LONG)
    merge_stage(twins.with_options(redact=(r"ZX-\d+",)), engine)
    assert engine.asked == []


def test_the_demo_gets_one_merge_and_one_new_note(dream, tmp_path):
    demo = shutil.copytree(Path(__file__).parents[2] / "data/demo/coding", tmp_path / "demo")
    run = dream("run", "--memory", demo / "memory", "--transcripts", demo / "transcripts", "--json")
    (merged,), (added,) = (
        [change for change in run.json["changes"] if change["kind"] == kind]
        for kind in ("merge", "add")
    )
    assert merged["notes"] == ["migration-rule.md", "merged-migrations.md"]
    assert dream("apply", merged["id"], "--memory", demo / "memory").status == 0
    assert not (demo / "memory/merged-migrations.md").exists()
    survivor = (demo / "memory/migration-rule.md").read_text("utf-8")
    assert "Add a new migration instead." in survivor and "check_migrations.py" in survivor
    assert "+Always add a line to CHANGELOG.md when you fix a bug." in added["diff"]
