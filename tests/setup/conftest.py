"""Build a home folder as the agents leave it."""

import re
import subprocess

import pytest

from tests.support.transcripts import claude, codex, item, save, turn


@pytest.fixture(autouse=True)
def no_host_variables(monkeypatch):
    for name in ("GEMINI_CLI_HOME", "OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "PI_CODING_AGENT_DIR"):
        monkeypatch.delenv(name, raising=False)


class Machine:
    def __init__(self, home):
        self.home, self.claude_home, self.codex_home = home, home / ".claude", home / ".codex"

    def repository(self, name, *files):
        (folder := self.home / name).mkdir(parents=True)
        self.git(folder, "init")
        for file in files:
            (folder / file).write_text("- Use pnpm for installs.\n")
        return folder

    def worktree(self, repository, name):
        self.git(repository, "commit", "--allow-empty", "-m", "Start")
        self.git(repository, "worktree", "add", self.home / name)
        return self.home / name

    def git(self, folder, *words):
        author = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
        subprocess.run(["git", *author, *words], cwd=folder, check=True, capture_output=True)

    def claude(self, cwd, session="s1", *, notes=False):
        folder = self.claude_home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(cwd))
        save(folder / f"{session}.jsonl", claude(turn("user", "Hello."), session=session, cwd=cwd))
        if notes:
            save(folder / "memory" / "MEMORY.md", b"- Staging listens on port 8081.\n")
        return folder

    def codex(self, cwd, thread, words="Hello."):
        path = self.codex_home / "sessions/2026/03/10" / f"rollout-{thread}.jsonl"
        return save(path, codex(item("user", f"{words} ({thread})"), thread=thread, cwd=cwd))


@pytest.fixture
def machine(home):
    return Machine(home)
