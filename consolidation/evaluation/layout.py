"""Lay a scenario out as Claude Code's files and a git checkout, and read the notes back."""

import json
import os
import re
import uuid
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

import pygit2
from pygit2.enums import CheckoutStrategy, FileMode

from consolidation.evaluation.scenario import (
    AgentHistory,
    AssistantTurn,
    ScenarioCommit,
    ScenarioTurn,
    UserTurn,
    trees,
)

INDEX = "MEMORY.md"


def write_memory(scenario: AgentHistory, folder: Path) -> None:
    """Write a topic file for each note, and an index. Both repeat the note's first sentence."""
    folder.mkdir(parents=True)
    index = []
    for note in scenario.notes:
        # This plain split is part of the data on which the published figures were measured.
        summary = re.split(r"(?<=[.!?])\s|\n", note.text)[0]
        _write(
            folder / f"{note.name}.md",
            f"---\nname: {note.name}\ndescription: {json.dumps(summary, ensure_ascii=False)}\n"
            f"metadata:\n  type: {note.type}\n  modified: {note.written:%Y-%m-%dT%H:%M:%SZ}\n"
            f"---\n\n{note.text}\n",
            note.written,
        )
        index.append(f"- [{note.name.replace('-', ' ')}]({note.name}.md) — {summary}\n")
    (folder / INDEX).write_text("".join(index), encoding="utf-8")


def write_transcripts(
    scenario: AgentHistory, folder: Path, memory: Path, project: Path | None = None
) -> None:
    """Write a JSONL file for each session, with a second between its messages."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, session in enumerate(scenario.sessions):
        session_id = uuid.uuid5(uuid.NAMESPACE_URL, f"{scenario.id}/{number}")
        parent, lines = None, []
        for position, (role, content) in enumerate(_messages(session.turns, memory)):
            record_id = str(uuid.uuid5(session_id, str(position)))
            when = session.start + timedelta(seconds=position)
            record = {
                "type": role,
                "uuid": record_id,
                "parentUuid": parent,
                "sessionId": str(session_id),
                "isSidechain": False,
                "cwd": str(project or "/home/dev/project"),
                "timestamp": f"{when:%Y-%m-%dT%H:%M:%S.000Z}",
                "message": {"role": role, "content": content},
            }
            lines.append(json.dumps(record, ensure_ascii=False) + "\n")
            parent = record_id
        _write(folder / f"{session_id}.jsonl", "".join(lines), session.start)


def write_checkout(commits: Sequence[ScenarioCommit], folder: Path) -> None:
    """Build a git repository with these commits on `main`, and check the last one out.

    The commits alone decide their ids. A file that starts with `#!` is executable.
    """
    repository = pygit2.init_repository(folder, initial_head="main")
    repository.config["core.autocrlf"] = False
    parents: list[pygit2.Oid] = []
    for commit, files in zip(commits, trees(commits), strict=True):
        index = pygit2.Index()
        for path, text in files.items():
            mode = FileMode.BLOB_EXECUTABLE if text.startswith("#!") else FileMode.BLOB
            index.add(pygit2.IndexEntry(path, repository.create_blob(text.encode()), mode))
        author = pygit2.Signature(commit.author, "dev@example.com", int(commit.time.timestamp()), 0)
        message, tree = commit.message.rstrip() + "\n", index.write_tree(repository)
        parents = [repository.create_commit("HEAD", author, author, message, tree, parents)]
    if parents:
        repository.checkout("HEAD", strategy=CheckoutStrategy.FORCE)


def read_memory(folder: Path) -> dict[str, str]:
    """Read the notes and the index, by relative path. The wiki only repeats them."""
    return {
        path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8")
        for path in folder.rglob("*.md")
        if path.relative_to(folder).parts[0] != "wiki"
    }


def _write(path: Path, text: str, modified: datetime) -> None:
    path.write_text(text, encoding="utf-8")
    os.utime(path, (modified.timestamp(), modified.timestamp()))


def _messages(turns: Sequence[ScenarioTurn], memory: Path) -> Iterator[tuple[str, object]]:
    """Yield the role and content of each message. A tool's turn is a call and a result."""
    for position, turn in enumerate(turns):
        if isinstance(turn, UserTurn):
            yield "user", turn.user
        elif isinstance(turn, AssistantTurn):
            yield "assistant", [{"type": "text", "text": turn.assistant}]
        else:
            call_id = f"toolu_{position:04}"
            arguments = {
                key: value.replace("{memory}", str(memory)) if isinstance(value, str) else value
                for key, value in turn.input.items()
            }
            call = {"type": "tool_use", "id": call_id, "name": turn.tool, "input": arguments}
            result = {
                "type": "tool_result",
                "tool_use_id": call_id,
                "content": turn.output,
                "is_error": turn.error,
            }
            yield "assistant", [call]
            yield "user", [result]
