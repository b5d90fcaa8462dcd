"""The settings of one scope: the keys of `dream.toml`, which flags override."""

import re
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

EngineName = Literal["offline", "claude", "openai", "command"]
ApplyMode = Literal["none", "safe", "all"]
KindName = Literal["rewrite", "retire", "merge", "add", "page", "inject", "repair"]


class Table(BaseModel):
    """A table of `dream.toml`. An unknown key is an error, since it is usually a typing slip."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )


class Policy(Table):
    """What a night applies without review, on top of `apply`."""

    kinds: tuple[KindName, ...] = ()
    """Kinds of change to apply."""
    sources: tuple[Literal["user", "tool", "project"], ...] = ("user", "tool", "project")
    """Apply such a change only if all its evidence comes from these sources."""
    max_share: float = Field(0.3, gt=0, le=1)
    """Hold the scope for review if a night would change more than this share of its notes."""
    min_notes: int = Field(3, ge=0)
    """A night may always change this many notes, however small the scope."""


class Options(Table):
    """Keys that stand at the top of `dream.toml`, or in one scope's table."""

    engine: EngineName = "offline"
    """Who judges: `offline`, `claude`, `openai` or `command`."""
    apply: ApplyMode = "none"
    """What a night applies: `none`, `safe` (pages, the list and repairs) or `all`."""
    policy: Policy | None = None
    """Apply changes by kind and evidence source."""
    budget: int = Field(2000, ge=50)
    """Tokens that the injected list may take. Unless you set it, none of your own lines moves."""
    model: str | None = None
    """The model that judges."""
    learn_model: str | None = None
    """The model that reads sessions."""
    base_url: str | None = None
    """The model server's address."""
    platform: Literal["anthropic", "bedrock", "vertex", "foundry"] = "anthropic"
    """Where the `claude` engine runs: `anthropic`, `bedrock`, `vertex` or `foundry`."""
    workspace: str | None = None
    """The id of the Anthropic workspace, for a key that is not scoped to one."""
    reasoning_effort: str | None = None
    """How much a model of the `openai` engine reasons, such as `none` or `low`."""
    command: str | None = None
    """The `command` engine's program: `claude-code`, `codex`, or a line that reads a prompt."""
    context_tokens: int | None = Field(None, ge=2048)
    """The model's context size."""
    prices: tuple[float, float] | None = None
    """Dollars for a million tokens in and out, for a model whose price is not built in."""
    concurrency: int = Field(4, ge=1, le=64)
    """Requests under way at once."""
    timeout: float = Field(300, gt=0)
    """Seconds to wait for one answer."""
    batch: bool = False
    """Use Message Batches, at half the price (`claude` only)."""
    batch_wait: float = Field(3600, ge=0)
    """Seconds to wait for a batch before leaving it for the next run."""
    max_cost: float = Field(2.0, ge=0)
    """Dollars that one night may spend."""
    since: date | None = None
    """Sessions that ended before this day are not read."""
    user: Literal["owner", "customer"] = "owner"
    """A `customer` establishes their own details and preferences, but never policy."""
    redact: tuple[str, ...] = ()
    """Regular expressions for further secrets."""
    own_sessions_only: bool = False
    """Where an agent files all projects' sessions together, read those that began in `projects`."""
    trusted_tools: tuple[str, ...] = ()
    """Your tools whose results are the agent's own observations. `*` in a name matches any text."""
    external_tools: tuple[str, ...] = ()
    """Tools whose results are never evidence, even if they are built in or trusted."""
    memory_tools: tuple[str, ...] = ()
    """Your tools that read or write the agent's notes."""
    owner_ids: tuple[str, ...] = ()
    """The sender ids under which the scope's owner writes in group chats."""
    trust_headless: bool = False
    """Take prompts that a program sent, through an SDK or `claude -p`, for the owner's words."""
    instructions: tuple[Path, ...] = ()
    """`CLAUDE.md` or `AGENTS.md` files to read beside the memory folder."""
    block: bool = False
    """Keep the injected list in a marked block of the instruction file."""
    wiki: Path | None = None
    """The wiki's folder. The default is `wiki/` in a memory folder, and none for a single file."""
    render_wiki: bool = True
    """Keep a wiki. If false, the next night proposes to remove the pages that there are."""
    meaning: bool = True
    """Use the embedding model beside keywords."""
    retention_days: int | None = Field(None, ge=1)
    """Drop events this much older than the newest session. Cited quotes stay."""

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
