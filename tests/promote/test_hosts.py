"""The list on each host."""

from consolidation.memory import load_memory
from consolidation.scope import Scope
from consolidation.stages.promote import usage
from tests.support.files import snapshot, write_note
from tests.support.lists import read, run, unlist

OWN = "# Project\n\nDeploys go through Argo CD.\n"


def write(scope, files):
    for path, text in files.items():
        (scope.memory / path).parent.mkdir(parents=True, exist_ok=True)
        (scope.memory / path).write_text(text, "utf-8")


def test_a_plain_tree_gets_a_line_for_each_file(scope):
    write(
        scope,
        {"a b/tea.txt": "Ann drinks tea.", "ops.md": "# Ops\n## DNS\nOurs.\n## Mail\nHosted.\n"},
    )
    run(scope, "safe")
    assert read(scope) == "- [tea](a%20b/tea.txt) — Ann drinks tea.\n- [Ops](ops.md) — DNS; Mail\n"
    assert run(scope).changes == []


def test_openclaw_lists_a_daily_jotting_only_once_sessions_have_asked_for_it(scope):
    day = "# Monday\n\n- Ran ls.\n- The VPN needs the Oslo gateway.\n"
    write(
        scope, {"SOUL.md": "Be kind.", "MEMORY.md": "Ann runs ops.\n", "memory/2026-03-02.md": day}
    )
    assert run(scope).changes == []
    note = next(note for note in load_memory(scope).notes if "VPN" in note.text)
    for session in "ab":
        usage.record(scope, [note.id], session)
    run(scope)
    line = "- [Monday](memory/2026-03-02.md) — The VPN needs the Oslo gateway.\n"
    assert read(scope) == f"Ann runs ops.\n\n{line}"
    assert run(scope).changes == []


def test_letta_files_get_a_name_and_a_description_and_nothing_else(scope):
    (scope.memory / ".git").mkdir()
    trips = "".join(f"- Trip {n} went to the port of Oslo.\n" for n in range(9))
    write(scope, {"MEMORY.md": f"## Trips\n{trips}", "system/persona.md": "Be brief."})
    run(scope, budget=70)
    assert read(scope, "MEMORY-more.md").startswith(
        "---\nname: MEMORY-more\ndescription: The rest of the index\n---\n\n## Trips"
    )
    assert "persona" not in read(scope)


def test_cline_and_a_lone_instruction_file_get_no_list(scope):
    write(scope, {"projectbrief.md": "A shop.", "CLAUDE.md": OWN + "See [it](gone.md).\n" * 300})
    before = snapshot(scope.memory)
    alone = Scope(scope.memory / "CLAUDE.md", home=scope.home / "another")
    assert run(scope).changes == run(alone).changes == []
    assert snapshot(scope.memory) == before


def test_a_marked_block_repeats_nothing_imports_nothing_and_leaves_the_rest_alone(scope):
    write_note(scope, "deploys", "Deploys go through Argo CD.")
    write_note(scope, "reviews", "Ask @dana for reviews.")
    unlist(scope)
    file = scope.memory.parent / "CLAUDE.md"
    file.write_text(OWN)
    scope = scope.with_options(instructions=[file], block=True)
    run(scope)
    line = "- [reviews](memory/reviews.md) — Ask \\@dana for reviews.\n"
    assert file.read_text("utf-8") == f"{OWN}\n<!-- dream:begin -->\n{line}<!-- dream:end -->\n"
    assert run(scope).changes == []
    file.write_text(file.read_text("utf-8") + "\nAsk @dana for reviews.\n", "utf-8")
    run(scope)
    assert line not in file.read_text("utf-8")


def test_a_block_with_a_marker_missing_is_reported_and_not_written(scope):
    write_note(scope, "reviews", "Ask Dana for reviews.")
    file = scope.memory.parent / "AGENTS.md"
    file.write_text(f"<!-- dream:begin -->\n{OWN}")
    report = run(scope.with_options(instructions=[file], block=True))
    assert (report.changes, report.problems[0].path) == ([], "../AGENTS.md")
