"""A write keeps a file's other names, shows private text to nobody, and prints no escape code."""

import os

import pytest

import consolidation
from consolidation.api.patch import patch
from consolidation.changes import edits, writer
from consolidation.changes.model import Status
from consolidation.memory import load_memory
from consolidation.stages.wiki import prose

SALARY = "The top salary is 91,000 a year.\n"


@pytest.fixture(autouse=True)
def shared_folder(scope):
    mask = os.umask(0o022)
    scope.memory.chmod(0o755)
    yield
    os.umask(mask)


def write(scope, path, text, mode=0o644):
    file = scope.memory / path
    file.parent.mkdir(exist_ok=True)
    file.write_text(text)
    file.chmod(mode)
    return file


def mode(file):
    return file.stat().st_mode & 0o777


@pytest.mark.parametrize("edited", [["a.md"], ["a.md", "b.md"]])
def test_hard_links_stay_one_file(scope, record, replacing, edited):
    one, other = write(scope, "a.md", "Port 54321.\n"), scope.memory / "b.md"
    other.hardlink_to(one)
    change = writer.apply(scope, record(*(replacing(path, "54321", "80") for path in edited)))
    assert (change.status, other.read_text()) == (Status.APPLIED, "Port 80.\n")
    assert writer.undo(scope, change).status is Status.UNDONE
    assert (one.samefile(other), other.read_text()) == (True, "Port 54321.\n")


@pytest.mark.parametrize(("file_mode", "folder_mode"), [(0o600, 0o755), (0o644, 0o700)])
def test_a_night_copies_a_private_note_only_into_private_files(scope, file_mode, folder_mode):
    note = write(scope, "hr/pay.md", f"---\nname: pay\n---\n\n{SALARY}", file_mode)
    note.parent.chmod(folder_mode)
    consolidation.run(scope.with_options(apply="all", meaning=False))
    made = set(scope.memory.rglob("*.md")) - {note}
    assert any("91,000" in file.read_text() for file in made)
    assert {mode(file) for file in made} == {0o600}


def test_each_page_of_one_change_takes_after_its_own_notes(scope, record):
    write(scope, "pay.md", SALARY, 0o640)
    write(scope, "css.md", "Use rem.\n")
    cited = {"index": "pay.md", "pay": "../pay.md", "css": "../css.md) [all](index.md"}
    pages = [
        edits.create(f"wiki/{n}.md", f"[a]({to})\n<!-- dream:page -->") for n, to in cited.items()
    ]
    writer.apply(scope, record(*pages, notes=("pay.md", "css.md")))
    assert [mode(scope.memory / page.path) for page in pages] == [0o640, 0o640, 0o644]


def test_a_merged_note_is_private_until_the_merge_is_undone(scope, record, replacing):
    write(scope, "private.md", SALARY, 0o600)
    survivor = write(scope, "pay.md", "Pay is monthly.\n")
    index = write(scope, "MEMORY.md", "- [Pay](pay.md)\n- [More](private.md)\n")
    change = record(
        replacing("pay.md", "monthly.\n", f"monthly. {SALARY}"),
        replacing("MEMORY.md", "- [More](private.md)\n", ""),
        edits.delete(load_memory(scope).documents["private.md"]),
    )
    change = writer.apply(scope, change)
    assert (mode(survivor), mode(index)) == (0o600, 0o644)
    writer.undo(scope, change)
    assert (mode(survivor), mode(scope.memory / "private.md")) == (0o644, 0o600)


def test_lines_of_a_private_index_stay_private_in_the_overflow(scope, record, replacing):
    write(scope, "MEMORY.md", f"- Use rem.\n- {SALARY}", 0o600)
    moved = replacing("MEMORY.md", f"- {SALARY}", ""), edits.create("MEMORY-more.md", SALARY)
    writer.apply(scope, record(*moved))
    assert mode(scope.memory / "MEMORY-more.md") == 0o600


def test_one_correction_of_a_private_and_a_shared_copy_changes_no_mode(scope, record, replacing):
    files = write(scope, "a.md", SALARY, 0o600), write(scope, "b.md", SALARY)
    writer.apply(scope, record(*(replacing(file.name, "91,000", "95,000") for file in files)))
    assert list(map(mode, files)) == [0o600, 0o644]


@pytest.mark.parametrize("escape", ["\x1b[2J", "\x1b]0;title\x07", "\x9b31m", "\x08"])
def test_no_escape_code_reaches_a_page_or_a_patch(scope, record, replacing, escape):
    text = f"re{escape}d"
    assert [prose.plain(text), prose.inline(text), prose.code(text)] == ["red", "red", "`red`"]
    assert prose.bullet(f"```\n{text}\n```", "c") == prose.bullet("```\nred\n```", "c")
    write(scope, "a.md", f"{text}\nPort 1.\n")
    printed, left_out = patch(scope, [record(replacing("a.md", "1.", "2."))], scope.root)
    assert (printed, ["control characters" in c.remark for c in left_out]) == (b"", [True])


def test_a_file_that_is_not_valid_text_is_reported_and_keeps_every_byte(scope, record, replacing):
    file = write(scope, "a.md", "The cafe has port 1.\n")
    change = record(replacing("a.md", "1.", "2."))
    file.write_bytes(saved := "The cafe has port 1.\n\nCafé.\n".encode("cp1252"))
    assert consolidation.apply(scope, [change.id]).done, "A logged change needs no decoding."
    assert file.read_bytes() == saved.replace(b"1.", b"2.")
    assert consolidation.undo(scope, [change.id]).done
    (problem,) = consolidation.run(scope.with_options(apply="all", meaning=False)).problems
    assert (problem.path, "Save it as UTF-8" in problem.message) == ("a.md", True)
    assert file.read_bytes() == saved
