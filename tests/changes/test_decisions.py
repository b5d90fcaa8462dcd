"""Rules 7 to 9 hold through any mixture of nights, decisions and the agent's own edits."""

import random
import shutil
from pathlib import Path

import pytest

from consolidation.api import listing, night, review
from consolidation.api.editing import edits
from consolidation.focus import Focus
from consolidation.memory import load_memory
from consolidation.store.database import open_store
from consolidation.text.markdown import links
from tests.support.files import snapshot, user, write_note, write_session

DEMO = Path(__file__).parents[2] / "data" / "demo" / "coding"
NEWS = [
    "API lists return 90 items a page now, not 50",
    "Database backups are kept for 90 days now, not 30",
    "From now on, always sign the release tags.",
    "A loan of a power tool lasts 5 days over Diwali, not 7 days",
]
PROSE = "\n## Ports\n\n" + "".join(f"- Service s{n} has the port {8000 + n}\n" for n in range(6))


class Machine:
    def __init__(self, scope, seed):
        self.scope, self.dice, self.day = scope, random.Random(seed), 0

    def files(self):
        return snapshot(self.scope.memory)

    def run(self):
        # Naming the stages keeps the night from being skipped as quiet.
        return night.run(
            self.scope, Focus(("ingest", "learn", "check", "merge", "repair", "wiki", "promote"))
        )

    def night(self):
        self.day += 1
        said = user(NEWS[self.day % len(NEWS)])
        write_session(self.scope, f"s{self.day}", said, start=f"2026-06-{self.day:02}T09:00:00Z")
        self.run()
        assert self.run().changes == []

    def accept_and_undo(self):
        for change in self.some_pending():
            before = self.files()
            assert not review.apply(self.scope, [change.id]).failed
            written = {path for path, data in self.files().items() if data != before.get(path)}
            assert change.derived or len([p for p in written if p.startswith("wiki/")]) <= 3
            assert not review.undo(self.scope, [change.id]).failed
            assert self.files() == before

    def accept(self):
        assert not review.apply(self.scope, [change.id for change in self.some_pending()]).failed

    def accept_all(self):
        assert not review.apply_all(self.scope).failed
        assert review.inbox(self.scope) == []

    def reject(self):
        before = self.files()
        review.reject(self.scope, [change.id for change in self.some_pending()])
        assert self.files() == before

    def edit_or_delete_and_undo(self):
        before, note = self.files(), self.some_note()
        if self.dice.random() < 0.5:
            edits.edit_note(self.scope, note.id, f"{note.text} Checked again.")
        else:
            edits.delete_note(self.scope, note.id)
        last = max(review.list_changes(self.scope, ["applied"]), key=lambda c: c.applied_order)
        assert not review.undo(self.scope, [last.id]).failed
        assert self.files() == before

    def pin(self):
        review.apply(
            self.scope, [c.id for c in listing.pin(self.scope, self.some_note().id).changes]
        )

    def undo_run(self):
        applied, before = review.list_changes(self.scope, ["applied"]), self.files()
        if applied:
            outcome = review.undo_run(self.scope, self.dice.choice(applied).applied_run)
            assert not outcome.failed or (not outcome.done and self.files() == before)

    def agent_writes(self):
        write_note(
            self.scope, f"n{self.dice.randrange(10**6)}", f"The kiosk {self.dice.random()} is new."
        )
        self.night()

    def some_pending(self):
        pending = review.inbox(self.scope)
        return self.dice.sample(pending, min(len(pending), 1))

    def some_note(self):
        return self.dice.choice([note for note in load_memory(self.scope).notes if note.is_file])

    def dead_links(self):
        texts = {path: data.decode() for path, data in self.files().items() if data}
        found = (
            (p, link) for p, text in texts.items() for link in links(text, p) if not link.by_name
        )
        return {(path, link.target) for path, link in found if link.target not in texts}


@pytest.fixture
def demo(scope):
    for folder in (scope.memory, *scope.transcripts):
        shutil.copytree(DEMO / folder.name, folder, dirs_exist_ok=True)
    with (scope.memory / "MEMORY.md").open("a") as index:
        index.write(PROSE)
    with open_store(scope):
        yield scope.with_options(meaning=False)


@pytest.mark.parametrize(("seed", "budget"), [(2, None), (3, 350)])
def test_any_mixture_of_decisions_keeps_every_link_and_can_be_undone(demo, seed, budget):
    machine = Machine(demo.with_options(budget=budget), seed)
    steps = [machine.accept, machine.accept_and_undo] * 4 + [machine.accept_all, machine.reject]
    steps += [machine.night, machine.agent_writes, machine.pin, machine.undo_run]
    steps += [machine.edit_or_delete_and_undo] * 2
    machine.dice.shuffle(steps)
    for step in (machine.night, *steps):
        step()
        assert machine.dead_links() == set(), step.__name__


@pytest.mark.parametrize("budget", [600, None])
def test_after_accept_all_a_night_has_nothing_to_add_and_the_run_can_be_undone(demo, budget):
    machine = Machine(demo.with_options(budget=budget), 0)
    before, run = machine.files(), machine.run().run
    machine.accept_all()
    assert [change.diff for change in machine.run().changes] == []
    assert not review.undo_run(demo, run).failed
    assert machine.files() == before
