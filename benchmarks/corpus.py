"""Write seeded Claude Code sessions with the make-up of real ones.

    python benchmarks/corpus.py FOLDER --megabytes 100

Real sessions average 2 KB a line. A quarter of their bytes are the text of events, and the rest
is ids, usage, signatures and a second copy of each tool result. Words follow Zipf's law.
"""

import argparse
import base64
import itertools
import random
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import orjson

COMMON = """the to a is and of in it for that with this we on not use file test run build should
    error config server port value return import self name path data request user branch deploy
    staging cache query table index update check function version package timeout retry queue
    worker client response schema migration release token key password memory session"""
SYLLABLES = [a + b for a in "bcdfghklmnprstvz" for b in ("a", "e", "i", "o", "u", "er", "in", "on")]
CODE = (
    "def {0}_{1}({2}, {3}=None):",
    "    {0} = self.{1}.{2}({3}, timeout={n})",
    "    if not {0}.{1}:",
    '        raise ValueError("{0} {1} {2} {3}")',
    "    return {0}[{1}] + {n}",
    "from {0}.{1} import {2}",
    "    # {0} {1} {2} {3}",
    '    {{"{0}": "{1}", "{2}": {n}}},',
    "",
)
OUTPUT = (
    "tests/{0}/test_{1}.py::test_{2}_{3} PASSED",
    "src/{0}/{1}.py:{n}: {2} {3}",
    "{h} {0} {1} {2} {3}",
    "INFO {0}.{1} GET http://localhost:{n}/{2}/{3} 200",
    "-rw-r--r--  1 dev  staff  {n} Mar  3 10:12 {0}_{1}.md",
)
Message = tuple[str, Any, dict[str, Any]]


