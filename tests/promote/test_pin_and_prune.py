"""Pinning a note in the list, and retiring notes that are not used."""

from consolidation.api import listing, review
from tests.support.files import snapshot, tool, user, write_note, write_session
from tests.support.lists import read, run


def test_unpin_overrides_front_matter_and_an_unknown_note_is_a_wrong_call(scope, dream):
    (scope.memory / "tea.md").write_text("---\nname: tea\npinned: true\n---\nAnn drinks tea.\n")
    assert listing.pinned(scope) == {"tea.md"}
    assert dream("unpin", "tea", "--memory", scope.memory, "--json").json["notes"] == ["tea.md"]
    assert listing.pinned(scope) == set()
    assert dream("pin", "coffee", "--memory", scope.memory).status == 2


def test_prune_counts_from_the_newest_session_and_only_proposes(scope, dream):
    for name in ("idle", "pinned", "read"):
        write_note(scope, name, f"The {name} fact.", written="2025-06-01")
    write_note(scope, "rule", "Use tabs.", written="2025-06-01", kind="feedback")
    write_note(scope, "recent", "A new fact.", written="2026-03-01")
    write_session(scope, "s1", user("Look."), tool(f"cat {scope.memory}/read.md", "text"))
    listing.pin(scope, "pinned")
    before = snapshot(scope.memory)
    assert run(scope).changes == []
    (change,) = dream("prune", "--unused-days", 30, "--memory", scope.memory, "--json").json
    assert (change["kind"], change["notes"]) == ("retire", ["idle.md"])
    assert snapshot(scope.memory) == before
    review.apply(scope, [change["id"]])
    assert "idle" not in read(scope)
    review.undo(scope, [change["id"]])
    assert snapshot(scope.memory) == before
    assert listing.prune(scope, 30) == []
