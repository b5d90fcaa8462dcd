"""A store is migrated with a backup, refused if it is newer, and never silently replaced."""

import duckdb
import pytest

from consolidation.errors import StoreError
from consolidation.store.database import database_path, open_store
from tests.support.files import snapshot


def make_older(scope, *tables):
    """Give the scope a store from before migration 20, without these tables that it adds."""
    with open_store(scope) as db:
        db.execute("INSERT INTO wordings VALUES ('k', 'kept')")
        db.execute("DELETE FROM migrations WHERE version = 20")
        for table in tables:
            db.execute(f"DROP TABLE {table}")


def tables_in(file):
    with duckdb.connect(file) as db:
        assert db.execute("FROM wordings").fetchall() == [("k", "kept")]
        return {name for (name,) in db.execute("SHOW TABLES").fetchall()}


def test_an_older_store_is_backed_up_and_migrated(scope):
    make_older(scope, "occurrences", "occurrence_marks", "subjects_asked")
    with open_store(scope):
        pass
    (backup,) = scope.state.glob("backup-*")
    assert "occurrences" in tables_in(database_path(scope)) - tables_in(backup)


def test_a_migration_that_fails_halfway_changes_nothing(scope):
    make_older(scope, "occurrences")
    with pytest.raises(duckdb.Error, match="occurrence_marks"), open_store(scope):
        pass
    assert "occurrences" not in tables_in(database_path(scope))


def test_a_store_from_a_newer_version_is_refused_and_left_alone(scope, dream):
    with open_store(scope) as db:
        db.execute("INSERT INTO migrations VALUES (999)")
    before = database_path(scope).read_bytes()
    for command in ("run", "changes", "doctor"):
        done = dream(command, "--memory", scope.memory)
        assert done.status == 1
        assert "newer version" in done.out + done.err
    assert database_path(scope).read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"not a database" * 1000,
        lambda data: data[: len(data) // 3],
        lambda data: data[:12288] + bytes(len(data) - 12288),
    ],
    ids=["emptied", "overwritten", "cut short", "zeroed"],
)
def test_a_damaged_store_is_named_and_kept(project, dream, damage):
    flags = ["--memory", project.memory]
    dream("ingest", *flags, "--transcripts", project.transcripts[0])
    path, notes = database_path(project), snapshot(project.memory)
    path.write_bytes(damaged := damage(path.read_bytes()))
    done = dream("run", *flags, "--apply", "all")
    assert done.status == 1
    assert str(path) in done.err
    assert "dream doctor" in done.err
    advice = dream("doctor", *flags)
    assert advice.status == 1
    assert f"mv {project.state} " in advice.out
    assert (path.read_bytes(), snapshot(project.memory)) == (damaged, notes)


def test_a_file_that_another_program_wrote_is_not_taken_over(scope):
    with duckdb.connect(scope.make_state() / "dream.duckdb") as db:
        db.execute("CREATE TABLE theirs (a INTEGER)")
    with pytest.raises(StoreError, match="not a store that dream wrote"), open_store(scope):
        pass
