"""Write one file of a memory folder in two steps: `write_copy`, and then `put_in_place`.

Unlike `atomic.write_bytes`, this keeps the file's mode, owner and hard links, and lets a change
prepare all its files before it replaces any.
"""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path

from consolidation import atomic
from consolidation.changes.plan import Write, read
from consolidation.text.hashing import digest


def copy_path(file: Path) -> Path:
    """Return where a file's next bytes wait. While that exists, the file is not replaced."""
    return file.with_name(f".dream-{digest(file.name)}.tmp")


def is_writable(path: Path) -> bool:
    """Whether we may write to the path. Even root respects what was made read-only."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


def is_hard_linked(file: Path) -> bool:
    return file.is_file() and file.stat().st_nlink > 1


def write_copy(write: Write, root: Path) -> None:
    """Write the new bytes beside the file. A full disk or a read-only folder fails here."""
    for existing in (write.file, write.file.parent):
        if existing.exists() and not is_writable(existing):
            raise PermissionError(errno.EACCES, "It is read-only", str(existing))
    if write.after is None:
        return
    private = not root.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    write.file.parent.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
    copy = copy_path(write.file)
    first_mode = 0o600 if private or write.mode is not None else 0o666 & ~write.denied
    copy.touch(first_mode, exist_ok=False)
    atomic.write_in_place(copy, write.after)
    if write.mode is not None:
        copy.chmod(write.mode)
    with suppress(OSError, AttributeError):  # A service run as root must not take a user's file.
        owner = (write.file if write.before is not None else root).stat()
        os.chown(copy, owner.st_uid, owner.st_gid)


def put_in_place(write: Write) -> bool:
    """Put the staged bytes in place. Return False if someone else wrote the file meanwhile."""
    found, copy = read(write.file), copy_path(write.file)
    is_linked = is_hard_linked(write.file)
    if found != write.before:
        return is_linked and found == write.after  # It was just written under its other name.
    if write.after is None:
        write.file.unlink()
    elif is_linked:
        copy.unlink(missing_ok=True)
        _overwrite(write)
    else:
        try:
            copy.replace(write.file)
        except FileNotFoundError:  # Someone has cleared stray files away.
            return False
    return True


def _overwrite(write: Write) -> None:
    """Write in place, because a rename would leave the file's other names with the old text."""
    if write.mode is not None and write.mode != stat.S_IMODE(write.file.stat().st_mode):
        write.file.chmod(write.mode)
    try:
        atomic.write_in_place(write.file, write.after or b"")
    except OSError:
        atomic.write_in_place(write.file, write.before or b"")
        raise


def tidy(file: Path, root: Path) -> None:
    """Remove the file's staged copy, and the folders inside `root` that are left empty."""
    copy_path(file).unlink(missing_ok=True)
    with suppress(OSError):
        for folder in file.parents:
            if folder == root or not folder.is_relative_to(root):
                break
            if folder.exists():
                folder.rmdir()
