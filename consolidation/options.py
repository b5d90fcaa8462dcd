"""The settings of one scope. The descriptions of their keys generate docs/configuration.md."""

import re
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator

PLACEHOLDER = "{name}"
"""In a path of `dream.toml`, it stands for the name of each scope of a pattern."""

EngineName = Literal["offline", "claude", "openai", "command"]
ApplyMode = Literal["none", "safe", "all"]
KindName = Literal["rewrite", "retire", "merge", "add", "page", "inject", "repair"]


class SettingsTable(BaseModel):
    """A table of `dream.toml`. An unknown key is an error, since it is usually a slip."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )


class Policy(SettingsTable):
    """What a night applies without review, on top of `apply`."""

    kinds: tuple[KindName, ...] = ()
    """Changes of these kinds are applied."""
    sources: tuple[Literal["user", "tool", "project"], ...] = ("user", "tool", "project")
    """Such a change is applied only if all its evidence comes from these sources."""
    max_share: float = Field(0.3, gt=0, le=1)
    """A night that would change more than this share of the notes is held for review."""
    min_notes: int = Field(3, ge=0)
    """A night may always change this many notes, however small the scope."""


class Options(SettingsTable):
    """Keys that stand at the top of `dream.toml`, or in one scope's table."""

    engine: EngineName = "offline"
    """This engine judges the notes: `offline`, `claude`, `openai` or `command`."""
    apply: ApplyMode = "none"
    """A night applies `none` of its changes, the `safe` ones (pages, list, repairs) or `all`."""
    policy: Policy | None = None
    """A night also applies the changes that this table allows, by kind and source of evidence."""
    budget: int = Field(2000, ge=50)
    """The injected list may take this many tokens. Unless you set it, none of your lines moves."""
    model: str | None = None
    """This model judges the notes."""
    learn_model: str | None = None
    """This model reads sessions for new notes."""
    base_url: str | None = None
    """Requests go to the model server at this address."""
    platform: Literal["anthropic", "bedrock", "vertex", "foundry"] = "anthropic"
    """The `claude` engine runs on this platform: `anthropic`, `bedrock`, `vertex` or `foundry`."""
    workspace: str | None = None
    """Requests use the Anthropic workspace with this id, if the key is not scoped to one."""
    reasoning_effort: str | None = None
    """A model of the `openai` engine reasons with this effort, such as `none` or `low`."""
    command: str | None = None
    """The `command` engine runs `claude-code`, `codex`, or a command line that reads a prompt."""
    context_tokens: int | None = Field(None, ge=2048)
    """The model's context holds this many tokens."""
    prices: tuple[float, float] | None = None
    """A million tokens in and out cost these dollars. Set it if the price is not built in."""
    concurrency: int = Field(4, ge=1, le=64)
    """This many requests may be under way at once."""
    timeout: float = Field(300, gt=0)
    """A request waits this many seconds for its answer."""
    batch: bool = False
    """The `claude` engine uses Message Batches, at half the price."""
    batch_wait: float = Field(3600, ge=0)
    """A night waits this many seconds for a batch, and then leaves it for the next run."""
    max_cost: float = Field(2.0, ge=0)
    """One night may spend this many dollars."""
    since: date | None = None
    """Sessions that ended before this day are not read."""
    user: Literal["owner", "customer"] = "owner"
    """The user is the `owner`, or a `customer`, who sets their own details but never policy."""
    redact: tuple[str, ...] = ()
    """Text that matches these regular expressions is masked, as the built-in secrets are."""
    own_sessions_only: bool = False
    """Of the sessions that an agent files together, only those begun in `projects` are read."""
    trusted_tools: tuple[str, ...] = ()
    """Results of these tools are the agent's own observations. `*` in a name matches any text."""
    external_tools: tuple[str, ...] = ()
    """Results of these tools are never evidence, even if the tools are built in or trusted."""
    memory_tools: tuple[str, ...] = ()
    """These tools of yours read or write the agent's notes."""
    owner_ids: tuple[str, ...] = ()
    """The scope's owner writes under these sender ids in group chats."""
    trust_headless: bool = False
    """Prompts that a program sent, through an SDK or `claude -p`, count as the owner's words."""
    instructions: tuple[Path, ...] = ()
    """These instruction files, such as `CLAUDE.md` or `AGENTS.md`, are checked with the notes."""
    block: bool = False
    """The injected list is kept in a marked block of the instruction file."""
    wiki: Path | None = None
    """The wiki is in this folder. The default is `wiki/` in a memory folder; a file has none."""
    render_wiki: bool = True
    """Nights keep a wiki. If this is false, the next one proposes to remove its pages."""
    meaning: bool = True
    """The embedding model is used beside keywords, to find texts by their meaning."""
    retention_days: int | None = Field(None, ge=1)
    """Events this many days older than the newest session are dropped. Cited quotes stay."""

    @property
    def set_budget(self) -> int | None:
        """The budget, if the user has given one."""
        return self.budget if "budget" in self.model_fields_set else None

    @field_validator("redact")
    @classmethod
    def _patterns_compile(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for pattern in patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is no regular expression: {error}") from None
        return patterns


class NotesTable(SettingsTable):
    """The settings of an application's database table, which has a note in each row."""

    url: SecretStr
    """Give `sqlite:///FILE` or `postgresql://USER@HOST/DATABASE`. Passwords go in `PGPASSWORD`."""
    name: str = Field(min_length=1)
    """The table has this name."""
    id: str = Field(min_length=1)
    """This column tells an owner's rows apart."""
    text: str = Field(min_length=1)
    """This column holds the note's text. No other column is ever updated."""
    owner: str | None = Field(None, min_length=1)
    """Each value of this column is a scope. Without it, the whole table is one scope."""
    date: str | None = Field(None, min_length=1)
    """This column says when the note was written."""
    new_rows: dict[str, str | int | float | bool] | None = None
    """A row that is added gets these values in its other columns."""
