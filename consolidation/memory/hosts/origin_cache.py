"""Remember where each transcript began, so that a search opens only the files that changed."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from consolidation import atomic
from consolidation.scope import dream_home
from consolidation.text.hashing import digest
from consolidation.transcripts.origins import Origin, origin_of
from consolidation.workplaces import is_place


class OriginCache:
    """The origins that the last search read, and those that this one has asked for."""

    def __init__(self) -> None:
        self._file = dream_home() / "origins.json"
        self._earlier: dict[str, Origin] = {}
        self._asked: dict[str, Origin] = {}
        with suppress(OSError, ValueError, TypeError, AttributeError):
            saved = json.loads(self._file.read_bytes())
            self._earlier = {key: Origin(*fields) for key, fields in saved.items()}

    def get(self, path: Path) -> Origin:
        try:
            status = path.stat()
        except OSError:
            return origin_of(path)
        key = digest(ascii(path), status.st_size, status.st_ctime_ns)
        if key not in self._asked:
            self._asked[key] = self._earlier.get(key) or origin_of(path)
        return self._asked[key]

    def count(self, files: Iterable[Path]) -> int:
        """Count the files that hold a session."""
        return sum(self.get(file).is_session for file in files)

    def directories(self, files: Iterable[Path]) -> Iterator[Path]:
        """Yield the directory in which each file's session began, where it says."""
        return (Path(cwd) for file in files if is_place(cwd := self.get(file).cwd))

    def save(self) -> None:
        if self._asked != self._earlier:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            atomic.write_bytes(self._file, json.dumps(self._asked).encode())
