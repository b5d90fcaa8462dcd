"""Find and read `dream.toml`, and choose the scope that a call means."""

import glob
import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

import platformdirs
from pydantic import ValidationError

from consolidation.config import discovered
from consolidation.config.settings import ScopeTable, Settings
from consolidation.errors import UsageError
from consolidation.options import PLACEHOLDER, NotesTable, Options
from consolidation.scope import OwnedRows, Scope, describe, mirrored_owners
from consolidation.text.hashing import digest
from consolidation.workplaces import in_main_checkout

FILE_NAME = "dream.toml"
_LONGEST_NAME = 200
_MEMBER = re.compile(r"(?!\.)[^/\\{}]+")


def default_path() -> Path:
    """Return the file that `dream init` writes, and that commands look for last."""
    if named := os.environ.get("DREAM_CONFIG"):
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
        """Return the scope with this name or memory, or else that of the current directory."""
        if name and memory:
            raise UsageError("Give --memory or --scope, not both.")
        if name:
            scope = self._named(name)
        else:
            scope = self._with_memory(memory) if memory else self._for_directory()
        if transcripts:
            return replace(scope, transcripts=tuple(transcripts), discovers=False, discovered=())
        return scope

    def member(self, name: str) -> tuple[Scope, dict[Path, Path]]:
        """Return the scope `TABLE/NAME` of a pattern, which need not exist, and its own paths.

        Those are its memory, transcripts and wiki, each by its pattern, unless all scopes share
        one.
        """
        table_name, _, match = name.partition("/")
        table = self.settings.scopes.get(table_name)
        if not table or not table.is_pattern:
            raise UsageError(
                f"{self.path or FILE_NAME} has no [scopes.{table_name}] with {PLACEHOLDER} in its "
                "`memory`, or with an `owner` in its `table`. See docs/prefect.md."
            )
        if table.table:
            if "/" not in name or re.search("[\0\ud800-\udfff]", match):
                raise UsageError(f"{name!r} names no owner. Give {table_name}/OWNER, as text.")
        elif (
            not match.isprintable()
            or not _MEMBER.fullmatch(match)
            or len(match.encode()) > _LONGEST_NAME
        ):
            raise UsageError(
                f"{match!r} cannot name a scope. Use 1 to 200 bytes of printable text, with no "
                "slash, no brace and no dot at the start."
            )
        patterns = (table.memory, *table.transcripts, table.wiki or self.settings.wiki)
        part = _path_name(match) if table.table else match
        own = {p: self._path(p, part) for p in patterns if p and PLACEHOLDER in str(p)}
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

    def _with_memory(self, memory: Path) -> Scope:
        bare = Scope(memory, options=self._options(self.settings, ""), config=self.path)
        named = (scope for scope in self.scopes if scope.memory == bare.memory)
        found = (scope for scope in self.scopes if scope.folder == bare.memory)
        return next(named, None) or next(found, bare)

    def _for_directory(self) -> Scope:
        here = Path.cwd().resolve()
        around = self._holding(here)
        if linked := in_main_checkout(here):  # A table that names the worktree itself comes first.
            inside = [pair for pair in around if pair[0] >= len(linked[0].parts)]
            around = inside or self._holding(linked[1]) or around
        if around:
            return max(around, key=lambda pair: pair[0])[1]
        if len(self.scopes) == 1:
            return self.scopes[0]
        remedy = "--scope NAME (see `dream status`)" if self.scopes else "run `dream init`"
        raise UsageError(f"No scope is set up for {here}. Give --memory PATH, or {remedy}.")

    def _holding(self, directory: Path) -> list[tuple[int, Scope]]:
        """List each scope whose project or memory holds the directory, with that one's depth."""
        return [
            (len(place.parts), scope)
            for scope in self.scopes
            for place in (*(p.resolve() for p in scope.projects), scope.memory, scope.folder)
            if place and directory.is_relative_to(place)
        ]

    @property
    def _folder(self) -> Path:
        return self.path.parent if self.path else Path.cwd()

    def _path(self, path: Path, match: str) -> Path:
        """Make a path of the file absolute, and put `match` in place of `{name}`."""
        return self._folder / Path(str(path.expanduser()).replace(PLACEHOLDER, match))

    def _matches(self, table: ScopeTable, wildcard: str = "*") -> Iterator[str]:
        """Yield each value of `{name}`, or an empty one for a table that is no pattern."""
        if not table.is_pattern:
            yield ""
        elif table.table:
            yield from self._owners(table.table)
        elif table.memory:
            yield from self._folders(table.memory, wildcard)

    def _rows(self, table: NotesTable, owner: str = "") -> OwnedRows:
        from consolidation.memory.table.rows import located  # SQLAlchemy is slow to import.

        return replace(located(table, self._folder), owner=owner)

    def _owners(self, table: NotesTable) -> list[str]:
        """List the owners that have rows in the table, or a mirror from earlier."""
        from consolidation.memory.table.rows import TableError, owners

        found = set(mirrored_owners(rows := self._rows(table)))
        try:
            found.update(owners(rows))
        except TableError:
            if not found:  # Otherwise each mirrored scope reports the fault, and the others go on.
                raise
        return sorted(found)

    def _folders(self, pattern: Path, wildcard: str) -> Iterator[str]:
        """Yield each value of `{name}` for which the pattern names something on disk."""
        parts = str(self._path(pattern, PLACEHOLDER)).split(PLACEHOLDER)
        shape = re.compile(r"([^/\\]+)".join(map(re.escape, parts)))
        for found in sorted(glob.glob(wildcard.join(map(glob.escape, parts)))):  # noqa: PTH207
            fit = shape.fullmatch(found)
            if fit and len(set(fit.groups())) == 1 and fit[1] not in (".", ".."):
                yield fit[1]

    def _options(self, table: Options, match: str) -> Options:
        """Return the table's options over those of the top level."""
        keys = set(Options.model_fields)
        given = self.settings.model_dump(include=keys, exclude_unset=True)
        given |= table.model_dump(include=keys, exclude_unset=True)
        if "instructions" in given:
            given["instructions"] = [self._path(path, match) for path in given["instructions"]]
        if "wiki" in given:
            given["wiki"] = self._path(given["wiki"], match)
        return Options.model_validate(given)

    def _scope(self, name: str, table: ScopeTable, match: str) -> Scope:
        rows = self._rows(table.table, match) if table.table else None
        match = _path_name(match) if rows and table.is_pattern else match
        scope = Scope(
            memory=self._path(table.memory or Path(), match),
            transcripts=tuple(self._path(path, match) for path in table.transcripts),
            options=self._options(table, match),
            name=name,
            projects=tuple(self._path(path, match) for path in table.projects),
            config=self.path,
            discovers=table.discover and bool(table.projects) and not (match or rows),
            rows=rows,
        )
        return discovered.load(scope).added_to(scope) if scope.discovers else scope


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


def _path_name(owner: str) -> str:
    """Spell an owner as one part of a path, which no other owner has."""
    name = "".join(
        c if c.isprintable() and c not in "%/\\{}" else quote(c, "", errors="surrogatepass")
        for c in owner
    )
    if len(name.encode()) > _LONGEST_NAME:
        return f"%-{digest(name)}"
    return re.sub(r"^\.", "%2E", name) or "%"
