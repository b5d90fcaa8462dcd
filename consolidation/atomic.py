"""Replace a file in one step, so that no reader sees half of it."""

from pathlib import Path
from tempfile import NamedTemporaryFile


def write_bytes(path: Path, data: bytes) -> None:
    """Write a private file beside the path, and rename it into place."""
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as new:
        temporary = Path(new.name)
    try:
        temporary.write_bytes(data)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
