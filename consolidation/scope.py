"""A scope: one memory folder with its transcripts, and the place where its state is kept."""

import hashlib
import json
import os
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import platformdirs
from pydantic import ValidationError

from consolidation.errors import UsageError
from consolidation.options import NotesTable, Options
from consolidation.text.hashing import digest

_OWNER = "owner.json"
_FAULTS = {
    "extra_forbidden": "there is no such key",
    "missing": "it is required",
    "tuple_type": "it must be a list, in square brackets",
}


def dream_home() -> Path:
    """Return the folder that holds every scope's state."""
    named = os.environ.get("DREAM_HOME")
    return Path(named).expanduser().absolute() if named else platformdirs.user_data_path("dream")


def prefect_home() -> Path:
    """Return the folder in which `dream serve` keeps its Prefect server's files."""
    return dream_home() / "prefect"


def database_in(prefect_folder: Path) -> Path:
    return prefect_folder / "prefect.db"


def describe(error: ValidationError) -> str:
    """Name each bad key with its fault, on one line."""
    return "; ".join(
        f"{'.'.join(map(str, e['loc']))}: "
        + _FAULTS.get(e["type"], e["msg"].removeprefix("Value error, "))
        for e in error.errors()
    )


@dataclass(frozen=True)
class OwnedRows:
    """One owner's rows in a table of notes."""

    table: NotesTable
    address: str
    """The database's address, with no user and no password."""
    owner: str

    def __hash__(self) -> int:
        return hash(self.key)

    @property
    def label(self) -> str:
        return f"The table {self.table.name!r} in {self.address}"

    @property
    def table_key(self) -> str:
        """The start that the keys of all the table's owners share."""
        return f"table-{digest(self.address, self.table.name, self.table.owner, self.table.text)}"

    @cached_property
    def key(self) -> str:
        return f"{self.table_key}-{digest(ascii(self.owner))}"


def mirrored_owners(rows: OwnedRows) -> list[str]:
    """List the owners of this table that have a mirror."""
    mirrors = dream_home().glob(f"scopes/{rows.table_key}-*/notes")
    states = (mirror.parent for mirror in mirrors if "." not in mirror.parent.name)
    return [json.loads((state / _OWNER).read_bytes()) for state in states]


@dataclass(frozen=True)
class Scope:
    """One project, user or account: a memory with its transcripts and its own store."""

    memory: Path
    """The folder or file of notes. With `rows`, it is their mirror in the scope's state."""
    transcripts: tuple[Path, ...] = ()
    options: Options = field(default_factory=Options)
    name: str = ""
    """Its name in `dream.toml`, if it has one."""
    projects: tuple[Path, ...] = ()
    """The directories that the agent works in, worktrees included."""
    home: Path = field(default_factory=dream_home)
    config: Path | None = field(default=None, compare=False)
    """The `dream.toml` that it was read from."""
    discovers: bool = field(default=False, compare=False)
    """Whether each night looks for its project's new transcripts and notes."""
    discovered: tuple[Path, ...] = ()
    """The paths of `transcripts` that a night discovered."""
    folder: Path | None = None
    """A folder of notes that a night discovered, beside a memory that is one file."""
    rows: OwnedRows | None = None
    """Its notes, if they are kept in a table."""

    def __post_init__(self) -> None:
        memory = self.state / "notes" if self.rows else Path(self.memory)
        object.__setattr__(self, "memory", memory.expanduser().resolve())
        for paths in ("transcripts", "projects"):
            absolute = tuple(Path(p).expanduser().absolute() for p in getattr(self, paths))
            object.__setattr__(self, paths, absolute)

    @property
    def label(self) -> str:
        """What to call the scope in a message."""
        return self.name or str(self.memory)

    @property
    def root(self) -> Path:
        """The folder that the paths of notes and changes are relative to."""
        return self.memory.parent if self.memory.is_file() else self.memory

    @cached_property
    def key(self) -> str:
        """A name for the scope that is safe in a path or an address."""
        if self.rows:
            return self.rows.key
        words = re.findall(r"[a-z0-9]+", "-".join(self.memory.parts[-2:]).lower())
        hashed = hashlib.sha256(os.fsencode(self.memory)).hexdigest()[:12]
        return f"{'-'.join(words)[-40:]}-{hashed}".lstrip("-")

    @cached_property
    def state(self) -> Path:
        """The folder of the scope's database, locks and caches."""
        return self.home / "scopes" / self.key

    @cached_property
    def cache(self) -> Path:
        """The part of the state that can be deleted and rebuilt."""
        return self.state / "cache"

    @property
    def recordings(self) -> Path:
        """Where our own recorder saves transcripts. Every ingest reads it."""
        return self.state / "recorded"

    @property
    def forgettings(self) -> Path:
        """Where the plan of a `forget` is kept until it has finished."""
        return self.state / "forgetting"

    def recording(self, session: str) -> Path:
        """Return the file of one recorded session, whatever characters its id has."""
        return self.recordings / f"{hashlib.sha256(session.encode()).hexdigest()[:20]}.jsonl"

    @property
    def has_unfinished_forget(self) -> bool:
        return any(self.forgettings.glob("*.json"))

    def make_state(self) -> Path:
        """Create the state folder, private to the user, and return it."""
        for folder in (self.home, self.state.parent, self.state):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.state

    def make_mirror(self) -> Self:
        """Create the folder for a table's rows. From then on it is a scope, even with no row."""
        if self.rows and not self.memory.exists():
            (self.make_state() / _OWNER).write_text(json.dumps(self.rows.owner), "ascii")
            self.memory.mkdir(0o700, exist_ok=True)
        return self

    def with_options(self, **changed: object) -> Self:
        """Return the scope with some options overridden. `None` overrides nothing."""
        given = {key: value for key, value in changed.items() if value is not None}
        try:
            options = Options.model_validate(self.options.model_dump(exclude_unset=True) | given)
        except ValidationError as error:
            raise UsageError(f"Bad option. {describe(error)}.") from None
        return replace(self, options=options)
