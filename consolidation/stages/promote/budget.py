"""How much the list may hold: what the host loads, or less if the user set a budget."""

from dataclasses import dataclass
from math import inf

from consolidation.memory import Memory
from consolidation.memory.encoding import readable
from consolidation.memory.parsing import marked_block
from consolidation.options import Options

BYTES_PER_TOKEN = 3.5
"""As `estimate_tokens` counts."""
HOST_SHARE = 0.95
"""The rest of what the host loads is left for the lines that the agent adds the next day."""


@dataclass(frozen=True, slots=True)
class Size:
    """No text has fewer UTF-8 bytes than UTF-16 units, so bytes satisfy a limit in either."""

    bytes: int = 0
    lines: float = 0

    def __add__(self, other: "Size") -> "Size":
        return Size(self.bytes + other.bytes, self.lines + other.lines)

    def __sub__(self, other: "Size") -> "Size":
        return Size(self.bytes - other.bytes, self.lines - other.lines)

    def within(self, limit: "Size") -> bool:
        return self.bytes <= limit.bytes and self.lines <= limit.lines


class Budget:
    def __init__(self, memory: Memory, options: Options) -> None:
        layout = memory.layout
        document = memory.documents.get(layout.index or "")
        text = document.text if document else ""
        start, end = (marked_block(text) or (0, 0)) if layout.block else (0, len(text))
        self.text = text[start:end]
        """The list as it stands."""
        self._returns = bool(document) and b"\r\n" in _head(memory)
        around = self.size(text[:start] + text[end:]).bytes
        self.host = Size(layout.max_bytes - around, layout.max_lines or inf)
        self.is_set = options.set_budget is not None
        allowed = int(options.budget * BYTES_PER_TOKEN)
        most = Size(int(self.host.bytes * HOST_SHARE), self.host.lines * HOST_SHARE)
        self.own = Size(min(allowed, most.bytes), most.lines)
        """How full we make it with lines of our own."""
        self.fill = self.own if self.is_set else most
        """How full it is left when it must be cut, or when the user's lines come back."""
        self.limit = (
            Size(min(allowed, self.host.bytes), self.host.lines) if self.is_set else self.host
        )

    def size(self, text: str) -> Size:
        """As it would be saved in the index."""
        ends = text.count("\n")
        unfinished = text[-1:] not in ("", "\n")
        return Size(len(readable(text).encode()) + ends * self._returns, ends + unfinished)

    def cut_by_host(self) -> tuple[str, str]:
        """The lines that the host loads, and those that it never shows."""
        used, end = Size(), 0
        while end < len(self.text):
            line = self.text[end : self.text.find("\n", end) + 1 or len(self.text)]
            if not (used := used + self.size(line)).within(self.host):
                break
            end += len(line)
        return self.text[:end], self.text[end:]


def _head(memory: Memory) -> bytes:
    try:
        with (memory.layout.root / (memory.layout.index or "")).open("rb") as file:
            return file.read(memory.layout.max_bytes)
    except OSError:
        return b""
