"""Live access for a running agent."""
