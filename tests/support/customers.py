"""A `dream.toml` whose one pattern names a scope for each customer."""

import shutil

import tomlkit

from consolidation.config import load_config
from tests.support.files import user, write_note, write_session

MARK = "quokka"
"""It is in every note, file name and transcript, so that any leak of their text shows."""
OLD, NEW = f"scripts/{MARK}_export.py", f"tools/{MARK}_export.py"
NOTE = f"{MARK}-export.md"


def nothing_found(asked):
    """A valid answer to any of the model engine's questions."""
    return {name: [] for name in asked.schema["properties"]}


class Customers:
    def __init__(self, folder):
        self.folder = folder
        for old in (folder / "customers", folder / "state" / "scopes"):
            shutil.rmtree(old, ignore_errors=True)
        self.configure()

    def configure(self, schedule=None, scopes=None, **options):
        pattern = {"memory": "customers/{name}/memory", "transcripts": ["customers/{name}/chats"]}
        settings = {
            "meaning": False,
            **options,
            "schedule": {"cron": "0 0 29 2 *", "timezone": "UTC", "workers": 1} | (schedule or {}),
            "scopes": scopes or {"customer": pattern},
        }
        draft = self.folder / "dream.new"
        draft.write_text(tomlkit.dumps(settings))
        draft.replace(self.folder / "dream.toml")

    def scope(self, name):
        return load_config(self.folder / "dream.toml").scope(f"customer/{name}")

    def empty(self, name):
        for part in ("memory", "chats"):
            (self.folder / "customers" / name / part).mkdir(parents=True)
        return self.scope(name)

    def add(self, name):
        """A scope with a note whose path the user says has moved."""
        scope = self.empty(name)
        write_note(scope, NOTE.removesuffix(".md"), f"The export script is at `{OLD}`.")
        write_session(scope, f"{name}-1", user(f"I moved {OLD} to {NEW}."), user(f"I am {name}."))
        return scope


def corrected(scope):
    return NEW in (scope.memory / NOTE).read_text()
