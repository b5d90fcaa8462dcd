"""Where a table of notes is, and which of its rows are one scope's."""

import re
from dataclasses import dataclass
from urllib.parse import quote

from pydantic import Field, SecretStr

from consolidation.options import Table
from consolidation.text.words import digest

_LONGEST_NAME = 200


class NotesTable(Table):
    """`[scopes.NAME.table]`: the application's table, with a note in each row."""

    url: SecretStr
    """`sqlite:///FILE`, or `postgresql://USER@HOST/DATABASE` with the password in `PGPASSWORD`."""
    name: str = Field(min_length=1)
    """The table's name."""
    id: str = Field(min_length=1)
    """The column that tells an owner's rows apart."""
    text: str = Field(min_length=1)
    """The column of the note's text, which is the only one that is ever updated."""
    owner: str | None = Field(None, min_length=1)
    """The column whose every value is a scope. Without it, the whole table is one scope."""
    date: str | None = Field(None, min_length=1)
    """The column that says when the note was written."""
    new_rows: dict[str, str | int | float | bool] | None = None
    """Values for the other columns of a row that is added."""


@dataclass(frozen=True)
class OwnedRows:
    """The rows of one owner."""

    table: NotesTable
    address: str
    """The database, with no user and no password."""
    owner: str

    def __hash__(self) -> int:
        return hash(self.key)

    @property
    def label(self) -> str:
        return f"The table {self.table.name!r} in {self.address}"

    @property
    def table_key(self) -> str:
        """How the keys of all the table's owners start."""
        return f"table-{digest(self.address, self.table.name, self.table.owner, self.table.text)}"

    @property
    def key(self) -> str:
        return f"{self.table_key}-{digest(ascii(self.owner))}"


def path_name(owner: str) -> str:
    """The owner as one part of a path, which no other owner has."""
    name = "".join(
        c if c.isprintable() and c not in "%/\\{}" else quote(c, "", errors="surrogatepass")
        for c in owner
    )
    if len(name.encode()) > _LONGEST_NAME:
        return f"%-{digest(name)}"
    return re.sub(r"^\.", "%2E", name) or "%"
