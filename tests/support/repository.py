"""Make real repositories with the git program, as a team would."""

import os
import subprocess
from dataclasses import replace


class Repo:
    """Each commit is a day after the last, from 2 March 2026."""

    def __init__(self, folder):
        self.folder, self.day = folder, 1
        if not (folder / ".git").exists():
            folder.mkdir(parents=True, exist_ok=True)
            self.git("init", "-b", "main")

    def git(self, *words):
        who = {"NAME": "A colleague", "EMAIL": "dev@example.com"}
        who["DATE"] = f"2026-03-{self.day:02}T12:00:00Z"
        variables = {f"GIT_{r}_{k}": v for r in ("AUTHOR", "COMMITTER") for k, v in who.items()}
        done = subprocess.run(
            ["git", "-c", "protocol.file.allow=always", *map(str, words)],
            cwd=self.folder,
            env=os.environ | variables | {"GIT_CONFIG_NOSYSTEM": "1"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """None deletes a file."""
        for name, text in files.items():
            path = self.folder / name
            if text is None:
                self.git("rm", "-rq", name)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def commit(self, files=None, message="Some work"):
        self.day += 1
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def move(self, old, new, message="Move things"):
        (self.folder / new).parent.mkdir(parents=True, exist_ok=True)
        self.git("mv", old, new)
        return self.commit(message=message)


def with_projects(scope, *folders):
    return replace(scope, projects=folders).with_options(meaning=False)
