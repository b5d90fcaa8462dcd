"""The tables of `dream.toml`. The descriptions of their keys generate docs/configuration.md."""

from pathlib import Path

from pydantic import Field, ValidationInfo, field_validator

from consolidation.options import PLACEHOLDER, NotesTable, Options, SettingsTable


class Schedule(SettingsTable):
    """When and how `dream serve` runs the nights."""

    cron: str = "0 3 * * *"
    """This cron expression says when the nightly flow starts."""
    timezone: str | None = None
    """`cron` is read in this IANA time zone. The default is the machine's."""
    notify: str | None = None
    """This Prefect notification block (`type-slug/name`) hears of pending changes and failures."""
    workers: int = Field(2, ge=1)
    """This many scopes run at once."""
    dask: str | None = None
    """Scopes run on the Dask scheduler at this address. `local` starts one on this machine."""
    prefect_port: int = Field(4200, ge=0, le=65535)
    """The local Prefect server listens on this port."""
    review_port: int = Field(4280, ge=0, le=65535)
    """The review page is served on this port."""


class ScopeTable(Options):
    """One `[scopes.NAME]` table. With `{name}` in `memory`, it names every folder that fits."""

    table: NotesTable | None = None
    """The notes are rows of this database table. Give it in place of `memory`."""
    memory: Path | None = Field(None, validate_default=True)
    """The notes are in this folder, or in this one file."""
    transcripts: tuple[Path, ...] = ()
    """Sessions are read from these files and folders."""
    projects: tuple[Path, ...] = ()
    """These checkouts are evidence. Inside them, commands use this scope without a flag."""
    discover: bool = True
    """Every run looks for new transcripts and notes of the first of `projects`."""

    @field_validator("memory")
    @classmethod
    def _unless_table(cls, memory: Path | None, info: ValidationInfo) -> Path | None:
        if memory and info.data.get("table"):
            raise ValueError("leave it out, since the notes are in a `table`")
        if not memory and info.data.get("table", "invalid") is None:
            raise ValueError("it is required")
        return memory

    @property
    def is_pattern(self) -> bool:
        """Whether it stands for many scopes: the folders that fit, or the owners of rows."""
        return bool(self.table.owner) if self.table else PLACEHOLDER in str(self.memory)


class Settings(Options):
    """The whole of `dream.toml`."""

    schedule: Schedule = Field(default_factory=Schedule)
    scopes: dict[str, ScopeTable] = Field(default_factory=dict)
