"""Keep a scope's memory folder level with its rows in a table, which are the real notes.

The folder lies in the scope's state. It has a topic file for each row, beside the list and pages.
"""

from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime

from filelock import FileLock

from consolidation.memory.files import all_files
from consolidation.memory.layout import Layout, layout_of
from consolidation.memory.parsing import parse
from consolidation.memory.row_files import is_row, row_file, row_path, row_text
from consolidation.memory.row_links import Link, Links, write_whole
from consolidation.memory.table.rows import Row, decoded, read_rows
from consolidation.scope import Scope
from consolidation.tally import Tally
from consolidation.text.words import digest


def mirror_lock(scope: Scope) -> FileLock:
    """Take it after the store's lock, never before. Its holder may take it again."""
    return FileLock(scope.make_state() / "mirror.lock", mode=0o600, is_singleton=True)


def refresh(scope: Scope, tally: Tally) -> None:
    """Take in what the application has inserted, edited and deleted."""
    assert scope.rows
    with mirror_lock(scope):
        rows, links = read_rows(scope.rows), Links.load(scope)
        scope.make_mirror()
        if links.committing:
            links.settle({row.id: row.text for row in rows})
            links.save(scope)
        notes = _notes(rows, {link.id for link in links.rows.values()}, tally)
        if not links.ahead:  # The writer's recovery needs the files as it left them.
            _follow(scope, links, notes)


def _notes(rows: list[Row], linked: Collection[str], tally: Tally) -> list[Row]:
    """The rows that can be read as notes. One with no text is none."""
    counts, notes = Counter(row.id for row in rows), []
    for row in (row for row in rows if row.text is not None):
        if decoded(row.id) is None or counts[row.id] > 1:
            tally.problem(f"row {row.id}", "It is not read, for lack of an id of its own. Set one.")
        elif not isinstance(row.text, str):
            tally.problem(f"row {row.id}", "It is not read, since it is not stored as text.")
        elif row.text.strip() or row.id in linked:
            notes.append(row)
    return notes


def _follow(scope: Scope, links: Links, notes: list[Row]) -> None:
    layout, now = layout_of(scope), datetime.now(UTC)
    listed = (file.relative_to(layout.root).as_posix() for file in all_files(layout.root))
    files = {path for path in listed if is_row(layout, path)}
    paths, taken = {link.id: path for path, link in links.rows.items()}, set(links.rows)
    rows, fresh = {}, {}
    for row in notes:
        path, text = paths.get(row.id) or row_path(decoded(row.id), taken), str(row.text)
        taken.add(path)
        known = links.rows.get(path)
        is_same = known and known.text == digest(text)
        rows[path] = known if known and is_same else Link(id=row.id, text=digest(text), edited=now)
        if path not in files or row_text((layout.root / path).read_bytes()) != text:
            fresh[path] = row_file(path, text, row.date)
    gone = files - rows.keys()
    if outdated := gone | (files & fresh.keys()):
        _unlist(scope, layout, outdated)
    if rows != links.rows:
        Links(rows=rows).save(scope)
    for path in gone:
        (layout.root / path).unlink()
    for path, data in fresh.items():
        write_whole(layout.root / path, data, scope, durable=False)


def _unlist(scope: Scope, layout: Layout, paths: Collection[str]) -> None:
    """Drop the list's lines for these notes, or their old words would pass for notes themselves."""
    for name in () if layout.block else filter(None, (layout.index, layout.overflow)):
        if (file := layout.root / name).exists():
            document = parse(name, file.read_bytes(), datetime.now(UTC))
            text = document.text
            for entry in reversed(document.entries):
                if entry.target in paths:
                    text = text[: entry.start] + text[entry.end :]
            if text != document.text:
                write_whole(file, text.encode(), scope)
