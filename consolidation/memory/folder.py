"""Read a scope's memory as it is on disk now."""

from dataclasses import replace
from datetime import UTC, datetime

from consolidation.memory import cache, limits
from consolidation.memory.encoding import file_text
from consolidation.memory.files import Version, note_files
from consolidation.memory.front_matter import front_matter_fault
from consolidation.memory.hosts.layout import Layout, layout_of
from consolidation.memory.notes import Document
from consolidation.memory.parsing import parse_in
from consolidation.memory.set_aside import is_set_aside
from consolidation.memory.snapshot import Memory
from consolidation.scope import Scope
from consolidation.tally import Tally
from consolidation.text.decoding import UndecodableError, decode
from consolidation.transcripts.redaction import secret_line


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
    versions = note_files(layout, tally)
    if known and (known.versions, known.layout) == (versions, layout):
        return known
    earlier = known or cache.load(scope, layout) or Memory(layout, {}, {})
    documents = _documents(scope, layout, versions, earlier, tally)
    for path, document in documents.items():
        if fault := document.front_matter_fault:
            tally.problem(path, f"The agent cannot parse its front matter: {fault}. Mend it.")
    unread = frozenset(versions.keys() - documents.keys())
    memory = Memory(layout, documents, versions, unread, earlier.joined)
    if memory == earlier:  # The cached one has its notes and claims worked out already.
        return earlier
    if keep:
        cache.save(scope, memory, earlier)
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
    documents, room = {}, limits.NOTES
    for number, (path, version) in enumerate(versions.items(), 1):
        document = earlier.documents.get(path) if earlier.versions.get(path) == version else None
        if not (document := document or _read(scope, layout, path, tally)):
            continue
        room -= max(len(document.notes) - len(document.entries), 0)
        if room < 0:
            tally.problem(
                path,
                f"A scope may have {limits.NOTES:,} notes. This file and the "
                f"{len(versions) - number:,} after it are not read. Split the scope.",
            )
            break
        documents[path] = document
    return documents


def _read(scope: Scope, layout: Layout, path: str, tally: Tally) -> Document | None:
    """Read one file, or tell the tally why it is not read."""
    file = layout.root / path
    try:
        status = file.stat()
        limits.check_size(status.st_size)
        limits.check_lines(data := file.read_bytes())
        if is_set_aside(layout, path, text := file_text(data), tally):
            return None
        if "\0" in text:
            tally.problem(path, "This is not a text file. It is left alone; save it as UTF-8.")
            return None
        decode(data)  # A file that could not be written back byte for byte is not read.
        document = parse_in(layout, path, data, datetime.fromtimestamp(status.st_mtime, UTC))
        limits.check_claims(document)
    except OSError as error:
        tally.problem(path, f"{error.strerror}. It is left alone until it can be read.")
        return None
    except (limits.TooLargeError, UndecodableError) as error:
        tally.problem(path, str(error))
        return None
    return replace(
        document,
        secret_line=secret_line(text, scope.options.redact),
        front_matter_fault="" if path.endswith(".mdc") else front_matter_fault(text),
    )
