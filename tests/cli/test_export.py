"""An export can be joined in SQL, and holds no secret."""

import json

import duckdb

from tests.support.files import write_note
from tests.support.project import configure


def test_notes_changes_and_evidence_join_in_either_format(project, dream, home):
    configure(project, home)
    dream("run", "--apply", "all")
    now = "Staging Postgres listens on port 6543. Connect as `ro_user`."
    for form in ("parquet", "json"):
        assert dream("export", "it's", "--format", form, "--events").status == 0
        with duckdb.connect() as db:
            for table in ("notes", "changes", "evidence", "revisions", "events"):
                db.execute(f"CREATE TABLE {table} AS FROM 'it''s/{table}.{form}'")
            rows = db.execute(
                "SELECT notes.text, old, events.session FROM notes JOIN revisions USING (path) "
                "JOIN changes ON changes.id = change JOIN evidence USING (change) "
                "JOIN events ON events.id = event WHERE status = 'applied' AND path = 'staging.md'"
            ).fetchall()
        assert rows == [(now, "Staging Postgres listens on port 5432.", "tuesday")]


def test_an_export_is_private_and_masks_secrets(scope, dream, home):
    key = "sk-ant-api03-" + "a1B2" * 12
    write_note(scope, "key", f"The key is {key} for now.")
    configure(scope, home)
    dream("run", "--apply", "all")
    dream("export", "--format", "json")
    files = list((home / "dream-export").iterdir())
    assert len(json.loads((home / "dream-export" / "notes.json").read_text())) == 1
    assert not any(key in file.read_text() or file.stat().st_mode & 0o077 for file in files)
