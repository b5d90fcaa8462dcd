"""Write the names, files and index lines of new notes as the folder's host would."""

import re
from collections.abc import Collection
from datetime import datetime

from consolidation.memory.front_matter import scalar
from consolidation.memory.hosts.layout import Host, Layout
from consolidation.memory.snapshot import Memory
from consolidation.text.hashing import digest
from consolidation.text.markdown import link_to
from consolidation.text.sentences import one_line

_LONGEST_NAME = 60
_RESERVED = re.compile(
    r"memory(?:-more)?|index|claude|agents|gemini|soul|con|prn|aux|nul|com\d|lpt\d"
)


def slug(title: str) -> str:
    """Turn a title into a file's stem that is safe everywhere and means nothing to a host."""
    name = "-".join(re.findall(r"[^\W_]+", re.sub("['’]", "", title.lower())))
    if len(name) > _LONGEST_NAME:
        name = name[:_LONGEST_NAME].rpartition("-")[0] or name[:_LONGEST_NAME]
    return f"{name}-notes" if _RESERVED.fullmatch(name) else name or digest(title)[:8]


def free_path(memory: Memory, title: str, taken: Collection[str] = ()) -> str:
    """Return a path for a new note that neither a file nor a dead link has."""
    folder = "memory/" if memory.layout.host is Host.OPENCLAW else ""
    folder = f"{memory.layout.folder}/" if memory.layout.folder else folder
    used = {path.lower() for path in (*memory.versions, *memory.entries_to, *taken)}
    path, number = f"{folder}{slug(title)}.md", 1
    while path in used:
        number += 1
        path = f"{folder}{slug(title)}-{number}.md"
    return path


def takes_new_notes(layout: Layout) -> bool:
    """Whether notes may be added to the memory.

    Hermes loads only its two files, and Cursor's rules are the user's to write.
    """
    host = layout.folder_host if layout.folder else layout.host
    return layout.writable and host not in (Host.FILE, Host.HERMES, Host.CURSOR)


def note_file(
    layout: Layout,
    name: str,
    description: str,
    body: str,
    kind: str = "",
    written: datetime | None = None,
) -> str:
    """Return a topic file's text. Letta allows only a name and a description above it."""
    lines = ["---", f"name: {scalar(name)}", f"description: {scalar(description)}"]
    metadata = {"type": kind, "modified": written and f"{written:%Y-%m-%dT%H:%M:%SZ}"}
    if layout.host is not Host.LETTA and any(metadata.values()):
        lines += ["metadata:", *(f"  {key}: {value}" for key, value in metadata.items() if value)]
    return "\n".join([*lines, "---", "", body.strip("\n"), ""])


def index_line(index: str, title: str, target: str, hook: str, root: str = "/") -> str:
    """Return the line `- [Title](file.md) — hook` for the index at the path `index`."""
    hook = one_line(hook)
    return f"- {link_to(title, target, index, root)}{f' — {hook}' if hook else ''}\n"
