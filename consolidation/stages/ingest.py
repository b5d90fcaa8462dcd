"""Read what is new in the transcripts, label it, redact it, store it and index it."""

import re
from pathlib import Path

from filelock import FileLock

from consolidation.scope import Scope
from consolidation.stages.secrets import redact_stored
from consolidation.store.bookmarks import bookmarks, file_stamps, left_unread, save_bookmarks
from consolidation.store.database import open_store, transaction
from consolidation.tally import Tally
from consolidation.transcripts.bookmarks import Bookmark, printable
from consolidation.transcripts.discovery import transcript_files
from consolidation.transcripts.workplaces import belongs

_DATED_NAME = re.compile(r"\d{4}-\d\d-\d\dT[\d-]+")


def ingest(scope: Scope, tally: Tally) -> None:
    """Bring the store up to date with the scope's transcripts."""
    with FileLock(scope.make_state() / "ingest.lock", mode=0o600):
        redact_stored(scope, tally)
        stamps = _stamps(scope, tally)
        with open_store(scope) as db:
            known = file_stamps(db)
            for directory, paths in left_unread(db).items():
                if _is_own(scope, directory):
                    known |= dict.fromkeys(paths, (-1, -1))
            changed = [path for path in stamps if known.get(printable(path)) != stamps[path]]
            earlier = bookmarks(db, known.keys() & map(printable, changed))
        if changed and scope.options.own_sessions_only:
            changed = _own_files(scope, {path: stamps[path] for path in changed})
        if changed:
            from consolidation.stages.ingest_files import ingest_files

            changed.sort(key=lambda path: _seniority(path, stamps[path][1]))
            ingest_files(scope, [(path, earlier.get(printable(path))) for path in changed], tally)


def _is_own(scope: Scope, directory: str) -> bool:
    projects = {project.resolve() for project in scope.projects}
    return not scope.options.own_sessions_only or belongs(directory, projects)


def _own_files(scope: Scope, stamps: dict[Path, tuple[int, int]]) -> list[Path]:
    """Codex keeps all projects' sessions together. Those of others are noted, and not read."""
    from consolidation.transcripts.formats import codex
    from consolidation.transcripts.origins import origin_of

    own, others = [], []
    for path, stamp in stamps.items():
        origin = origin_of(path)
        if origin.format != codex.NAME or _is_own(scope, origin.cwd):
            own.append(path)
        else:
            others.append(Bookmark(printable(path), *stamp, elsewhere=origin.cwd))
    if others:
        with open_store(scope) as db, transaction(db):
            save_bookmarks(db, others)
    return own


def _stamps(scope: Scope, tally: Tally) -> dict[Path, tuple[int, int]]:
    """The size and mtime of each file."""

    def unreadable(error: OSError) -> None:
        message = f"It cannot be read: {error.strerror}. Check the path and its permissions."
        tally.problem(printable(error.filename), message)

    stamps = {}
    for path in transcript_files(scope, unreadable):
        try:
            status = path.stat()
        except FileNotFoundError:
            continue
        except OSError as error:
            unreadable(error)
        else:
            stamps[path] = status.st_size, status.st_mtime_ns
    return stamps


def _seniority(path: Path, modified: int) -> tuple[bool, str, int, Path]:
    """Originals come before their copies and forks, and sessions before their subagents."""
    dated = _DATED_NAME.search(path.name)
    return path.name.startswith("agent-"), dated.group() if dated else "", modified, path
