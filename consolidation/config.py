"""Find and read `dream.toml`, and choose the scope that a call means."""

import glob
import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import platformdirs
from pydantic import Field, ValidationError, ValidationInfo, field_validator

from consolidation.discovered import recall
from consolidation.errors import UsageError
from consolidation.options import Options, Table
from consolidation.scope import Scope, describe, mirrored_owners
from consolidation.table_settings import NotesTable, OwnedRows, path_name
from consolidation.workplaces import in_main_checkout

FILE_NAME = "dream.toml"
PLACEHOLDER = "{name}"
_MEMBER = re.compile(r"(?!\.)[^/\\{}]+")


class Schedule(Table):
    """When and how `dream serve` runs the nights."""

    cron: str = "0 3 * * *"
    """When the nightly flow starts."""
    timezone: str | None = None
    """An IANA time zone. The default is the machine's."""
    notify: str | None = None
    """A Prefect notification block, as `type-slug/name`, told of pending changes and failures."""
    workers: int = Field(2, ge=1)
    """Scopes that run at once."""
    dask: str | None = None
    """A Dask scheduler's address, or `local` for a cluster on this machine."""
    prefect_port: int = Field(4200, ge=0, le=65535)
    """The port of the local Prefect server."""
    review_port: int = Field(4280, ge=0, le=65535)
    """The port of the review page."""


class ScopeTable(Options):
    """One `[scopes.NAME]` table. With `{name}` in `memory`, it names every folder that fits."""

    table: NotesTable | None = None
    """The database table that holds the notes, in place of `memory`."""
    memory: Path | None = Field(None, validate_default=True)
    """The memory folder, or one file."""
    transcripts: tuple[Path, ...] = ()
    """Files and folders of transcripts."""
    projects: tuple[Path, ...] = ()
    """Checkouts that are evidence. In them, commands mean this scope without a flag."""
    discover: bool = True
    """On every run, look for new transcripts and notes of the first of `projects`."""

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


def default_path() -> Path:
    """Where `dream init` writes, and where commands look last."""
    named = os.environ.get("DREAM_CONFIG")
    if named:
        return Path(named).expanduser().absolute()
    return platformdirs.user_config_path("dream") / FILE_NAME


