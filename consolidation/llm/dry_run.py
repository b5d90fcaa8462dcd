"""Write the requests of a dry run to files, exactly as they would be sent."""

import re
from dataclasses import dataclass
from pathlib import Path

from consolidation.errors import UsageError
from consolidation.llm.request import ModelCall


@dataclass
class RequestDump:
    """A folder of requests, numbered in the order in which they were made."""

    folder: Path
    suffix: str
    count: int = 0

    def write(self, call: ModelCall, rendered: str) -> None:
        self.count += 1
        words = "-".join(re.findall(r"[a-z0-9]+", call.label.lower()))[:60]
        path = self.folder / f"{self.count:04}-{words}-{call.key[:8]}.{self.suffix}"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
            path.write_bytes(rendered.encode())
        except OSError as error:
            message = f"Cannot write {path}: {error.strerror}. Name another folder."
            raise UsageError(message) from None
