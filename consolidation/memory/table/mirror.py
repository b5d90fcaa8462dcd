"""Mirror a scope's rows in a folder, so that the rest of the program can treat them as files.

The rows are the real notes. The folder lies in the scope's state, and has a topic file for each
row, beside the list and the pages.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Self

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from consolidation import atomic
from consolidation.errors import StoreError
from consolidation.memory.front_matter import read_front_matter
from consolidation.memory.hosts.layout import Layout, all_files, layout_of
from consolidation.memory.parsing import parse
from consolidation.memory.table.rows import NoteRow, decoded, read_rows
from consolidation.scope import Scope
from consolidation.tally import Tally
from consolidation.text.dates import parse_time
from consolidation.text.decoding import to_text
from consolidation.text.hashing import digest

TEMPORARY = "mirror.draft"
"""The one file in the scope's state in which a crash can leave a row's text."""
_STATE_FILE = "rows.json"
# A row that quotes one of our marks must not pass for a page. A word joiner keeps them apart.
_MARK = re.compile("<!--(?=\u2060* dream:)")
_ESCAPED_MARK = re.compile("<!--\u2060(?=\u2060* dream:)")


class RowLink(BaseModel, frozen=True):
    """The row that one file of the mirror stands for."""

    id: str
    text: str
    """A hash of the row's text."""
    edited: datetime | None = None
    """When the application was last found to have written that text."""


class MirrorState(BaseModel):
    """Which row each file stands for, and how far a write to the table has come."""

    rows: dict[str, RowLink] = {}
    """The row of each file, by path."""
    committing: dict[str, RowLink | None] = {}
    """What becomes of `rows` if the transaction that is under way commits."""
    ahead: bool = False
    """Whether the table has a change whose files the writer has still to put in place."""

    @classmethod
    def load(cls, scope: Scope) -> Self:
        try:
            return cls.model_validate_json((scope.state / _STATE_FILE).read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError:
            raise StoreError(
                f"{scope.state / _STATE_FILE} is damaged.", "Delete it, and the table is read anew."
            ) from None

    def save(self, scope: Scope) -> None:
        write_file(scope, scope.state / _STATE_FILE, self.model_dump_json().encode())

    def committed(self) -> None:
        """Record that the transaction under way has committed."""
        rows = self.rows | self.committing
        self.rows = {path: link for path, link in rows.items() if link}
        self.committing, self.ahead = {}, True

    def settle(self, texts: Mapping[str, object]) -> None:
        """Tell from the rows' texts, by id, whether an interrupted transaction had committed."""
        old = {link.id: link.text for path in self.committing if (link := self.rows.get(path))}
        new = {link.id: link.text for link in self.committing.values() if link}
        differing = [id_ for id_ in old.keys() | new.keys() if old.get(id_) != new.get(id_)]
        now = {id_: digest(texts[id_]) for id_ in differing if id_ in texts}
        # A row that was to be added may be missing because the application deleted it since.
        is_undone = any(now.get(id_) == old[id_] for id_ in differing if id_ in old)
        if not is_undone and any(now.get(id_) == new.get(id_) for id_ in differing):
            self.committed()
        self.committing = {}


def lock(scope: Scope) -> FileLock:
    """Return the mirror's re-entrant lock. Take it after the store's lock, never before."""
    return FileLock(scope.make_state() / "mirror.lock", mode=0o600, is_singleton=True)


def refresh(scope: Scope, tally: Tally) -> None:
    """Take in what the application has inserted, edited and deleted."""
    assert scope.rows
    with lock(scope):
        rows, state = read_rows(scope.rows), MirrorState.load(scope)
        scope.make_mirror()
        if state.committing:
            state.settle({row.id: row.text for row in rows})
            state.save(scope)
        notes = _readable_rows(rows, {link.id for link in state.rows.values()}, tally)
        if not state.ahead:  # The writer's recovery needs the files as it left them.
            _update_files(scope, state, notes)


@contextmanager
def locked_for_writing(scope: Scope) -> Iterator[None]:
    """Refresh the mirror, and hold its lock while the writer empties its journal."""
    with lock(scope):
        refresh(scope, Tally())
        yield
        if (state := MirrorState.load(scope)).ahead:
            MirrorState(rows=state.rows).save(scope)


def write_file(scope: Scope, file: Path, data: bytes, *, sync: bool = True) -> None:
    """Replace a file in the scope's state in one step. The caller holds the mirror's lock."""
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    atomic.write_bytes(file, data, sync=sync, via=scope.state / TEMPORARY)


def _readable_rows(rows: list[NoteRow], linked: Collection[str], tally: Tally) -> list[NoteRow]:
    """Return the rows that can be read as notes, and report the others that have text."""
    counts, notes = Counter(row.id for row in rows), []
    for row in (row for row in rows if row.text is not None):
        if decoded(row.id) is None or counts[row.id] > 1:
            tally.problem(f"row {row.id}", "It is not read, for lack of an id of its own. Set one.")
        elif not isinstance(row.text, str):
            tally.problem(f"row {row.id}", "It is not read, since it is not stored as text.")
        elif row.text.strip() or row.id in linked:
            notes.append(row)
    return notes


def _update_files(scope: Scope, state: MirrorState, notes: list[NoteRow]) -> None:
    """Write a file for each new or edited row, and delete the files of deleted rows."""
    layout, now = layout_of(scope), datetime.now(UTC)
    listed = (file.relative_to(layout.root).as_posix() for file in all_files(layout.root))
    files = {path for path in listed if is_row(layout, path)}
    paths, taken = {link.id: path for path, link in state.rows.items()}, set(state.rows)
    rows, fresh = {}, {}
    for row in notes:
        path, text = paths.get(row.id) or _row_path(decoded(row.id), taken), str(row.text)
        taken.add(path)
        link = state.rows.get(path)
        if not link or link.text != digest(text):
            link = RowLink(id=row.id, text=digest(text), edited=now)
        rows[path] = link
        if path not in files or row_text((layout.root / path).read_bytes()) != text:
            fresh[path] = row_file(path, text, row.date)
    gone = files - rows.keys()
    if outdated := gone | (files & fresh.keys()):
        _drop_index_lines(scope, layout, outdated)
    if rows != state.rows:
        MirrorState(rows=rows).save(scope)
    for path in gone:
        (layout.root / path).unlink()
    for path, data in fresh.items():
        write_file(scope, layout.root / path, data, sync=False)


def _drop_index_lines(scope: Scope, layout: Layout, paths: Collection[str]) -> None:
    """Drop the index lines of these notes, or their old words would pass for notes."""
    for name in () if layout.block else filter(None, (layout.index, layout.overflow)):
        if (file := layout.root / name).exists():
            document = parse(name, file.read_bytes(), datetime.now(UTC))
            text = document.text
            for entry in reversed(document.entries):
                if entry.target in paths:
                    text = text[: entry.start] + text[entry.end :]
            if text != document.text:
                write_file(scope, file, text.encode())


def is_row(layout: Layout, path: str) -> bool:
    """Whether the file stands for a row. Pages, the list and instruction files do not."""
    ours = (layout.index, layout.overflow, *layout.named)
    return path not in ours and not layout.in_wiki(path)


def _row_path(id_: object, taken: Collection[str]) -> str:
    """Return a free file name for a row, which shows its id if that is safe."""
    name = str(id_) if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,40}", str(id_)) else digest(id_)[:8]
    paths = (f"note-{name}{f'-{n}' if n > 1 else ''}.md" for n in count(1))
    return next(path for path in paths if path not in taken)


def row_file(path: str, text: str, date: object) -> bytes:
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
