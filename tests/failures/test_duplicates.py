"""Repeats become one note, and notes that only look alike never do."""

from consolidation.api import night
from consolidation.changes import writer
from consolidation.changes.model import Kind
from consolidation.memory import load_memory
from consolidation.stages.note_status import note_statuses
from consolidation.store.database import open_store
from tests.support.files import user, write_note, write_session
from tests.support.merging import Scripted, merge_stage

WORDINGS = [
    "The staging database listens on port 6543.",
    "Staging DB is on port 6543.",
    "Port 6543 is the staging database.",
    "Use port 6543 for the staging database.",
    "The port of the staging database is 6543. Connect as `ro_user`.",
]


def test_one_fact_in_five_wordings_gives_one_note_with_five_sources(scope):
    """https://github.com/vectorize-io/hindsight/issues/1566"""
    for number, wording in enumerate(WORDINGS):
        write_note(scope, f"port-{number}", wording)
        write_session(scope, f"s{number}", user(wording), start=f"2026-03-1{number}T09:00:00Z")
    (change,) = [change for change in night.run(scope).changes if change.kind is Kind.MERGE]
    writer.apply(scope, change)
    memory = load_memory(scope)
    (note,) = memory.notes
    assert (len(change.notes), note.text) == (5, WORDINGS[-1])
    with open_store(scope) as db:
        assert note_statuses(db, memory)[note.id].witnesses == {f"s{number}" for number in range(5)}


def test_notes_that_differ_in_a_value_port_or_negation_never_merge(scope):
    """https://github.com/scrypster/muninndb/issues/370"""
    texts = [
        *(f"The user's favourite colour is {colour}." for colour in ("blue", "green", "mauve")),
        *(f"The metrics exporter listens on port {port}." for port in (9100, 9101)),
        *(f"{rule} squash commits when merging." for rule in ("Always", "Never")),
    ]
    for number, text in enumerate(texts):
        write_note(scope, f"note-{number}", text)
    eager = Scripted(lambda pair: f"{pair.first.text} {pair.second.text}")
    assert merge_stage(scope, eager, meaning=True) == []
