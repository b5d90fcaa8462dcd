"""Turn a row of a table into a topic file, and such a file back into the row's text."""

import re
from collections.abc import Collection
from datetime import datetime
from itertools import count

from consolidation.memory.front_matter import read_front_matter
from consolidation.memory.hosts.layout import Layout
from consolidation.text.dates import parse_time
from consolidation.text.decoding import to_text
from consolidation.text.hashing import digest

# A row that quotes one of our marks must not pass for a page. A word joiner keeps them apart.
_MARK = re.compile("<!--(?=\u2060* dream:)")
_ESCAPED_MARK = re.compile("<!--\u2060(?=\u2060* dream:)")


def is_row(layout: Layout, path: str) -> bool:
    """Whether the file stands for a row. Pages, the list and instruction files do not."""
    ours = (layout.index, layout.overflow, *layout.named)
    return path not in ours and not layout.in_wiki(path)


def row_path(id_: object, taken: Collection[str]) -> str:
    """Return a free file name for a row, which shows its id if that is safe."""
    name = str(id_) if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,40}", str(id_)) else digest(id_)[:8]
    paths = (f"note-{name}{f'-{n}' if n > 1 else ''}.md" for n in count(1))
    return next(path for path in paths if path not in taken)


def row_file(path: str, text: str, date: object) -> bytes:
    """Return the bytes of a row's topic file."""
    written = parse_time(str(date))
    dated = f"modified: {written:%Y-%m-%dT%H:%M:%SZ}\n" if written else ""
    name, body = path.rpartition("/")[2].removesuffix(".md"), _MARK.sub("<!--\u2060", text)
    return f"---\nname: {name}\n{dated}---\n\n{body}\n".encode()


def row_text(data: bytes) -> str:
    """Return the row's text from its file, exactly as `row_file` was given it."""
    text = to_text(data, "replace")
    if start := read_front_matter(text)[1]:
        text = text[start:].removeprefix("\n")
    return _ESCAPED_MARK.sub("<!--", text.removesuffix("\n"))


def row_date(data: bytes) -> datetime | None:
    field = read_front_matter(to_text(data, "replace"))[0].get("modified")
    return parse_time(field.value) if field else None
