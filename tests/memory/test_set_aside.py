"""What its owner set aside, and what a tool left behind, is reported and is no note."""

import pytest

import consolidation
from consolidation.memory import load_memory
from consolidation.tally import Tally
from tests.support.files import lay, snapshot

NOTE = "---\nname: hives\n{}---\n\nThe hives are inspected every 9 days.\n"
PLAIN = NOTE.format("")
CONFLICT = "<<<<<<< HEAD\n- Opens at 07:00.\n=======\n- Opens at 06:30.\n>>>>>>> origin/main\n"


def loaded(scope, files):
    lay(scope.memory, files)
    tally = Tally()
    return load_memory(scope, tally), tally


@pytest.mark.parametrize(
    "name",
    [
        "hives.sync-conflict-20250101-101500-ABCDEFG.md",
        "hives (Ann's conflicted copy 2025-01-01).md",
        "hives (In Konflikt stehende Kopie von Ann 2025-01-01).md",
        "hives (SFConflict ann 2025-01-01-10-15-00).md",
        "hives_conflict-20250101-101500.md",
        "hives [conflicted].md",
        "hives_REMOTE_4711.md",
        "hives 2.md",
        "hives (1).md",
        "hives-DESKTOP-4F2K9.md",
    ],
)
def test_a_conflict_copy_is_a_problem_and_no_note(scope, name):
    memory, tally = loaded(scope, {"hives.md": PLAIN, name: PLAIN.replace("9", "14")})
    assert (list(memory.documents), memory.unread) == (["hives.md"], {name})
    assert [problem.path for problem in tally.problems] == [name]


@pytest.mark.parametrize(
    ("path", "stamp", "told"),
    [
        ("archive/hives.md", "", "archive/"),
        ("bees/_Archived/2024/hives.md", "", "bees/_Archived/"),
        ("MEMORY-archive.md", "", "MEMORY-archive.md"),
        ("hives.md", "archived: 2025-01-01\n", "hives.md"),
        ("hives.md", "metadata:\n  status: Archived\n", "hives.md"),
        ("hives.md", "superseded_by: bees.md\n", "hives.md"),
    ],
)
def test_an_archived_note_is_mentioned_and_its_links_stay_alive(scope, path, stamp, told):
    files = {path: NOTE.format(stamp), "MEMORY.md": f"- [Hives]({path}) — retired\n"}
    memory, tally = loaded(scope, files)
    assert (memory.notes, tally.problems) == ((), [])
    assert tally.notices == [f"{told} is archived, and is not read."]
    assert memory.is_live(*memory.entries)


def test_notes_that_only_look_set_aside_are_read(scope):
    files = {
        "phase.md": "# Phase\n\nWe dig.\n",
        "phase 2.md": "# Phase 2\n\nWe plant.\n",
        "phase-EU.md": "# In Europe\n\nWe dig.\n",
        "merge-conflict-policy.md": f"Markers look like this:\n\n```\n{CONFLICT}```\n",
        "log-archive.md": "Title\n=======\n\n>>>>>>> Read this <<<<<<<\n",
        "archiver/hives.md": NOTE.format("archived: false\nstatus: active\n"),
        "DREAMS.md": "Ann wants a boat.\n",
    }
    memory, tally = loaded(scope, files)
    assert (set(memory.documents), tally.problems, tally.notices) == (set(files), [], [])


def test_nothing_in_or_from_a_conflicted_file_is_written_until_it_is_resolved(scope):
    twice = CONFLICT.replace("06:30", "07:00").replace("\n", "\r\n")
    lay(scope.memory, {"MEMORY.md": CONFLICT, "pool.md": twice, "hives.md": PLAIN})
    before, scope = snapshot(scope.memory), scope.with_options(meaning=False, apply="all")
    report = consolidation.run(scope)
    assert [problem.path for problem in report.problems] == ["MEMORY.md", "pool.md"]
    after = snapshot(scope.memory)
    assert {path: after[path] for path in before} == before
    assert not any(b"Opens" in (after[path] or b"") for path in after.keys() - before.keys())
    lay(scope.memory, {"pool.md": "The pool opens at 07:00.\n"})
    assert "pool.md" in load_memory(scope).by_id


def test_openclaw_s_dreaming_is_no_note(scope):
    start, end = (f"<!-- openclaw:dreaming:light:{edge} -->\n" for edge in ("start", "end"))
    staged = f"## Light Sleep\n{start}- Candidate: Water at six.\n"
    daily = f"- One.\n\n{staged}\n## Ops\n- Two.\n\n{staged}## Truths\n- Staged.\n{end}- Three.\n"
    aside = dict.fromkeys(["DREAMS.md", "memory/dreaming/rem/2026-01-05.md"], "I dreamt.\n")
    memory, tally = loaded(scope, {"SOUL.md": "", "memory/2026-01-05.md": daily, **aside})
    assert [note.text for note in memory.notes] == ["- One.", "- Two.", "- Three."]
    assert (memory.unread, len(tally.notices)) == (set(aside), 2)
