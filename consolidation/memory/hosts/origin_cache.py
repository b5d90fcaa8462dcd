"""Remember where each transcript began, so that a search opens only the files that changed."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from tempfile import NamedTemporaryFile

from consolidation.scope import dream_home
from consolidation.text.words import digest
from consolidation.transcripts import origins
from consolidation.transcripts.origins import Origin

FILE_NAME = "origins.json"

_Origins = dict[str, Origin]
_open: ContextVar[tuple[_Origins, _Origins]] = ContextVar("origins")
"""Those of the last search, and those that this one has asked for."""


@contextmanager
def cached_origins(*, keep: bool) -> Iterator[None]:
    """Within the block, `origin_of` may be called. With `keep`, its answers are saved."""
    file = dream_home() / FILE_NAME
    earlier: _Origins = {}
    asked: _Origins = {}
    with suppress(OSError, ValueError, TypeError, AttributeError):
        earlier = {key: Origin(*fields) for key, fields in json.loads(file.read_bytes()).items()}
    token = _open.set((earlier, asked))
    try:
        yield
    finally:
        _open.reset(token)
    if keep and asked != earlier:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile("w", encoding="ascii", dir=file.parent, delete=False) as new:
            json.dump(asked, new)
        Path(new.name).replace(file)


def origin_of(path: Path) -> Origin:
    earlier, asked = _open.get()
    try:
        status = path.stat()
    except OSError:
        return origins.origin_of(path)
    key = digest(ascii(path), status.st_size, status.st_ctime_ns)
    if key not in asked:
        asked[key] = earlier.get(key) or origins.origin_of(path)
    return asked[key]
