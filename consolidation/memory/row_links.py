"""The file in a scope's state that says which row each file of its mirror stands for."""

import os
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from consolidation.errors import StoreError
from consolidation.scope import Scope
from consolidation.text.words import digest

DRAFT = "mirror.draft"


class Link(BaseModel, frozen=True):
    id: str
    text: str
    """A hash of the row's text."""
    edited: datetime | None = None
    """When the application was last found to have written that text."""


class Links(BaseModel):
    rows: dict[str, Link] = {}
    """By path."""
    committing: dict[str, Link | None] = {}
    """What becomes of `rows` if the transaction that is under way commits."""
    ahead: bool = False
    """The table has a change whose files the writer has still to put in place."""

    @classmethod
    def load(cls, scope: Scope) -> Self:
        try:
            return cls.model_validate_json(_file(scope).read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError:
            raise StoreError(
                f"{_file(scope)} is damaged.", "Delete it, and the table is read anew."
            ) from None

    def save(self, scope: Scope) -> None:
        write_whole(_file(scope), self.model_dump_json().encode(), scope)

    def committed(self) -> None:
        rows = self.rows | self.committing
        self.rows = {path: link for path, link in rows.items() if link}
        self.committing, self.ahead = {}, True

    def settle(self, texts: Mapping[str, object]) -> None:
        """Tell from the rows' texts, by id, whether an interrupted transaction had committed."""
        old = {link.id: link.text for path in self.committing if (link := self.rows.get(path))}
        new = {link.id: link.text for link in self.committing.values() if link}
        differing = [id_ for id_ in old.keys() | new.keys() if old.get(id_) != new.get(id_)]
        now = {id_: digest(texts[id_]) for id_ in differing if id_ in texts}
        # A row that was to be added may be missing because the application deleted it since.
        is_undone = any(now.get(id_) == old[id_] for id_ in differing if id_ in old)
        if not is_undone and any(now.get(id_) == new.get(id_) for id_ in differing):
            self.committed()
        self.committing = {}


def write_whole(file: Path, data: bytes, scope: Scope, *, durable: bool = True) -> None:
    """Replace a file in the scope's state at one stroke. The caller holds the mirror's lock."""
    draft = scope.state / DRAFT
    draft.touch(0o600)
    with draft.open("wb") as stream:
        stream.write(data)
        if durable:
            stream.flush()
            os.fsync(stream.fileno())
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    draft.replace(file)


def _file(scope: Scope) -> Path:
    return scope.state / "rows.json"