@dataclass(frozen=True)
class Config:
    """The settings, and the file that they came from."""

    settings: Settings
    path: Path | None = None

    @cached_property
    def scopes(self) -> tuple[Scope, ...]:
        """Every configured scope, with patterns expanded."""
        return tuple(
            self._scope(f"{name}/{match}" if table.is_pattern else name, table, match).make_mirror()
            for name, table in self.settings.scopes.items()
            for match in self._matches(table)
        )

    def scope(
        self,
        name: str | None = None,
        memory: Path | None = None,
        transcripts: Sequence[Path] = (),
    ) -> Scope:
        """The scope with this name or memory, or else the one whose project we stand in."""
        if name and memory:
            raise UsageError("Give --memory or --scope, not both.")
        scope = self._named(name) if name else self._at(memory) if memory else self._here()
        if transcripts:
            return replace(scope, transcripts=tuple(transcripts), discovers=False, discovered=())
        return scope

    def member(self, name: str) -> tuple[Scope, dict[Path, Path]]:
        """The scope `TABLE/NAME` of a pattern, which need not exist yet, and its own paths.

        Those are its memory, transcripts and wiki, by their patterns, unless all scopes share one.
        """
        table_name, _, match = name.partition("/")
        table = self.settings.scopes.get(table_name)
        if not table or not table.is_pattern:
            raise UsageError(
                f"{self.path or FILE_NAME} has no [scopes.{table_name}] with {PLACEHOLDER} in its "
                "`memory`, or with an `owner` in its `table`. See docs/many-scopes.md."
            )
        if table.table:
            if "/" not in name or re.search("[\0\ud800-\udfff]", match):
                raise UsageError(f"{name!r} names no owner. Give {table_name}/OWNER, as text.")
        elif not match.isprintable() or not _MEMBER.fullmatch(match) or len(match.encode()) > 200:
            raise UsageError(
                f"{match!r} cannot name a scope. Use 1 to 200 bytes of printable text, with no "
                "slash, no brace and no dot at the start."
            )
        patterns = (table.memory, *table.transcripts, table.wiki or self.settings.wiki)
        part = path_name(match) if table.table else match
        own = {p: self._place(p, part) for p in patterns if p and PLACEHOLDER in str(p)}
        return self._scope(name, table, match), own

    def _named(self, name: str) -> Scope:
        table_name, slash, match = name.partition("/")
        table = self.settings.scopes.get(name) or self.settings.scopes.get(table_name)
        if table and not table.is_pattern and name in self.settings.scopes:
            return self._scope(name, table, "").make_mirror()
        if table and table.is_pattern and slash:
            scope = self._scope(name, table, match)
            is_mirrored = scope.rows and scope.memory.exists()
            if is_mirrored or match in self._matches(table, glob.escape(match)):
                return scope.make_mirror()
        known = ", ".join(scope.name for scope in self.scopes[:10])
        remedy = f"It has: {known}." if known else "Run `dream init`, or give --memory."
        raise UsageError(f"{self.path or FILE_NAME} has no scope named {name!r}. {remedy}")

    def _at(self, memory: Path) -> Scope:
        bare = Scope(memory, options=self._options(self.settings, ""), config=self.path)
        named = (scope for scope in self.scopes if scope.memory == bare.memory)
        found = (scope for scope in self.scopes if scope.folder == bare.memory)
        return next(named, None) or next(found, bare)

    def _here(self) -> Scope:
        here = Path.cwd().resolve()
        around = self._around(here)
        if linked := in_main_checkout(here):  # A table that names the worktree itself comes first.
            inside = [pair for pair in around if pair[0] >= len(linked[0].parts)]
            around = inside or self._around(linked[1]) or around
        if around:
            return max(around, key=lambda pair: pair[0])[1]
        if len(self.scopes) == 1:
            return self.scopes[0]
        remedy = "--scope NAME (see `dream status`)" if self.scopes else "run `dream init`"
        raise UsageError(f"No scope is set up for {here}. Give --memory PATH, or {remedy}.")

    def _around(self, directory: Path) -> list[tuple[int, Scope]]:
        """Each scope with a project or memory that holds the directory, and that one's depth."""
        return [
            (len(place.parts), scope)
            for scope in self.scopes
            for place in (*(p.resolve() for p in scope.projects), scope.memory, scope.folder)
            if place and directory.is_relative_to(place)
        ]

    @property
    def _folder(self) -> Path:
        return self.path.parent if self.path else Path.cwd()

    def _place(self, path: Path, match: str) -> Path:
        return self._folder / Path(str(path.expanduser()).replace(PLACEHOLDER, match))

    def _matches(self, table: ScopeTable, wildcard: str = "*") -> Iterator[str]:
        if not table.is_pattern:
            yield ""
        elif table.table:
            yield from self._owners(table.table)
        elif table.memory:
            yield from self._folders(table.memory, wildcard)

    def _rows(self, table: NotesTable, owner: str = "") -> OwnedRows:
        from consolidation.memory.table.connection import (
            located,  # Only a table pays for SQLAlchemy.
        )

        return replace(located(table, self._folder), owner=owner)

    def _owners(self, table: NotesTable) -> list[str]:
        from consolidation.memory.table.connection import TableError
        from consolidation.memory.table.rows import owners

        found = set(mirrored_owners(rows := self._rows(table)))
        try:
            found.update(owners(rows))
        except TableError:
            if not found:  # Otherwise each of those reports the fault, and other scopes go on.
                raise
        return sorted(found)

    def _folders(self, pattern: Path, wildcard: str) -> Iterator[str]:
        parts = str(self._place(pattern, PLACEHOLDER)).split(PLACEHOLDER)
        shape = re.compile(r"([^/\\]+)".join(map(re.escape, parts)))
        for found in sorted(glob.glob(wildcard.join(map(glob.escape, parts)))):  # noqa: PTH207
            fit = shape.fullmatch(found)
            if fit and len(set(fit.groups())) == 1 and fit[1] not in (".", ".."):
                yield fit[1]

    def _options(self, table: Options, match: str) -> Options:
        keys = set(Options.model_fields)
        given = self.settings.model_dump(include=keys, exclude_unset=True)
        given |= table.model_dump(include=keys, exclude_unset=True)
        if "instructions" in given:
            given["instructions"] = [self._place(path, match) for path in given["instructions"]]
        if "wiki" in given:
            given["wiki"] = self._place(given["wiki"], match)
        return Options.model_validate(given)

    def _scope(self, name: str, table: ScopeTable, match: str) -> Scope:
        rows = self._rows(table.table, match) if table.table else None
        match = path_name(match) if rows and table.is_pattern else match
        scope = Scope(
            memory=self._place(table.memory or Path(), match),
            transcripts=tuple(self._place(path, match) for path in table.transcripts),
            options=self._options(table, match),
            name=name,
            projects=tuple(self._place(path, match) for path in table.projects),
            config=self.path,
            discovers=table.discover and bool(table.projects) and not (match or rows),
            rows=rows,
        )
        return recall(scope).added_to(scope) if scope.discovers else scope


def load_config(path: Path | None = None) -> Config:
    """Read `path`, else `DREAM_CONFIG`, else the nearest `dream.toml`, else the user's own."""
    if path is None and not os.environ.get("DREAM_CONFIG"):
        nearby = (folder / FILE_NAME for folder in (Path.cwd(), *Path.cwd().parents))
        path = next((found for found in (*nearby, default_path()) if found.is_file()), None)
        if path is None:
            return Config(Settings())
    path = (path or default_path()).absolute()
    try:
        return Config(Settings.model_validate(tomllib.loads(path.read_text("utf-8-sig"))), path)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Run `dream init` to write it.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is not valid TOML in UTF-8: {error}. Correct it.") from None
    except ValidationError as error:
        raise UsageError(f"{path}: {describe(error)}. See docs/configuration.md.") from None
