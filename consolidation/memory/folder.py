"""List a scope's note files, and read those that have changed since they were last read."""

import os
import pickle
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from consolidation import atomic
from consolidation.memory.front_matter import front_matter_fault
from consolidation.memory.hosts.instructions import NOTE_SUFFIXES
from consolidation.memory.hosts.layout import NOT_NOTES, Host, Layout, layout_of
from consolidation.memory.notes import Document, file_text
from consolidation.memory.parsing import parse_in
from consolidation.memory.set_aside import is_set_aside
from consolidation.memory.snapshot import Memory
from consolidation.scope import Scope
from consolidation.tally import Tally
from consolidation.text.decoding import UndecodableError, decode
from consolidation.text.hashing import digest
from consolidation.transcripts.redaction import secret_line

# The limits beyond which files are not read. Each is well above real use.
FILE_BYTES = 2_000_000
_FILE_LINES = 20_000
_CLAIM_CHARACTERS = 20_000
_MOST_NOTES = 50_000
Version = tuple[int, ...]
_CACHE_FILE = "notes.pickle"
_WORTH_SAVING = 50_000
"""Characters of newly read notes. Parsing fewer costs less than writing the cache."""


def load_memory(
    scope: Scope, tally: Tally | None = None, known: Memory | None = None, *, keep: bool = True
) -> Memory:
    """Read the scope's notes, and tell the tally of every file that cannot be used.

    Only files that changed since `known`, or else since the cache was saved, are read. If none
    did, `known` itself comes back. Without `keep`, the result is not saved in the cache.
    """
    tally = tally or Tally()
    refresh_mirror(scope, tally)
    layout = layout_of(scope)
    versions = _note_files(layout, tally)
    if known and (known.versions, known.layout) == (versions, layout):
        return known
    earlier = known or _load_cache(scope, layout) or Memory(layout, {}, {})
    documents = _documents(scope, layout, versions, earlier, tally)
    for path, document in documents.items():
        if fault := document.front_matter_fault:
            tally.problem(path, f"The agent cannot parse its front matter: {fault}. Mend it.")
    unread = frozenset(versions.keys() - documents.keys())
    memory = Memory(layout, documents, versions, unread, earlier.joined)
    if memory == earlier:  # The cached one has its notes and claims worked out already.
        return earlier
    if keep:
        _save_cache(scope, memory, earlier)
    return memory


def refresh_mirror(scope: Scope, tally: Tally) -> None:
    """Bring the scope's folder up to date with its rows, if its notes are in a table."""
    if scope.rows:
        from consolidation.memory.table import mirror  # SQLAlchemy is slow to import.

        mirror.refresh(scope, tally)


def _documents(
    scope: Scope, layout: Layout, versions: dict[str, Version], earlier: Memory, tally: Tally
) -> dict[str, Document]:
    """Read the files that `earlier` lacks, in order, until the scope has too many notes."""
    documents, room = {}, _MOST_NOTES
    for number, (path, version) in enumerate(versions.items(), 1):
        document = earlier.documents.get(path) if earlier.versions.get(path) == version else None
        if not (document := document or _read(scope, layout, path, tally)):
            continue
        room -= max(len(document.notes) - len(document.entries), 0)
        if room < 0:
            tally.problem(
                path,
                f"A scope may have {_MOST_NOTES:,} notes. This file and the "
                f"{len(versions) - number:,} after it are not read. Split the scope.",
            )
            break
        documents[path] = document
    return documents


def _read(scope: Scope, layout: Layout, path: str, tally: Tally) -> Document | None:
    """Read one file, or tell the tally why it is not read."""
    file = layout.root / path
    try:
        if (status := file.stat()).st_size > FILE_BYTES:
            raise _UnusableError(f"A note file may have {FILE_BYTES:,} bytes. Split or move it.")
        data = file.read_bytes()
        if max(data.count(b"\n"), data.count(b"\r")) > _FILE_LINES:
            raise _UnusableError(f"A note file may have {_FILE_LINES:,} lines. Split or move it.")
        if is_set_aside(layout, path, text := file_text(data), tally):
            return None
        if "\0" in text:
            raise _UnusableError("This is not a text file. It is left alone; save it as UTF-8.")
        decode(data)  # A file that could not be written back byte for byte is not read.
        document = parse_in(layout, path, data, datetime.fromtimestamp(status.st_mtime, UTC))
        _check_claims(document)
    except OSError as error:
        tally.problem(path, f"{error.strerror}. It is left alone until it can be read.")
        return None
    except (_UnusableError, UndecodableError) as error:
        tally.problem(path, str(error))
        return None
    return replace(
        document,
        secret_line=secret_line(text, scope.options.redact),
        front_matter_fault="" if path.endswith(".mdc") else front_matter_fault(text),
    )


class _UnusableError(Exception):
    """A file is not read. The message says why, and what to do."""


