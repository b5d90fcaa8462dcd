"""Broken links and index lines."""

from tests.support.files import write_note
from tests.support.lists import all_text, reached, read, run


def dead_lines(count):
    return "".join(f"- [Topic {n}](gone_{n}.md) — fact f{n}.\n" for n in range(count))


def test_dead_lines_become_plain_text_in_one_change(scope):
    (scope.memory / "MEMORY.md").write_text(dead_lines(120), "utf-8")
    (change,) = run(scope, "safe").changes
    assert (change.kind, change.status) == ("repair", "applied")
    assert read(scope).splitlines() == [
        f"- Topic {n} (was gone_{n}.md) — fact f{n}." for n in range(120)
    ]


def test_in_an_overlong_index_dead_lines_make_way_for_live_ones(scope):
    write_note(scope, "port", "Staging listens on 9000.")
    (scope.memory / "MEMORY.md").write_text(read(scope) + dead_lines(214), "utf-8")
    assert [change.kind for change in run(scope).changes] == ["repair", "inject"]
    assert len(read(scope).splitlines()) <= 200
    assert "port.md" in reached(scope, 1)
    assert all(f"(was gone_{n}.md) — fact f{n}." in all_text(scope) for n in range(214))
    assert run(scope).changes == []


def test_a_link_is_redirected_only_to_the_one_file_of_its_name(scope):
    write_note(
        scope, "deploy-steps", "See [[Port_List]], [[unwritten]] and [x](docs/port-list.md)."
    )
    for path in ("ops/port-list.md", "ops/keys.md", "dev/keys.md"):
        (scope.memory / path).parent.mkdir(exist_ok=True)
        (scope.memory / path).write_text(f"This is {path}.")
    index = "- [Deploy](Deploy_Steps.md#top) — how\n- [Keys](keys.md)\n- [Code](src/app.py)\n"
    (scope.memory / "MEMORY.md").write_text(index + "- [Code](src/app.py)\n", "utf-8")
    run(scope, stages=("repair",))
    assert read(scope) == (
        "- [Deploy](deploy-steps.md#top) — how\n- Keys (was keys.md)\n- [Code](src/app.py)\n"
    )
    assert "\nSee [[port-list]], [[unwritten]] and [x](docs/port-list.md)." in all_text(scope)
