"""Guess what a night with Claude would cost, without building its requests."""

from consolidation.engines.desk import Desk
from consolidation.engines.transports.prices import DEFAULT_MODELS, PRICES
from consolidation.store import lessons
from consolidation.store.database import open_store

CHARACTERS_PER_TOKEN = 3.5
SHRUNK_EVENT = 600
"""Characters that are typically left of a long event."""
SESSION_ANSWER, NOTE_ANSWER = 200, 150
"""Tokens that a model writes for each, thinking included."""
NOTE_EVIDENCE = 2500
"""Characters of evidence that a note typically brings into a request."""


def rough_cost(desk: Desk) -> float:
    """Dollars that `--engine claude` would cost on this scope now. `--dry-run` is more exact."""
    with open_store(desk.scope) as db:
        sessions, characters = lessons.backlog(db, "claude", desk.scope.options.since, SHRUNK_EVENT)
    if not sessions:
        return 0.0
    notes = desk.memory.notes
    judged = sum(len(note.text) for note in notes) + min(characters, len(notes) * NOTE_EVIDENCE)
    learn = PRICES[DEFAULT_MODELS["learn"]]
    reading = characters / CHARACTERS_PER_TOKEN * learn.input
    reading += sessions * SESSION_ANSWER * learn.output
    judge = PRICES[DEFAULT_MODELS["judge"]]
    judging = judged / CHARACTERS_PER_TOKEN * judge.input + len(notes) * NOTE_ANSWER * judge.output
    return (reading + judging) / 1e6