def _check_claims(document: Document) -> None:
    for claim in (claim for note in document.notes for claim in note.claims):
        if len(claim.text) > _CLAIM_CHARACTERS:
            line = document.text.count("\n", 0, claim.start) + 1
            raise _UnusableError(
                f"Line {line} starts a sentence or row of more than {_CLAIM_CHARACTERS:,} "
                "characters, so the file is not read. Shorten it, or move it to another file."
            )


def _note_files(layout: Layout, tally: Tally) -> dict[str, Version]:
    """Return the version of each note file and page, in order of path."""
    found: dict[str, Version] = {}
    if not layout.named or layout.named == layout.instructions:
        found.update(_walk(layout, "", tally))
    if layout.folder:
        found.update(_walk(layout, f"{layout.folder}/", tally))
    if layout.wiki and (layout.host is Host.FILE or layout.wiki.startswith("../")):
        found.update(_walk(layout, f"{layout.wiki}/", tally))
    for path in layout.named:
        try:
            found[path] = version((layout.root / path).stat())
        except OSError as error:
            tally.problem(path, f"{error.strerror}. Correct `instructions` in dream.toml.")
    return dict(sorted(found.items()))


def fingerprint(scope: Scope) -> str:
    """Return a hash that changes when any note file or page does."""
    found = _note_files(layout_of(scope), Tally())
    return digest(*(f"{path} {status}" for path, status in found.items()))


def version(status: os.stat_result) -> Version:
    """Return a file's version. Even a write that keeps the size and mtime changes it."""
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _walk(layout: Layout, folder: str, tally: Tally) -> Iterator[tuple[str, Version]]:
    try:
        with os.scandir(layout.root / folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".")]
    except FileNotFoundError:
        return
    except OSError as error:
        tally.problem(folder or ".", f"{error.strerror}. Its notes were not read.")
        return
    for entry in entries:
        path = folder + entry.name
        if not entry.name.isprintable():
            tally.problem(
                ascii(path), "The name is not plain UTF-8 text. Rename it to have it read."
            )
        elif entry.is_symlink():
            if not Path(entry.path).resolve().is_relative_to(layout.top(Path(entry.path))):
                tally.problem(path, "This link leads out of the memory folder and is not followed.")
        elif entry.is_dir():
            if _holds_notes(layout, path):
                yield from _walk(layout, f"{path}/", tally)
        elif entry.is_file() and entry.name.lower().endswith(NOTE_SUFFIXES):
            with suppress(FileNotFoundError):
                yield path, version(entry.stat())


def _holds_notes(layout: Layout, folder: str) -> bool:
    if layout.host is Host.OPENCLAW:  # The rest of a workspace is the agent's projects and skills.
        return folder.partition("/")[0] == "memory" or layout.in_wiki(f"{folder}/")
    host: Host = layout.host
    if layout.in_folder(folder):
        host, folder = layout.folder_host, folder.removeprefix(f"{layout.folder}/")
    hosts_own = (host, folder) in ((Host.CLAUDE_CODE, "logs"), (Host.GEMINI, "skills"))
    return not hosts_own and folder.rpartition("/")[2] not in NOT_NOTES


def _load_cache(scope: Scope, layout: Layout) -> Memory | None:
    """Return the cached memory, unless it is damaged or was made by other code or settings.

    Parsing 5,000 notes takes about four seconds, and loading them from here a twentieth of that.
    """
    # A damaged pickle can raise anything. The file is ours alone, in a private folder.
    with suppress(Exception), (scope.cache / _CACHE_FILE).open("rb") as file:
        if pickle.load(file) == _cache_key(scope, layout):
            memory: Memory = pickle.load(file)
            return memory
    return None


def _save_cache(scope: Scope, memory: Memory, earlier: Memory) -> None:
    """Cache the memory, if enough of it is new since `earlier`. Files with secrets are left out."""
    clean = {path: file for path, file in memory.documents.items() if not file.secret_line}
    new = (file for path, file in clean.items() if file is not earlier.documents.get(path))
    if sum(len(file.text) for file in new) < _WORTH_SAVING or not scope.state.exists():
        return
    if len(clean) < len(memory.documents):
        memory = replace(memory, documents=clean)
    _ = memory.claims  # Its cached properties are saved with it.
    key = _cache_key(scope, memory.layout)
    data = pickle.dumps(key) + pickle.dumps(memory, pickle.HIGHEST_PROTOCOL)
    with suppress(OSError):
        scope.cache.mkdir(0o700, exist_ok=True)
        atomic.write_bytes(scope.cache / _CACHE_FILE, data)


def _cache_key(scope: Scope, layout: Layout) -> str:
    return repr((_code_version(), layout, scope.options.redact))


@cache
def _code_version() -> list[Version]:
    """Return the versions of the source files that parsing depends on."""
    package = Path(__file__).parents[1]
    sources = (*package.glob("memory/**/*.py"), *package.glob("text/*.py"))
    return [version(source.stat()) for source in sorted(sources)]
