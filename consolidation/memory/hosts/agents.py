"""The agents that we know: their folders on this machine, and the instructions that they load."""

import os
from enum import StrEnum
from pathlib import Path


class Agent(StrEnum):
    """An agent, by the name that people know it by."""

    CLAUDE_CODE = "Claude Code"
    CODEX = "Codex"
    GEMINI = "Gemini CLI"
    OPENCLAW = "OpenClaw"
    PI = "pi"
    COPILOT = "Copilot CLI"
    OPENCODE = "OpenCode"
    CURSOR = "Cursor"
    HERMES = "Hermes"
    GOOSE = "Goose"
    CLINE = "Cline"
    ANTIGRAVITY = "Antigravity"


FILED_TOGETHER = {
    *(Agent.CODEX, Agent.COPILOT, Agent.OPENCODE, Agent.CURSOR),
    *(Agent.GOOSE, Agent.CLINE, Agent.ANTIGRAVITY),
}
"""The agents that keep all projects' sessions in one folder or database."""
ASSISTANTS = {Agent.OPENCLAW, Agent.HERMES}
"""The agents whose memory is their own, and belongs to no repository."""

PROJECT_INSTRUCTIONS = {
    Agent.CLAUDE_CODE: ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"),
    Agent.CODEX: ("AGENTS.md",),
    Agent.PI: ("AGENTS.md", "CLAUDE.md"),
    Agent.GEMINI: ("GEMINI.md", "AGENTS.md"),
    Agent.COPILOT: (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md"),
    Agent.OPENCODE: ("AGENTS.md", "CLAUDE.md"),
    Agent.CURSOR: ("AGENTS.md", "CLAUDE.md"),
    Agent.GOOSE: ("AGENTS.md", ".goosehints"),
    Agent.CLINE: ("AGENTS.md", ".clinerules"),
    Agent.ANTIGRAVITY: ("GEMINI.md", "AGENTS.md"),
}
"""The main files that each agent loads from a project, in order of preference."""
PARENT_INSTRUCTIONS = {
    Agent.CLAUDE_CODE: (
        *("CLAUDE.md", "CLAUDE.local.md"),
        *(".claude/CLAUDE.md", ".claude/rules/**/*.md"),
    ),
    Agent.PI: ("AGENTS.md", "CLAUDE.md"),
}
"""What each agent loads from every folder above a project."""
USER_INSTRUCTIONS = {
    Agent.CLAUDE_CODE: ("CLAUDE.md", "rules/**/*.md", "agent-memory/**/*.md"),
    Agent.CODEX: ("AGENTS.md", "AGENTS.override.md"),
    Agent.GEMINI: ("GEMINI.md",),
    Agent.PI: ("AGENTS.md", "CLAUDE.md"),
    Agent.COPILOT: ("copilot-instructions.md", "instructions/**/*.instructions.md"),
    Agent.OPENCODE: ("AGENTS.md",),
    Agent.GOOSE: (".goosehints", "AGENTS.md"),
}
"""What each agent loads for every project, from its folder among `instruction_folders`."""

FOLDER_VARIABLES = (
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_HOME"),
    *("PI_CODING_AGENT_DIR", "COPILOT_HOME", "CURSOR_CONFIG_DIR", "HERMES_HOME", "CLINE_DIR"),
    *("CLINE_DATA_DIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME"),
)
"""The environment variables that move an agent's folder."""


def agent_folders() -> dict[Agent, Path]:
    """Return the folder in which each agent keeps its sessions."""
    home = Path.home()
    data = _folder("XDG_DATA_HOME", home / ".local" / "share")
    return {
        Agent.CLAUDE_CODE: _folder("CLAUDE_CONFIG_DIR", home / ".claude"),
        Agent.CODEX: _folder("CODEX_HOME", home / ".codex"),
        Agent.GEMINI: _folder("GEMINI_CLI_HOME", home) / ".gemini",
        Agent.OPENCLAW: _folder("OPENCLAW_STATE_DIR", _folder("OPENCLAW_HOME", home) / ".openclaw"),
        Agent.PI: _folder("PI_CODING_AGENT_DIR", home / ".pi" / "agent"),
        Agent.COPILOT: _folder("COPILOT_HOME", home / ".copilot"),
        Agent.OPENCODE: data / "opencode",
        Agent.CURSOR: _folder("CURSOR_CONFIG_DIR", home / ".cursor"),
        Agent.HERMES: _folder("HERMES_HOME", home / ".hermes"),
        Agent.GOOSE: data / "goose",
        Agent.CLINE: _folder("CLINE_DATA_DIR", _folder("CLINE_DIR", home / ".cline") / "data"),
        Agent.ANTIGRAVITY: home / ".gemini" / "antigravity-cli",
    }


def instruction_folders() -> dict[Agent, Path]:
    """Return the real folder from which each agent loads the user's own instructions."""
    config = _folder("XDG_CONFIG_HOME", Path.home() / ".config")
    folders = agent_folders() | {Agent.OPENCODE: config / "opencode", Agent.GOOSE: config / "goose"}
    return {agent: folders[agent].resolve() for agent in USER_INSTRUCTIONS}


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()
