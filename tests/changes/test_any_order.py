"""Rule 7, as properties: changes apply and undo in any order, and nobody's text is lost."""

import re
from itertools import count
from random import Random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from consolidation.changes import edits, proposals, writer
from consolidation.changes.model import Draft, Kind, Status
from consolidation.memory import load_memory
from consolidation.store.database import open_store
from consolidation.text.decoding import decode
from tests.support.files import snapshot

LINES = ["- port 5432", "- port 54321", "Use `make test`. Ask first.", "", "## Staging", "- é 日本"]
SAVED = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "no last line end": lambda text: text.rstrip("\n").encode(),
}
files = st.tuples(
    st.lists(st.sampled_from(LINES), min_size=1, max_size=7), st.sampled_from(list(SAVED))
)
steps = st.tuples(
    st.sampled_from(["reword", "reword", "cut", "cut", "insert", "delete", "create"]),
    st.sampled_from(["a.md", "b.md"]),
    st.integers(0, 6),
)
numbers = count()


@pytest.fixture
def opened(scope):
    """One store for all examples: opening it is most of an example's cost."""
    with open_store(scope) as db:
        yield scope, db


def lay_out(opened, saved, plans):
    scope, db = opened
    db.execute("DELETE FROM changes")
    for path in sorted(scope.memory.rglob("*"), reverse=True):
        path.unlink() if path.is_file() else path.rmdir()
    for name, (lines, way) in zip(["a.md", "b.md"], saved, strict=True):
        (scope.memory / name).write_bytes(SAVED[way]("\n".join(lines) + "\n"))
    documents = load_memory(scope).documents
    drafts = []
    for plan in plans:
        one_a_file = {path: (action, line) for action, path, line in plan}
        made = [edit(documents[path], *step) for path, step in one_a_file.items()]
        drafts.append(Draft(kind=Kind.REWRITE, slot=f"s{next(numbers)}", reason="r", edits=made))
    return scope, proposals.propose(scope, "run", "test", drafts)


def edit(document, action, line):
    lines = edits.lines_of(document.text) or [""]
    line %= len(lines)
    start = len("".join(lines[:line]))
    end, new = start + len(lines[line]), f"new{next(numbers)}"
    if action == "create":
        return edits.create(f"sub/{new}.md", "text\n")
    if action == "delete":
        return edits.delete(document)
    if action == "reword":
        return edits.replace_span(document, start, start + len(lines[line].rstrip()), new)
    if action == "cut":
        return edits.replace_span(document, start, end, "")
    return edits.replace_span(document, start, start, f"{new}\n")


def undo_all(scope, applied):
    """Go round until nothing more can be undone, and return what is left."""
    left = []
    for change in applied:
        before = snapshot(scope.memory)
        if (change := writer.undo(scope, change)).status is Status.APPLIED:
            assert (bool(change.remark), snapshot(scope.memory)) == (True, before)
            left.append(change)
    return left if len(left) == len(applied) else undo_all(scope, left)


plans = st.lists(st.lists(steps, min_size=1, max_size=2), min_size=1, max_size=5)


TWINS = (["- port 5432"] * 2, "plain")


@settings(max_examples=45)
@example((TWINS, TWINS), [[("reword", "a.md", 0)], [("cut", "a.md", 1)]], Random(6))
@given(st.tuples(files, files), plans, st.randoms(use_true_random=False))
def test_any_subset_in_any_order_restores_every_byte_or_reports_a_conflict(
    opened, saved, plans, random
):
    scope, proposed = lay_out(opened, saved, plans)
    before, applied = snapshot(scope.memory), []
    for change in random.sample(proposed, random.randint(0, len(proposed))):
        just_before = snapshot(scope.memory)
        change = writer.apply(scope, change)
        if change.status is Status.APPLIED:
            applied.append(change)
        else:
            assert (change.status, snapshot(scope.memory)) == (Status.CONFLICT, just_before)
    random.shuffle(applied)
    stuck = [edit for change in undo_all(scope, applied) for edit in change.edits]
    after = snapshot(scope.memory)
    differing = {path for path in before | after if before.get(path) != after.get(path)}
    assert differing <= {edit.path for edit in stuck}
    words_left = re.findall(
        r"new\d+", " ".join(decode(after.get(p) or b"").text for p in differing)
    )
    assert set(words_left) <= {(edit.new or "").strip() for edit in stuck}


@settings(max_examples=15)
@given(st.tuples(files, files), plans)
def test_undo_newest_first_never_conflicts(opened, saved, plans):
    scope, proposed = lay_out(opened, saved, plans)
    before = snapshot(scope.memory)
    applied = [c for c in (writer.apply(scope, c) for c in proposed) if c.status is Status.APPLIED]
    assert {writer.undo(scope, c).status for c in reversed(applied)} <= {Status.UNDONE}
    assert snapshot(scope.memory) == before


@settings(max_examples=25)
@given(st.tuples(files, files), plans, st.randoms(use_true_random=False))
def test_a_line_that_the_agent_writes_in_between_is_never_lost(opened, saved, plans, random):
    scope, proposed = lay_out(opened, saved, plans)
    written = []

    def agent_writes():
        for file in (
            random.sample(sorted(scope.memory.rglob("*.md")), 1)
            if any(scope.memory.rglob("*.md"))
            else ()
        ):
            old = decode(file.read_bytes())
            lines = old.raw.split("\n")
            written.append((file, f"the agent wrote {next(numbers)} here"))
            lines.insert(random.randint(0, len(lines)), written[-1][1])
            file.write_bytes(type(old)("\n".join(lines), old.encoding).encode())

    applied = []
    for change in proposed:
        agent_writes()
        applied.append(writer.apply(scope, change))
    for change in random.sample(applied, len(applied)):
        agent_writes()
        writer.undo(scope, change)
    for file, line in written:
        assert line in decode(file.read_bytes()).text
