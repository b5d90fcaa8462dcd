"""Live access for agents: the MCP server, the memory tool's backend and the recorder."""
