from consolidation.api.agent.mcp_server import mcp_server  # noqa: F401  # MOVED