class Corpus:
    """The same seed gives the same bytes."""

    def __init__(self, seed: int = 0) -> None:
        self.random = random.Random(seed)
        made = ("".join(self.random.choices(SYLLABLES, k=2 + n % 3)) for n in range(50_000))
        self._words = [*COMMON.split(), *made]
        self._weights = list(itertools.accumulate(1 / n for n in range(2, len(self._words) + 2)))

    def words(self, count: int) -> list[str]:
        return self.random.choices(self._words, cum_weights=self._weights, k=count)

    def prose(self, typical: int) -> str:
        sentences = (self.words(self.random.randint(5, 18)) for _ in range(self._size(typical)))
        return " ".join(" ".join(words).capitalize() + "." for words in sentences)

    def uuid(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def _size(self, typical: int) -> int:
        return min(2000, 1 + int(typical * self.random.lognormvariate(0, 1)))

    def _lines(self, shapes: tuple[str, ...], typical: int) -> list[str]:
        bits = self.random.getrandbits
        return [
            shape.format(*self.words(4), n=bits(13), h=f"{bits(32):08x}")
            for shape in self.random.choices(shapes, k=self._size(typical))
        ]

    def _tool(self) -> tuple[str, dict[str, str], str, dict[str, Any]]:
        """A tool's name, arguments, result, and the host's second copy of that."""
        path, pick = "/home/dev/shop/src/{}/{}.py".format(*self.words(2)), self.random.random()
        if pick < 0.25:
            lines = self._lines(CODE, 40)
            shown = "\n".join(f"{n:6}→{line}" for n, line in enumerate(lines, 1))
            copy = {"type": "text", "file": {"filePath": path, "content": "\n".join(lines)}}
            return "Read", {"file_path": path}, shown, copy
        if pick < 0.5:
            old, new, whole = ("\n".join(self._lines(CODE, size)) for size in (4, 6, 80))
            copy = {"filePath": path, "oldString": old, "newString": new, "originalFile": whole}
            arguments = {"file_path": path, "old_string": old, "new_string": new}
            return "Edit", arguments, f"The file {path} has been updated.", copy
        output = "\n".join(self._lines(OUTPUT, 9))
        if pick > 0.99:
            output += f"\nGITHUB_TOKEN=ghp_{self.random.randbytes(18).hex()}"
        command = "uv run pytest tests/{} -k {} | tail -40".format(*self.words(2))
        arguments = {"command": command, "description": " ".join(self.words(5))}
        return "Bash", arguments, output, {"stdout": output, "stderr": "", "interrupted": False}

    def _turn(self) -> Iterator[Message]:
        yield "user", self.prose(2), {}
        for _ in range(self._size(4)):
            if self.random.random() < 0.4:
                signature = base64.b64encode(self.random.randbytes(900)).decode()
                yield (
                    "assistant",
                    [{"type": "thinking", "thinking": "", "signature": signature}],
                    {},
                )
            if self.random.random() < 0.4:
                yield "assistant", [{"type": "text", "text": self.prose(1)}], {}
            name, arguments, output, copy = self._tool()
            call = f"toolu_{self.random.randbytes(12).hex()}"
            yield (
                "assistant",
                [{"type": "tool_use", "id": call, "name": name, "input": arguments}],
                {},
            )
            result = {"type": "tool_result", "tool_use_id": call, "content": output}
            yield "user", [result], {"toolUseResult": copy}
        yield "assistant", [{"type": "text", "text": self.prose(5)}], {}

    def _reply_fields(self) -> dict[str, Any]:
        counts = ("input", "cache_creation_input", "cache_read_input", "output")
        usage: dict[str, Any] = {f"{name}_tokens": self.random.getrandbits(14) for name in counts}
        usage["cache_creation"] = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0}
        return {
            "id": f"msg_{self.random.randbytes(12).hex()}",
            "type": "message",
            "model": "claude-sonnet-5-5",
            "stop_reason": None,
            "stop_sequence": None,
            "usage": usage | {"service_tier": "standard"},
        }

    def session(self, name: str, start: datetime) -> Iterator[bytes]:
        """The lines of one session."""
        parent, time = None, start
        for _ in range(self._size(10)):
            for role, content, extra in self._turn():
                time += timedelta(milliseconds=self.random.randint(200, 9000))
                fields = self._reply_fields() if role == "assistant" else {}
                record = {
                    "parentUuid": parent,
                    "isSidechain": False,
                    "userType": "external",
                    "cwd": "/home/dev/shop",
                    "sessionId": name,
                    "version": "2.1.121",
                    "gitBranch": "main",
                    "type": role,
                    "message": {"role": role, "content": content, **fields},
                    "uuid": (parent := self.uuid()),
                    "timestamp": time.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
                }
                yield orjson.dumps(record | extra) + b"\n"

    def conversation(self, start: datetime) -> dict[str, Any]:
        """One conversation of a ChatGPT export."""
        mapping, parent = {}, None
        for turn in range(2 * self._size(6)):
            name, role = self.uuid(), "assistant" if turn % 2 else "user"
            message = {
                "id": name,
                "author": {"role": role, "name": None, "metadata": {}},
                "create_time": start.timestamp() + turn,
                "content": {"content_type": "text", "parts": [self.prose(10 if turn % 2 else 2)]},
                "status": "finished_successfully",
                "metadata": {"request_id": self.uuid(), "citations": []},
                "recipient": "all",
            }
            mapping[name], parent = {"id": name, "parent": parent, "message": message}, name
        return {"id": self.uuid(), "title": "Chat", "current_node": parent, "mapping": mapping}


def _starts() -> Iterator[datetime]:
    return (datetime(2026, 1, 5, tzinfo=UTC) + timedelta(hours=n) for n in itertools.count())


def write_sessions(folder: Path, size: int, seed: int = 0) -> list[Path]:
    """Fill the folder with sessions until they hold `size` bytes, and return their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    corpus, paths, starts = Corpus(seed), [], _starts()
    while size > 0:
        paths.append(folder / f"{corpus.uuid()}.jsonl")
        size -= paths[-1].write_bytes(b"".join(corpus.session(paths[-1].stem, next(starts))))
    return paths


def write_export(path: Path, size: int, seed: int = 0) -> None:
    """Write a ChatGPT export of about `size` bytes, on one line as the real ones are."""
    corpus, starts = Corpus(seed), _starts()
    with path.open("wb") as file:
        while file.tell() < size:
            file.write(
                (b"," if file.tell() else b"[") + orjson.dumps(corpus.conversation(next(starts)))
            )
        file.write(b"]")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write seeded Claude Code sessions.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    written = write_sessions(given.folder, int(given.megabytes * 1e6), given.seed)
    print(f"Wrote {len(written):,} sessions to {given.folder}.")
