"""Write notes and sessions as Claude Code does."""

import json
import uuid
from datetime import datetime, timedelta


def write_note(scope, name, text, *, written="2026-03-01T09:00:00Z", kind="project", hook=None):
    """A topic file and its index line. Both repeat the first sentence, unless `hook` is given."""
    summary = hook or text.split("\n")[0].partition(". ")[0].rstrip(".") + "."
    path = scope.memory / f"{name}.md"
    path.write_text(
        f"---\nname: {name}\ndescription: {json.dumps(summary, ensure_ascii=False)}\n"
        f"metadata:\n  type: {kind}\n  modified: {written}\n---\n\n{text}\n",
        encoding="utf-8",
    )
    with (scope.memory / "MEMORY.md").open("a", encoding="utf-8") as index:
        index.write(f"- [{name.replace('-', ' ')}]({path.name}) — {summary}\n")
    return path


def user(text):
    return [("user", text)]


def assistant(text):
    return [("assistant", [{"type": "text", "text": text}])]


def tool(command, output, *, name="Bash", error=False):
    """A call and its result. `command` is a shell command, or a dict of arguments."""
    arguments = {"command": command} if isinstance(command, str) else command
    call_id = f"toolu_{uuid.uuid5(uuid.NAMESPACE_URL, f'{command}{output}').hex[:12]}"
    call = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": error}
    return [("assistant", [call]), ("user", [result])]


def write_session(scope, name, *turns, start="2026-03-10T09:00:00Z", branch="main"):
    """A session file whose id is `name`, from `user`, `assistant` and `tool` turns."""
    lines, parent = [], None
    for position, (role, content) in enumerate(message for turn in turns for message in turn):
        record = {
            "type": role,
            "uuid": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{name}/{position}")),
            "parentUuid": parent,
            "sessionId": name,
            "cwd": "/home/dev/project",
            "gitBranch": branch,
            "timestamp": (datetime.fromisoformat(start) + timedelta(seconds=position)).isoformat(),
            "message": {"role": role, "content": content},
        }
        lines.append(json.dumps(record) + "\n")
        parent = record["uuid"]
    path = scope.transcripts[0] / f"{name}.jsonl"
    path.write_text("".join(lines), encoding="utf-8")
    return path


def snapshot(folder):
    """Every file's bytes and every folder, by relative path."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in sorted(folder.rglob("*"))
    }


def lay(folder, files):
    """Write each text or bytes at its path under the folder."""
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text if isinstance(text, bytes) else text.encode())
