"""An application that keeps its agent's notes in a table, and a `dream.toml` that names it."""

import sqlalchemy as sa
import tomlkit

import consolidation as dream
from consolidation.memory import load_memory
from tests.support.files import user, write_session

OLD, NEW = "scripts/export.py", "tools/export.py"
STALE = f"The export script is at `{OLD}`."
COLUMNS = {"id": "memo_id", "owner": "who", "text": "body", "date": "made"}


class Application:
    def __init__(self, folder, url):
        self.file, self.url = folder / "dream.toml", url
        self.engine = sa.create_engine(url, poolclass=sa.NullPool)
        self.is_sqlite = self.engine.name == "sqlite"

    def create(self, key=None, more="", who="TEXT", made="TIMESTAMP", **settings):
        automatic = "INTEGER" if self.is_sqlite else "INTEGER GENERATED ALWAYS AS IDENTITY"
        self.sql(
            f"CREATE TABLE memo (memo_id {key or automatic} PRIMARY KEY, who {who}, body TEXT, "
            f"made {made}, tag TEXT DEFAULT 'plain' {more})"
        )
        self.configure(**settings)

    def configure(self, **settings):
        table = {"url": self.url, "name": "memo", **COLUMNS, **settings}
        table = {key: value for key, value in table.items() if value is not None}
        scopes = {"customer": {"transcripts": ["chats/{name}"], "table": table}}
        self.file.write_text(tomlkit.dumps({"meaning": False, "scopes": scopes}))

    def sql(self, statement, **values):
        with self.engine.begin() as db:
            result = db.execute(sa.text(statement), values)
            return [tuple(row) for row in result] if result.returns_rows else None

    def insert(self, body, who="ann", **more):
        values = {"who": who, "body": body, "made": "2026-03-01 09:00:00", **more}
        slots = ", ".join(f":{name}" for name in values)
        self.sql(f"INSERT INTO memo ({', '.join(values)}) VALUES ({slots})", **values)

    @property
    def rows(self):
        return self.sql("SELECT * FROM memo ORDER BY memo_id")

    @property
    def texts(self):
        return [row[2] for row in self.rows]

    @property
    def config(self):
        return dream.load_config(self.file)

    def scope(self, owner="ann"):
        return dream.create_scope(f"customer/{owner}", self.config)

    def correction(self, owner="ann"):
        """The scope, after a night that has proposed to correct `STALE`, and that change."""
        scope = self.scope(owner)
        write_session(scope, "monday", user(f"I moved {OLD} to {NEW}."))
        report = dream.run(scope, dream.Focus(stages=("ingest", "check")))
        (change,) = report.changes
        return scope, change


def note_with(scope, words):
    return next(note for note in load_memory(scope).notes if words in note.text)


def note_texts(scope):
    return sorted(note.text for note in load_memory(scope).notes)
